# Owner(s): ["module: inductor"]

from cubin_utils import (
    assert_sm_90a_cubins,
    compile_for_h100,
    cubin_worker,
    requires_cuda_toolchain,
)

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase


# On older releases, [] and to() ask the driver even about a fake CUDA tensor.
def conv_with_views(x, weight, source):
    t = source + 1
    biases = [
        t.narrow(0, 0, 4).narrow(1, 0, 4).reshape(16),
        t.flatten().narrow(0, 3, 16),
        t.select(1, 1),
        t.select(0, 1).select(0, 2).expand(16),
    ]
    return torch.stack([F.conv2d(x, weight, bias) for bias in biases])


def conv_with_reshape(x, weight, source):
    return F.conv2d(x, weight, (source + 1).narrow(0, 0, 1).reshape(16)).relu()


def conv_on_each_device(x, weight, source, *on_cpu):
    from_cpu = conv_with_reshape(*on_cpu)
    return conv_with_reshape(x, weight, source) + torch.ops.prims.device_put(
        from_cpu, x.device
    )


def make_inputs():
    shapes = [(2, 16, 8, 8), (16, 16, 3, 3), (16, 16)]
    return [torch.randn(shape) for shape in shapes]


@requires_cuda_toolchain
class ConvBiasViewCubinTests(TestCase):
    """The kernels are compiled and not run, so these tests need no GPU."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.worker = cubin_worker()
        cls.addClassCleanup(cls.worker.close)

    def compile(self, fn, inputs, options, **kwargs):
        wrapper, kernels = self.worker.call(
            compile_for_h100, fn, inputs, options, **kwargs
        )
        assert_sm_90a_cubins(self, kernels)
        return wrapper, kernels

    def test_extern_convolution(self):
        wrapper, _ = self.compile(conv_with_views, make_inputs(), {})
        self.assertEqual(wrapper.count("extern_kernels.convolution("), 4)

    def test_triton_template(self):
        options = {"max_autotune": True, "max_autotune_conv_backends": "TRITON"}
        wrapper, kernels = self.compile(conv_with_reshape, make_inputs(), options)
        self.assertNotIn("extern_kernels.convolution(", wrapper)
        self.assertEqual(sum("tl.dot(" in k.source for k in kernels.values()), 1)

    def test_beside_a_cpu_convolution(self):
        # CUDA adds the bias in a Triton kernel; the CPU passes it to the convolution.
        wrapper, _ = self.compile(
            conv_on_each_device,
            make_inputs() + make_inputs(),
            {"cpp.vec_isa_ok": False},  # spares the probe of the CPU's instructions
            on_cpu=(3, 4, 5),
        )
        calls = [line for line in wrapper.splitlines() if ".convolution(" in line]
        self.assertEqual(sorted("bias=None" in call for call in calls), [False, True])


if __name__ == "__main__":
    run_tests()

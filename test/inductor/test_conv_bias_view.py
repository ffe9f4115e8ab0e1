# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor import config
from torch._inductor.utils import run_and_get_code
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.utils._pytree import tree_leaves


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from batched_cpp_kernels import batched_cpp_kernels  # noqa: E402
from each_device import on_each_device  # noqa: E402


CHANNELS = 4

# Each takes a computed 4x4 tensor, which has no buffer yet, to a bias.
VIEWS = {
    "reshaped": lambda t: t[:1].reshape(CHANNELS),
    "sliced": lambda t: t.flatten()[3 : 3 + CHANNELS],
    "strided": lambda t: t.flatten()[1::4],
    "expanded": lambda t: t[1, 2].expand(CHANNELS),
    "diagonal": lambda t: t.diagonal(),
    "without_strides": lambda t: t.t()[:2, :2].reshape(CHANNELS),
}

CONVS = {
    (1, False): F.conv1d,
    (2, False): F.conv2d,
    (3, False): F.conv3d,
    (1, True): F.conv_transpose1d,
    (2, True): F.conv_transpose2d,
    (3, True): F.conv_transpose3d,
}


def make_inputs(device, ndim=2, groups=1, batch=2, side=5, kernel=3, grad=False):
    """Returns an input, a weight, and one source of a bias for each view."""
    shapes = [
        (batch, CHANNELS, *[side] * ndim),
        (CHANNELS, CHANNELS // groups, *[kernel] * ndim),
        *[(4, 4)] * len(VIEWS),
    ]
    return [torch.randn(s, device=device, requires_grad=grad) for s in shapes]


def with_every_view(conv, **kwargs):
    def fn(x, weight, *sources):
        return [
            conv(x, weight, view(source + 1), **kwargs)
            for view, source in zip(VIEWS.values(), sources)
        ]

    return fn


@instantiate_parametrized_tests
class ConvBiasViewTests(TestCase):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        options = {
            # Otherwise the operator's layout constraint may realize the bias before
            # the lowering sees it.
            "force_layout_optimization": True,
            "fx_graph_cache": False,
            # Scalar C++ builds twice as fast.
            "cpp.simdlen": 0,
        }
        for context in (config.patch(options), batched_cpp_kernels()):
            context.__enter__()
            self.addCleanup(context.__exit__, None, None, None)

    def assert_close(self, actual, expected):
        # cuDNN may use TF32, and the two sides need not pick the same algorithm.
        tol = 2e-2 if tree_leaves(expected)[0].is_cuda else 1e-4
        self.assertEqual(actual, expected, atol=tol, rtol=tol)

    def check(self, fn, inputs):
        self.assert_close(torch.compile(fn, fullgraph=True)(*inputs), fn(*inputs))

    @on_each_device
    @parametrize("ndim", [1, 2, 3])
    @parametrize("transposed", [False, True])
    def test_forward(self, device, ndim, transposed):
        def fn(x, weights, sources):
            return [
                with_every_view(CONVS[ndim, transposed], groups=groups)(x, w, *source)
                for groups, w, source in zip((1, 2), weights, sources)
            ]

        x, weight, *sources = make_inputs(device, ndim)
        _, grouped_weight, *more_sources = make_inputs(device, ndim, groups=2)
        self.check(fn, [x, (weight, grouped_weight), (sources, more_sources)])

    @on_each_device
    @parametrize("ndim,transposed,groups", [(1, True, 1), (2, False, 2), (3, True, 2)])
    def test_backward(self, device, ndim, transposed, groups):
        fn = with_every_view(CONVS[ndim, transposed], groups=groups)
        inputs = make_inputs(device, ndim, groups, side=3, kernel=2, grad=True)
        expected = fn(*inputs)
        actual = torch.compile(fn, fullgraph=True)(*inputs)
        self.assert_close(actual, expected)
        grads = [torch.randn_like(out) for out in expected]
        self.assert_close(
            torch.autograd.grad(actual, inputs, grads),
            torch.autograd.grad(expected, inputs, grads),
        )

    @on_each_device
    @parametrize("transposed", [False, True])
    def test_dynamic_shapes(self, device, transposed):
        def fn(x, weight, pool):
            tail = (pool + 1)[-CHANNELS:]
            return [CONVS[2, transposed](x, weight, tail)]

        compiled = torch.compile(fn, fullgraph=True, dynamic=True)
        for batch, side, length in [(2, 5, 9), (6, 7, 13)]:
            x, weight, *_ = make_inputs(device, batch=batch, side=side)
            pool = torch.randn(length, device=device)
            self.assert_close(compiled(x, weight, pool), fn(x, weight, pool))

    @on_each_device
    @config.patch(force_layout_optimization=False)
    def test_bias_is_a_view_of_the_input(self, device):
        def fn(pixel):
            mask = (pixel > 0).float()
            return [F.conv2d(mask, mask, mask.flatten())]

        self.check(fn, [torch.ones(1, 1, 1, 1, device=device)])

    @on_each_device
    @config.patch(force_layout_optimization=False)
    def test_default_layouts(self, device):
        self.check(with_every_view(F.conv2d), make_inputs(device))

    @on_each_device
    def test_unbatched(self, device):
        x, *rest = make_inputs(device)
        self.check(with_every_view(F.conv2d), [x[0], *rest])

    @on_each_device
    @config.patch(conv_1x1_as_mm=True)
    def test_as_matmul(self, device):
        self.check(with_every_view(F.conv2d), make_inputs(device, kernel=1))

    def test_strided_bias_is_not_copied(self):
        def fn(x, weight, source):
            return F.conv1d(x, weight, VIEWS["strided"](source + 1))

        inputs = make_inputs("cpu", ndim=1)[:3]
        actual, (code,) = run_and_get_code(torch.compile(fn), *inputs)
        self.assert_close(actual, fn(*inputs))
        self.assertRegex(code, r"convolution\(.*reinterpret_tensor\(buf0, \(4, \)")


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]


import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class NearestWholeScaleTests(TestCase):
    def check(self, x, scales, backend="aot_eager_decomp_partition", mode="nearest"):
        def fn(x):
            return F.interpolate(x, scale_factor=scales, mode=mode)

        torch._dynamo.reset()
        self.assertEqual(torch.compile(fn, backend=backend)(x), fn(x))

    def test_axis_that_keeps_its_size(self):
        self.check(torch.randn(1, 1, 3, 4), (3.0, 1.1), "inductor")

    @parametrize("scale", (1.2, 2.2))
    def test_each_kernel(self, scale):
        layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
        self.check(torch.randn(1, 4, 4), (scale,))
        self.check(torch.randn(1, 2, 4, 3), (scale, 2.0), mode="nearest-exact")
        for shape in ((1, 2, 4, 3), (1, 2, 4, 70), (1, 4, 4, 70), (1, 4, 4, 2, 2)):
            x, scales = torch.randn(shape), (scale, 2.0, 2.0)[: len(shape) - 2]
            self.check(x, scales)
            self.check(x.contiguous(memory_format=layouts[x.ndim]), scales)

    def test_half_input_with_gaps(self):
        # Its float32 copy is channels-last, but it is not.
        x = torch.randn(1, 8, 4, 70).bfloat16()
        self.check(x.contiguous(memory_format=torch.channels_last)[:, :4], (1.2, 2.0))

    @parametrize("scale", (1.1, 1.5))
    def test_range_of_a_dynamic_size_is_kept(self, scale):
        def fn(x):
            return F.interpolate(x, scale_factor=scale)

        x = torch.randn(1, 2, 12, 20)
        torch._dynamo.mark_dynamic(x, 2, min=4, max=200)
        compiled = torch.compile(fn, backend="aot_eager_decomp_partition")
        self.assertEqual(compiled(x), fn(x))


if __name__ == "__main__":
    run_tests()

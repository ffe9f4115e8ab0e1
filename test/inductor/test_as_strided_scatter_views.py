# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device
from view_cases import AWKWARD, VIEWS, ViewTestCase


@instantiate_parametrized_tests
class AsStridedScatterViewsTests(ViewTestCase):
    @on_each_device
    def test_one_view(self, device):
        def op(v):
            # Reading v again keeps the scatter from being done in place.
            src = v.new_ones(2, 2)
            return (
                v.as_strided_scatter(src, (2, 2), (4, 1)),
                v.as_strided_scatter(src, (2, 2), (3, 1), 2),
                v * 2,
            )

        self.check_views(op, device, views=AWKWARD)

    @on_each_device
    def test_as_strided_scatter(self, device):
        def op(v, src):
            return (
                torch.as_strided_scatter(v, src, (2, 2), (4, 1)),
                torch.as_strided_scatter(v, src, (2, 2), (3, 1), 2),
                v * 2,
            )

        src = torch.randn(2, 2, device=device)
        self.check_views(op, device, (src,), views=[*VIEWS[:5], VIEWS[6]])

    def test_start_of_a_storage_is_copied_alone(self):
        def fn(x, src):
            return x[:2].as_strided_scatter(src, (2, 2), (4, 1), 1) + 1

        sizes = self.allocated_sizes(fn, torch.randn(6, 8), torch.randn(2, 2))
        self.assertEqual(max(sizes), 16)

    def test_view_of_another_dtype(self):
        def fn(x, src):
            return x.view(torch.int32)[1:].as_strided_scatter(src, (2,), (1,))

        self.check(fn, (torch.randn(6, 8), torch.ones(2, dtype=torch.int32)))

    @parametrize("dynamic", [False, True])
    def test_input_with_an_offset(self, dynamic):
        if torch.__version__ < "2.13":
            self.skipTest("this release counts from the first element of an input")

        def fn(x, src):
            # The first element of the window is before the input.
            return x.as_strided_scatter(src, (3,), (2,), 7)

        self.check(fn, (torch.randn(6, 8)[1:], torch.randn(3)), dynamic=dynamic)


if __name__ == "__main__":
    run_tests()

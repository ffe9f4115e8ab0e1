# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device
from view_cases import ViewTestCase


@instantiate_parametrized_tests
class BitcastStridesTests(ViewTestCase):
    @on_each_device
    def test_narrower_dtype(self, device):
        def fn(x):
            return (x.t() + 1).contiguous().view(torch.uint8)

        self.check(fn, (torch.randn(4, 6, device=device),))

    @on_each_device
    def test_wider_dtype(self, device):
        def fn(x):
            words = x.t().contiguous()
            return words.view(torch.int64), words.view(torch.complex64)

        self.check(fn, (torch.randn(4, 6, device=device),))

    def test_slice_is_not_copied(self):
        def fn(x):
            return (x + 1)[:, :4].view(torch.complex64)

        self.assertEqual(self.allocated_sizes(fn, torch.randn(3, 6)), [18])

    def test_slice_has_one_buffer(self):
        def fn(x):
            return (x + 1)[:, :4].view(torch.int64) + 1

        # The other one is the result.
        self.assertEqual(len(self.allocated_sizes(fn, torch.randn(3, 6))), 2)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting
from each_device import on_each_device


@instantiate_parametrized_tests
class ViewOfCatInputTests(AliasingTestCase):
    @on_each_device
    def test_cat(self, device):
        def fn(x):
            y = -x
            return torch.cat([y.t(), y, x[3:]]), y.unsqueeze(1)

        self.check(fn, counting(4, 4, device=device))

    @on_each_device
    def test_stack(self, device):
        def fn(x, index):
            y = x.index_fill(0, index, 2)
            return torch.stack([y, y.flip(0)]), y.permute([0])

        self.check(fn, counting(9, device=device), torch.tensor([4, 7], device=device))


if __name__ == "__main__":
    run_tests()

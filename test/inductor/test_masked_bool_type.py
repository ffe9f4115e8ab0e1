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
class MaskedBoolTypeTests(AliasingTestCase):
    def check_rows(self, dtype, device):
        def fn(x, y):
            flags = y > 20
            flags[:-2] = (x[2:] > 50).to(dtype) * 2
            return flags

        y = counting(5, 35, device=device)
        self.check(fn, y.to(dtype), y)

    @on_each_device
    def test_rows_of_a_comparison(self, device):
        self.check_rows(torch.int64, device)

    @on_each_device
    def test_rows_of_floats(self, device):
        self.check_rows(torch.float32, device)


if __name__ == "__main__":
    run_tests()

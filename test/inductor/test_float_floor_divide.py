# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


@instantiate_parametrized_tests
class FloatFloorDivideTests(TestCase):
    @on_each_device
    def test_scalar_divisor(self, device):
        x = torch.arange(-20, 21, device=device) / 2
        self.assertEqual(torch.compile(lambda x: x // 0.1)(x), x // 0.1)

    def test_quotient_without_a_fraction(self):
        x = torch.tensor([1e8, 4e7, 1e30] * 7)
        self.assertEqual(torch.compile(lambda x: x // 3.0)(x), x // 3.0, atol=0, rtol=0)

    @on_each_device
    def test_every_pair(self, device):
        def fn(a, b):
            return torch.div(a, b, rounding_mode="floor")

        sizes = [0.0, 0.1, 0.2, 0.7, 1.0, 6.0, 37.0, 148.0, float("inf")]
        values = [*sizes, *(-size for size in sizes), float("nan")]
        b = torch.tensor(values, dtype=torch.double, device=device)
        self.assertEqual(torch.compile(fn)(b[:, None], b), fn(b[:, None], b))


if __name__ == "__main__":
    run_tests()

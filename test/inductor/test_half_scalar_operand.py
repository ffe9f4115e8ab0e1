# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


@instantiate_parametrized_tests
class HalfScalarOperandTests(TestCase):
    @on_each_device
    def test_comparisons(self, device):
        def fn(x):
            filled = x.masked_fill(x < 0, -0.7)
            return (
                x == 0.3,
                x != 0.3,
                x < 0.3,
                x <= 0.3,
                x > 0.3,
                x >= 0.3,
                filled == -0.7,
                x.clamp(max=0.3) == 0.3,
            )

        values = [0.297, 0.299, 0.3, 0.303, -1, float("nan")]
        x = torch.tensor(values, dtype=torch.bfloat16, device=device)
        self.assertEqual(torch.compile(fn)(x), fn(x))

    @on_each_device
    def test_remainders(self, device):
        def fn(x):
            return x % 1.3, x.fmod(1.3)

        x = torch.tensor([1.3, -1.3, 2.6], dtype=torch.bfloat16, device=device)
        self.assertEqual(torch.compile(fn)(x), fn(x))

    def test_remainder_of_a_fused_value(self):
        def fn(x):
            return torch.fmod(x.clamp(max=0.3), 0.3)

        x = torch.ones(19, dtype=torch.bfloat16)
        self.assertEqual(torch.compile(fn)(x), fn(x))


if __name__ == "__main__":
    run_tests()

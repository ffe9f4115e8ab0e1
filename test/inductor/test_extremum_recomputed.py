# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


@instantiate_parametrized_tests
class ExtremumRecomputedTests(TestCase):
    @on_each_device
    def test_half_precision(self, device):
        x = torch.rand(8, 20, device=device).bfloat16().requires_grad_()
        torch.compile(lambda x: (x * 1.3).amax(1))(x).sum().backward()
        self.assertEqual(
            x.grad.sum(1).float().cpu(), torch.full((8,), 1.3), atol=0.02, rtol=0
        )

    def test_part_of_a_split(self):
        x = torch.rand(8, 20).bfloat16().requires_grad_()
        torch.compile(lambda x: (x * 1.3).chunk(2, 1)[0].amax(1))(x).sum().backward()
        self.assertEqual(
            x.grad.sum(1).float(), torch.full((8,), 1.3), atol=0.02, rtol=0
        )

    def test_math_library(self):
        torch.manual_seed(0)
        x, y = (torch.randn(64, 3, requires_grad=True) for _ in range(2))

        def fn(x, y):
            return torch.atan2(x, y).amax(1).sum()

        expected = torch.autograd.grad(fn(x, y), (x, y))
        self.assertEqual(torch.autograd.grad(torch.compile(fn)(x, y), (x, y)), expected)

    def test_arithmetic_is_still_recomputed(self):
        x = torch.randn(8, 20, requires_grad=True)
        result = torch.compile(lambda x: (x * 1.3).amax(1))(x)
        large = [t for t in result.grad_fn.saved_tensors if t.shape == x.shape]
        self.assertEqual([t for t in large if t.dtype == x.dtype and t is not x], [])


if __name__ == "__main__":
    run_tests()

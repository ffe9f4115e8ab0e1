# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor.utils import run_and_get_code
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import counting
from each_device import on_each_device


@instantiate_parametrized_tests
class NegativeViewInputsTests(TestCase):
    def imaginary_part(self, device):
        x = counting(4, 19, device=device)
        return torch.complex(x, x + 100).conj().imag

    @on_each_device
    def test_reads(self, device):
        def fn(x):
            return x * 2 + 1, x[1:].t().sum(0), x.clone(), torch.cat([x, x])

        x = self.imaginary_part(device)
        self.assertTrue(x.is_neg())
        self.assertEqual(torch.compile(fn, fullgraph=True)(x), fn(x))

    @on_each_device
    def test_write(self, device):
        def fn(x):
            return x.add_(1) * 2

        x, expected = self.imaginary_part(device), self.imaginary_part(device)
        self.assertEqual(torch.compile(fn, fullgraph=True)(x), fn(expected))
        self.assertEqual(x, expected)

    @on_each_device
    def test_after_a_plain_input(self, device):
        compiled = torch.compile(lambda x: x * 2 + 1, fullgraph=True)
        x = counting(4, 19, device=device)
        for arg in (x, torch._neg_view(x)):
            self.assertEqual(compiled(arg), arg * 2 + 1)

    @on_each_device
    def test_parts_and_negations_of_an_input(self, device):
        def fn(x):
            first, rest = x.split([1, 3])
            twice = torch._neg_view(torch._neg_view(x))
            return first * rest + torch._neg_view(x)[1:], twice * 2

        x = self.imaginary_part(device)
        self.assertEqual(torch.compile(fn, fullgraph=True)(x), fn(x))

    @on_each_device
    def test_bit_set_inside_the_graph(self, device):
        def fn(x):
            # Inductor lays this out otherwise than eager, so it copies the output.
            y = F.pad((-x).permute(1, 2, 0), (0, 0, 0, 4))
            return (y * (1 + 2j)).conj().imag

        x = counting(7, 5, 6, device=device)
        result, code = run_and_get_code(torch.compile(fn, fullgraph=True), x)
        self.assertEqual(result, fn(x))
        self.assertNotIn("aten._neg_view.default(", "".join(code))

    @on_each_device
    def test_saved_for_backward(self, device):
        def fn(x, weight):
            return torch.complex(x, x + 100).conj().imag * weight

        x = counting(4, 19, device=device)
        weight = torch.ones_like(x, requires_grad=True)
        torch.compile(fn, fullgraph=True)(x, weight).sum().backward()
        self.assertEqual(weight.grad, -(x + 100))


if __name__ == "__main__":
    run_tests()

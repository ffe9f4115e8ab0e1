# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor.utils import run_and_get_code
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


@instantiate_parametrized_tests
class DonatedInputTests(TestCase):
    def check(self, fn, device, **kwargs):
        """Returns the code of the compiled backward."""

        def step(fn):
            table = torch.arange(12.0, device=device).view(3, 4).clone()
            weight = torch.full_like(table, 2.0, requires_grad=True)
            result = fn(table, torch.tensor([1], device=device), weight)
            result.backward(torch.full_like(result, 3.0))
            return result, table, weight, weight.grad

        compiled = torch.compile(fn, fullgraph=True, **kwargs)
        actual, code = run_and_get_code(step, compiled)
        self.assertEqual(actual, step(fn))
        return code[-1]

    @on_each_device
    def test_updated_buffer_is_saved(self, device):
        def fn(table, at, weight):
            table[at] = -1.0
            return table * weight

        self.check(fn, device)

    @on_each_device
    def test_dynamic_sizes(self, device):
        def fn(table, at, weight):
            table[at] = -1.0
            return table.view(-1) * weight.view(-1)

        self.check(fn, device, dynamic=True)

    @on_each_device
    def test_result_is_copied_back(self, device):
        def fn(table, at, weight):
            updated = table.index_put((at,), -table[:1].abs())
            table.copy_(updated)
            return updated * weight

        self.check(fn, device)

    @on_each_device
    def test_parameter_written_without_grad(self, device):
        def fn(table, at, weight):
            with torch.no_grad():
                weight[at] = -1.0
            return weight.abs()

        self.check(fn, device)

    @on_each_device
    def test_other_values_are_still_donated(self, device):
        def fn(table, at, weight):
            table[at] = -1.0
            return (table @ torch.eye(4, device=device)) * weight

        self.assertNotIn("= empty_strided", self.check(fn, device))


if __name__ == "__main__":
    run_tests()

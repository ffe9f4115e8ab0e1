# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting
from each_device import on_each_device


def with_new_start(row):
    return row.slice_scatter(row.new_full((2,), -1.0), 0, 0, 2)


@instantiate_parametrized_tests
class ReturnedInnerScatterTests(AliasingTestCase):
    @on_each_device
    def test_both_are_returned(self, device):
        def fn(x):
            table = x + 1
            row = with_new_start(table[1])
            return table.select_scatter(row, 0, 1), row

        self.check(fn, counting(3, 4, device=device))

    @on_each_device
    def test_part_is_returned(self, device):
        def fn(table):
            row = with_new_start(table[1])
            table[1] = row
            return row.chunk(2)[1]

        self.check(fn, counting(3, 4, device=device))

    @on_each_device
    def test_inner_result_is_saved(self, device):
        def fn(x, weight):
            table = x.cumsum(0)
            row = with_new_start(table[1])
            return table.select_scatter(row, 0, 1), row * weight

        def step(fn):
            weight = torch.ones(4, device=device, requires_grad=True)
            table, product = fn(counting(3, 4, device=device), weight)
            product.backward(torch.full_like(product, 3.0))
            return table, weight.grad

        self.assertEqual(step(torch.compile(fn, fullgraph=True)), step(fn))

    @on_each_device
    def test_inner_scatter_has_an_offset(self, device):
        def fn(x):
            table = x + 1
            rows = table[1:].as_strided_scatter(-x[0, :2], (2,), (1,), 4)
            return table.slice_scatter(rows, 0, 1), rows

        self.check(fn, counting(3, 4, device=device))

    @on_each_device
    def test_inner_result_is_read_at_an_offset(self, device):
        def fn(x):
            table = x + 1
            row = with_new_start(table[1])
            return table.select_scatter(row, 0, 1), row.as_strided((2,), (1,), 5)

        x = counting(3, 4, device=device)
        self.assertEqual(torch.compile(fn, fullgraph=True)(x), fn(x))

    @on_each_device
    def test_nested_assignment_stays_in_place(self, device):
        def fn(table):
            row = table[1]
            row[:2] = -1.0
            return row

        self.check_without_buffers(fn, counting(3, 4, device=device))


if __name__ == "__main__":
    run_tests()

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
class ReinplaceLiveResultTests(AliasingTestCase):
    def arguments(self, device):
        at = torch.tensor([1], device=device)
        return counting(3, 4, device=device), at, -counting(4, device=device)

    @on_each_device
    def test_result_is_returned(self, device):
        def fn(table, at, row):
            result = table.index_put((at,), row)
            table.fill_(7)
            return result

        self.check(fn, *self.arguments(device))

    @on_each_device
    def test_result_of_a_chain(self, device):
        def fn(table, at, row):
            result = table.index_put((at,), row).index_put((at + 1,), row)
            table.fill_(7)
            return result[1:]

        self.check(fn, *self.arguments(device))

    @on_each_device
    def test_view_of_an_earlier_scatter(self, device):
        def fn(table, at, row):
            first = (table + 1).select_scatter(row, 0, 0)
            view = first[1]
            second = first.index_put((at,), row * view.sum())
            return view * second.sum()

        self.check(fn, *self.arguments(device))

    @on_each_device
    def test_chain_of_updates_stays_in_place(self, device):
        def fn(table, at, row):
            table[at] = row
            table[at + 1] = row
            return table

        self.check_without_buffers(fn, *self.arguments(device))


if __name__ == "__main__":
    run_tests()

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
class WrittenCatTests(AliasingTestCase):
    def check_with(self, fn, device, **kwargs):
        a, z = counting(4, 4, device=device), counting(2, 4, device=device)
        self.check(fn, a, z, torch.tensor([1], device=device), **kwargs)

    @on_each_device
    def test_result_is_written(self, device):
        def fn(a, z, index):
            y = a @ a
            joined = torch.cat([y, z])
            joined[index] = z[:1]
            return joined, y + 1

        self.check_with(fn, device)

    @on_each_device
    def test_other_part_of_the_result_is_returned(self, device):
        def fn(a, z, index):
            y = a @ a
            upper, lower = torch.cat([y, z]).split([5, 1])
            return upper.index_put([index], z[:1])[:4] + y, lower

        self.check_with(fn, device)

    @on_each_device
    def test_input_is_written(self, device):
        def fn(a, z, index):
            y = a @ a
            joined = torch.cat([y, z])
            y[index] = z[:1]
            return joined, y + 1

        self.check_with(fn, device)

    @on_each_device
    def test_part_of_an_input_is_written(self, device):
        def fn(a, z, index):
            y = a @ a
            joined = torch.cat([y, z])
            return joined, y.split(2)[0].index_put([index], z[:1])

        self.check_with(fn, device)

    @on_each_device
    def test_view_of_a_scatter_is_written(self, device):
        def fn(a):
            y = a.select_scatter(a[0], 0, 1)
            joined = torch.cat([y, a, y[7:]])
            index = torch.tensor([3, 3, 0], device=device)
            return joined, y[:5].index_add(0, index, y[:3])

        self.check(fn, counting(10, device=device))

    @on_each_device
    def test_diagonal_of_a_stack_is_written(self, device):
        def fn(a, z, index):
            y = a @ a
            joined = torch.stack([y, a]).view(8, 4)
            joined.diagonal().copy_(z[0])
            return joined, y + 1

        self.check_with(fn, device, dynamic=True)

    @on_each_device
    def test_no_copy_without_another_reader(self, device):
        def fn(a, index):
            joined = torch.cat([a @ a, a.t() @ a])
            joined[index] = a[:1]
            return joined

        index = torch.tensor([1], device=device)
        code = self.check(fn, counting(4, 4, device=device), index)
        self.assertEqual(code.count("= empty_strided"), 1)


if __name__ == "__main__":
    run_tests()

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
class WrittenBufferIdentityTests(AliasingTestCase):
    @on_each_device
    def test_matmul_before_masked_write(self, device):
        def fn(x, w):
            y = x + 1
            product = y.t() @ w
            y[y > 9] = 0
            return product, y

        self.check(fn, counting(4, 5, device=device), counting(4, 3, device=device))

    @on_each_device
    def test_scatter_before_masked_write(self, device):
        def fn(x, index):
            y = x.scatter(1, index, x[:, :1])
            mask = y > 9
            y[mask] = 0
            return y, mask

        index = torch.full((6, 1), 3, device=device)
        self.check(fn, counting(6, 4, device=device), index)

    @on_each_device
    def test_view_read_before_masked_write(self, device):
        def fn(x):
            y = x.cumsum(0)
            before = x.select_scatter(y[:, 0], 1, 0)
            y[y > 9] = -1
            return before, y

        self.check(fn, counting(7, 2, device=device))

    @on_each_device
    def test_cat_before_masked_write(self, device):
        def fn(x, w):
            y = x @ w
            joined = torch.cat([y, x @ (w + 1)])
            y[y > 99] = 0
            return joined, y + 1

        self.check(fn, counting(4, 5, device=device), counting(5, 3, device=device))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import os
import sys
import unittest

import torch
from torch._dynamo.test_case import run_tests
from torch._dynamo.testing import CompileCounterWithBackend
from torch._inductor.fx_passes import reinplace
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting
from each_device import on_each_device


@instantiate_parametrized_tests
class ReinplaceSourceOverlapTests(AliasingTestCase):
    @on_each_device
    def test_shift(self, device):
        def fn(rows, columns):
            rows[1:] = rows[:-1].clone()
            columns[:, 1:] = columns[:, :-1].clone()

        self.check(fn, counting(4, 20, device=device), counting(3, 40, device=device))

    @on_each_device
    def test_shift_with_dynamic_sizes(self, device):
        def fn(x):
            x.copy_(x.slice_scatter(x[:-2], 0, 2))

        self.check(fn, counting(7, 3, device=device), dynamic=True)

    @on_each_device
    def test_row_into_column(self, device):
        def fn(x):
            x[:, 2] = x[0].clone()

        self.check(fn, counting(4, 4, device=device))

    @on_each_device
    def test_values_and_indices_of_index_put(self, device):
        def fn(x, at, links):
            x[at] = x[:3].clone()
            links[links[:3].clone()] = at

        at = torch.tensor([1, 2, 3], device=device)
        links = torch.tensor([2, 0, 1, 3], device=device)
        self.check(fn, counting(4, 2, device=device), at, links)

    @on_each_device
    @unittest.skipIf(
        torch.__version__ >= "2.15",
        "the clone is kept, which makes this a case of index-put-own-indices",
    )
    def test_indices_longer_than_a_vector(self, device):
        def fn(links, values):
            links[links[:60].clone()] = values

        links = torch.arange(100, device=device).roll(-30)
        self.check(fn, links, torch.arange(60, device=device))

    @on_each_device
    @parametrize("dynamic", (False, True))
    @unittest.skipUnless(hasattr(reinplace, "may_overlap"), "needs the patch")
    def test_parts_that_lie_apart_are_not_copied(self, device, dynamic):
        def fn(a, b, c):
            a[0] = a[1]
            b[:, 1] = b[:, 0]
            c[..., 0] = c[..., 1]

        tensors = (counting(3, 4, 5, device=device) for _ in range(3))
        self.check_without_buffers(fn, *tensors, dynamic=dynamic)

    def test_rows_chosen_by_index_compile_once(self):
        def fn(x, i, j):
            x[i] = x[j]

        counter = CompileCounterWithBackend("inductor")
        compiled = torch.compile(fn, backend=counter, dynamic=True)
        for rows in ((2, 5), (5, 2), (3, 3)):
            actual, expected = (torch.arange(32.0).view(8, 4).clone() for _ in range(2))
            compiled(actual, *rows)
            fn(expected, *rows)
            self.assertEqual(actual, expected)
        self.assertEqual(counter.frame_count, 1)


if __name__ == "__main__":
    run_tests()

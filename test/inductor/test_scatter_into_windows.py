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
class ScatterIntoWindowsTests(TestCase):
    def check(self, fn, device, **kwargs):
        x = torch.arange(9.0, device=device)
        compiled = torch.compile(fn, fullgraph=True, **kwargs)
        self.assertEqual(compiled(x), fn(x))
        self.assertEqual(x, torch.arange(9.0, device=device))

    @on_each_device
    def test_select_scatter(self, device):
        def fn(x):
            windows = x.unfold(0, 2, 1)
            return windows.select_scatter(windows[-1], 0, 3)

        self.check(fn, device)

    @on_each_device
    def test_slice_scatter_of_a_computed_tensor(self, device):
        def fn(x):
            windows = (x * 2)[1:].unfold(0, 3, 1)
            return windows.slice_scatter(-windows[:1], 0, 2, 3) + 1

        self.check(fn, device, dynamic=True)

    @on_each_device
    def test_diagonal_scatter(self, device):
        def fn(x):
            return x.unfold(0, 3, 1).diagonal_scatter(x[-3:])

        self.check(fn, device)

    def test_windows_that_lie_apart_are_fused(self):
        def fn(x, v):
            return (x * 2).unfold(1, 4, 4).select_scatter(v, 1, 0).sum(-1)

        args = torch.arange(39.0).view(3, 13), torch.ones(3, 4)
        result, (code,) = run_and_get_code(torch.compile(fn, dynamic=True), *args)
        self.assertEqual(result, fn(*args))
        self.assertNotIn("= torch.ops.aten.select_scatter", code)


if __name__ == "__main__":
    run_tests()

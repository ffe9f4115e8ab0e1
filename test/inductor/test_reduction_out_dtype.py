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
class ReductionOutDtypeTests(AliasingTestCase):
    @on_each_device
    def test_wider_out(self, device):
        def fn(x, total, running):
            torch.sum(x, 0, out=total)
            torch.cumsum(x, 0, dtype=None, out=running)

        x = torch.full((3, 35), 40000.0, dtype=torch.half, device=device)
        self.check(
            fn, x, torch.zeros(35, device=device), torch.zeros(3, 35, device=device)
        )

    @on_each_device
    def test_integer_out(self, device):
        def fn(x, outs):
            for reduce, out in zip(
                (torch.sum, torch.prod, torch.cumsum, torch.cumprod), outs
            ):
                reduce(x, 0, out=out)

        x = torch.tensor([1.7, 2.8, 3.6], device=device)[:, None].repeat(1, 35)
        for dtype in (torch.int32, torch.int8):
            shapes = [(35,), (35,), (3, 35), (3, 35)]
            self.check(fn, x, [x.new_zeros(shape, dtype=dtype) for shape in shapes])

    @on_each_device
    def test_operators_and_bool_out(self, device):
        def fn(x, total, running, found):
            torch.ops.aten.sum.IntList_out(x, [0], out=total[0])
            torch.nansum(x, 0, out=total[1])
            torch.ops.aten.cumsum(x, 0, out=running)
            # True, though they would cancel.
            torch.sum(torch.stack([x[0], -x[0]]), 0, out=found)

        x = torch.full((3, 35), 40000.0, dtype=torch.half, device=device)
        total, running = (torch.zeros(n, 35, device=device) for n in (2, 3))
        self.check(fn, x, total, running, x.new_zeros(35, dtype=torch.bool))

    @on_each_device
    def test_own_dtype(self, device):
        def fn(x, out):
            torch.nansum(x, 0, out=out[0])
            torch.sum(x, 0, dtype=torch.float32, out=out[1])
            return torch.sum(x, 0, out=None)

        self.check(
            fn, counting(3, 35, device=device), torch.zeros(2, 35, device=device)
        )


if __name__ == "__main__":
    run_tests()

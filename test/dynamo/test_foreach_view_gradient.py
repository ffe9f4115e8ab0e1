# Owner(s): ["module: dynamo"]


import unittest
from unittest import mock

import torch
from torch._dynamo.test_case import run_tests, TestCase


class ForeachViewGradientTests(TestCase):
    def check(self, fn):
        outcomes = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            x = torch.arange(12.0).view(3, 4).requires_grad_()
            result = run(x)
            outcomes.append((result, torch.autograd.grad(result.square().sum(), x)))
        self.assertEqual(*outcomes)

    def test_view_taken_before(self):
        def fn(x):
            y = x + 1
            rows = y[1:]
            torch._foreach_mul_([y], 2.0)
            return rows + 1

        self.check(fn)

    def test_view_of_a_view_that_is_gone(self):
        def fn(x):
            y = x + 1
            column = y[1:].t()[2]
            torch._foreach_mul_([y], 2.0)
            return column + 1

        self.check(fn)

    def test_write_through_windows(self):
        def fn(x):
            y = x + 1
            rows = y[1:]
            torch._foreach_mul_([y.unfold(1, 2, 3)], 2.0)
            return rows + 1

        self.check(fn)

    def test_only_the_operand_requires_grad(self):
        def fn(x):
            y = torch.ones(3, 4)
            first, columns = y[0], y.t()
            torch._foreach_add_([columns], [x.t()])
            return first * 3

        self.check(fn)

    def test_operator_that_saves_its_result(self):
        def fn(x):
            y = x / 10
            torch._foreach_exp_([y])
            return y + 1

        self.check(fn)

    def test_result_that_is_not_differentiated(self):
        def fn(x):
            y = x + 1
            norm = y.norm()
            torch._foreach_mul_([y], 2.0)
            return y * 3, norm

        x = torch.ones(3, requires_grad=True)
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(
            *[torch.autograd.grad(f(x)[0].sum(), x) for f in (fn, compiled)]
        )

    def test_such_a_result_and_a_view_that_is_gone(self):
        def fn(x):
            y = x + 1
            norm, total = y.norm(), y[1:].sum()
            torch._foreach_mul_([y], 2.0)
            return y + total, norm

        x = torch.ones(3, requires_grad=True)
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(
            *[torch.autograd.grad(f(x)[0].sum(), x) for f in (fn, compiled)]
        )

    def test_view_written_after_such_a_result(self):
        def fn(x):
            y = x + 1
            norm = y.norm()
            torch._foreach_mul_([y[1:]], 2.0)
            return y * 3, norm

        x = torch.ones(3, requires_grad=True)
        compiled = torch.compile(fn, backend="aot_eager")
        self.assertEqual(
            *[torch.autograd.grad(f(x)[0].sum(), x) for f in (fn, compiled)]
        )


@unittest.skipUnless(torch.__version__ < "2.9", "every build counts a storage's users")
class BuildWithoutCudaTests(ForeachViewGradientTests):
    def setUp(self):
        super().setUp()
        bindings = mock.patch.dict(vars(torch._C))
        bindings.start()
        self.addCleanup(bindings.stop)
        vars(torch._C).pop("_storage_Use_Count", None)


if __name__ == "__main__":
    run_tests()

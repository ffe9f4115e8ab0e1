# Owner(s): ["module: inductor"]

import os
import sys
from unittest import mock

import torch
from torch._dynamo.test_case import run_tests
from torch._inductor import config
from torch.testing._internal.common_utils import (
    slowTest,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from kernel_error_cases import (
    checks_in_a_loop_of_its_own,
    difference,
    indexing,
    KernelErrorTestCase,
    N,
    ONE_KERNEL,
    ones,
    outcome,
    ROWS,
    SCALAR,
    SERIAL,
    THREADED,
)


def scatter_on_constant(options):
    return indexing(
        {"scatter_on_constant": lambda x, i: ones(N, ROWS).scatter(1, i[:, None], 0.5)},
        options,
    )


class ScatterConstantIndexCheckTests(KernelErrorTestCase):
    def test_scatter_on_constant(self):
        self.check(scatter_on_constant(ONE_KERNEL))

    def test_comparison_has_no_check(self):
        def fn(i):
            return ones(N, ROWS).scatter(1, i, 0.5).sum(0)

        self.check(checks_in_a_loop_of_its_own(fn, torch.arange(N)[:, None] % ROWS))

    def test_no_check_where_assertions_are_off_or_missing(self):
        from torch._inductor.graph import GraphLowering

        class Lowered(Exception):
            pass

        def codegen(graph):
            # Stops before a backend is needed. Only the check has a buffer of bools.
            has_check.append(any(b.get_dtype() == torch.bool for b in graph.buffers))
            raise Lowered

        compiled = torch.compile(lambda i: ones(N, ROWS).scatter(1, i, 0.5))
        has_check = []
        for options in (
            {},
            {"assert_indirect_indexing": False},
            {"cpu_backend": "halide"},
        ):
            torch._dynamo.reset()
            with (
                config.patch(force_disable_caches=True, **options),
                mock.patch.object(GraphLowering, "codegen", codegen),
                self.assertRaisesRegex(Exception, "Lowered"),
            ):
                compiled(torch.zeros(N, 1, dtype=torch.long))
        self.assertEqual(has_check, [True, False, False])

    def test_training_with_dynamic_sizes(self):
        def loss(x, i):
            return (torch.zeros(x.shape).scatter(1, i, 0.5) * x).sum()

        def step(fn, label):
            x = ones(N, ROWS).requires_grad_()
            result = fn(x, torch.full((N, 1), label))
            return result, torch.autograd.grad(result, x)

        compiled = torch.compile(loss, dynamic=True, options=SERIAL)
        for label in (ROWS - 1, ROWS):
            outcomes = [outcome(step, fn, label) for fn in (loss, compiled)]
            self.check(difference(label, *outcomes))

    @slowTest
    def test_threaded(self):
        self.check_in_child(scatter_on_constant, THREADED)

    @slowTest
    def test_scalar(self):
        self.check_in_child(scatter_on_constant, SCALAR)


if __name__ == "__main__":
    run_tests()

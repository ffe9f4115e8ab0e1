# Owner(s): ["module: dynamo"]

import itertools
import random
import sys
from pathlib import Path

import torch
import torch._dynamo
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounterWithBackend, EagerAndRecordGraphs
from torch._prims_common import (
    elementwise_dtypes,
    ELEMENTWISE_TYPE_PROMOTION_KIND as Kind,
)
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
    set_default_dtype,
)


sys.path.append(str(Path(__file__).resolve().parents[1] / "inductor"))
from each_device import on_each_device


KINDS = list(Kind)
DTYPES = [
    torch.bool,
    torch.uint8,
    torch.int32,
    torch.float16,
    torch.bfloat16,
    torch.float64,
    torch.complex64,
]


def promote(x, *others, kind=Kind.DEFAULT):
    compute, result = elementwise_dtypes(x, *others, type_promotion_kind=kind)
    return x.to(compute), x.to(result)


@instantiate_parametrized_tests
class ElementwiseDtypesTests(TestCase):
    def compile(self, fn, backend="eager", **kwargs):
        self.counter = CompileCounterWithBackend(backend)
        return torch.compile(fn, backend=self.counter, fullgraph=True, **kwargs)

    def check(self, compiled, fn, *args, **kwargs):
        self.assertEqual(
            compiled(*args, **kwargs), fn(*args, **kwargs), exact_dtype=True
        )

    @on_each_device
    @parametrize("kind", KINDS, name_fn=lambda kind: kind.name)
    def test_every_pair_of_operands(self, device, kind):
        operands = [None, True, 2, 2.5, 1j] + [
            torch.ones(shape, dtype=dtype, device=device)
            for dtype, shape in itertools.product(DTYPES, [(), (2,)])
        ]

        def fn(x, operands):
            return x + 1, [
                elementwise_dtypes(a, b, type_promotion_kind=kind)
                for a in operands
                for b in operands
            ]

        self.check(self.compile(fn), fn, torch.ones(2, device=device), operands)

    def test_leaves_nothing_in_the_graph(self):
        backend = EagerAndRecordGraphs()
        fn = torch.compile(promote, backend=backend, fullgraph=True)
        fn(torch.ones(2, dtype=torch.half), torch.ones(2, dtype=torch.long))
        calls = [n for n in backend.graphs[0].graph.nodes if n.op.startswith("call")]
        self.assertEqual(
            [(n.target, n.args[1]) for n in calls],
            [("to", torch.float32), ("to", torch.float16)],
        )

    def test_imported_through_out_dtype(self):
        def fn(a, b):
            from torch._higher_order_ops.out_dtype import elementwise_dtypes as alias

            return a.to(alias(a, b, type_promotion_kind=Kind.DEFAULT)[1])

        self.check(self.compile(fn), fn, torch.arange(2), torch.ones(2).half())

    @on_each_device
    @parametrize("backend", ["eager", "aot_eager"])
    def test_symbolic_sizes_are_not_specialized(self, device, backend):
        def fn(x):
            n = x.shape[0]
            return [
                promote(x, scalar, kind=kind)
                for scalar in (n, n / 2, n > 4)
                for kind in KINDS
            ]

        compiled = self.compile(fn, backend, dynamic=True)
        for n in (3, 4, 7):
            self.check(compiled, fn, torch.ones(n, dtype=torch.bool, device=device))
        self.assertEqual(self.counter.frame_count, 1)

    @parametrize("backend", ["eager", "aot_eager"])
    @torch._dynamo.config.patch(specialize_float=False)
    def test_symbolic_arguments_recompile_by_type(self, backend):
        compiled = self.compile(promote, backend, dynamic=True)
        x = torch.ones(3, dtype=torch.int8)
        for scalar, frames in [(3, 1), (9, 1), (0.5, 2), (7, 2), (True, 3), (None, 4)]:
            self.check(compiled, promote, x, scalar)
            # AOTAutograd may restart a frame to specialize its floats.
            if backend == "eager":
                self.assertEqual(self.counter.frame_count, frames)

    @parametrize("dtype", [torch.bool, torch.int32, torch.float64])
    @torch._dynamo.config.patch(capture_scalar_outputs=True)
    def test_data_dependent_scalar(self, dtype):
        def fn(x, t):
            return promote(x, t.item())

        x = torch.ones(3, dtype=torch.bool)
        self.check(self.compile(fn), fn, x, torch.tensor(5).to(dtype))

    def test_random_number_promotes_as_a_python_scalar(self):
        def fn(x):
            return promote(x, random.uniform(0, 1))

        self.check(self.compile(fn), fn, torch.arange(3))

    def test_recompiles_for_dtype_rank_and_kind(self):
        compiled = self.compile(promote)
        x = torch.ones(2, dtype=torch.half)
        calls = [
            (torch.ones(2), Kind.DEFAULT),
            (torch.ones(2).double(), Kind.DEFAULT),
            (torch.ones(()).double(), Kind.DEFAULT),
            (torch.ones(()).double(), Kind.NO_OPMATH),
        ]
        for other, kind in calls * 2:
            self.check(compiled, promote, x, other, kind=kind)
        self.assertEqual(self.counter.frame_count, len(calls))

    def test_recompiles_for_default_dtype(self):
        compiled = self.compile(promote)
        for dtype in [torch.float32, torch.float64] * 2:
            with set_default_dtype(dtype):
                self.assertEqual(compiled(torch.arange(2), 0.5)[1].dtype, dtype)
        self.assertEqual(self.counter.frame_count, 2)

    def test_sees_the_dtype_that_autocast_gives(self):
        def fn(x):
            with torch.autocast("cpu", dtype=torch.bfloat16):
                return promote(x @ x, 2.0)

        self.check(self.compile(fn), fn, torch.ones(2, 2))

    def test_bad_operand_is_reported(self):
        compiled = torch.compile(promote, backend="eager")
        with self.assertRaisesRegex(Exception, "Unexpected type <class 'str'>"):
            compiled(torch.ones(2), "float")


if __name__ == "__main__":
    run_tests()

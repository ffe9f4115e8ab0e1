# Owner(s): ["module: dynamo"]
"""The assert statements here are under test: PYTEST_DONT_REWRITE."""

import traceback

import torch
import torch._dynamo
from torch._dynamo import config
from torch._dynamo.exc import UncapturedHigherOrderOpError, Unsupported
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.utils.checkpoint import checkpoint


try:
    from . import eager_outcomes
except ImportError:
    import eager_outcomes

ramp = eager_outcomes.ramp


class ShapeError(ValueError):
    def __init__(self, ndim, expected):
        super().__init__(f"got {ndim} dimensions, not {expected}")


def need_matrix(t):
    if t.ndim != 2:
        raise ValueError("need a matrix")
    return t.T


def in_callee(t, log):
    t.add_(1)
    log.append("before")
    return need_matrix(t) + 1


def quotes_the_shape(t, log):
    if t.ndim != 2:
        raise TypeError(f"{t.shape[0]} rows and no columns")
    return t + 1


def raises_a_class(t, log):
    if t.ndim != 2:
        raise NotImplementedError
    return t + 1


def raises_own_class(t, log):
    if t.ndim != 2:
        raise ShapeError(t.ndim, expected=2)
    return t + 1


def raises_from(t, log):
    try:
        return need_matrix(t)
    except ValueError as e:
        raise KeyError("layout") from e


def unwinds(t, log):
    try:
        with torch.no_grad():
            return need_matrix(t.mul_(2))
    finally:
        log.append("finally")


def asserts(t, log):
    assert t.shape[0] == 2, "need two rows"  # noqa: S101
    return t + 1


def looks_up(t, log):
    return {2: t + 1}[t.ndim]


PROGRAMS = {
    fn.__name__: fn
    for fn in (
        in_callee,
        quotes_the_shape,
        raises_a_class,
        raises_own_class,
        raises_from,
        unwinds,
        asserts,
        looks_up,
    )
}


@instantiate_parametrized_tests
class FullgraphUserRaiseTests(eager_outcomes.EagerOutcomeTestCase):
    @eager_outcomes.on_each_device
    @eager_outcomes.for_each("fn", PROGRAMS)
    @parametrize("dynamic", [False, True])
    def test_raise(self, device, fn, dynamic):
        shapes = [(4,), (2, 3), (5,), (4,)]
        calls = [(ramp(*shape, device=device), []) for shape in shapes]
        self.assertIsNotNone(eager_outcomes.outcome(fn, calls[0])["error"])
        self.check(fn, *calls, fullgraph=True, dynamic=dynamic)

    def test_valid_call_is_compiled_after_a_raise(self):
        calls = [(ramp(*shape), []) for shape in [(4,), (4,), (2, 3)]]
        counter = self.check(in_callee, *calls, backend="aot_eager", fullgraph=True)
        self.assertEqual((counter.frame_count, counter.op_count), (1, 3))

    def test_what_dynamo_cannot_trace_is_not_the_programs_error(self):
        def adds_addresses(a, b):
            return a.data_ptr() + b.data_ptr()

        def after_a_handled_error(a, b):
            try:
                a.amax(3)
            except IndexError:
                a, b = b, a
            return adds_addresses(a, b)

        args = ramp(2), ramp(3)
        for fn in (adds_addresses, after_a_handled_error):
            try:
                result = torch.compile(fn, backend="eager", fullgraph=True)(*args)
            except Unsupported:
                continue
            self.assertEqual(result, fn(*args))

    def test_refusal_to_be_compiled_is_still_an_error(self):
        def fn(t):
            if torch.compiler.is_compiling():
                raise KeyError("only when compiled")
            return t + 1

        with self.assertRaisesRegex(Unsupported, "Observed exception"):
            torch.compile(fn, backend="eager", fullgraph=True)(ramp(2))

    def test_raise_that_eager_does_not_reach(self):
        def refuse():
            raise ValueError("only when compiled")

        def fn(t):
            if torch.compiler.is_compiling():
                refuse()
            return t + 1

        with self.assertLogs("torch._dynamo.eager_rerun") as logs:
            self.check(fn, (ramp(2),), fullgraph=True)
        self.assertIn("but not in eager mode", logs.output[0])

    def test_report_has_the_source_line(self):
        try:
            torch.compile(in_callee, backend="eager", fullgraph=True)(ramp(4), [])
        except ValueError as e:
            last = traceback.extract_tb(e.__traceback__)[-1]
        self.assertEqual(last.line, 'raise ValueError("need a matrix")')

    def test_graph_break_is_still_an_error(self):
        def fn(t):
            torch._dynamo.graph_break()
            return need_matrix(t)

        with self.assertRaises(Unsupported):
            torch.compile(fn, backend="eager", fullgraph=True)(ramp(4))

    def test_export_keeps_its_error(self):
        class Model(torch.nn.Module):
            def forward(self, t):
                return need_matrix(t)

        with self.assertRaisesRegex(Unsupported, "Observed exception"):
            torch.export.export(Model(), (ramp(4),), strict=True)

    def test_higher_order_operators_keep_their_errors(self):
        def branches(t):
            return torch.cond(t.sum() > 0, need_matrix, torch.neg, (t,))

        def recomputes(t):
            return checkpoint(need_matrix, t, use_reentrant=False)

        for fn in (branches, recomputes):
            with self.assertRaises((Unsupported, UncapturedHigherOrderOpError)):
                torch.compile(fn, backend="eager", fullgraph=True)(ramp(4))

    @eager_outcomes.needs_option("eager_exceptions")
    def test_flag_gives_unsupported_back(self):
        with config.patch(eager_exceptions=False):
            with self.assertRaisesRegex(Unsupported, "Observed exception"):
                torch.compile(need_matrix, backend="eager", fullgraph=True)(ramp(4))


if __name__ == "__main__":
    run_tests()

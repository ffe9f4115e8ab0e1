# Owner(s): ["module: dynamo"]
"""The assert statements here are under test: PYTEST_DONT_REWRITE."""

import contextlib
import traceback
import unittest
from unittest import mock

import torch
import torch._dynamo
import torch.nn.functional as F
from torch._dynamo import config
from torch._dynamo.exc import BackendCompilerFailed, TorchRuntimeError, Unsupported
from torch._dynamo.test_case import run_tests
from torch._dynamo.testing import CompileCounter
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.utils.checkpoint import checkpoint


try:
    from . import eager_outcomes
except ImportError:
    import eager_outcomes

for_each, ramp = eager_outcomes.for_each, eager_outcomes.ramp
on_each_device = eager_outcomes.on_each_device
WHOLE = eager_outcomes.TRACES_ALL_HANDLERS
aten = torch.ops.aten


class AppError(Exception):
    pass


class CodedError(ValueError):
    def __init__(self, what, code):
        super().__init__(f"bad {what}")
        self.code = code


class BareError(Exception):
    def __init__(self, code):
        self.code = code


class KeyedError(KeyError):
    def __init__(self, key):
        super().__init__(key.upper())


class WordyError(CodedError):
    def __str__(self):
        return f"{self.args[0]} ({self.code})"


USES_OF_ERRORS = {
    "args": lambda: CodedError("axis", 7).args,
    "returned": lambda: CodedError("axis", code=7),
    "str": lambda: str(CodedError("axis", 7)),
    "f_string": lambda: f"{CodedError('axis', 7)}",
    "no_super_call": lambda: (str(BareError(7)), repr(BareError(7))),
    "key_error": lambda: str(KeyedError("a")),
    "own_str": lambda: str(WordyError("axis", 7)),
}


def unpack_shape(t):
    _, _, _ = t.shape


def unpack_rows(t):
    _, _, _ = t


def assert_rank(t):
    assert t.ndim == 3, "need a batch"  # noqa: S101


def labels(t, n):
    return t.new_zeros(n, dtype=torch.long)


# All are invalid for a tensor of shape (2, 3).
BAD_DIMS = {
    "softmax": lambda t: torch.softmax(t, dim=10),
    "log_softmax": lambda t: t.log_softmax(-3),
    "sort": lambda t: t.sort(2),
    "size": lambda t: t.size(-6),
    "stride": lambda t: t.stride(2),
    "squeeze": lambda t: t.squeeze(6),
    "amax": lambda t: t.amax(6),
    "cat": lambda t: torch.cat([t, t], 6),
    "index_reduce": lambda t: t.index_reduce(2, labels(t, 2), t, "prod"),
    "select_scatter": lambda t: t.select_scatter(t[0], 2, 0),
    "slice_scatter": lambda t: t.slice_scatter(t, 2),
    "overload": lambda t: aten.amax.default(t, [7]),
}
OTHER_ERRORS = {
    "view": lambda t: t.view(5),
    "broadcast": lambda t: t + t.T,
    "matmul": lambda t: t @ t,
    "row": lambda t: t[9],
    "negative_step": lambda t: t[::-1],
    "batch_size": lambda t: F.cross_entropy(t, labels(t, 9)),
    "probability": lambda t: F.dropout(t, p=2.0),
    "interpolate": lambda t: F.interpolate(t, scale_factor=2),
    "pad_mode": lambda t: F.pad(t, (1, 1), mode="wrap"),
    "keyword": lambda t: torch.sum(t, axes=1),
    "shape_index": lambda t: t.shape[5],
    "scalar_len": lambda t: len(t.sum()),
    "scalar_unpack": lambda t: unpack_rows(t.sum()),
    "attribute": lambda t: t.gain,
    "method": lambda t: (t + 1).normalise(),
    "unpack_shape": unpack_shape,
    "unpack_rows": unpack_rows,
    "finfo": lambda t: torch.iinfo(t.dtype),
}

# Newer releases trace these as a `raise` in the program, which is a graph break.
RAISES = [
    call for name, call in OTHER_ERRORS.items() if "unpack" in name or "len" in name
]


def with_handlers(bad_call):
    def fn(t):
        try:
            bad_call(t)
        except IndexError as e:
            return t + 1, str(e)
        except NotImplementedError as e:
            return t + 2, str(e)
        except RuntimeError as e:
            return t + 3, str(e)
        except (ValueError, TypeError, AttributeError, AssertionError) as e:
            return t + 4, f"{type(e).__name__}: {e}"
        return t

    return fn


@contextlib.contextmanager
def logged(log):
    log.append("enter")
    try:
        yield
    except IndexError as e:
        raise AppError("no such axis") from e
    finally:
        log.append("exit")


class Swallow:
    def __init__(self, log):
        self.log = log

    def __enter__(self):
        return self

    def __exit__(self, cls, error, tb):
        self.log.append(str(error))
        return True


def raises_own_error(t, log):
    try:
        return torch.softmax(t, dim=10)
    except IndexError as e:
        raise AppError("no such axis") from e


def raises_error_with_fields(t, log):
    try:
        return t.view(5)
    except RuntimeError:
        raise CodedError("shape", 7) from None


def reraises(t, log):
    try:
        return t.amax(3)
    except LookupError:
        log.append("seen")
        raise


def fails_in_handler(t, log):
    try:
        return t.amax(3)
    except IndexError:
        return t.view(5)


def has_finally(t, log):
    try:
        log.append("before")
        return t.view(5)
    finally:
        t.add_(1)
        log.append("finally")


def suppresses(t, log):
    with contextlib.suppress(IndexError):
        t = t.amax(3)
    with contextlib.suppress(KeyError):
        return t.amax(4)


def in_generator_context(t, log):
    with logged(log):
        return t.amax(3)


def in_class_context(t, log):
    with Swallow(log):
        t.view(5)
    return t + 1


def in_modes(t, log):
    with torch.no_grad(), torch.autocast("cpu", dtype=torch.float16):
        t.mul_(2)
        return t.amax(3)


def tries_each_axis(t, log):
    for dim in (9, 8, 0):
        try:
            return t.amax(dim)
        except (KeyError, IndexError):
            log.append(dim)


def in_callee(t, log):
    try:
        return has_finally(t, log)
    except RuntimeError as e:
        return t * 2, "invalid for input" in str(e)


PROGRAMS = {
    fn.__name__: fn
    for fn in (
        raises_own_error,
        raises_error_with_fields,
        reraises,
        fails_in_handler,
        has_finally,
        suppresses,
        in_generator_context,
        in_class_context,
        in_modes,
        tries_each_axis,
        in_callee,
    )
}


@contextlib.contextmanager
def broken_fake_kernel(op, error):
    dispatch = FakeTensorMode.dispatch

    def failing_dispatch(self, func, *args, **kwargs):
        if getattr(func, "overloadpacket", None) is op:
            raise error("broken fake kernel")
        return dispatch(self, func, *args, **kwargs)

    with mock.patch.object(FakeTensorMode, "dispatch", failing_dispatch):
        yield


@instantiate_parametrized_tests
class ExceptionTypeTests(eager_outcomes.EagerOutcomeTestCase):
    @on_each_device
    @for_each("bad_call", {**BAD_DIMS, **OTHER_ERRORS})
    def test_invalid_call(self, device, bad_call):
        def escapes(t):
            t.add_(1)
            return bad_call(t)

        args = (ramp(2, 3, device=device),)
        self.assertIsNotNone(eager_outcomes.outcome(escapes, args)["error"])
        self.check(escapes, args, fullgraph=device == "cpu" and bad_call not in RAISES)
        self.check(with_handlers(bad_call), args, fullgraph=device == "cpu")

    @for_each("fn", PROGRAMS)
    @parametrize("fullgraph", [False, True])
    def test_program(self, fn, fullgraph):
        if fullgraph and not WHOLE:
            self.skipTest("this release cannot trace every kind of handler")
        if fullgraph and fn is suppresses and not eager_outcomes.traces_suppress():
            self.skipTest("this release cannot trace contextlib.suppress")
        self.check(fn, (ramp(2, 3), []), fullgraph=fullgraph)

    def test_valid_dims_pass_the_checks(self):
        def fn(t):
            row, scalar = t[0], t[0, 0]
            return (
                row.sort(0, True),
                t.sort(dim=-2, stable=True),
                scalar.sort(-1),
                scalar.softmax(0),
                scalar.index_select(0, labels(t, 1)),
                t.select_scatter(row, -2, 1),
            )

        self.check(fn, (ramp(2, 3),), fullgraph=True)

    def test_failed_assert_runs_handler(self):
        fn = with_handlers(assert_rank)
        self.check(fn, (ramp(2, 3),), (ramp(1, 2, 3),), fullgraph=True)

    @on_each_device
    def test_fallback_in_module_with_inductor(self, device):
        class Fallback(torch.nn.Module):
            def forward(self, t):
                try:
                    return torch.softmax(t, dim=10)
                except IndexError:
                    return t.T

        args = (ramp(2, 3, device=device),)
        counter = self.check(Fallback(), args, backend="inductor", fullgraph=True)
        self.assertEqual(counter.frame_count, 1)

    def test_error_after_a_graph_with_inductor(self):
        def fn(t, weight):
            return F.cross_entropy(t @ weight, labels(t, 9))

        args = ramp(2, 3), ramp(3, 3).requires_grad_()
        self.check(fn, args, backend="inductor", fullgraph=True)

    def test_mutation_before_error_with_aot_autograd(self):
        self.check(has_finally, (ramp(2, 3), []), backend="aot_eager", fullgraph=True)

    @unittest.skipUnless(WHOLE, "this release cannot trace a user's exception class")
    def test_own_exception_keeps_its_fields(self):
        class LocalError(CodedError):
            pass

        @torch.compile(backend="eager", fullgraph=True)
        def fn(t):
            try:
                return t.amax(3)
            except IndexError as e:
                raise LocalError("axis", 7) from e

        with self.assertRaisesRegex(LocalError, "^bad axis$") as raised:
            fn(ramp(2))
        self.assertEqual(raised.exception.code, 7)
        self.assertIs(type(raised.exception.__cause__), IndexError)

    @for_each("use", USES_OF_ERRORS)
    @parametrize("fullgraph", [False, True])
    def test_own_exception_keeps_its_args(self, use, fullgraph):
        def valid(t):
            return t + 1, use()

        def in_handler(t):
            try:
                return t.amax(3)
            except IndexError:
                return t + 1, use()

        for fn in (valid, in_handler):
            torch._dynamo.reset()
            compiled = torch.compile(fn, backend="eager", fullgraph=fullgraph)
            # Not every use can be traced, but none may give another value.
            with contextlib.suppress(*[Unsupported] * fullgraph):
                self.assertEqual(repr(compiled(ramp(2))), repr(fn(ramp(2))))

    def test_message_of_a_failed_lookup(self):
        def fn(t):
            try:
                return {}["key"]
            except KeyError as e:
                return t + 1, str(e)

        _, text = torch.compile(fn, backend="eager")(ramp(2))
        self.assertIn("key", text)

    def test_in_place_on_a_leaf(self):
        for bad_call in (lambda t: t.add_(1), lambda t: t[0].add_(1)):
            fn = with_handlers(bad_call)
            self.check(fn, (ramp(2, 3).requires_grad_(),), fullgraph=True)

    def test_report_has_the_source_lines(self):
        def inner(t):
            return t.amax(dim=12345)

        def outer(t):
            return inner(t + 1)

        try:
            torch.compile(outer, backend="eager", fullgraph=True)(ramp(2))
        except IndexError as e:
            lines = [frame.line for frame in traceback.extract_tb(e.__traceback__)]
        self.assertEqual(
            lines[-2:], ["return inner(t + 1)", "return t.amax(dim=12345)"]
        )

    def test_plain_runtime_error_is_still_torch_runtime_error(self):
        with self.assertRaisesRegex(TorchRuntimeError, r"^shape '\[5\]' is invalid"):
            torch.compile(lambda t: t.view(5), backend="eager")(ramp(6))

    def test_attribute_is_guarded(self):
        def fn(t):
            try:
                return t * t.gain
            except AttributeError:
                return t * 3

        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        plain, tagged = ramp(2), ramp(2)
        tagged.gain = 5
        for t in (plain, tagged, plain):
            self.assertEqual(compiled(t), fn(t))

    @parametrize("dynamic", [False, True])
    def test_valid_call_after_invalid_one(self, dynamic):
        def fn(a, b):
            try:
                return a + b
            except RuntimeError as e:
                return a - 100, str(e)

        sizes = [(5, 3), (4, 4), (6, 2), (5, 5), (5, 3)]
        calls = [(ramp(m), ramp(n)) for m, n in sizes]
        self.check(fn, *calls, dynamic=dynamic, fullgraph=True)

    def test_handler_stays_dynamic(self):
        def fn(t):
            try:
                return t.view(5)
            except RuntimeError:
                try:
                    return t.amax(3)
                except IndexError as e:
                    return t * 2, str(e)

        calls = [(ramp(n),) for n in (6, 7, 8, 5)]
        counter = self.check(fn, *calls, dynamic=True, fullgraph=True)
        self.assertEqual(counter.frame_count, 2)

    def test_uncaught_error_stays_dynamic_and_quotes_each_size(self):
        def fn(t):
            return t.add_(1).view(5)

        calls = [(ramp(n),) for n in (6, 7, 8)]
        self.check(fn, *calls, dynamic=True, fullgraph=True)
        self.assertEqual(eager_outcomes.cache_entries(fn), 1)

    def test_marked_dimension_is_not_specialized(self):
        def fn(t, weight):
            try:
                return F.conv1d(t, weight)
            except RuntimeError:
                return F.linear(t.cos(), weight[0].T)

        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        for batch in (6, 7):
            t = ramp(batch, 2, 5)
            torch._dynamo.mark_dynamic(t, 0)
            with self.assertRaisesRegex(RuntimeError, rf"\({batch * 2}x5 and 3x4\)"):
                compiled(t, ramp(1, 3, 4))

    def test_fake_failure_without_guards_is_not_reused(self):
        def fn(a, b):
            try:
                return torch.mm(a, b)
            except RuntimeError:
                return a

        compiled = torch.compile(fn, backend="eager", dynamic=True, fullgraph=True)
        a, bad, good = ramp(2, 3), ramp(4, 5), ramp(3, 5)
        with broken_fake_kernel(aten.mm, RuntimeError):
            self.assertEqual(compiled(a, bad), a)
        self.assertEqual(compiled(a, good), a @ good)

    def test_invalid_calls_leave_the_recompile_limit_alone(self):
        calls = [(ramp(n),) for n in (*range(6, 18), 5)]
        counter = self.check(lambda t: t.view(5), *calls, dynamic=False, fullgraph=True)
        self.assertEqual(counter.frame_count, 1)

    def test_huge_operands_take_no_memory(self):
        def fn(t):
            try:
                return torch.empty(2**30).view(7) + t.expand(2**20, 2**20)
            except RuntimeError:
                return t + 1

        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        with mock.patch("torch.full", wraps=torch.full) as full:
            self.assertEqual(compiled(ramp(1)), ramp(1) + 1)
        full.assert_not_called()

    def test_random_state_is_eagers(self):
        def fn(t):
            try:
                return F.dropout(t, 0.5).view(5)
            except RuntimeError:
                return torch.rand_like(t)

        results = []
        for run in (fn, torch.compile(fn, backend="eager", fullgraph=True)):
            torch.manual_seed(0)
            results.append((run(ramp(6)), torch.rand(2)))
        self.assertEqual(*results)

    def test_checkpoint_and_autograd_function(self):
        class BadForward(torch.autograd.Function):
            @staticmethod
            def forward(ctx, t):
                return t.amax(3)

        class BadBackward(torch.autograd.Function):
            @staticmethod
            def forward(ctx, t):
                return t * 2

            @staticmethod
            def backward(ctx, grad):
                return grad.amax(3)

        for call in (
            lambda t: checkpoint(BAD_DIMS["amax"], t, use_reentrant=False),
            lambda t: BadForward.apply(t),
            lambda t: BadBackward.apply(t),
        ):
            self.check(with_handlers(call), (ramp(2).requires_grad_(),))

    def test_call_that_cannot_be_repeated_is_left_to_eager(self):
        @torch._dynamo.allow_in_graph
        def opaque(t):
            return t.amax(3)

        self.check(with_handlers(opaque), (ramp(2),))


@instantiate_parametrized_tests
class CompilerFaultTests(eager_outcomes.EagerOutcomeTestCase):
    def assert_reported(self, call, *args):
        def fn(*args):
            try:
                return call(*args)
            except Exception:
                return "the handler ran"

        with self.assertRaisesRegex(TorchRuntimeError, "broken fake kernel"):
            torch.compile(lambda *args: call(*args), backend="eager")(*args)
        # A release that would have run the handler gives eager's result instead.
        try:
            result = torch.compile(fn, backend="eager")(*args)
        except TorchRuntimeError as error:
            self.assertIn("broken fake kernel", str(error))
        else:
            self.assertIsInstance(result, torch.Tensor)

    @parametrize("error", [RuntimeError, IndexError, ValueError], lambda e: e.__name__)
    def test_broken_fake_kernel(self, error):
        with broken_fake_kernel(aten.sin, error):
            self.assert_reported(torch.sin, ramp(2))

    def test_made_up_data_invents_no_error(self):
        with broken_fake_kernel(aten.linalg_cholesky_ex, RuntimeError):
            self.assert_reported(torch.linalg.cholesky, torch.eye(2))
        with broken_fake_kernel(aten.floor_divide, RuntimeError):
            ones = torch.ones(2, dtype=torch.long)
            self.assert_reported(torch.floor_divide, ones, ones + 1)
        with broken_fake_kernel(aten.multinomial, RuntimeError):
            self.assert_reported(lambda p: p.multinomial(1), torch.ones(2))

    def test_backend_fault_keeps_its_class(self):
        def backend(gm, example_inputs):
            raise IndexError("a bug in the backend")

        with self.assertRaises(BackendCompilerFailed) as raised:
            torch.compile(with_handlers(torch.sin), backend=backend)(ramp(2))
        self.assertIs(type(raised.exception.inner_exception), IndexError)

    def test_suppress_errors(self):
        with config.patch(suppress_errors=True):
            with broken_fake_kernel(aten.sin, RuntimeError):
                self.check(with_handlers(torch.sin), (ramp(2),))
            self.check(BAD_DIMS["amax"], (ramp(2),))

    def test_working_code_runs_no_real_kernel(self):
        from torch._dynamo import eager_probe

        with mock.patch.object(eager_probe.EagerCall, "run") as run:
            self.check(with_handlers(lambda t: t.softmax(0) @ t), (ramp(2),))
        run.assert_not_called()

    def test_export_keeps_its_error(self):
        class Model(torch.nn.Module):
            def forward(self, t):
                return F.cross_entropy(t, labels(t, 9))

        with self.assertRaises(TorchRuntimeError):
            torch.export.export(Model(), (ramp(2, 3),), strict=True)

    @unittest.skipIf(torch.__version__ < "2.7", "needs torch.compiler.is_exporting")
    def test_non_strict_export_keeps_its_error(self):
        def branch(t):
            try:
                return t.amax(5)
            except IndexError:
                return t + 1

        class Model(torch.nn.Module):
            def forward(self, t):
                return torch.cond(t.sum() > 0, branch, torch.neg, (t,))

        with self.assertRaises((IndexError, torch._dynamo.exc.TorchDynamoException)):
            torch.export.export(Model(), (ramp(2, 3),), strict=False)

    def test_assert_that_only_tracing_fails(self):
        def fn(t):
            assert not torch.compiler.is_compiling() or t.ndim == 2  # noqa: S101
            return t + 1

        with self.assertRaises(Unsupported):
            torch.compile(fn, backend="eager", fullgraph=True)(ramp(2))

    def test_cond_keeps_its_error(self):
        def fn(t):
            return torch.cond(t.sum() > 0, OTHER_ERRORS["batch_size"], torch.sum, (t,))

        with self.assertRaises(torch._dynamo.exc.TorchDynamoException):
            torch.compile(fn, backend="eager", fullgraph=True)(ramp(2, 3))

    @eager_outcomes.needs_option("eager_exceptions")
    def test_flag_turns_the_route_off(self):
        counter = CompileCounter()
        compiled = torch.compile(OTHER_ERRORS["batch_size"], backend=counter)
        with config.patch(eager_exceptions=False):
            with self.assertRaisesRegex(TorchRuntimeError, "FakeTensor"):
                compiled(ramp(2, 3))
        self.assertEqual(counter.frame_count, 0)


if __name__ == "__main__":
    run_tests()

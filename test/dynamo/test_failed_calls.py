# Owner(s): ["module: dynamo"]
"""A call that fails leaves the valid calls, and the rest of the process, as they were."""

import contextlib
import logging
import sys
import threading
import unittest
import warnings
from unittest import mock

import torch
import torch._dynamo
import torch.nn.functional as F
from torch._dynamo import config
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
log = logging.getLogger(__name__)


def escapes(a, b):
    return a @ b


def falls_back(a, b):
    try:
        return a @ b
    except RuntimeError:
        return a + 1


def reads_the_message(a, b):
    try:
        return a @ b
    except RuntimeError as e:
        return str(e)


def computes_nothing(a, b):
    try:
        return a @ b
    except Exception:
        return None


def breaks_the_graph(a, b):
    a = a.sin().cos()
    try:
        return a @ b
    except RuntimeError:
        log.debug("skipped")
        return a


def breaks_in_a_loop(a, b):
    for _ in range(2):
        a = breaks_the_graph(a, b)
    return a


SURROUNDINGS = {
    fn.__name__: fn
    for fn in (
        escapes,
        falls_back,
        reads_the_message,
        computes_nothing,
        breaks_the_graph,
        breaks_in_a_loop,
    )
}


class Graphs(list):
    """A backend that lists the operators of each graph that is run."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def __call__(self, gm, example_inputs):
        targets = [n.target for n in gm.graph.nodes if n.op.startswith("call_")]

        def run(*args):
            self.append(targets)
            return gm(*args)

        return run


def graphs_of_last_call(fn, *calls, **options):
    torch._dynamo.reset()
    graphs = Graphs()
    compiled = torch.compile(fn, backend=graphs, **options)
    for args in calls[:-1]:
        with contextlib.suppress(RuntimeError):
            compiled(*args)
    graphs.clear()
    return compiled(*calls[-1]), list(graphs)


def leaf():
    return torch.ones(2, requires_grad=True)


# An operator, and what makes an input that it refuses, and one that differs from that
# only in what tensors are not guarded on.
UNGUARDED = {
    "leaf": (lambda t: t.mul_(2), leaf, lambda: leaf() * 1),
    "view_of_leaf": (lambda t: t.mul_(2), lambda: leaf()[:], lambda: (leaf() * 1)[:]),
    "storage_size": (lambda t: t.as_strided((4,), (1,)), lambda: ramp(2), lambda: ramp(4)[:2]),
    "storage_offset": (lambda t: t.view(torch.double), lambda: ramp(4)[1:3], lambda: ramp(4)[2:]),
}  # fmt: skip


@instantiate_parametrized_tests
class ValidCallTests(eager_outcomes.EagerOutcomeTestCase):
    @for_each("fn", SURROUNDINGS)
    @parametrize("dynamic", [False, True])
    def test_valid_call_gets_its_graph(self, fn, dynamic):
        weight = ramp(4, 4)
        good = ramp(3, 4), weight
        bad = [(ramp(3, width), weight) for width in range(5, 9)]
        # 2.14's TestCase departs from the default, and failed calls then count.
        default = {"nested_graph_breaks": False} if torch.__version__ >= "2.14" else {}
        with config.patch(cache_size_limit=2, **default):
            self.assertEqual(
                graphs_of_last_call(fn, *bad, good, dynamic=dynamic),
                graphs_of_last_call(fn, good, dynamic=dynamic),
            )
            self.check(fn, *bad, dynamic=dynamic)

    @for_each("case", UNGUARDED)
    def test_error_that_tensor_guards_do_not_decide(self, case):
        operator, refused, accepted = case

        def handles(t):
            try:
                return operator(t) + 1
            except RuntimeError:
                return t * 0

        for fn in (lambda t: operator(t) + 1, handles):
            result, graphs = graphs_of_last_call(fn, (refused(),), (accepted(),))
            self.assertEqual(result, fn(accepted()))
            self.assertEqual(graphs, graphs_of_last_call(fn, (accepted(),))[1])

    def test_false_condition_is_no_failed_call(self):
        def fn(t, n, doubles=False):
            if doubles:
                t = t * 2
            return t + n

        calls = [(ramp(2), n) for n in range(4)]
        with config.patch(cache_size_limit=2):
            self.assertEqual(self.check(fn, *calls, dynamic=False).frame_count, 2)

    def test_handlers_have_a_recompile_limit(self):
        calls = [(ramp(3, width), ramp(4, 4)) for width in range(5, 10)]
        with config.patch(cache_size_limit=2):
            counter = self.check(falls_back, *calls, dynamic=False, fullgraph=True)
        self.assertEqual(counter.frame_count, 2)

    def test_entries_without_a_graph_leave_the_handlers_limit_alone(self):
        def fn(a, b, handles):
            return falls_back(a, b) if handles else a @ b

        calls = [(ramp(3, width), ramp(4, 4), width == 7) for width in (5, 6, 7)]
        with config.patch(cache_size_limit=2):
            self.assertEqual(self.check(fn, *calls, dynamic=False).frame_count, 1)

    def test_attribute_that_tensors_get_later(self):
        def fn(t):
            try:
                return (t + 1).added_later
            except AttributeError:
                return None

        compiled = torch.compile(fn, backend="eager")
        self.assertIsNone(compiled(ramp(2)))
        with mock.patch.object(torch.Tensor, "added_later", 3, create=True):
            self.assertEqual(compiled(ramp(2)), 3)

    def test_failing_call_compiles_none_of_its_callees(self):
        counter = self.check(lambda a: escapes(a.sin(), a), (ramp(2, 3),))
        self.assertEqual(counter.frame_count, 0)

    @unittest.skipIf(torch.__version__ < "2.7", "softmax checks its dim on stock too")
    def test_branch_that_is_not_taken(self):
        def fn(t):
            is_matrix = torch.tensor(t.ndim == 2)
            return torch.cond(is_matrix, lambda t: t.softmax(1), torch.neg, (t,))

        self.assertEqual(torch.compile(fn, backend="eager")(ramp(3)), -ramp(3))

    @parametrize("writes_operand", [False, True])
    def test_assignment_in_a_branch(self, writes_operand):
        if writes_operand and torch.__version__ >= "2.11":
            self.skipTest("cond refuses this on stock too")

        def branch(t):
            t = t if writes_operand else t.clone()
            t[0] = 5
            return t.clone()

        def fn(t):
            return torch.cond(t.sum() > 0, branch, torch.neg, (t + 1,))

        result = torch.compile(fn, backend="eager")(ramp(2))
        self.assertEqual(result, torch.tensor([5.0, 2.0]))

    # Each call with dynamic=True sets and restores this, and threads may leave it off.
    @torch._dynamo.config.patch(assume_static_by_default=True)
    def test_threads_leave_the_process_alone(self):
        compiled = torch.compile(reads_the_message, backend="eager", dynamic=True)
        args = ramp(3, 5), ramp(4, 6)
        compiled(*args)
        threads = [threading.Thread(target=compiled, args=args) for _ in range(4)]
        with mock.patch.object(warnings, "simplefilter") as simplefilter:
            with mock.patch.object(torch, "set_rng_state") as set_rng_state:
                for thread in threads:
                    thread.start()
                for thread in threads:
                    thread.join()
        simplefilter.assert_not_called()
        set_rng_state.assert_not_called()


@contextlib.contextmanager
def custom_operator(real_error, fake_error):
    """An operator whose kernels raise these for an odd length."""

    def kernel(error):
        def run(t):
            if error and t.shape[0] % 2:
                raise error("the length is odd")
            return t * 2

        return run

    with torch.library._scoped_library("failed_calls", "FRAGMENT") as lib:
        lib.define("op(Tensor t) -> Tensor")
        lib.impl("op", kernel(real_error), "CPU")
        torch.library.register_fake("failed_calls::op", kernel(fake_error), lib=lib)
        yield torch.ops.failed_calls.op


def by_type(operator):
    def fn(*args):
        try:
            return operator(*args)
        except RuntimeError:
            return args[0] + 1
        except (ValueError, IndexError):
            return args[0] + 2

    return fn


def on_fake_gpu(*shape, dtype=torch.float):
    with FakeTensorMode(allow_non_fake_inputs=True):
        return torch.empty(shape, dtype=dtype, device="cuda")


@instantiate_parametrized_tests
class EagerDecidesTests(eager_outcomes.EagerOutcomeTestCase):
    """Calls that no stand-in is made for."""

    def assert_fallback_is_compiled(self, fn, args, **options):
        result, graphs = graphs_of_last_call(fn, args, args, args, **options)
        self.assertEqual(result, fn(*args))
        self.assertEqual(len(graphs), 1)

    def test_fallback_of_a_custom_operator(self):
        with custom_operator(RuntimeError, RuntimeError) as op:
            self.check(by_type(op), (ramp(3),), (ramp(3),), (ramp(4),), (ramp(5),))
            self.assert_fallback_is_compiled(by_type(op), (ramp(3),))

    def test_fake_kernel_has_another_type(self):
        with custom_operator(ValueError, RuntimeError) as op:
            self.check(lambda t: op(t), (ramp(3),))
            self.check(by_type(op), *[(ramp(3),)] * 3)
            self.assert_fallback_is_compiled(by_type(op), (ramp(3),))

    def test_real_kernel_has_a_type_that_is_not_built_in(self):
        with custom_operator(torch.linalg.LinAlgError, RuntimeError) as op:
            self.check(by_type(op), *[(ramp(3),)] * 4, (ramp(4),))

    def test_fake_kernel_is_wrong(self):
        with custom_operator(None, RuntimeError) as op:
            for fn in (by_type(op), lambda t: op(t)):
                with self.assertLogs("torch._dynamo.eager_rerun") as logs:
                    self.check(fn, *[(ramp(3),)] * 3)
                self.assertIn("but not in eager mode", logs.output[0])

    def test_view_of_a_large_tensor_falls_back_in_a_graph(self):
        def fn(t):
            try:
                return t.view(-1) + 1
            except RuntimeError:
                return t.reshape(-1) + 2

        self.assert_fallback_is_compiled(fn, (ramp(1 << 10, 1 << 9).t(),))

    @unittest.skipUnless(
        hasattr(torch._C._autograd, "_top_saved_tensors_default_hooks"),
        "this release cannot tell whether a checkpoint is running",
    )
    def test_both_runs_of_a_checkpoint_save_the_same_tensors(self):
        with custom_operator(RuntimeError, RuntimeError) as op:

            def fn(t):
                try:
                    return op(t.detach())
                except RuntimeError:
                    return t.sin().cos().exp()

            grads = []
            for run in (fn, torch.compile(fn, backend="aot_eager")):
                t = ramp(3).requires_grad_()
                checkpoint(run, t, use_reentrant=False).sum().backward()
                grads.append(t.grad)
            self.assertEqual(*grads)

    def test_debugger_is_left_in_place(self):
        def debugger(frame, event, arg):
            return None

        with custom_operator(None, RuntimeError) as op:
            compiled, before = (
                torch.compile(by_type(op), backend="eager"),
                sys.gettrace(),
            )
            sys.settrace(debugger)
            try:
                results = [compiled(ramp(3)) for _ in range(2)]
                self.assertIs(sys.gettrace(), debugger)
            finally:
                sys.settrace(before)
        self.assertEqual(results, [ramp(3) * 2] * 2)

    def test_fullgraph_warns_of_a_handler_that_runs_in_eager(self):
        def fn(t):
            try:
                return t.view(-1)
            except RuntimeError as e:
                return str(e)

        with self.assertLogs("torch._dynamo.failed_calls") as logs:
            self.check(fn, (ramp(1 << 10, 1 << 9).t(),), fullgraph=True)
        self.assertIn("a handler reads the error's message", logs.output[0])

    def test_large_operands(self):
        args = ramp(2, 3), ramp(1 << 10, 1 << 9)
        with mock.patch("torch.full", wraps=torch.full) as full:
            self.assert_fallback_is_compiled(falls_back, args, fullgraph=True)
            self.check(reads_the_message, args, fullgraph=True)
        self.assertLessEqual(max(call.args[0] for call in full.call_args_list), (6,))

    @unittest.skipUnless(torch.backends.cuda.is_built(), "fake CUDA needs a CUDA build")
    @parametrize("fullgraph", [False, True])
    def test_fake_gpu_tensors(self, fullgraph):
        def shape_or_error(fn, args):
            try:
                return fn(*args).shape
            except Exception as error:
                return eager_outcomes.describe(error)

        matrix, weight = on_fake_gpu(4, 3, dtype=torch.half), on_fake_gpu(5, 7)
        for operator, args in [
            (lambda t: t.softmax(5), (matrix,)),
            (lambda t: t.view(5), (matrix,)),
            (lambda t, w: F.linear(t, w), (matrix, weight)),
            (lambda t, w: t + w, (weight, torch.ones(5, 7))),
        ]:
            for fn in (operator, by_type(operator)):
                torch._dynamo.reset()
                counter = CompileCounter()
                compiled = torch.compile(fn, backend=counter, fullgraph=fullgraph)
                with mock.patch("torch.full", wraps=torch.full) as full:
                    outcomes = [shape_or_error(compiled, args) for _ in range(2)]
                self.assertEqual(outcomes, [shape_or_error(fn, args)] * 2)
                # Fake tensors have a class of their own for mixed devices.
                if args[-1].is_cuda:
                    self.assertEqual(counter.frame_count, int(fn is not operator))
                full.assert_not_called()


if __name__ == "__main__":
    run_tests()

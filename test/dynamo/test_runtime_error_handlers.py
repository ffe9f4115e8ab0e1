# Owner(s): ["module: dynamo"]
"""The assert statements here are under test: PYTEST_DONT_REWRITE."""

import contextlib
import gc
import threading
import unittest

import torch
import torch._dynamo
import torch.nn.functional as F
from torch._dynamo import config
from torch._dynamo.exc import BackendCompilerFailed
from torch._dynamo.test_case import run_tests
from torch._dynamo.testing import AotEagerAndRecordGraphs, CompileCounter
from torch._dynamo.utils import counters
from torch.autograd import forward_ad
from torch.linalg import LinAlgError
from torch.nn.attention import sdpa_kernel, SDPBackend
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint


try:
    from . import eager_outcomes
except ImportError:
    import eager_outcomes

for_each, ramp = eager_outcomes.for_each, eager_outcomes.ramp

# A bad index is fatal on a GPU, in eager too, so those tests stay on the CPU.
GOOD, BAD = torch.tensor([1, 0]), torch.tensor([1, 8])
LOOKUPS = [(ramp(2, 3), GOOD), (ramp(2, 3), BAD), (ramp(2, 3), GOOD)]
LOOKUP_ERRORS = (KeyError, IndexError)


def store_rows(t, rows):
    t = t.clone()
    t[rows] = 1
    return t


INDEXING = {
    "getitem": lambda t, i: t[i],
    "getitem_tuple": lambda t, i: t[:, i],
    "getitem_list": lambda t, i: t[[0, 8]],
    "setitem": store_rows,
    "embedding": lambda t, i: F.embedding(i, t),
    "index_select": lambda t, i: t.index_select(0, i),
    "index_fill": lambda t, i: t.index_fill(0, i, 1),
    "take": torch.take,
    "cross_entropy": F.cross_entropy,
    "overload": lambda t, i: torch.ops.aten.embedding.default(t, i),
}
FACTORIZATIONS = {
    "cholesky": torch.linalg.cholesky,
    "inv": torch.linalg.inv,
    "inverse": lambda m: m.inverse(),
    "solve": lambda m: torch.linalg.solve(m, m[0]),
    "checked_ex": lambda m: torch.linalg.cholesky_ex(m, check_errors=True)[0],
}


def names_a_base(t, i):
    try:
        return t[i]
    except LookupError:
        return -t


def names_a_tuple_second(t, i):
    try:
        return t[i]
    except ValueError:
        return t
    except (OSError, IndexError) as e:
        return str(e)


def names_a_global(t, i):
    try:
        return t[i]
    except LOOKUP_ERRORS:
        return -t


def retrying(fn, errors):
    def wrapper(t, i):
        try:
            return fn(t, i)
        except errors:
            return fn(t, i % 2)

    return wrapper


def handles_further_out(t, i):
    try:
        try:
            with torch.no_grad():
                t.add_(1)
                return t[i]
        finally:
            t.mul_(2)
    except IndexError as e:
        raise KeyError("no such row") from e


def handles_in_callee(t, i):
    return names_a_base(t * 2, i) + 1


def suppresses(t, i):
    with contextlib.suppress(IndexError):
        t = t[i]
    return t + 1


@contextlib.contextmanager
def translated():
    try:
        yield
    except IndexError as e:
        raise ValueError("unknown token") from e


def handles_in_generator(t, i):
    with translated():
        return t[i]


def catches_everything(t, i):
    try:
        return t[i]
    except Exception as e:
        return -t, repr(e)


def has_finally(t, i):
    try:
        return t[i]
    finally:
        t.add_(1)


class Swallow:
    def __enter__(self):
        return self

    def __exit__(self, cls, error, tb):
        return cls is IndexError


def handles_in_exit(t, i):
    with Swallow():
        t = t[i]
    return t + 1


def has_every_kind_of_parameter(t, /, *rest, scale=2, **options):
    def lookup():
        return t[rest[0]] * scale

    try:
        return lookup()
    except IndexError:
        return -t, options


HANDLERS = {
    "exception": catches_everything,
    "finally": has_finally,
    "exit": handles_in_exit,
    "parameters": has_every_kind_of_parameter,
    "base": names_a_base,
    "tuple": names_a_tuple_second,
    "global": names_a_global,
    "closure": retrying(INDEXING["getitem"], IndexError),
    "further_out": handles_further_out,
    "callee": handles_in_callee,
    "suppress": suppresses,
    "contextmanager": handles_in_generator,
}
MODES = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu", dtype=torch.float16),
    "sdpa_kernel": lambda: sdpa_kernel(SDPBackend.MATH),
    "dual_level": forward_ad.dual_level,
}


def all_modes():
    depth = torch.autocast_increment_nesting()
    torch.autocast_decrement_nesting()
    with forward_ad.dual_level():  # raises if a level has been left open
        pass
    return eager_outcomes.modes(), depth, torch.backends.cuda.flash_sdp_enabled()


@instantiate_parametrized_tests
class RuntimeErrorHandlerTests(eager_outcomes.EagerOutcomeTestCase):
    @for_each("lookup", INDEXING)
    def test_index_error_handler(self, lookup):
        def fn(t, i):
            try:
                return lookup(t, i)
            except IndexError:
                return -t

        self.check(fn, *LOOKUPS)

    @for_each("fn", HANDLERS)
    @parametrize("backend", ["eager", "aot_eager"])
    def test_kind_of_handler(self, fn, backend):
        if fn is suppresses and not eager_outcomes.traces_suppress():
            self.check(fn, *LOOKUPS, backend=backend)
            return
        counter = self.check(fn, *LOOKUPS, backend=backend, fullgraph=True)
        self.assertEqual(counter.frame_count, 1)

    def test_handler_with_inductor(self):
        self.check(handles_further_out, *LOOKUPS, backend="inductor", fullgraph=True)

    def test_handler_after_a_graph_break(self):
        def fn(t, i):
            t = t.add_(1) * 2
            torch._dynamo.graph_break()
            try:
                return t[i]
            except IndexError:
                return -t

        self.assertEqual(self.check(fn, *LOOKUPS).frame_count, 2)

    def test_zero_divisor(self):
        def fn(a, b):
            try:
                return a // b
            except RuntimeError:
                return a

        self.check(fn, (BAD, BAD), (BAD, GOOD), fullgraph=True)

    def test_side_effects_before_an_unhandled_error(self):
        def fn(t, i, log):
            log.append("before")
            t = t[i]
            log.append("after")
            return t

        self.check(fn, *[(*args, []) for args in LOOKUPS], fullgraph=True)

    def test_callee_keeps_what_it_did_before_the_error(self):
        def callee(t, i, log):
            log.append("looked up")
            return t.add_(1)[i]

        def fn(t, i, log):
            try:
                return callee(t, i, log)
            except IndexError:
                return -t

        self.check(fn, *[(*args, []) for args in LOOKUPS], backend="aot_eager")

    @eager_outcomes.on_each_device
    @for_each("factorize", FACTORIZATIONS)
    def test_factorization_is_retried(self, device, factorize):
        eye = torch.eye(3, device=device)
        for caught in (LinAlgError, Exception):

            def fn(m, caught=caught):
                try:
                    return factorize(m)
                except caught:
                    return factorize(m + eye)

            self.check(fn, (eye * 2,), (eye * 0,), backend="aot_eager")

    @parametrize("backend", ["aot_eager", "inductor"])
    def test_failed_factorization_escapes(self, backend):
        compiled = torch.compile(torch.linalg.inv, backend=backend, fullgraph=True)
        for requires_grad in (False, True):
            self.assertEqual(compiled(torch.eye(3)), torch.eye(3))
            with self.assertRaises(LinAlgError):
                compiled(torch.zeros(3, 3, requires_grad=requires_grad))

    def test_backward_does_not_factorize_again(self):
        def fn(m):
            return torch.linalg.cholesky(m) * m.sin()

        backend = AotEagerAndRecordGraphs()
        m = torch.eye(3, requires_grad=True)
        torch.compile(fn, backend=backend)(m).sum().backward()
        self.assertNotIn("cholesky_ex", backend.bw_graphs[0].code)

    @eager_outcomes.needs_option("eager_exceptions")
    def test_eager_exceptions_flag_turns_handlers_off(self):
        with config.patch(eager_exceptions=False), self.assertRaises(IndexError):
            torch.compile(names_a_base, backend="eager")(ramp(2), BAD)

    @for_each("mode", MODES)
    def test_mode_is_restored(self, mode):
        @torch.compile(backend="eager", fullgraph=True)
        def fn(t, i):
            with mode():
                return t[i]

        before = all_modes()
        with torch.enable_grad():
            try:
                fn(ramp(2), BAD)
            except IndexError as e:
                error, after = e, all_modes()
            self.assertEqual(after, before)
            # Nor may a mode change when the traceback goes.
            with torch.no_grad():
                del error
                gc.collect(0)
                self.assertFalse(torch.is_grad_enabled())

    def test_mode_that_a_plain_call_has_set_stays(self):
        def fn(t, i):
            torch.set_grad_enabled(False)
            return t[i]

        self.check(fn, *LOOKUPS)

    def test_deterministic_mode_is_eagers(self):
        def stays(t, i):
            torch.use_deterministic_algorithms(True)
            return t[i]

        def is_switched_back(t, i):
            torch.use_deterministic_algorithms(True)
            try:
                return t[i]
            finally:
                torch.use_deterministic_algorithms(False)

        self.addCleanup(torch.use_deterministic_algorithms, False)
        for fn in (stays, is_switched_back):
            torch.use_deterministic_algorithms(False)
            with self.assertRaises(IndexError):
                torch.compile(fn, backend="eager", fullgraph=True)(ramp(2), BAD)
            self.assertEqual(torch.are_deterministic_algorithms_enabled(), fn is stays)

    def test_mode_is_restored_after_a_graph_break(self):
        def fn(t, i):
            with torch.no_grad():
                t = t + 1
                torch._dynamo.graph_break()
                return t[i]

        self.check(fn, *LOOKUPS)

    @parametrize("backend", ["eager", "aot_eager"])
    def test_assert_on_contents(self, backend):
        def fn(w):
            assert (w >= 0).all(), "weights must not be negative"  # noqa: S101
            assert w.sum() > 0  # noqa: S101
            return w / w.sum()

        calls = (ramp(3),), (-ramp(3),), (ramp(3) * 0,)
        self.check(fn, *calls, backend=backend, fullgraph=True)

    def test_assertion_error_handler(self):
        def fn(w):
            try:
                assert (w >= 0).all()  # noqa: S101
                return w
            except AssertionError:
                return w.abs()

        self.check(fn, (ramp(3),), (-ramp(3),))

    def test_working_code_keeps_its_graph(self):
        model = torch.nn.Sequential(torch.nn.Embedding(4, 3), torch.nn.Linear(3, 3))
        model.register_forward_hook(lambda *args: None, always_call=True)
        model[0].register_forward_pre_hook(lambda *args: None)

        def fn(tokens):
            try:
                with torch.no_grad():
                    out = model(tokens)
            except RuntimeError:
                out = None
            except Exception:
                raise
            finally:
                tokens = tokens + 1
            try:
                out = out[0][1:] + out[:, None].sum() + out[..., 0].sum()
            except IndexError:
                return None
            try:
                return torch.linalg.inv(out.diag() + 9 * torch.eye(2))
            finally:
                tokens.add_(1)

        counter = self.check(fn, (GOOD,))
        self.assertEqual(counter.frame_count, 1)
        self.assertFalse(counters["graph_break"] + counters["unimplemented"])


def handled(body):
    def fn(*args):
        try:
            return body(*args)
        except IndexError:
            return None

    return fn


def add_to_alias(t, i):
    t.detach().add_(1)
    return t[i]


def add_to_data(t, i):
    t.data.add_(1)
    return t[i]


def add_to_row(t, i):
    t[0] += 1
    return t[i]


def swap_rows(t, i):
    t[:] = t.flip(0)
    return t[i]


WRITES = {
    "method": lambda t, i: t.add_(1)[i],
    "after": lambda t, i: (t[i], t.add_(1)),
    "out": lambda t, i: torch.add(t, 1, out=t)[i],
    "foreach": lambda t, i: (torch._foreach_add_([t], 1), t[i]),
    "statistics": lambda t, i: F.batch_norm(t + 1, t[0], t[1], training=True)[i],
    "alias": add_to_alias,
    "data": add_to_data,
    "row": add_to_row,
    "swap": swap_rows,
}
LARGE = (2, 1 << 18)


@instantiate_parametrized_tests
class NothingHappensTwiceTests(eager_outcomes.EagerOutcomeTestCase):
    @for_each("body", WRITES)
    def test_write_to_an_input(self, body):
        self.check(handled(body), *LOOKUPS, fullgraph=True)

    def test_module_in_training(self):
        def fn(model, tokens, labels):
            try:
                return F.cross_entropy(model(tokens), labels)
            except Exception:
                return None

        states = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            torch.manual_seed(0)
            layers = torch.nn.Embedding(2, 3), torch.nn.BatchNorm1d(3)
            model = torch.nn.Sequential(*layers, torch.nn.Dropout())
            losses = [run(model, GOOD, labels) for labels in (GOOD, BAD, GOOD)]
            losses[-1].backward()
            states.append((losses, model.state_dict(), model[0].weight.grad))
        self.assertEqual(*states)

    def test_custom_operator_that_writes(self):
        with torch.library._scoped_library("runtime_errors", "FRAGMENT") as lib:
            lib.define("bump(Tensor(a!) t) -> ()")
            lib.impl("bump", lambda t: t.data.add_(1).tolist() and None, "CPU")
            torch.library.register_fake("runtime_errors::bump", lambda t: None, lib=lib)

            def body(t, i):
                torch.ops.runtime_errors.bump(t)
                return t[i]

            self.check(handled(body), *LOOKUPS, fullgraph=True)

    def test_write_to_an_expanded_input(self):
        fn = handled(lambda t, i: (t[0].add_(1), t[i]))
        results = []
        for run in (fn, torch.compile(fn, backend="eager")):
            row = ramp(3)
            results.append((run(row.expand(2, 3), BAD), row))
        self.assertEqual(*results)

    def test_dynamic_input_that_has_grown_is_not_copied(self):
        fn = torch.compile(handled(WRITES["method"]), backend="eager", dynamic=True)
        self.assertIsNone(fn(ramp(2, 3), BAD))
        t = ramp(*LARGE)
        with self.assertRaises(IndexError):
            fn(t, BAD)
        self.assertEqual(t, ramp(*LARGE) + 1)

    def test_checkpoint_may_stop_its_second_run_early(self):
        runs = []

        def fn(t, i):
            runs.append(None)
            return t[i].sin() + 1

        t, compiled = ramp(2).requires_grad_(), torch.compile(fn, backend="eager")
        with self.assertNoLogs("torch._dynamo.eager_rerun"):
            checkpoint(compiled, t, GOOD, use_reentrant=False).sum().backward()
        self.assertEqual(t.grad, ramp(2).cos())
        self.assertEqual(len(runs), 1)

    def test_timeout_is_not_swallowed_by_a_second_run(self):
        def backend(gm, example_inputs):
            def run(*args):
                raise TimeoutError("from the handler of a signal")

            return run

        with self.assertRaises(TimeoutError):
            torch.compile(names_a_base, backend=backend)(*LOOKUPS[0])

    def test_passing_failure_of_a_custom_operator_is_not_swallowed(self):
        failures = [ConnectionError()]

        def kernel(t):
            if failures:
                raise failures.pop()
            return t + 1

        with torch.library._scoped_library("runtime_errors", "FRAGMENT") as lib:
            lib.define("fetch(Tensor t) -> Tensor")
            lib.impl("fetch", kernel, "CPU")
            torch.library.register_fake("runtime_errors::fetch", torch.clone, lib=lib)
            fn = handled(lambda t, i: torch.ops.runtime_errors.fetch(t)[i])
            with self.assertRaises(ConnectionError):
                torch.compile(fn, backend="eager")(*LOOKUPS[0])

    def test_large_cache_that_is_overwritten(self):
        def body(cache, i):
            cache[0] = 7
            return cache[i]

        calls = [(ramp(*LARGE), i) for i in (GOOD, BAD)]
        self.check(handled(body), *calls, fullgraph=True)

    @eager_outcomes.needs_option("broad_runtime_error_handlers")
    def test_what_cannot_be_undone_needs_the_flag(self):
        calls = []

        @torch._dynamo.allow_in_graph
        def opaque(t):
            calls.append(type(t))
            return t + 1

        for body in (WRITES["method"], swap_rows, lambda t, i: opaque(t)[i]):
            torch._dynamo.reset()
            t, expected = ramp(*LARGE), ramp(*LARGE)
            handled(body)(expected, BAD)
            calls.clear()
            with self.assertRaises(IndexError):
                torch.compile(handled(body), backend="eager")(t, BAD)
            self.assertEqual(t, expected)
            self.assertLessEqual(calls.count(torch.Tensor), 1)
            with config.patch(broad_runtime_error_handlers=True):
                self.check(handled(body), (t, GOOD), (t, BAD))

    @unittest.skipUnless(torch.distributed.is_available(), "needs torch.distributed")
    def test_subclass_that_may_run_collectives(self):
        from torch.testing._internal.distributed.fake_pg import FakeStore

        fn = handled(lambda pair, t, i: (pair + 1, t[i]))
        args = TwoTensor(ramp(2), ramp(2)), ramp(2), BAD
        self.assertIsNone(torch.compile(fn, backend="eager")(*args))

        torch._dynamo.reset()
        dist = torch.distributed
        dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)
        self.addCleanup(dist.destroy_process_group)
        with self.assertRaises(IndexError):
            torch.compile(fn, backend="eager")(*args)

    def test_random_numbers_are_drawn_once(self):
        fn = handled(lambda t, i: (t + torch.rand(3))[i])
        results = []
        for run in (fn, torch.compile(fn, backend="eager", fullgraph=True)):
            torch.manual_seed(0)
            results.append(([run(*args) for args in LOOKUPS], torch.rand(2)))
        self.assertEqual(*results)

    def test_another_threads_random_numbers_are_not_repeated(self):
        draws, done = [], threading.Event()
        asked, drawn = threading.Event(), threading.Event()

        def draw():
            asked.wait()
            draws.append(torch.rand(()).item())
            drawn.set()
            done.wait()

        def backend(gm, example_inputs):
            def run(*args):
                asked.set()
                drawn.wait()
                return gm(*args)

            return run

        thread = threading.Thread(target=draw)
        thread.start()
        fn = handled(lambda t, i: t[i] + torch.rand(3))
        try:
            self.assertIsNone(torch.compile(fn, backend=backend)(*LOOKUPS[1]))
        finally:
            asked.set()
            done.set()
            thread.join()
        self.assertNotEqual(torch.rand(()).item(), draws[0])

    def test_fault_of_the_compiled_code_is_a_warning(self):
        def backend(gm, example_inputs):
            def run(*args):
                raise IndexError("a bug in the compiled code")

            return run

        with self.assertLogs("torch._dynamo.eager_rerun") as logs:
            result = torch.compile(names_a_base, backend=backend)(*LOOKUPS[0])
        self.assertEqual(result, names_a_base(*LOOKUPS[0]))
        self.assertIn("but not in eager mode", logs.output[0])

    def test_backend_that_compiles_lazily_keeps_its_class(self):
        def backend(gm, example_inputs):
            def run(*args):
                raise BackendCompilerFailed(backend, KeyError("lazily"), None)

            return run

        with self.assertRaises(BackendCompilerFailed):
            torch.compile(catches_everything, backend=backend)(*LOOKUPS[0])

    def test_handler_adds_no_guard(self):
        def fn(t, i, tags):
            try:
                return t[i] * len(tags)
            finally:
                tags.clear()

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter)
        for request in range(3):
            compiled(*LOOKUPS[0], [f"request {request}"])
        self.assertEqual(counter.frame_count, 1)


if __name__ == "__main__":
    run_tests()

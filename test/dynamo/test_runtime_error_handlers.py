# Owner(s): ["module: dynamo"]
"""The assert statements here are under test: PYTEST_DONT_REWRITE."""

import contextlib
import gc

import torch
import torch._dynamo
import torch.nn.functional as F
from torch._dynamo import config
from torch._dynamo.test_case import run_tests
from torch._dynamo.testing import AotEagerAndRecordGraphs
from torch._dynamo.utils import counters
from torch.autograd import forward_ad
from torch.linalg import LinAlgError
from torch.nn.attention import sdpa_kernel, SDPBackend
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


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


HANDLERS = {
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
    def test_kind_of_handler(self, fn):
        self.check(fn, *LOOKUPS)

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

    def test_fullgraph_lets_the_error_escape(self):
        compiled = torch.compile(names_a_base, backend="eager", fullgraph=True)
        self.assertEqual(compiled(*LOOKUPS[0]), names_a_base(*LOOKUPS[0]))
        with self.assertRaises(IndexError):
            compiled(*LOOKUPS[1])

    @eager_outcomes.needs_option("broad_runtime_error_handlers")
    def test_broad_handlers_need_the_flag(self):
        def lookup(t, i):
            try:
                return t[i]
            except Exception:
                return -t

        def divide(a, b):
            try:
                return a // b
            except RuntimeError:
                return a

        with self.assertRaises(IndexError):
            torch.compile(lookup, backend="eager")(ramp(2), BAD)
        with config.patch(broad_runtime_error_handlers=True):
            self.check(lookup, *LOOKUPS)
            self.check(divide, (BAD, BAD), (BAD, GOOD))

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
            assert (w >= 0).all(), "weights must not be negative"
            assert w.sum() > 0
            return w / w.sum()

        calls = (ramp(3),), (-ramp(3),), (ramp(3) * 0,)
        self.check(fn, *calls, backend=backend, fullgraph=True)

    def test_assertion_error_handler(self):
        def fn(w):
            try:
                assert (w >= 0).all()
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


if __name__ == "__main__":
    run_tests()

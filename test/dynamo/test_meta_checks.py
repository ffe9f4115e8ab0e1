# Owner(s): ["module: dynamo"]
"""The tracer refuses the calls that eager refuses, and no others."""

import itertools
import operator
import random
import traceback
import warnings

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter, CompileCounterWithBackend
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
    TEST_WITH_SLOW,
)
from torch.utils._pytree import tree_map_only


def f(*shape):
    return torch.ones(shape)


def d(*shape):
    return torch.ones(shape, dtype=torch.float64)


def i(*shape):
    return torch.zeros(shape, dtype=torch.int64)


def b(*shape):
    return torch.ones(shape, dtype=torch.bool)


def assign(x, index, value):
    x[index] = value


def with_out(op):
    return lambda *args: op(*args[:-1], out=args[-1])


T = torch.Tensor
# name: (function, arguments that eager refuses, similar ones that it accepts)
CALLS = {
    "inplace_cast": (T.add_, (i(2), f(2)), (f(2), d(2))),
    "inplace_cast_scalar": (operator.isub, (i(2), 0.5), (i(2), 1)),
    "inplace_true_divide": (T.div_, (i(2), i(2) + 1), (f(2), i(2) + 1)),
    "inplace_broadcast": (T.pow_, (f(1, 3), f(2, 3)), (f(2, 3), f(1, 3))),
    "inplace_compare": (T.lt_, (f(3), f(2, 3)), (f(2, 3), f(3))),
    "out_dtype": (with_out(torch.neg), (f(2), d(2)), (f(2), f(2))),
    "out_positions": (
        with_out(torch.bucketize),
        (f(2), f(3), f(2)),
        (f(2), f(3), i(2)),
    ),
    "subtract_bool": (torch.sub, (f(2), b(2)), (f(2), i(2))),
    "bool_alpha": (lambda x: x.add(x, alpha=True), (f(2),), (b(2),)),
    "integer_addcdiv": (torch.addcdiv, (f(2), i(2), i(2)), (f(2), i(2), f(2))),
    "complex_floor": (torch.floor, (f(2).cfloat(),), (f(2),)),
    "integer_var": (lambda x: x.var(0), (i(2, 2),), (f(2, 2),)),
    "polar_dtypes": (torch.polar, (f(2), d(2)), (d(2), d(2))),
    "mm_dtypes": (torch.matmul, (f(2, 2), d(2, 2)), (d(2, 2), d(2, 2))),
    "linear_dtypes": (F.linear, (d(2, 2), f(2, 2), f(2)), (f(2, 2), f(2, 2), f(2))),
    "addmm_addend": (
        torch.addmm,
        (f(6, 1), f(1, 1), f(1, 1)),
        (f(1), f(6, 1), f(1, 1)),
    ),
    "addmv_addend": (torch.addmv, (f(2, 1), f(2, 3), f(3)), (f(1), f(2, 3), f(3))),
    "conv_dtypes": (F.conv1d, (f(1, 1, 4), d(1, 1, 2)), (d(1, 1, 4), d(1, 1, 2))),
    "conv_output_padding": (
        lambda x, p: F.conv_transpose1d(x, x, stride=2, output_padding=p),
        (f(1, 1, 4), 2),
        (f(1, 1, 4), 1),
    ),
    "norm_dtypes": (
        lambda x, w: F.layer_norm(x, (3,), w),
        (d(2, 3), f(3)),
        (f(2, 3).bfloat16(), f(3)),
    ),
    "empty_upsample": (F.interpolate, (f(1, 1, 2, 0), (2, 2)), (f(0, 1, 2, 2), (2, 2))),
    "negative_beta": (
        lambda x, beta: F.smooth_l1_loss(x, x, beta=beta),
        (f(2), -0.25),
        (f(2), 0.25),
    ),
    "negative_padding": (F.pad, (f(3), (2, -4)), (f(3), (2, -3))),
    "zero_alpha": (F.celu, (f(2), 0.0), (f(2), -1.0)),
    "class_weights": (F.nll_loss, (f(2, 3), i(2), d(3)), (f(2, 3), i(2), f(3))),
    "pixel_targets": (
        F.nll_loss,
        (f(2, 3, 2, 3), i(2, 2, 2)),
        (f(2, 3, 2, 3), i(2, 2, 3)),
    ),
    "setitem_dtype": (assign, (f(3), i(2), d(2)), (f(3), b(3), d())),
    "setitem_shape": (
        assign,
        (f(3, 2), i(2), f(3, 2)),
        (f(3, 2), i(2), f(1, 1, 2)),
    ),
    "setitem_mask": (assign, (f(3), b(2), f()), (f(3), b(3), f())),
    "index_empty": (operator.getitem, (f(0, 2), i(2)), (f(0, 2), i(0))),
    "index_dtype": (torch.index_select, (f(3), 0, f(2)), (f(3), 0, i(2).int())),
    "index_matrix": (torch.index_select, (f(3), 0, i(2, 2)), (f(3), 0, i())),
    "source_dtype": (torch.index_add, (f(3), 0, i(2), d(2)), (f(3), 0, i(2), f(2))),
    "source_shape": (
        torch.index_copy,
        (f(3, 2), 0, i(2), f(2, 1)),
        (f(3, 2), 0, i(2), f(2, 2)),
    ),
    "embedding_indices": (F.embedding, (f(2), f(3, 2)), (i(2).int(), f(3, 2))),
    "put_count": (torch.put, (f(3), i(2), f(3)), (f(3), i(2), f(1, 2))),
    "select_index": (torch.select, (f(3, 2), 1, 2), (f(3, 2), 1, -2)),
    "slice_source": (
        torch.slice_scatter,
        (f(5), f(2), 0, 0, 5, 2),
        (f(5), f(3), 0, 0, 5, 2),
    ),
    "empty_max": (torch.max, (f(0, 2),), (f(1, 2),)),
    "boundaries_rank": (torch.bucketize, (f(2), f(2, 2)), (f(2, 2), f(2))),
    "too_many_samples": (torch.multinomial, (f(2), 3), (f(2), 3, True)),
    "empty_range": (T.uniform_, (f(2), 3.0, 1.0), (f(2), 1.0, 1.0)),
}

SWEPT_OPS = [
    "__getitem__",
    "add",
    "addmm",
    "addmv",
    "as_strided",
    "bincount",
    "bucketize",
    "constant_pad_nd",
    "div",
    "index_add",
    "index_copy",
    "index_fill",
    "index_put",
    "index_select",
    "masked_scatter",
    "matmul",
    "median",
    "multinomial",
    "nn.functional.batch_norm",
    "nn.functional.conv_transpose2d",
    "nn.functional.binary_cross_entropy_with_logits",
    "nn.functional.interpolate",
    "nn.functional.nll_loss",
    "put",
    "searchsorted",
    "select_scatter",
    "slice_scatter",
    "sub",
    "take",
]


def copy(args):
    return tree_map_only(T, T.clone, args)


def error_of(fn, *args, **kwargs):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fn(*args, **kwargs)
    except Exception as error:
        return error
    return None


def fake_error_of(fn, *args, **kwargs):
    mode = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
    args, kwargs = tree_map_only(
        T, lambda t: mode.from_tensor(t, static_shapes=True), (args, kwargs)
    )
    with mode:
        return error_of(fn, *args, **kwargs)


def is_from_check(error):
    frames = traceback.walk_tb(error and error.__traceback__)
    names = {frame.f_code.co_name for frame, _ in frames}
    # The second runs the table of checks that releases before 2.16 have.
    return bool(names & {"check_argument", "check_arguments"})


@instantiate_parametrized_tests
class MetaCheckTests(TestCase):
    @parametrize("name", list(CALLS), name_fn=str)
    def test_call(self, name):
        op, invalid, valid = CALLS[name]
        error = error_of(op, *copy(invalid))
        self.assertIsNotNone(error)
        self.assertIsNone(error_of(op, *copy(valid)))
        error_type = type(error)

        @torch.compile(backend="eager", fullgraph=True, dynamic=False)
        def is_refused(*args):
            try:
                op(*args)
            except error_type:
                return True
            return False

        self.assertTrue(is_refused(*copy(invalid)))
        self.assertFalse(is_refused(*copy(valid)))

    def test_inplace_casts_are_refused_as_in_eager(self):
        dtypes = torch.bool, torch.int64, torch.half, torch.cfloat
        operands = [True, 2, 2.0, 2j]
        operands += [f(*shape).to(dtype) for dtype in dtypes for shape in ((), (2,))]
        methods = "add_ sub_ mul_ div_ pow_ remainder_ floor_divide_ clamp_ bitwise_or_"
        for name, dtype, other in itertools.product(methods.split(), dtypes, operands):
            call = getattr(T, name), f(2).to(dtype), other
            eager, fake = error_of(*copy(call)), fake_error_of(*call)
            if eager is None:
                self.assertFalse(is_from_check(fake), f"{call}: {fake}")
            elif "can't be cast" in str(eager):
                self.assertIsNotNone(fake, f"{call}: {eager}")

    def test_valid_samples_are_accepted(self):
        for info in op_db:
            dtypes = info.supported_dtypes("cpu") & {torch.float32, torch.int64}
            if not dtypes or not (TEST_WITH_SLOW or info.name in SWEPT_OPS):
                continue
            samples = list(info.sample_inputs("cpu", min(dtypes, key=str)))
            count = min(len(samples), 20 if TEST_WITH_SLOW else 2)
            for sample in random.Random(0).sample(samples, count):
                args = info.op, sample.input, *sample.args
                error = fake_error_of(*args, **sample.kwargs)
                self.assertFalse(is_from_check(error), f"{info.name}: {error}")

    def test_valid_symbolic_call_adds_no_guard(self):
        shape_env = ShapeEnv(duck_shape=False)
        mode = FakeTensorMode(shape_env=shape_env)
        weights, values = mode.from_tensor(f(4, 7)), mode.from_tensor(f(5))
        with mode:
            torch.multinomial(weights, values.shape[0])
            self.assertEqual(shape_env.guards, [])
            with self.assertRaises(RuntimeError):
                torch.multinomial(values, weights.shape[1])
            self.assertNotEqual(shape_env.guards, [])

    @torch.fx.experimental._config.patch(use_duck_shape=False)
    def test_dynamic_graph_is_not_reused_for_sizes_that_differ(self):
        operators = (
            lambda x, at, rows: x.index_put((at,), rows),
            lambda x, at, rows: x.index_copy(0, at, rows),
            lambda x, at, rows: x.index_add(0, at, rows),
        )
        for fn in operators:
            counter = CompileCounterWithBackend("eager")
            compiled = torch.compile(fn, backend=counter, dynamic=True)
            for count in (3, 4, 5):
                args = f(9, 2), torch.arange(count), f(count, 2)
                self.assertEqual(compiled(*args), fn(*args))
            self.assertEqual(counter.frame_count, 1)
            with self.assertRaises((RuntimeError, IndexError)):
                compiled(f(9, 2), torch.arange(3), f(5, 2))
            # Inductor's kernel would not have noticed.
            entries = torch._dynamo.eval_frame._debug_get_cache_entry_list(fn.__code__)
            self.assertEqual(len(entries), 2)

    @torch.fx.experimental._config.patch(use_duck_shape=False)
    def test_repeated_call_is_guarded_once(self):
        counts = []

        def backend(gm, inputs):
            shape_env = torch._guards.TracingContext.get().fake_mode.shape_env
            counts.append(len(shape_env.guards))
            return gm

        def fn(x, at, rows, layers):
            for layer in layers:
                x = x.index_put((at,), rows, accumulate=layer)
            return x

        for layers in ((False,), (False, True, False)):
            torch._dynamo.reset()
            compiled = torch.compile(fn, backend=backend, dynamic=True)
            compiled(f(9, 2), torch.arange(3), f(3, 2), layers)
        self.assertEqual(counts[0], counts[1])

    def test_size_marked_dynamic_may_have_to_equal_a_static_one(self):
        def fn(x, at, rows):
            return x.index_put((at,), rows)

        args = f(9, 2), torch.arange(3), f(3, 2)
        torch._dynamo.mark_dynamic(args[1], 0)
        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        self.assertEqual(compiled(*args), fn(*args))

    def test_accepts_size_with_a_declared_range(self):
        def fn(x, at, rows):
            return x.index_put((at,), rows)

        args = f(9, 2), torch.arange(3), f(3, 2)
        torch._dynamo.mark_dynamic(args[1], 0, min=2, max=64)
        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        self.assertEqual(compiled(*args), fn(*args))

    def test_accepts_fill_value_of_another_dtype(self):
        args = f(3), 0, torch.tensor([0]), torch.tensor(-1)
        compiled = torch.compile(torch.index_fill, backend="eager", fullgraph=True)
        self.assertEqual(compiled(*args), torch.index_fill(*args))

    def test_accepts_assignment_of_a_random_number(self):
        def fn(x, at):
            try:
                x[at] = random.randint(2, 2)
            except RuntimeError:
                return None
            return x

        result = torch.compile(fn, fullgraph=True)(torch.zeros(3), torch.tensor([0, 2]))
        self.assertEqual(result, torch.tensor([2.0, 0.0, 2.0]))

    def test_accepts_loose_kernel_for_the_meta_key(self):
        with torch.library._scoped_library("meta_checks_key", "FRAGMENT") as lib:
            lib.define("mixed_mm(Tensor x, Tensor w) -> Tensor")
            lib.impl("mixed_mm", lambda x, w: x @ w.to(x.dtype), "CPU")
            lib.impl("mixed_mm", lambda x, w: x @ w, "Meta")
            call = torch.ops.meta_checks_key.mixed_mm, f(2, 3), d(3, 2)
            self.assertIsNone(fake_error_of(*call))

    def test_dtype_checks_can_be_skipped(self):
        mixed = (
            (torch.baddbmm, f(1, 2, 2), f(1, 2, 2).half(), f(1, 2, 2)),
            (torch.mm, f(2, 5), d(5, 2)),
        )
        config = torch.fx.experimental._config
        with config.patch(skip_dtype_check_in_meta_registrations=True):
            for call in mixed:
                self.assertIsNone(fake_error_of(*call))
        self.assertIsNotNone(fake_error_of(*mixed[1]))

    def test_fake_kernel_may_use_an_operator_loosely(self):
        with torch.library._scoped_library("meta_checks", "FRAGMENT") as lib:
            lib.define("mixed_mm(Tensor x, Tensor w) -> Tensor")
            torch.library.register_fake(
                "meta_checks::mixed_mm", lambda x, w: x @ w, lib=lib
            )
            args = f(2, 7), i(7, 2)
            self.assertIsNone(fake_error_of(torch.ops.meta_checks.mixed_mm, *args))
            self.assertIsNotNone(fake_error_of(torch.mm, *args))

    def test_refusal_is_not_reused_for_valid_sizes(self):
        @torch.compile(backend="eager", fullgraph=True, dynamic=True)
        def fn(addend, x):
            try:
                return torch.addmm(addend, x, x.t())
            except RuntimeError:
                return None

        self.assertIsNone(fn(f(4, 4), f(3, 2)))
        self.assertEqual(fn(f(5, 5), f(5, 2)), f(5, 5) * 3)

    @torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True)
    def test_unbacked_sizes_are_not_questioned(self):
        def fn(x):
            rows = (x[:, 0] > 0).nonzero()[:, 0]
            picked = x.index_select(0, rows)
            picked.mul_(picked)
            return x.index_add(0, rows, picked), picked @ x.t()

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        for x in (f(3, 2), -f(3, 2), torch.eye(3, 2)):
            self.assertEqual(compiled(x), fn(x))
        self.assertEqual(counter.frame_count, 1)

    def test_jagged_tensor(self):
        def fn(t):
            return (t * 2).sum()

        t = torch.nested.nested_tensor([f(2, 3), f(4, 3)], layout=torch.jagged)
        counter = CompileCounterWithBackend("aot_eager")
        self.assertEqual(torch.compile(fn, backend=counter, fullgraph=True)(t), fn(t))
        self.assertEqual(counter.op_count, 2)

    def test_inference_mode(self):
        # There, a composite operator reaches FakeTensorMode before it is decomposed.
        with torch.inference_mode():
            self.assertIsNotNone(fake_error_of(torch.matmul, f(2, 2), d(2, 2)))

    def test_autocast_reconciles_dtypes_first(self):
        def fn(x, w):
            with torch.autocast("cpu", dtype=torch.bfloat16):
                return F.linear(F.conv1d(x, w), w[0])

        args = f(1, 2, 3).bfloat16(), f(2, 2, 2)
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(compiled(*args), fn(*args))


if __name__ == "__main__":
    run_tests()

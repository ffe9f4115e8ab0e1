# Owner(s): ["module: dynamo"]

import itertools
import sys
from pathlib import Path
from unittest import mock

import torch
import torch._dynamo
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter, EagerAndRecordGraphs
from torch.testing._internal.common_utils import (
    DeterministicGuard,
    instantiate_parametrized_tests,
    parametrize,
    set_default_dtype,
)
from torch.testing._internal.two_tensor import TwoTensor


sys.path.append(str(Path(__file__).resolve().parents[1] / "inductor"))
from each_device import on_each_device


aten = torch.ops.aten
DTYPES = [torch.bool, torch.uint8, torch.int64, torch.half, torch.double, torch.cfloat]


@instantiate_parametrized_tests
class MetadataQueryTests(TestCase):
    def compile(self, query, **kwargs):
        """Returns a function that checks one call of the query against eager."""
        self.counter = CompileCounter()

        def fn(x, *args):
            return x + 1, query(*args)

        compiled = torch.compile(fn, backend=self.counter, fullgraph=True, **kwargs)

        def check(*args):
            # The reprs differ if a type does, as for True and 1.
            actual = compiled(torch.ones(()), *args)[1]
            self.assertEqual(repr(actual), repr(query(*args)))

        return check

    def check_calls(self, query, calls, frames, **kwargs):
        check = self.compile(query, **kwargs)
        for args in calls * 2:
            check(*args)
        self.assertEqual(self.counter.frame_count, frames)

    @on_each_device
    def test_result_type(self, device):
        operands = [True, 2, 2.5, 1j] + [
            torch.ones(shape, dtype=dtype, device=device)
            for dtype, shape in itertools.product(DTYPES, [(), (2,)])
        ]
        self.compile(lambda ops: [torch.result_type(a, b) for a in ops for b in ops])(
            operands
        )

    def test_result_type_is_guarded(self):
        x = torch.ones(2, dtype=torch.half)
        others = [torch.ones(2), torch.ones(2).double(), torch.ones(()).double(), 1j]
        self.check_calls(torch.result_type, [(x, other) for other in others], 4)

    def test_result_type_follows_the_default_dtype(self):
        check = self.compile(lambda x: torch.result_type(x, 0.5))
        for dtype in (torch.float32, torch.float64):
            with set_default_dtype(dtype):
                check(torch.arange(2))

    @torch._dynamo.config.patch(capture_scalar_outputs=True)
    def test_result_type_of_symbolic_scalars(self):
        def query(x, t):
            n = x.shape[0]
            return [torch.result_type(x, other=s) for s in (n, n / 2, n > 4, t.item())]

        calls = [(torch.ones(n, dtype=torch.bool), torch.tensor(n)) for n in (3, 6)]
        self.check_calls(query, calls, 1, dynamic=True)

    def test_dtype_queries(self):
        def query(tensors):
            return [
                (torch.can_cast(a.dtype, to=b.dtype), a.is_signed(), torch.is_signed(b))
                for a in tensors
                for b in tensors
            ]

        self.compile(query)([torch.ones(2, dtype=dtype) for dtype in DTYPES])

    def test_dtype_methods(self):
        def query(x, dtype):
            unbound = torch.dtype.to_real
            return x.dtype.to_complex().to_real(), dtype.to_complex(), unbound(dtype)

        dtypes = [torch.float32, torch.float64, torch.cfloat]
        self.check_calls(query, [(torch.ones(2, dtype=d), d) for d in dtypes], 3)

    def test_dtype_method_error_reaches_the_handler(self):
        def query(dtype):
            try:
                return dtype.to_complex()
            except RuntimeError:
                return "none"

        self.check_calls(query, [(torch.int32,), (torch.float32,)], 2)

    def test_is_same_size_is_guarded_without_specializing(self):
        def query(a, b):
            return a.is_same_size(b), torch.is_same_size(input=a, other=b)

        sizes = [(3, 3), (5, 5), (3, 4), (7, 5)]
        calls = [(torch.ones(m), torch.ones(n)) for m, n in sizes]
        self.check_calls(query, calls, 2, dynamic=True)

    def test_is_same_size_of_static_shapes(self):
        shapes = [(2, 3), (3, 2), (2, 3, 1), ()]
        calls = [(torch.ones(2, 3), torch.ones(shape)) for shape in shapes]
        self.check_calls(torch.Tensor.is_same_size, calls, 4, dynamic=False)

    @parametrize("dynamic", [False, True])
    def test_sizes(self, dynamic):
        def query(x):
            y = x.repeat(2, 1).half()
            largest = torch.sym_max(x.shape[0], 4)
            return y.dense_dim(), y.sparse_dim(), largest

        calls = [(torch.ones(n),) for n in (5, 7)]
        self.check_calls(query, calls, 1 if dynamic else 2, dynamic=dynamic)

    def test_conjugate_and_negative_bits_are_guarded(self):
        def query(x):
            return x.is_conj(), torch.is_conj(x.conj()), x.is_neg(), torch.is_neg(x)

        x = torch.ones(2, dtype=torch.cfloat)
        self.check_calls(query, [(x,), (x.conj(),), (x._neg_view(),)], 3)

    @parametrize("name", ["is_conj", "aten_is_neg", "sparse_dim"])
    def test_gradient_is_not_folded(self, name):
        plain = torch.ones(2, dtype=torch.cfloat)
        query, gradient = {
            "is_conj": (torch.is_conj, plain.conj()),
            "aten_is_neg": (aten.is_neg, plain._neg_view()),
            "sparse_dim": (lambda g: g.sparse_dim(), plain.to_sparse()),
        }[name]

        class Scale(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return x.clone()

            @staticmethod
            def backward(ctx, g):
                return g * (2 if query(g) else 1)

        x = plain.clone().requires_grad_()
        y = torch.compile(lambda x: Scale.apply(x), backend="eager")(x)
        self.assertEqual(torch.autograd.grad(y, x, gradient)[0], gradient * 2)

    @parametrize("dynamic", [False, True])
    @parametrize("of_view", [False, True])
    def test_storage_offset_is_guarded(self, dynamic, of_view):
        check = self.compile(
            lambda x: (x[1:] if of_view else x).storage_offset(), dynamic=dynamic
        )
        for start in (2, 5, 0, 1, 2):
            check(torch.ones(12)[start : start + 4])

    @parametrize("fullgraph", [False, True])
    def test_storage_offset_of_many_slices(self, fullgraph):
        def fn(x):
            y = x.sin()
            return (y + 1 if x.storage_offset() % 4 else y).cos()

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=fullgraph)
        for x in torch.arange(120.0).split(6):
            self.assertEqual(compiled(x), fn(x))
        self.assertLessEqual(counter.frame_count, 4)

    def test_storage_offset_as_an_argument_of_an_operator(self):
        def fn(x):
            return x.as_strided((2,), (1,), x.storage_offset() + 1) * 2

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        for x in torch.arange(12.0).split(4):
            self.assertEqual(compiled(x), fn(x))
        # A backend may build the offset of the fake input into its kernels.
        self.assertEqual(counter.frame_count, 3)

    def test_storage_offset_of_a_new_tensor_needs_no_guard(self):
        calls = [(torch.ones(9)[start : start + 4],) for start in (2, 5)]
        self.check_calls(lambda x: (x + 1)[1:].storage_offset(), calls, 1)

    @on_each_device
    def test_functions_that_equal_a_method(self, device):
        calls = [(torch.ones(2, dtype=d, device=device),) for d in DTYPES[:2]]
        self.check_calls(lambda x: (torch.get_device(x), torch.typename(x)), calls, 2)

    def test_operators(self):
        def query(a, b):
            return (
                aten.result_type(a, b),
                aten.result_type.Scalar(a, 2.0),
                aten.can_cast(a.dtype, b.dtype),
                aten.promote_types(a.dtype, b.dtype),
                aten.is_same_size.default(a, b),
                aten.is_signed(a),
                aten.is_floating_point(b),
                aten.is_complex(b),
                aten.is_conj(b),
                aten.dense_dim(a),
                aten.dim(a),
                aten.numel(a),
                aten.element_size(a),
            )

        self.compile(query)(torch.arange(2), torch.ones(2))

    def test_leaves_nothing_in_the_graph(self):
        def fn(a, b):
            if a.is_signed() and a.is_same_size(b) and torch.cpu.is_available():
                return a.to(torch.result_type(a, b).to_complex())

        backend = EagerAndRecordGraphs()
        torch.compile(fn, backend=backend, fullgraph=True)(*torch.ones(2, 2))
        calls = [n for n in backend.graphs[0].graph.nodes if n.op.startswith("call")]
        self.assertEqual([(n.target, n.args[1]) for n in calls], [("to", torch.cfloat)])

    def test_under_vmap(self):
        def row(x):
            return (
                x.to(torch.result_type(x, 1j)) if x.is_same_size(torch.ones(3)) else x
            )

        fn, x = torch.vmap(row), torch.ones(2, 3)
        self.assertEqual(torch.compile(fn, backend="eager", fullgraph=True)(x), fn(x))

    def test_wrapper_subclass(self):
        x = TwoTensor(torch.ones(2), torch.ones(2))
        self.compile(lambda x: (x.is_signed(), torch.result_type(x, 1j)))(x)

    def test_torch_function_override_wins(self):
        class Unsigned(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, func, types, args=(), kwargs=None):
                if func is torch.is_signed:
                    return False
                return func(*args, **(kwargs or {}))

        check = self.compile(lambda x: torch.is_signed(x))
        check(torch.ones(2))
        with Unsigned():
            check(torch.ones(2))

    def test_disallow_in_graph_wins(self):
        torch._dynamo.disallow_in_graph(torch.can_cast)
        self.addCleanup(torch._dynamo.allow_in_graph, torch.can_cast)
        with self.assertRaises(torch._dynamo.exc.Unsupported):
            self.compile(lambda: torch.can_cast(torch.int8, torch.int16))()

    def test_bad_argument_is_reported(self):
        compiled = torch.compile(lambda x: torch.result_type(x, "a"), backend="eager")
        with self.assertRaisesRegex(Exception, "invalid combination of arguments"):
            compiled(torch.ones(2))

    def test_number_of_threads_is_guarded(self):
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        check = self.compile(lambda: torch.get_num_threads())
        for threads in (1, 2):
            torch.set_num_threads(threads)
            check()

    def test_determinism_is_guarded(self):
        check = self.compile(
            lambda: (
                torch.get_deterministic_debug_mode(),
                torch.is_deterministic_algorithms_warn_only_enabled(),
            )
        )
        for enabled, warn_only in itertools.product([False, True], repeat=2):
            with DeterministicGuard(enabled, warn_only=warn_only):
                check()

    @parametrize("device", ["cpu", "ipu", "xla"])
    def test_autocast_state_is_guarded(self, device):
        get_dtype = getattr(torch, f"get_autocast_{device}_dtype")
        is_enabled = getattr(torch, f"is_autocast_{device}_enabled")
        self.addCleanup(torch.set_autocast_dtype, device, get_dtype())
        self.addCleanup(torch.set_autocast_enabled, device, is_enabled())
        check = self.compile(lambda: (get_dtype(), is_enabled()))
        for enabled, dtype in itertools.product(
            [False, True], [torch.half, torch.bfloat16]
        ):
            torch.set_autocast_enabled(device, enabled)
            torch.set_autocast_dtype(device, dtype)
            check()

    def test_default_device_is_guarded(self):
        check = self.compile(lambda: torch.get_default_device())
        for device in ("cpu", "meta", "cpu"):
            with torch.device(device):
                check()
            check()

    def test_device_count_is_guarded(self):
        check = self.compile(lambda: torch.cuda.device_count())
        check()
        # On a build without CUDA, nothing else may believe that there is a device.
        is_available = torch.cuda.is_available()
        with (
            mock.patch.object(torch.cuda, "is_available", lambda: is_available),
            mock.patch.object(torch.cuda, "_is_compiled", lambda: True),
            mock.patch.object(torch.cuda, "_cached_device_count", 17),
        ):
            self.assertEqual(torch.cuda.device_count(), 17)
            check()


if __name__ == "__main__":
    run_tests()

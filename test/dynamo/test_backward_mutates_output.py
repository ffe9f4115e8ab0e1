# Owner(s): ["module: dynamo"]

import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._functorch import partitioners
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.utils._triton import has_triton_package


if has_triton_package():
    import triton
    import triton.language as tl

    @triton.jit
    def add_kernel(total, values):
        i = tl.arange(0, 4)
        tl.store(total + i, tl.load(total + i) + tl.load(values + i))


class Accumulate(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, total, by_grad):
        ctx.save_for_backward(total)
        ctx.by_grad = by_grad
        return x.sin()

    @staticmethod
    def backward(ctx, grad):
        (total,) = ctx.saved_tensors
        total.add_(grad if ctx.by_grad else 1)
        return grad * total, None, None


@instantiate_parametrized_tests
class BackwardMutatesOutputTests(TestCase):
    def check(self, fn, **options):
        results = []
        compiled = torch.compile(fn, backend="aot_eager_decomp_partition", **options)
        for run in (fn, compiled):
            x, state = torch.ones(3, requires_grad=True), torch.zeros(3)
            out, other = run(x, state)
            before = other.clone()
            out.sum().backward()
            results.append((out, before, other, state, x.grad))
        self.assertEqual(results[1], results[0])

    @parametrize("by_grad", [False, True])
    @parametrize("view", [False, True])
    def test_returned(self, by_grad, view):
        def fn(x, state):
            total = state + 2
            return Accumulate.apply(x, total, by_grad), total[1:] if view else total

        self.check(fn)

    def test_scratch_tensor_compiles(self):
        def fn(x, state):
            return Accumulate.apply(x, state + 2, True), state + 1

        self.check(fn, fullgraph=True)

    def test_input_compiles(self):
        def fn(x, state):
            return Accumulate.apply(x, state, True), state + 1

        self.check(fn, fullgraph=True)

    @unittest.skipUnless(has_triton_package(), "requires Triton")
    @unittest.skipUnless(
        hasattr(partitioners, "_find_input_for_invalid_output"),
        "this release's partitioner cannot undo a kernel's write",
    )
    def test_gradient_written_by_a_triton_kernel_compiles(self):
        @torch.library.triton_op("backward_mutates::add_", mutates_args={"total"})
        def add_(total: torch.Tensor, values: torch.Tensor) -> None:
            torch.library.wrap_triton(add_kernel)[(1,)](total, values)

        class WithBuffer(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                total = torch.ones_like(x)
                ctx.save_for_backward(total)
                return x.sin(), total

            @staticmethod
            def backward(ctx, grad, _):
                (total,) = ctx.saved_tensors
                add_(total, grad * 2)
                return grad * total

        def fn(x):
            return WithBuffer.apply(x)

        # The kernel is traced and never launched, so this needs no GPU.
        x = torch.zeros(4, requires_grad=True)
        backend = "aot_eager_decomp_partition"
        self.assertEqual(torch.compile(fn, backend=backend, fullgraph=True)(x), fn(x))


if __name__ == "__main__":
    run_tests()

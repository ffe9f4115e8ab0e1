# Owner(s): ["module: dynamo"]

import inspect

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


ENDINGS = {
    "iadd": lambda y: y.__iadd__(1),
    "chain": lambda y: y.mul_(2).clamp_(max=3),
    "contiguous": lambda y: y.contiguous(),
    "to": lambda y: y.to(y.dtype),
    "fresh": lambda y: y + 1,
}


@instantiate_parametrized_tests
class FunctionRepeatedOutputTests(TestCase):
    def check(self, fn, backend):
        results = []
        for run in (fn, torch.compile(fn, backend=backend, fullgraph=True)):
            x = torch.linspace(0, 1, 4, requires_grad=True)
            out = run(x)
            results.append((out, torch.autograd.grad(out.sum(), x)))
        self.assertEqual(results[1], results[0])

    @parametrize("ending", list(ENDINGS))
    @parametrize("backend", ["eager", "aot_eager"])
    def test_gradient(self, ending, backend):
        finish = ENDINGS[ending]

        class Op(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return finish(x.exp())

            @staticmethod
            def backward(ctx, grad):
                return grad * 7

        self.check(lambda x: Op.apply(x).sin(), backend)

    def test_saved_and_stashed_intermediate(self):
        apply = torch._dynamo.variables.higher_order_ops.AutogradFunctionApplyVariable
        if "filter_aliased_intermediates=True" in inspect.getsource(apply):
            self.skipTest("this release refuses to use such an intermediate")
        if not hasattr(apply, "trace_forward_graph"):
            self.skipTest("this release refuses any side effect of forward")

        class Op(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, stash):
                first, second = x.exp(), x.cos()
                stash.append(first)
                ctx.save_for_backward(second)
                return first.add_(1), second.mul_(2)

            @staticmethod
            def backward(ctx, first, second):
                return first * 3 + second * ctx.saved_tensors[0], None

        def fn(x):
            stash = []
            first, second = Op.apply(x, stash)
            return first * second + stash[0]

        self.check(fn, "aot_eager")


if __name__ == "__main__":
    run_tests()

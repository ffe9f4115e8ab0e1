# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class SplitOfMutatedInputTests(TestCase):
    def check(self, fn, **options):
        outcomes = []
        for run in (fn, torch.compile(fn, backend="aot_eager", **options)):
            leaf = torch.arange(12.0).view(4, 3).requires_grad_()
            x = leaf * 2
            parts = run(x, x[:, 1:])
            gradient = torch.autograd.grad(parts[-1].sum(), leaf)
            x.detach().neg_()
            outcomes.append(([part.detach() for part in parts], gradient))
        self.assertEqual(*outcomes)

    @parametrize("op", ["split", "chunk", "unbind"])
    def test_parts(self, op):
        argument = 0 if op == "unbind" else 2
        self.check(lambda x, _: getattr(x.mul_(3), op)(argument))

    def test_dynamic_sizes(self):
        self.check(lambda x, _: x.mul_(3).chunk(2), dynamic=True)

    def test_written_through_another_argument(self):
        def fn(x, columns):
            x.mul_(3)
            return columns.unbind(0)

        self.check(fn)

    def test_custom_backward_is_kept(self):
        class Reverse(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return x.view_as(x)

            @staticmethod
            def backward(ctx, gradient):
                return -gradient

        def fn(x):
            return Reverse.apply(x.mul_(2)).chunk(2)

        gradients = []
        for run in (fn, torch.compile(fn, backend="aot_eager")):
            leaf = torch.ones(4, requires_grad=True)
            gradients.append(torch.autograd.grad(run(leaf * 3)[0].sum(), leaf))
        self.assertEqual(*gradients)


if __name__ == "__main__":
    run_tests()

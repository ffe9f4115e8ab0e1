# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class MergedInputNoGradTests(TestCase):
    def check(self, fn, leaf):
        outcomes = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            weight = torch.arange(12.0).view(4, 3).clone().requires_grad_()
            x = weight if leaf else weight * 2
            result = run(x, x[1:])
            loss = result.square().sum() + x.sum()
            outcomes.append((result, x, x.is_leaf, torch.autograd.grad(loss, weight)))
        self.assertEqual(*outcomes)

    @parametrize("leaf", [False, True])
    def test_write_without_grad(self, leaf):
        def fn(x, rows):
            with torch.no_grad():
                rows.add_(1)
            return x * 3

        self.check(fn, leaf)

    @parametrize("leaf", [False, True])
    def test_write_to_a_detached_view(self, leaf):
        def fn(x, rows):
            rows.detach().add_(1)
            return x * 3

        self.check(fn, leaf)

    def test_writes_with_and_without_grad(self):
        def fn(x, rows):
            with torch.no_grad():
                rows.add_(1)
            return x.mul_(5) * 3

        self.check(fn, leaf=False)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import operator

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class DetachInPlaceTests(TestCase):
    @parametrize("form", ["method", "function"])
    def test_state_after_detach(self, form):
        def fn(x):
            frozen = x.exp()
            before = frozen.requires_grad
            if form == "method":
                frozen.detach_()
            else:
                torch.detach_(frozen)
            return (x * frozen).sum(), before, frozen.requires_grad

        results = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            x = torch.linspace(0, 1, 4, requires_grad=True)
            loss, *flags = run(x)
            results.append((loss, flags, torch.autograd.grad(loss, x)))
        self.assertEqual(results[1], results[0])

    def test_input(self):
        def fn(state):
            torch.detach_(state)
            return state * 2

        state = torch.ones(3, requires_grad=True).exp()
        self.assertFalse(torch.compile(fn, backend="aot_eager")(state).requires_grad)
        self.assertFalse(state.requires_grad)

    def test_input_without_grad_is_one_graph(self):
        compiled = torch.compile(
            lambda x: torch.detach_(x) + 1, backend="aot_eager", fullgraph=True
        )
        self.assertEqual(compiled(torch.ones(3)), torch.full((3,), 2.0))

    @parametrize("form", ["method", "operator"])
    def test_attached_again(self, form):
        def fn(x):
            state = x.exp()
            torch.detach_(state)
            if form == "method":
                state.add_(x)
            else:
                operator.iadd(state, x)
            return state * 2, state.requires_grad

        x = torch.ones(3, requires_grad=True)
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(compiled(x), fn(x))


if __name__ == "__main__":
    run_tests()

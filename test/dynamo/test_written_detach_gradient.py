# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.testing._internal.two_tensor import TwoTensor


STATES = {
    "plain": lambda leaf: leaf.detach().clone(),
    "leaf": lambda leaf: leaf,
    "computed": lambda leaf: leaf * 2,
    "strided": lambda leaf: torch.stack([leaf, leaf], -1)[..., 1],
}


def accumulate(state, x):
    hidden = state.detach()
    hidden += x * x
    return (hidden,)


def counting():
    return torch.arange(1.0, 7).view(2, 3).clone().requires_grad_()


@instantiate_parametrized_tests
class WrittenDetachGradientTests(TestCase):
    def check(self, fn, kind, backend="aot_eager", **kwargs):
        outcomes = []
        for run in (fn, torch.compile(fn, backend=backend, fullgraph=True, **kwargs)):
            leaf, x = counting(), counting()
            state = STATES[kind](leaf)
            results = run(state, x)
            sum((result * 3).sum() for result in results).backward()
            offsets = [result.data_ptr() - state.data_ptr() for result in results[:2]]
            tracked = [t.requires_grad for t in (*results, state)]
            outcomes.append((results, state, x.grad, leaf.grad, tracked, offsets))
        self.assertEqual(*outcomes)

    @parametrize("kind", STATES)
    def test_state_is_accumulated(self, kind):
        self.check(accumulate, kind)

    @parametrize("dynamic", (False, True))
    def test_views_of_the_written_tensor(self, dynamic):
        def fn(state, x):
            hidden = state.detach().t()
            hidden[1:] += x.t()[:-1]
            return hidden[1:], hidden.unbind(1)[0], hidden * hidden

        self.check(fn, "strided", dynamic=dynamic)

    def test_input_with_a_new_history_stays_shared(self):
        def fn(state, x):
            state += x
            return accumulate(state, x)[0]

        state = counting() * 2
        hidden = torch.compile(fn, backend="aot_eager")(state, counting())
        self.assertEqual(hidden.data_ptr(), state.data_ptr())

    def test_truncated_backpropagation_beside_a_subclass(self):
        def fn(state, x, pair):
            (hidden,) = accumulate(state, x)
            return (hidden * hidden).sum(), hidden, pair + 1

        gradients, pair = [], TwoTensor(torch.ones(2), torch.ones(2))
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            state, x = torch.zeros(2, 3), counting()
            for _ in range(3):
                loss, state, _ = run(state, x, pair)
                loss.backward()
            gradients.append(x.grad)
        self.assertEqual(*gradients)

    @parametrize("requires_grad", (False, True))
    def test_truncated_backpropagation(self, requires_grad):
        gradients = []
        for run in (accumulate, torch.compile(accumulate, fullgraph=True)):
            state, x = torch.zeros(2, 3, requires_grad=requires_grad), counting()
            for _ in range(3):
                (state,) = run(state, x.sin())
                (state * state).sum().backward()
            gradients.append(x.grad)
        self.assertEqual(*gradients)


if __name__ == "__main__":
    run_tests()

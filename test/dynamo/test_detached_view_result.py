# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


VIEWS = {
    "transposed": lambda y: y.t(),
    "sliced": lambda y: y[1:],
    "windows": lambda y: y.unfold(1, 2, 1),
    "whole": lambda y: y,
}


@instantiate_parametrized_tests
class DetachedViewResultTests(TestCase):
    @parametrize("name", VIEWS)
    def test_view_and_its_detach(self, name):
        def fn(x):
            view = VIEWS[name](x * 2)
            return view, view.detach()

        self.check(fn)

    def test_view_of_a_detached_view(self):
        def fn(x):
            view = (x * 2).t().detach()
            return view, view.view_as(view), x + 1

        self.check(fn)

    def test_views_of_a_written_detach(self):
        def fn(x):
            hidden = (x * 2).t().detach()
            hidden += x
            return hidden[:2], hidden[:, :2]

        self.check(fn)

    def test_view_of_a_matmul_is_replayed(self):
        def fn(x, w):
            hidden = x @ w
            return hidden, hidden[:, -1]

        args = torch.ones(2, 3, 4), torch.ones(4, 4, requires_grad=True)
        results = torch.compile(fn, fullgraph=True)(*args)
        self.assertEqual(results, fn(*args))
        self.assertEqual(results[1].grad_fn.name(), "SelectBackward0")

    def test_inductor(self):
        def fn(x):
            view = (x * 2)[1:].t()
            return view.detach(), view

        self.check(fn, backend="inductor")

    def check(self, fn, backend="aot_eager"):
        outcomes = []
        for run in (fn, torch.compile(fn, backend=backend, fullgraph=True)):
            x = torch.arange(9.0).view(3, 3).requires_grad_()
            results = run(x)
            needs_grad = [result.requires_grad for result in results]
            shared = results[0].data_ptr() == results[1].data_ptr()
            outcomes.append((results, needs_grad, shared))
        self.assertEqual(*outcomes)


if __name__ == "__main__":
    run_tests()

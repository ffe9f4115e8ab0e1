# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._subclasses.functional_tensor import dispatch_functionalize
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


WRITES = {
    "cumsum": lambda y: y.cumsum_(0),
    "masked_fill": lambda y: y.masked_fill_(y > 9, 1),
    "scatter": lambda y: y.scatter_(0, torch.tensor([[1]]), 2.0),
    "addmm": lambda y: y.addmm_(torch.ones(5, 2), torch.ones(2, 4)),
    "zero": lambda y: y.zero_(),
}


@instantiate_parametrized_tests
class InPlaceStridesTests(TestCase):
    def check(self, fn, backend="aot_eager", **options):
        outcomes = []
        for run in (fn, torch.compile(fn, backend=backend, fullgraph=True, **options)):
            x = torch.arange(20.0).view(4, 5).t()
            results = run(x)
            outcomes.append((x, results, [t.stride() for t in results]))
        self.assertEqual(*outcomes)

    def test_transposed_result_of_a_batched_matmul(self):
        def fn(x):
            y = (x.unflatten(1, (2, 2)) @ x[:2]).transpose(1, 2)
            return [y.cumsum_(2)]

        self.check(fn)

    @parametrize("write", list(WRITES))
    def test_transposed(self, write):
        def fn(x):
            y = x.clone()
            WRITES[write](y)
            y.t().view(-1)[1] = 7
            return [y]

        self.check(fn)

    @parametrize("write", list(WRITES))
    def test_transposed_view_of_a_flat_tensor(self, write):
        def fn(x):
            flat = x.flatten() * 2
            WRITES[write](flat.view(4, 5).t())
            return [flat]

        self.check(fn)

    def test_transposed_view_of_a_part_of_an_input(self):
        def fn(x):
            heads = x.t()[:, :4].view(4, 2, 2).transpose(1, 2)
            heads.masked_fill_(heads > 9, 1)
            return [heads]

        self.check(fn, dynamic=True)

    @parametrize("dynamic", [False, True])
    def test_view_taken_before(self, dynamic):
        def fn(x):
            y = x.t() * 2
            flat = y.view(-1)
            y.t().cumsum_(0)
            return [flat + 1, y]

        self.check(fn, "inductor", dynamic=dynamic)

    def test_out_argument(self):
        def fn(x):
            out = torch.empty(5, 4)
            torch.add(x, x, out=out)
            return [out.flatten(), out]

        self.check(fn)

    def test_write_without_grad_stays_one(self):
        def fn(p):
            with torch.no_grad():
                p.tril_()
            return p * p

        gradients = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            p = torch.arange(20.0).view(4, 5).t().requires_grad_()
            gradients.append((torch.autograd.grad(run(p).sum(), p), p))
        self.assertEqual(*gradients)

    def test_no_copy_where_the_strides_stay(self):
        def fn(x):
            return x.clone().mul_(2)

        graph = make_fx(dispatch_functionalize(fn))(torch.ones(4, 5).t())
        self.assertNotIn("permute", graph.code)

    def test_functional_graph_can_be_differentiated(self):
        def fn(x):
            y = x.t() * 2
            return y.masked_fill_(y > 3, 0)

        x = torch.arange(6.0).view(2, 3)
        graph = make_fx(dispatch_functionalize(fn))(x)
        x.requires_grad_()
        self.assertEqual(*[torch.autograd.grad(f(x).sum(), x) for f in (fn, graph)])


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import EagerAndRecordGraphs
from torch.autograd import forward_ad
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.utils.checkpoint import checkpoint


def view(x, h):
    return h.detach().t()


def view_of_input(x, h):
    return x[1:].unsqueeze(0) * 2


def write_through_view(x, h):
    h.detach()[0].zero_()
    return h.flatten() + 1


def no_view(x, h):
    return torch.nn.functional.layer_norm(h, (3,)) + x


def in_traced_order(test):
    """Sorting the nodes, as TestCase asks, moves them out of the region on 2.14."""
    option = "canonicalize_output_graph_node_order"
    if not hasattr(torch._dynamo.config, option):
        return test
    return torch._dynamo.config.patch({option: False})(test)


@instantiate_parametrized_tests
class InferenceModeViewsTests(TestCase):
    @parametrize(
        "body",
        [view, view_of_input, write_through_view, no_view],
        name_fn=lambda body: body.__name__,
    )
    @parametrize("train", [False, True])
    def test_region(self, body, train):
        def fn(x):
            h = x + 1
            with torch.inference_mode():
                result = body(x, h)
            return result, x.sin()

        results = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            x = torch.arange(6.0).view(2, 3).clone().requires_grad_(train)
            result, after = run(x)
            grad = torch.autograd.grad(after.sum(), x) if train else None
            results.append((result.detach(), after, grad, torch.is_grad_enabled()))
        self.assertEqual(results[1], results[0])

    def test_input_is_updated(self):
        def fn(state, x):
            with torch.inference_mode():
                state.add_(x)
            return x * 2

        state, x = torch.zeros(3), torch.ones(3)
        torch.compile(fn, backend="aot_eager", fullgraph=True)(state, x)
        self.assertEqual(state, x)

    def test_view_is_returned(self):
        def fn(x):
            rows = x.view(2, 3)
            with torch.inference_mode():
                return rows.t()

        x = torch.arange(6.0)
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(compiled(x), fn(x))

    def test_region_that_enables_gradients(self):
        def fn(x):
            with torch.inference_mode(), torch.enable_grad():
                return x * 2

        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertFalse(compiled(torch.ones(3, requires_grad=True)).requires_grad)

    @in_traced_order
    def test_subgraph_that_enables_gradients(self):
        def double(x):
            with torch.enable_grad():
                return x * 2

        def fn(x):
            with torch.inference_mode():
                return checkpoint(double, x, use_reentrant=False)

        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertFalse(compiled(torch.ones(3, requires_grad=True)).requires_grad)

    def test_graph_is_traced_again(self):
        enter = "torch.autograd.grad_mode._enter_inference_mode"
        if enter not in torch._dynamo.trace_rules.manual_torch_name_rule_map:
            self.skipTest("Dynamo does not trace the node that enters the mode")

        def fn(x):
            with torch.inference_mode(), torch.enable_grad():
                return x * 2

        backend, x = EagerAndRecordGraphs(), torch.ones(3)
        torch.compile(fn, backend=backend, fullgraph=True)(x)
        (graph,) = backend.graphs
        self.assertEqual(torch.compile(lambda x: graph(x), backend="eager")(x), [x * 2])

    @in_traced_order
    def test_region_has_no_tangents(self):
        def fn(x, tangent):
            with forward_ad.dual_level():
                dual = forward_ad.make_dual(x, tangent)
                with torch.inference_mode():
                    constant = dual * 2
                return forward_ad.unpack_dual(constant + dual).tangent

        x, tangent = torch.rand(3), torch.ones(3)
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(compiled(x, tangent), tangent)


if __name__ == "__main__":
    run_tests()

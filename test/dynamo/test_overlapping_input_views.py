# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


VIEWS = {
    "itself": lambda t: t,
    "row": lambda t: t[1],
    "transpose": lambda t: t.t(),
    "flat": lambda t: t.view(-1)[2:],
    "unbind": lambda t: t.unbind(1)[2],
}
DTYPE_VIEWS = {
    "narrower": lambda t: t.view(torch.uint8)[1],
    "wider": lambda t: t[1].view(torch.int64),
    "same_width": lambda t: t.view(torch.int32)[1:],
    "complex": lambda t: t.view(torch.complex64),
}


@instantiate_parametrized_tests
class OverlappingInputViewsTests(TestCase):
    @parametrize("view", list(VIEWS))
    @parametrize("written", ["base", "window"])
    def test_returned_view(self, view, written):
        take = VIEWS[view]

        def fn(read, write):
            write.add_(100)
            return take(read), take(write)

        results = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            base = torch.arange(24.0).view(6, 4).clone()
            outs = run(base[3:], base if written == "base" else base[1:5])
            base.neg_()
            results.append((base, outs, [out.stride() for out in outs]))
        self.assertEqual(results[1], results[0])

    def test_views_of_other_dtypes(self):
        def fn(base, window):
            window.add_(100)
            views = (*DTYPE_VIEWS.values(), VIEWS["row"], VIEWS["transpose"])
            return [take(t) for take in views for t in (base, window)]

        results = []
        for run in (fn, torch.compile(fn, fullgraph=True)):
            base = torch.arange(24.0).view(6, 4).clone()
            outs = run(base, base[1:5])
            base.neg_()
            results.append((base, outs))
        self.assertEqual(results[1], results[0])

    def test_gradient(self):
        def fn(write, read):
            write.mul_(2)
            doubled = read * 2
            return read[1], doubled[0], doubled[1]

        results = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            leaf = torch.arange(24.0).view(6, 4).requires_grad_()
            base = leaf.clone()
            outs = run(base[1:5], base[3:])
            results.append((outs, torch.autograd.grad(sum(outs).sum(), leaf)))
        self.assertEqual(results[1], results[0])


if __name__ == "__main__":
    run_tests()

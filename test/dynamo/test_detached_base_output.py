# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class DetachedBaseOutputTests(TestCase):
    def check(self, fn, **kwargs):
        outcomes = []
        for run in (fn, torch.compile(fn, fullgraph=True, **kwargs)):
            x = torch.arange(12.0).view(3, 4).clone().requires_grad_()
            results = run(x)
            sum(result.sum() for result in results).backward()
            layouts = [(r.requires_grad, r.stride()) for r in results]
            shared = results[0].data_ptr() - results[1].data_ptr()
            outcomes.append((results, layouts, shared, x.grad))
        self.assertEqual(*outcomes)

    def test_views_keep_their_gradient(self):
        def fn(x):
            y = x * x
            return y.detach(), y[:, 1::2], y[1]

        self.check(fn)

    def test_beside_another_gradient(self):
        def fn(x):
            y = x.t() * 3
            return y[1:], y.detach().view_as(y), y.detach()[0], x + 1

        self.check(fn, dynamic=True)

    def test_write_to_the_detached_result_is_noticed(self):
        def fn(x):
            y = x * 2
            return y[:2], y[2:], y.detach()

        head, _, detached = torch.compile(fn)(torch.ones(4, requires_grad=True))
        loss = (head * head).sum()
        detached.zero_()
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()


if __name__ == "__main__":
    run_tests()

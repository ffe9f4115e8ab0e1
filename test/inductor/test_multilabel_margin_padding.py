# Owner(s): ["module: inductor"]

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase


class MultilabelMarginPaddingTests(TestCase):
    def test_padded_target(self):
        x = torch.linspace(-1, 1, 12).view(3, 4).requires_grad_()
        target = torch.tensor([[3, 1, -1, 2], [-1, 0, 0, 0], [2, 0, 1, -1]])
        results = []

        def fn(x, target):
            return F.multilabel_margin_loss(x, target, reduction="none")

        for run in (torch.compile(fn, backend="aot_eager", fullgraph=True), fn):
            loss = run(x, target)
            results.append((loss, torch.autograd.grad(loss.sum(), x)))
        self.assertEqual(*results)


if __name__ == "__main__":
    run_tests()

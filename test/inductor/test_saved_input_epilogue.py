# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class SavedInputEpilogueTests(TestCase):
    def test_input_with_a_history_is_copied_and_then_written(self):
        def fn(x):
            result = x.clone() * x[:1].clone()
            x.add_(1)
            return result

        outcomes = []
        for run in (fn, torch.compile(fn, fullgraph=True)):
            leaf = torch.arange(6.0).view(2, 3).requires_grad_()
            x = leaf * 2
            (run(x) + x).sum().backward()
            outcomes.append((x, leaf.grad))
        self.assertEqual(*outcomes)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class BoolTailMaskTests(TestCase):
    def test_comparison_of_another_dtype(self):
        def fn(*tensors):
            windows = [(t > 0).any(0).unfold(0, 2, 1) for t in tensors]
            return [(window.max(1)[0], window.min(1)[0]) for window in windows]

        x = torch.tensor([[0, 3], [0, 0]])
        args = x.int(), x, x.double()
        self.assertEqual(torch.compile(fn, fullgraph=True)(*args), fn(*args))


if __name__ == "__main__":
    run_tests()

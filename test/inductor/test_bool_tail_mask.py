# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class BoolTailMaskTests(TestCase):
    def test_comparison_of_another_dtype(self):
        def fn(*tensors):
            masks = [t > 17 for t in tensors]
            return [(mask.amax(1), (~mask).amin(1)) for mask in masks]

        x = torch.arange(38).view(2, 19) * torch.tensor([[1], [0]])
        args = x.int(), x, x.double()
        self.assertEqual(torch.compile(fn, fullgraph=True)(*args), fn(*args))


if __name__ == "__main__":
    run_tests()

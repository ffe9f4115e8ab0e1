# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class FoldedSizeOrderTests(TestCase):
    def test_size_is_computed_after_the_constant(self):
        def fn(x):
            ones = torch.ones(x.shape)
            ones[::2] = ones[::2].clone()
            return ones.chunk(2, 1)[0]

        compiled = torch.compile(fn, dynamic=True, fullgraph=True)
        for size in (6, 9):
            x = torch.empty(size, size)
            self.assertEqual(compiled(x), fn(x))


if __name__ == "__main__":
    run_tests()

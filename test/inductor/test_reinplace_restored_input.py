# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class ReinplaceRestoredInputTests(TestCase):
    def test_input_gets_its_old_value_back(self):
        def fn(x, index):
            total = x.index_put([index], x.new_ones(1), accumulate=True).cumsum(0)
            x.copy_(torch.cat([x]))
            return total

        x, y, index = torch.arange(9.0), torch.arange(9.0), torch.tensor([1])
        actual = torch.compile(fn, fullgraph=True)(x, index)
        self.assertEqual((actual, x), (fn(y, index), y))


if __name__ == "__main__":
    run_tests()

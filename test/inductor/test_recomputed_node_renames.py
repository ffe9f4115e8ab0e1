# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting


class RecomputedNodeRenamesTests(AliasingTestCase):
    def test_read_comes_after_the_write(self):
        def fn(x, y, row, index):
            nested = y + row
            x[index] = -2.0
            return nested, x + y

        self.check(fn, counting(4, 8), counting(4, 8), counting(8), torch.tensor([1]))


if __name__ == "__main__":
    run_tests()

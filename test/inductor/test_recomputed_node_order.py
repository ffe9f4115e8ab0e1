# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting


class RecomputedNodeOrderTests(AliasingTestCase):
    def test_read_comes_before_the_write(self):
        def fn(x):
            x[0] = -2
            kept = x.index_select(2, torch.tensor([1, 2])).flatten()
            x.abs_()
            return kept, kept.slice_scatter(kept[:3], 0, 0, 3)

        self.check(fn, -counting(3, 4, 4))

    def test_write_waits_for_the_read(self):
        # The copy's flat loop is split to fuse with the product, which comes first.
        def fn(x, y, row):
            scaled = y * row
            total = x.sum(0)
            x.copy_(y)
            return scaled, total

        self.check(fn, counting(3, 4), -counting(3, 4), counting(4))


if __name__ == "__main__":
    run_tests()

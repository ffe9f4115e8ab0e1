# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting


class TileComputedIndexTests(AliasingTestCase):
    def test_scatter(self):
        def fn(x, values):
            at = torch.tensor([1, 2, 6]).view(1, 3, 1).expand(4, 3, 3)
            return (x.scatter(1, at, values[:, :3]) > 0).any(0)

        self.check(fn, counting(3, 8, 4).transpose(0, 2), -counting(4, 8, 3))

    def test_scatter_of_whole_tiles(self):
        def fn(x, values):
            at = torch.tensor([1, 2, 6]).view(1, 3, 1).expand(20, 3, 19)
            return (x.scatter(1, at, values[:, :3]) > 0).any(0)

        self.check(fn, counting(19, 8, 20).transpose(0, 2), -counting(20, 8, 19))

    def test_gather(self):
        def fn(x, at, y):
            return y + x[at].transpose(1, 2)

        self.check(fn, counting(4, 20, 20), torch.tensor([3, 0]), counting(2, 20, 20))


if __name__ == "__main__":
    run_tests()

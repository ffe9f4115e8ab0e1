# Owner(s): ["module: dynamo"]

import math

import torch
from torch._dynamo.test_case import run_tests, TestCase


def norms(x):
    return [torch.linalg.vector_norm(x, order, dim=-1) for order in (math.inf, -1)]


class EmptyNormDimTests(TestCase):
    def test_empty_batch(self):
        compiled = torch.compile(norms, fullgraph=True)
        x = torch.zeros(0, 5)
        self.assertEqual(compiled(x), norms(x))

    def test_empty_dimension_is_refused(self):
        with self.assertRaises(RuntimeError):
            torch.compile(norms, backend="eager")(torch.zeros(5, 0))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase


class ByteReductionLanesTests(TestCase):
    def check(self, fn):
        # No element is zero or one, which a partial load leaves in the other lanes.
        unsigned = (torch.arange(201).view(3, 67) * 37 % 50 * 2 + 5).to(torch.uint8)
        args = unsigned, -unsigned.to(torch.int8)
        self.assertEqual(torch.compile(fn, fullgraph=True)(*args), fn(*args))

    def test_extremes(self):
        self.check(lambda u, s: (u.min(), u.argmin(1), s.amax(1), s.argmax()))

    def test_sum_and_product_in_bytes(self):
        self.check(lambda u, s: ((u + 3).sum(dtype=u.dtype), s.prod(1, dtype=s.dtype)))

    @unittest.skipIf(torch.__version__ < "2.7", "its C++ is invalid on stock too")
    def test_first_of_equal_elements(self):
        self.check(lambda u, s: ((u | 255).min(1), (u >> 7).max(1), s.max(0)))


if __name__ == "__main__":
    run_tests()

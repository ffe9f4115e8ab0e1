# Owner(s): ["module: inductor"]

import sys
import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor import cpp_builder


class GccStackReuseTests(TestCase):
    # Whether GCC shares a slot here depends on its version and on the vector width.
    def test_tile_outlives_a_partial_load(self):
        def fn(x):
            x[:, 1:].mul_(-1)
            copy = x.contiguous()
            x.copy_(x * 2)
            return copy

        x, y = (torch.arange(144.0).view(4, 6, 6).half().permute(2, 1, 0) for _ in "xy")
        self.assertEqual((torch.compile(fn, fullgraph=True)(x), x), (fn(y), y))

    @unittest.skipUnless(sys.platform == "linux", "the option is for GCC on Linux")
    def test_only_gcc_gets_the_option(self):
        flags = cpp_builder.CppOptions().get_cflags()
        self.assertEqual("fstack-reuse=none" in flags, cpp_builder.is_gcc())


if __name__ == "__main__":
    run_tests()

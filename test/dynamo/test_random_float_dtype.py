# Owner(s): ["module: dynamo"]

import random

import torch
from torch._dynamo.test_case import run_tests, TestCase


class RandomFloatDtypeTests(TestCase):
    def check(self, fn, x, **kwargs):
        compiled = torch.compile(fn, fullgraph=True, **kwargs)
        compiled(x)  # tracing draws a number too
        for seed in (1, 2):
            random.seed(seed)
            expected = fn(x)
            random.seed(seed)
            self.assertEqual(compiled(x), expected)

    def test_kernel_reads_the_number(self):
        def fn(x):
            y = x * random.uniform(2, 3)
            y[1] = random.uniform(2, 3)
            return y + random.randint(1, 9)

        self.check(fn, torch.arange(4.0))

    def test_method_of_a_generator(self):
        def fn(x):
            return x * random.Random(3).random()

        self.check(fn, torch.arange(4.0))

    def test_other_backends_keep_its_digits(self):
        def fn(x):
            return x + random.uniform(1e9, 1e9 + 60) - 1e9

        self.check(fn, torch.arange(4.0).double(), backend="aot_eager")

    def test_complex_operator_keeps_its_digits(self):
        def fn(x):
            return x * random.uniform(1e9, 1e9 + 60) - 1e9

        self.check(fn, torch.ones(2, dtype=torch.complex128))

    def test_changing_float_argument_keeps_its_digits(self):
        compiled = torch.compile(lambda x, scale: x * scale, backend="aot_eager")
        x = torch.ones(2, dtype=torch.float64)
        for scale in (0.1, 0.2, 0.3):
            self.assertEqual(compiled(x, scale), x * scale, atol=0, rtol=0)


if __name__ == "__main__":
    run_tests()

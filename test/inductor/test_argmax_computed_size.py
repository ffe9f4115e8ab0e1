# Owner(s): ["module: inductor"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor import config


class ArgmaxComputedSizeTests(TestCase):
    def check(self, fn, x):
        compiled = torch.compile(fn, dynamic=True, fullgraph=True)
        self.assertEqual(compiled(x), fn(x))

    def test_half_of_a_dynamic_size(self):
        def fn(x):
            return x[:, : x.shape[1] // 2].argmax()

        self.check(fn, torch.arange(30.0).mul(7).remainder(31).view(3, 10))

    def test_transposed_half(self):
        def fn(x):
            half = x[:, : x.shape[1] // 2]
            return half.argmax(), half.t().argmin()

        self.check(fn, torch.arange(30.0).mul(7).remainder(31).view(10, 3).t())

    @config.patch("cpp.simdlen", 1)
    def test_half_of_a_dynamic_size_without_vectors(self):
        def fn(x):
            size = x.shape[1] // 2
            square = x[:size, :size]
            return (square + 2 * square.t()).argmax()

        self.check(fn, torch.arange(70.0).mul(9).remainder(71).view(7, 10))


if __name__ == "__main__":
    run_tests()

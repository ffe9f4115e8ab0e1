# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing, make_fx


class UntracedSizePowerTests(TestCase):
    def check(self, size):
        def fn(x):
            with disable_proxy_modes_tracing():
                length = size(*x.shape)
            return x.new_zeros(length)

        graph = make_fx(fn, tracing_mode="symbolic")(torch.ones(2, 3))
        self.assertEqual(graph(torch.ones(4, 5)).shape, (size(4, 5),))

    def test_power(self):
        self.check(lambda m, n: m * m * m)

    def test_three_operands(self):
        self.check(lambda m, n: 2 * m * n * n + m + 1)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]


from functorch.compile import make_boxed_func

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


# The base is a or c, as a graph's inputs may be ordered by name or by use.
ORDERS = {
    "base_first": lambda a, b, c: a.sum(0) + b.sum(1),
    "base_read_first": lambda a, b, c: c.sum(0) + b.sum(1),
    "base_named_first": lambda a, b, c: b.sum(1) + a.sum(0),
    "base_last": lambda a, b, c: b.sum(1) + c.sum(0),
}


@instantiate_parametrized_tests
class BaseArgumentSymbolsTests(TestCase):
    @parametrize("order", list(ORDERS))
    def test_backend_guards_on_the_base(self, order):
        graphs = []

        def compiler(gm, inputs):
            (base,) = [t for t in inputs if torch.is_tensor(t) and t.is_contiguous()]
            graphs.append(bool(base.shape[0] > 8))
            return make_boxed_func(gm)

        fn = ORDERS[order]
        compiled = torch.compile(fn, backend=aot_autograd(fw_compiler=compiler))
        for n in (4, 5, 6, 9):
            x = torch.rand(n, 3)
            self.assertEqual(compiled(x, x.t(), x), fn(x, x.t(), x))
        self.assertEqual(graphs, [False, False, True])

    def test_both_are_written(self):
        def fn(x, columns):
            x[-1] = x[0]
            columns[:, 2] = -1

        compiled = torch.compile(fn, backend="aot_eager")
        for n in (10, 6, 7):
            expected = torch.rand(n, 4, requires_grad=True).clone()
            actual = expected.clone()
            fn(expected, expected.t())
            compiled(actual, actual.t())
            self.assertEqual(actual, expected)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import operator
import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.variables import VariableTracker
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


USES = {
    "add": lambda x: (x.data_ptr() + 4) % 4,
    "reflected": lambda x: (4 + x.data_ptr()) % 4,
    "in_place": lambda x: operator.iadd(x.data_ptr(), 4) % 4,
    "subtract": lambda x: x[1:].data_ptr() - x.data_ptr(),
    "multiply": lambda x: x.data_ptr() * 0,
    "mask": lambda x: x.data_ptr() & 3,
    "divide": lambda x: int(x.data_ptr() / 1.0 > 0),
    "divmod": lambda x: divmod(x.data_ptr(), 4)[1],
    "power": lambda x: x.data_ptr() ** 0,
    "compare": lambda x: int(x.data_ptr() >= 1),
    "index": lambda x: len(hex(x.data_ptr())[:2]),
    "format": lambda x: len(operator.mod("%s!", ValueError("four"))),
}


@instantiate_parametrized_tests
class UntraceableOperandsTests(TestCase):
    @parametrize("use", list(USES))
    def test_handler_is_not_taken(self, use):
        compute = USES[use]

        def fn(x):
            try:
                return x + compute(x)
            except TypeError:
                return x - 100

        x = torch.rand(3)
        self.assertEqual(torch.compile(fn, backend="eager")(x), fn(x))

    @unittest.skipUnless(
        hasattr(VariableTracker, "nb_matrix_multiply_impl"), "needs operator slots"
    )
    @parametrize("op", [operator.and_, operator.matmul], name_fn=lambda op: op.__name__)
    def test_operands_that_python_rejects(self, op):
        def fn(x):
            try:
                return x + op(x.shape[0], 1.5)
            except TypeError:
                return x - 100

        x = torch.rand(3)
        compiled = torch.compile(fn, backend="eager", dynamic=True, fullgraph=True)
        self.assertEqual(compiled(x), fn(x))


if __name__ == "__main__":
    run_tests()

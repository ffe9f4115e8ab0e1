# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.testing._internal.two_tensor import TwoTensor


class Pair(TwoTensor):
    @property
    def nbytes(self):
        return self.a.nbytes + self.b.nbytes

    @staticmethod
    def __tensor_unflatten__(tensors, meta, size, stride):
        return Pair(tensors["a"], tensors["b"], size, stride)


@instantiate_parametrized_tests
class DynamicNbytesTests(TestCase):
    @parametrize("dynamic", [False, True])
    def test_nbytes(self, dynamic):
        def fn(x):
            return x + 1, x.nbytes, x.repeat(2, 1).half().nbytes

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True, dynamic=dynamic)
        for size in (5, 7):
            self.assertEqual(compiled(torch.ones(size)), fn(torch.ones(size)))
        self.assertEqual(counter.frame_count, 1 if dynamic else 2)

    def test_subclass_with_its_own_nbytes(self):
        def fn(x, pair):
            return x * pair.nbytes

        args = torch.ones(1), Pair(torch.ones(2), torch.ones(2))
        self.assertEqual(torch.compile(fn, backend="eager")(*args), fn(*args))


if __name__ == "__main__":
    run_tests()

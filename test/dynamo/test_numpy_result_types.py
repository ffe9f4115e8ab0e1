# Owner(s): ["module: dynamo"]

import numpy as np

import torch
import torch._numpy as tnp
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


USES = {
    "cumsum": lambda a: [np.cumsum(a), np.cumsum(a > 50), np.cumsum(a, dtype=np.int8)],
    "cumprod": lambda a: [np.cumprod(a)],
    "square": lambda a: [np.square(a)],
    "any_all": lambda a: [np.any(a.astype(np.uint8)), np.all(a.astype(np.uint8))],
    "median": lambda a: [np.median(a), np.median(a, keepdims=True)],
}


@instantiate_parametrized_tests
class NumpyResultTypesTests(TestCase):
    @parametrize("use", list(USES))
    def test_small_integers(self, use):
        fn, a = USES[use], np.array([100, 90, 3], dtype=np.int8)
        results = torch.compile(fn, backend="eager", fullgraph=True)(a)
        for actual, expected in zip(results, fn(a)):
            self.assertEqual(actual.dtype, expected.dtype)
            self.assertEqual(actual.shape, expected.shape)
            self.assertEqual(actual.tolist(), expected.tolist())

    def test_quantile(self):
        a = [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]
        for q, keepdims in ((0.5, False), (0.5, True), ([0.25, 0.5], False)):
            actual = tnp.quantile(a, q, keepdims=keepdims)
            expected = np.quantile(a, q, keepdims=keepdims)
            self.assertEqual(actual.shape, expected.shape)
            self.assertEqual(actual.tolist(), expected.tolist())


if __name__ == "__main__":
    run_tests()

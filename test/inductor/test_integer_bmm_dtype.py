# Owner(s): ["module: inductor"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class IntegerBmmDtypeTests(TestCase):
    @parametrize("dtype", [torch.uint8, torch.int32])
    def test_column(self, dtype):
        def fn(a, b):
            return torch.bmm(a, b), torch.bmm(b.mT, a.mT) // 3

        a = torch.arange(2 * 3 * 67).remainder(101).view(2, 3, 67).to(dtype)
        b = torch.arange(2 * 67).remainder(7).view(2, 67, 1).to(dtype)
        self.assertEqual(torch.compile(fn)(a, b), fn(a, b), exact_dtype=True)

    def test_other_dtypes(self):
        def fn(a, b):
            dtypes = (torch.int8, torch.int16, torch.bfloat16)
            return [torch.bmm(a.to(dtype), b.to(dtype)) for dtype in dtypes]

        a = torch.arange(2 * 3 * 67).remainder(11).view(2, 3, 67)
        b = torch.arange(2 * 67).remainder(7).view(2, 67, 1)
        self.assertEqual(torch.compile(fn)(a, b), fn(a, b), exact_dtype=True)


if __name__ == "__main__":
    run_tests()

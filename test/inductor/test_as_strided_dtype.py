# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


class AsStridedDtypeTests(TestCase):
    def test_view_of_another_dtype(self):
        def fn(x):
            return [
                t.view(torch.int32).as_strided((2, 2), (3, 1)) + 1 for t in (x, x * 2)
            ]

        x = torch.arange(6.0)
        self.assertEqual(torch.compile(fn, fullgraph=True)(x), fn(x))


if __name__ == "__main__":
    run_tests()

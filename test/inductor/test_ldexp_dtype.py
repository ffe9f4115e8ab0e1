# Owner(s): ["module: inductor"]

import os
import sys
import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


@instantiate_parametrized_tests
class LdexpDtypeTests(TestCase):
    @on_each_device
    def test_mixed_dtypes(self, device):
        def fn(whole):
            narrow, wide = whole.bfloat16(), whole.double()
            return (
                narrow.ldexp(wide),
                whole.ldexp(narrow),
                narrow.ldexp(wide[1]),
                whole.ldexp(narrow[1]).float(),
            )

        whole = torch.arange(4, device=device)
        self.assertEqual(torch.compile(fn)(whole), fn(whole))

    @unittest.skipIf(torch.__version__ < "2.8", "no foreach_map that can trace ldexp")
    def test_pointwise_subgraph(self):
        from torch._higher_order_ops.foreach_map import foreach_map

        x, n = torch.randn(4).bfloat16(), torch.arange(4.0).double()
        compiled = torch.compile(lambda x, n: foreach_map(torch.ldexp, [x], [n]))
        self.assertEqual(compiled(x, n)[0], torch.ldexp(x, n))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device
from view_cases import VIEWS, ViewTestCase


@instantiate_parametrized_tests
class UniformStridesTests(ViewTestCase):
    @on_each_device
    def test_decomposition_has_eagers_strides(self, device):
        uniform = torch.ops.aten.uniform.default
        for view in VIEWS[:6]:
            x = view(torch.ones(6, 8, device=device))
            decomposed = torch._decomp.decomposition_table[uniform](x)
            self.assertEqual(decomposed.stride(), uniform(x).stride())

    @on_each_device
    def test_uniform(self, device):
        self.check_views(lambda v: v.uniform_(2, 2) * 2, device, views=VIEWS[1:5])

    @torch._inductor.config.patch(fallback_random=True)
    def test_fallback(self):
        self.check_views(lambda v: v.uniform_(2, 2) * 2, "cpu", views=VIEWS[2:3])


if __name__ == "__main__":
    run_tests()

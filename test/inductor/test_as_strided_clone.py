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
from view_cases import ViewTestCase


@instantiate_parametrized_tests
class AsStridedCloneTests(ViewTestCase):
    @on_each_device
    def test_as_strided_of_a_clone(self, device):
        def fn(x):
            copy = x[2:].clone()
            return (
                copy[1:].as_strided((2, 3), (4, 1)) * 2,
                copy.as_strided((2, 3), (4, 1), 1) * 2,
                torch.as_strided_copy(x[3:].clone(), (2, 3), (4, 1), 1) * 2,
            )

        self.check(fn, (torch.randn(6, 8, device=device),))

    def test_start_of_a_storage_is_not_copied(self):
        def fn(x):
            return x[:4].clone().as_strided((2, 3), (4, 1), 1) * 2

        self.assertEqual(self.allocated_sizes(fn, torch.randn(6, 8)), [6])

    def test_as_strided_scatter_into_a_clone(self):
        def fn(x, src):
            return (x + 1)[2:].clone().as_strided_scatter(src, (2,), (1,), 1) * 2

        self.check(fn, (torch.randn(6, 8), torch.randn(2)))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase
from each_device import on_each_device


@instantiate_parametrized_tests
class IndexPutOwnIndicesTests(AliasingTestCase):
    def links(self, device):
        return torch.arange(100, device=device).roll(-30)

    @on_each_device
    def test_indices_are_computed_from_the_target(self, device):
        def fn(links, values):
            links[links[:60] + 1] = values

        self.check(fn, self.links(device), torch.arange(60, device=device))

    @on_each_device
    def test_values_are_computed_from_the_target(self, device):
        def fn(links, at):
            links[at] = links[:60] + 1

        self.check(fn, self.links(device), torch.arange(30, 90, device=device))

    @on_each_device
    def test_other_indices_and_masks_need_no_buffer(self, device):
        def fn(links, at, counts):
            links[at + 1] = at
            counts[counts > 50] = 0

        at = torch.arange(60, device=device)
        self.check_without_buffers(fn, self.links(device), at, self.links(device))


if __name__ == "__main__":
    run_tests()

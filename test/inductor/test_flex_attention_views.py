# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch._inductor.compile_fx  # before 2.9, kernel/ cannot be imported first
from torch._dynamo.test_case import run_tests
from torch._inductor.cpu_vec_isa import pick_vec_isa
from torch.nn.attention.flex_attention import BlockMask, flex_attention
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    slowTest,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device
from view_cases import FlexAttentionTestCase


@instantiate_parametrized_tests
class FlexAttentionViewsTests(FlexAttentionTestCase):
    def setUp(self):
        super().setUp()
        if torch.__version__ < "2.9" and torch.get_num_threads() == 2:
            # With two threads, 2.7 and 2.8 write invalid C++ for any flex_attention.
            self.addCleanup(torch.set_num_threads, 2)
            torch.set_num_threads(1)

    def check(self, fn, shapes, device):
        if device == "cpu" and not pick_vec_isa():
            self.skipTest("flex_attention needs vector instructions on CPU")
        super().check(fn, shapes, device)

    @on_each_device
    def test_value_with_an_offset(self, device):
        shape = (1, 2, 16, 16)
        shapes = [shape, shape, (2, *shape)]
        self.check(lambda q, k, v: flex_attention(q, k, v[1]), shapes, device)

    @on_each_device
    @slowTest
    def test_views_as_query_key_and_value(self, device):
        def fn(q, k, v):
            return flex_attention((q + 1)[1], (k + 1).mT, v[1])

        shape = (1, 2, 16, 16)
        self.check(fn, [(2, *shape), shape, (2, *shape)], device)

    def test_block_mask_with_an_offset(self):
        counts = torch.tensor([0, 1], dtype=torch.int32).view(2, 1, 1)
        indices = torch.zeros(2, 1, 1, 1, dtype=torch.int32)

        def fn(q, k, v):
            mask = BlockMask.from_kv_blocks(
                counts[1:], indices[1:], seq_lengths=(16, 16)
            )
            return flex_attention(q, k, v, block_mask=mask)

        self.check(fn, [(1, 2, 16, 16)] * 3, "cpu")


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]
"""Only a computation that is attention may be replaced by the fused kernel."""

import math
import os
import sys
import unittest

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.utils import counters
from torch._inductor import config
from torch._inductor.fx_passes import fuse_attention
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from batched_cpp_kernels import batched_cpp_kernels
from each_device import on_each_device


def attention(q, k, v, heads=None, key_dims=(0, 1, 3, 2), softmax_dim=-1):
    if heads is not None:
        q, k, v = (t.permute(heads) for t in (q, k, v))
    return (q @ k.permute(key_dims)).div(3.0).softmax(softmax_dim) @ v


def masked_attention(q, k, v, mask, divisor):
    return torch.softmax(q @ k.transpose(-2, -1) / divisor + mask, -1) @ v


def padded_attention(q, k, v, mask, fill=-math.inf, padding=0, kept=1):
    q, k, v = (t.transpose(1, 2) for t in (q, k, v))
    scores = q @ k.mT / 2.0
    # Every row has a 0 and a `kept`.
    flags = (mask > mask.mean(-1, keepdim=True)).float() * kept
    hidden = (flags == padding).view(4, 1, 1, 4).expand_as(scores)
    return scores.masked_fill(hidden, torch.tensor(fill)).softmax(-1) @ v


# Each differs from one of the patterns in a constant alone.
LOOKALIKES = {
    "key": lambda q, k, v, _: attention(q[:1], k[:1], v[:1], key_dims=(0, 2, 3, 1)),
    "heads": lambda q, k, v, _: attention(q, k, v, heads=(2, 0, 1, 3)),
    "softmax": lambda q, k, v, _: attention(q, k, v, softmax_dim=-2),
    "scale": lambda *args: masked_attention(*args, divisor=7.0),
    "fill": lambda *args: padded_attention(*args, fill=-1.0),
    "padding": lambda *args: padded_attention(*args, padding=1),
    "alpha": lambda q, k, v, mask: (
        torch.add(q @ k.mT / 2.0, mask, alpha=3).softmax(-1) @ v
    ),
    "math_sdpa": lambda *args: F.scaled_dot_product_attention(
        *[t.permute(1, 2, 3, 0) for t in args[:3]]
    ),
}
GENUINE = {
    "plain": lambda q, k, v, _: attention(q, k, v),
    "heads": lambda q, k, v, _: attention(q, k, v, heads=(0, 2, 1, 3)),
    "masked": lambda *args: masked_attention(*args, divisor=math.sqrt(4)),
    "last_dim": lambda q, k, v, _: attention(q, k, v, softmax_dim=3),
    "root": lambda *args: masked_attention(*args, math.sqrt(args[0].size(-1))),
    "power": lambda *args: masked_attention(*args, args[0].size(-1) ** 0.5),
}
# These patterns hand on their scale, so they fuse only one that is a number.
TAKES_SCALE = "inv_scale" in fuse_attention._sfdp_replacement_5.__code__.co_varnames
# The releases that need no patch leave these forms unfused.
with_the_patch = unittest.skipUnless(
    hasattr(fuse_attention, "for_attention_only"), "needs the patch"
)


@instantiate_parametrized_tests
class AttentionFusionTests(TestCase):
    def check(self, fn, device, training=False, dynamic_dims=()):
        """Compares with eager, and returns whether attention was fused."""
        torch.manual_seed(0)
        counters.clear()
        # With equal sizes, a wrong dimension gives wrong values and no error.
        tensors = [
            torch.randn(4, 4, 4, 4, device=device, requires_grad=training)
            for _ in range(3)
        ]
        mask = torch.randn(4, 4, device=device)
        for tensor in tensors:
            for dim in dynamic_dims:
                torch._dynamo.mark_dynamic(tensor, dim)

        def outcome(fn):
            result = fn(*tensors, mask)
            if not training:
                return result
            return result, torch.autograd.grad(result.square().sum(), tensors)

        options = {"cpp.simdlen": 0, "fx_graph_cache": False}
        with config.patch(options), batched_cpp_kernels():
            actual = outcome(torch.compile(fn, fullgraph=True))
        self.assertEqual(actual, outcome(fn), atol=1e-2, rtol=1e-2)
        return counters["inductor"]["fuse_attention"] > 0

    @on_each_device
    @parametrize("name", LOOKALIKES, name_fn=str)
    def test_lookalike_keeps_its_values(self, device, name):
        self.check(LOOKALIKES[name], device)

    @on_each_device
    def test_lookalike_keeps_its_gradients(self, device):
        self.check(LOOKALIKES["key"], device, training=True)

    @parametrize("name", GENUINE, name_fn=str)
    def test_attention_is_fused(self, name):
        self.assertTrue(self.check(GENUINE[name], "cpu"))

    @with_the_patch
    def test_attention_is_fused_with_a_finite_fill(self):
        self.assertTrue(self.check(lambda *args: padded_attention(*args, -1e9), "cpu"))

    def test_any_mask_value_but_zero_keeps_its_key(self):
        self.assertTrue(
            self.check(lambda *args: padded_attention(*args, kept=2), "cpu")
        )

    def test_attention_is_fused_in_training(self):
        self.assertTrue(self.check(GENUINE["heads"], "cpu", training=True))

    @parametrize("name", ["masked", "root", "power"])
    @with_the_patch
    def test_attention_is_fused_with_a_dynamic_batch_and_head_size(self, name):
        is_fused = self.check(GENUINE[name], "cpu", dynamic_dims=(0, 3))
        self.assertTrue(is_fused or TAKES_SCALE)

    @parametrize("training", [False, True])
    def test_attention_is_fused_with_a_dynamic_length(self, training):
        self.assertTrue(self.check(GENUINE["plain"], "cpu", training, (2,)))

    @parametrize("training", [False, True])
    @with_the_patch
    def test_divisor_in_a_tensor_is_fused_with_its_value(self, training):
        divisor = torch.tensor([7.0])
        is_fused = self.check(
            lambda *args: masked_attention(*args, divisor), "cpu", training
        )
        self.assertTrue(is_fused or TAKES_SCALE)


if __name__ == "__main__":
    run_tests()

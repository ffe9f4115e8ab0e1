# Owner(s): ["module: inductor"]

import contextlib
import os
from unittest import mock

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.utils import counters
from torch._functorch import config as functorch_config
from torch._inductor import config, utils


# Releases before 2.8 have only the longer name.
fresh_cache = getattr(utils, "fresh_cache", None) or utils.fresh_inductor_cache


class CacheKeyVectorIsaTests(TestCase):
    def setUp(self):
        super().setUp()
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(fresh_cache())
        stack.enter_context(functorch_config.patch(enable_autograd_cache=True))
        stack.enter_context(config.patch(fx_graph_cache=True))
        # Only the key is under test, and a build for a second ISA is slow.
        if hasattr(config, "fallback_by_default"):
            stack.enter_context(config.patch(fallback_by_default=True))

    def hits_after(self, capabilities, fn, *args):
        for capability in capabilities:
            torch._dynamo.reset()
            with mock.patch.dict(os.environ, ATEN_CPU_CAPABILITY=capability):
                self.assertEqual(torch.compile(fn)(*args), fn(*args))
        return counters["inductor"]["fxgraph_cache_hit"]

    def test_other_capability_misses(self):
        hits = self.hits_after(["avx2", "default"], lambda x: x.sum(), torch.ones(70))
        self.assertEqual(hits, 0)

    def test_other_capability_misses_without_inputs(self):
        hits = self.hits_after(["avx2", "default"], lambda: torch.arange(70).sum())
        self.assertEqual(hits, 0)

    def test_same_capability_hits(self):
        hits = self.hits_after(
            ["default", "default"], lambda x: x.sum(), torch.ones(70)
        )
        self.assertEqual(hits, 1)


if __name__ == "__main__":
    run_tests()

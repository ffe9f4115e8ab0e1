# Owner(s): ["module: dynamo"]

import contextlib

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.utils import counters
from torch._functorch import config as functorch_config
from torch._inductor import config as inductor_config, utils
from torch.testing._internal.common_utils import set_default_dtype


# Releases before 2.8 have only the longer name.
fresh_cache = getattr(utils, "fresh_cache", None) or utils.fresh_inductor_cache


class CacheKeyDtypesTests(TestCase):
    def setUp(self):
        super().setUp()
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(fresh_cache())
        stack.enter_context(functorch_config.patch(enable_autograd_cache=True))
        stack.enter_context(inductor_config.patch(fx_graph_cache=True))
        # Eager's kernels spare the test a C++ compiler.
        if hasattr(inductor_config, "fallback_by_default"):
            stack.enter_context(inductor_config.patch(fallback_by_default=True))

    def test_autocast_dtype(self):
        compiled = torch.compile(lambda x, y: torch.mm(x, y))
        x, y = torch.ones(2, 3), torch.ones(3, 2)
        for dtype in (torch.float16, torch.bfloat16):
            with torch.autocast("cpu", dtype=dtype):
                self.assertEqual(compiled(x, y), x @ y)

    def test_default_dtype(self):
        compiled = torch.compile(lambda x: x.sqrt())
        x = torch.arange(4)
        for dtype in (torch.float32, torch.float64):
            with set_default_dtype(dtype):
                self.assertEqual(compiled(x), x.sqrt())
                self.assertEqual(compiled(x).dtype, dtype)
        self.assertEqual(counters["aot_autograd"]["autograd_cache_hit"], 0)

    def test_same_state_hits(self):
        for _ in range(2):
            torch._dynamo.reset()
            with torch.autocast("cpu"):
                torch.compile(lambda x: torch.mm(x, x))(torch.ones(2, 2))
        self.assertEqual(counters["aot_autograd"]["autograd_cache_hit"], 1)


if __name__ == "__main__":
    run_tests()

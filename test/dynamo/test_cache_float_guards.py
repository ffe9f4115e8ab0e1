# Owner(s): ["module: dynamo"]

import contextlib

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.utils import counters
from torch._functorch import config as functorch_config
from torch._inductor import config as inductor_config, utils
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


# Releases before 2.8 have only the longer name.
fresh_cache = getattr(utils, "fresh_cache", None) or utils.fresh_inductor_cache

# Before 2.8, a float is a constant until it has changed, even with dynamic=True.
WARM_UP = [0.5] if torch.__version__ < "2.8" else []

FIXED = {
    "clamp": lambda x, s: (x * s).clamp(max=s),
    "delta": lambda x, s: F.huber_loss(x * s, x.flip(0), delta=s + 0.125),
    "eps": lambda x, s: F.layer_norm(x * s, (4,), eps=s + 0.125),
}
FREE = {
    "product": lambda x, s: x * s,
    "branch": lambda x, s: x * s if s > 0 else -x,
}


@instantiate_parametrized_tests
class CacheFloatGuardsTests(TestCase):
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
        stack.enter_context(torch._dynamo.config.patch(specialize_float=False))

    @parametrize("use", list(FIXED))
    def test_float_changes(self, use):
        fn = FIXED[use]
        compiled = torch.compile(fn, dynamic=True)
        x = torch.linspace(-2, 2, 4)
        for value in (*WARM_UP, 0.75, 0.25):
            self.assertEqual(compiled(x, value), fn(x, value))

    @parametrize("use", list(FREE))
    def test_other_value_still_hits(self, use):
        fn = FREE[use]
        x = torch.linspace(-2, 2, 4)
        for value in (0.75, 0.25):
            torch._dynamo.reset()
            for s in (*WARM_UP, value):
                self.assertEqual(torch.compile(fn, dynamic=True)(x, s), fn(x, s))
        hits = counters["aot_autograd"]["autograd_cache_hit"]
        self.assertEqual(hits, len(WARM_UP) + 1)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter, EagerAndRecordGraphs
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)
from torch.utils.checkpoint import checkpoint


class Stage(torch.nn.Module):
    def __init__(self, smooth):
        super().__init__()
        self.smooth = smooth


def activate(stage, x):
    return x.cos() if stage.smooth else x.abs()


@instantiate_parametrized_tests
class NestedRegionReuseTests(TestCase):
    @parametrize("inner", ["region", "reused_region", "checkpoint"])
    def test_inner_switch(self, inner):
        region = torch.compiler.nested_compile_region(activate)

        @torch.compiler.nested_compile_region
        def outer(stage, x):
            if inner == "checkpoint":
                return checkpoint(activate, stage, x, use_reentrant=False) + 1
            return region(stage, x) + 1

        first, *stages = [Stage(s) for s in (True, True, False, True, False)]

        def fn(x):
            if inner == "reused_region":
                x = region(first, x)
            return [outer(stage, x) for stage in stages]

        x = torch.randn(4)
        backend = EagerAndRecordGraphs()
        self.assertEqual(torch.compile(fn, backend=backend, fullgraph=True)(x), fn(x))

    @parametrize("read", ["values", "size"])
    def test_inner_region_reads_tensors(self, read):
        @torch.compiler.nested_compile_region
        def region(norm, x):
            if read == "size":
                return x * len(norm.running_var)
            return x * norm.running_var + norm.bias

        @torch.compiler.nested_compile_region
        def outer(norm, x):
            return region(norm, x) + 1

        sizes = (4, 4, 1, 4)
        first, *norms = [torch.nn.BatchNorm1d(size) for size in sizes]

        def fn(x):
            x = region(first, x)
            return [outer(norm, x) for norm in norms]

        counter, x = CompileCounter(), torch.randn(4)
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        for _ in range(2):
            self.assertEqual(compiled(x), fn(x))
        self.assertEqual(counter.frame_count, 1)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounterWithBackend
from torch._functorch import config as functorch_config
from torch._inductor import config as inductor_config
from torch._inductor.utils import fresh_inductor_cache
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


# Where Inductor has the option, it spares the test a C++ compiler.
EAGER_KERNELS = (
    {"fallback_by_default": True}
    if hasattr(inductor_config, "fallback_by_default")
    else {}
)


def write_then_read(write, read):
    write.add_(100)
    return read * 2


def windows(write, read, length=16):
    """Four elements from each offset of one buffer. None is a tensor of its own."""
    line = torch.arange(float(length))
    return [
        torch.ones(4) if start is None else line[start : start + 4]
        for start in (write, read)
    ]


CALLS = {
    "begins": [(None, None), (0, 2)],
    "begins_in_one_buffer": [(0, 8), (0, 2)],
    "ends": [(0, 2), (None, None), (0, 8)],
    "moves": [(0, 2), (0, 3), (5, 4)],
    "other_base": [(0, 2), (0, 2, 20)],
}


@instantiate_parametrized_tests
class InputOverlapGuardTests(TestCase):
    def check(self, calls, backend, dynamic=False):
        counter = CompileCounterWithBackend(backend)
        compiled = torch.compile(
            write_then_read, backend=counter, fullgraph=True, dynamic=dynamic
        )
        for call in calls:
            actual, expected = windows(*call), windows(*call)
            self.assertEqual(compiled(*actual), write_then_read(*expected))
            self.assertEqual(actual, expected)
        return counter.frame_count

    @parametrize("calls", list(CALLS))
    @parametrize("dynamic", [False, True])
    def test_overlap(self, calls, dynamic):
        self.check(CALLS[calls], "aot_eager", dynamic)

    @functorch_config.patch(enable_autograd_cache=True)
    @inductor_config.patch(fx_graph_cache=True, **EAGER_KERNELS)
    def test_cached(self):
        with fresh_inductor_cache():
            for _ in range(2):
                torch._dynamo.reset()
                self.check([(None, 2), (0, 2)], "inductor")

    def test_disjoint_inputs_compile_once(self):
        calls = [(None, None), (0, 4), (8, 1), (None, 3)]
        self.assertEqual(self.check(calls, "aot_eager"), 1)

    def test_same_overlap_compiles_once(self):
        self.assertEqual(self.check([(0, 2), (0, 2)], "aot_eager"), 1)

    def test_eager_backend_needs_no_guard(self):
        self.assertEqual(self.check([(None, None), (0, 2), (0, 3)], "eager"), 1)

    def test_moving_overlap_stays_within_the_recompile_limit(self):
        calls = [(None, None), *((start, start + 1) for start in range(11)), (0, 8)]
        self.assertLess(self.check(calls, "aot_eager"), 6)

    @parametrize("alias", ["detached", "other_dtype"])
    def test_later_overlap_without_a_common_base(self, alias):
        take = {
            "detached": lambda line: line.detach()[2:6],
            "other_dtype": lambda line: line.view(torch.int32)[2:6],
        }[alias]
        compiled = torch.compile(write_then_read, backend="aot_eager", fullgraph=True)
        compiled(torch.ones(4), take(torch.ones(8)))
        outcomes = []
        for run in (write_then_read, compiled):
            line = torch.arange(8.0)
            outcomes.append((run(line[:4], take(line)), line))
        self.assertEqual(*outcomes)

    def test_other_dtype_in_one_buffer(self):
        counter = CompileCounterWithBackend("aot_eager")
        compiled = torch.compile(write_then_read, backend=counter)
        compiled(torch.ones(4), torch.ones(4, dtype=torch.int16))
        line = torch.zeros(8)
        compiled(line[2:6], line.view(torch.int16)[:4])
        self.assertEqual(counter.frame_count, 1)

    def test_views_that_take_turns_compile_once(self):
        counter = CompileCounterWithBackend("aot_eager")
        compiled = torch.compile(write_then_read, backend=counter, fullgraph=True)
        compiled(*(torch.ones(2, 3, 16)[..., :4] for _ in range(2)))

        def check(first, second):
            outcomes = []
            for run in (write_then_read, compiled):
                block = torch.arange(96.0).view(2, 3, 16)
                views = (block[..., start : start + 4] for start in (first, second))
                outcomes.append((run(*views), block))
            self.assertEqual(*outcomes)

        for starts in ((0, 4), (8, 4), (12, 0), (3, 7)):
            check(*starts)
        self.assertEqual(counter.frame_count, 1)
        check(3, 6)


if __name__ == "__main__":
    run_tests()

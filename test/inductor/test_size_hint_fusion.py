# Owner(s): ["module: inductor"]

import os
import sys
from unittest import mock

from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from size_hint_cases import (
    assert_dispatches_on,
    CubinCase,
    CudaCase,
    InterpreterCase,
    matmuls,
    programs,
    slow,
)
from size_hint_harness import compile_cubins, observe
from size_hint_programs import DISPATCHED, HINTS, K, N


FUSED = {name: program for name, program in DISPATCHED.items() if program.launches}


def timed_in_fusion(name):
    """The file of each kernel that a fusion benchmark times, in cubin_worker()."""
    from torch._inductor.scheduler import Scheduler

    files, stock_time = [], Scheduler.benchmark_codegened_module

    def time(scheduler, module, *args, **kwargs):
        files.append(module.__file__)
        return stock_time(scheduler, module, *args, **kwargs)

    with mock.patch.object(Scheduler, "benchmark_codegened_module", time):
        compile_cubins(name)
    return files


def observe_with_slow_fusions(name, device):
    """No fusion pays, and the best kernel without it is the worst with it."""
    from torch._inductor.scheduler import Scheduler

    stock_time = Scheduler.benchmark_codegened_module

    def time(*args, **kwargs):
        ms, path = stock_time(*args, **kwargs)
        return 1e9 / ms, path

    with mock.patch.object(Scheduler, "benchmark_codegened_module", time):
        return observe(name, device, HINTS)


@instantiate_parametrized_tests
class FusionTests:
    """The tests that run on each device."""

    @programs(FUSED, quick=["two_epilogues", "prologue"])
    def test_runs_the_kernel_tuned_for_its_size(self, name):
        self.assert_runs_the_kernel_tuned_for_its_size(name)

    def test_refused_fusion_leaves_the_best_unfused_kernels(self):
        report = self.worker.call(observe_with_slow_fusions, "epilogue", self.device)
        self.assertTrue(any(launch.fused for launch in matmuls(report.tuning)))
        self.assertEqual({len(launches) for launches in report.calls.values()}, {2})
        self.assert_best_kernels_ran(report)

    @slow
    def test_graph_cache_hit(self):
        run = ("epilogue_of_product", HINTS, {"fx_graph_cache": True})
        first, second = self.observe_in_one_cache(run, run)
        self.assertEqual((first.cache_hits, second.cache_hits), (0, 1))
        self.assert_best_kernels_ran(second)


class FusionInterpreterTests(FusionTests, InterpreterCase):
    pass


class FusionCudaTests(FusionTests, CudaCase):
    def test_with_the_real_timer(self):
        report = self.observe("epilogue_of_product", HINTS, rigged=False)
        assert_dispatches_on(self, report.code, {(m, N, K) for m in HINTS})


@instantiate_parametrized_tests
class FusionCubinTests(CubinCase):
    def test_each_candidate_is_timed_once(self):
        files = self.worker.call(timed_in_fusion, "epilogue")
        self.assertGreater(len(files), len(HINTS))
        self.assertEqual(len(files), len(set(files)))

    # Guards and data-dependent sizes come from Dynamo, which is not run here.
    @programs(
        [
            name
            for name, program in FUSED.items()
            if program.sizes == HINTS and not program.unbacked
        ],
        quick=["epilogue_of_product"],
    )
    def test_compiles(self, name):
        self.assert_compiles(name)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import ast
import importlib.util
import inspect
import itertools
import math
import random
import re
import unittest
from unittest import mock

import sympy
from cubin_utils import assert_sm_90a_cubins, cubin_worker, requires_cuda_toolchain
from size_hint_harness import (
    best_stages,
    compile_cubins,
    interpreter_worker,
    observe,
    observe_in_one_cache,
)
from size_hint_programs import DISPATCHED, EXAMPLE, HINTS, K, N, PROGRAMS, STATIC
from subprocess_worker import Worker

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor import config
from torch._inductor.codegen import multi_kernel
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
    subtest,
    TEST_WITH_SLOW,
)
from torch.utils._sympy.functions import FloorDiv, Mod
from torch.utils._sympy.numbers import int_oo
from torch.utils._sympy.value_ranges import ValueRanges


FUSION_BENCHMARK = (
    "benchmark_template_fusion"
    if hasattr(config, "benchmark_template_fusion")
    else "benchmark_epilogue_fusion"
)

# The first release with size hints times the kernels on each new shape instead.
HAS_KEYS = hasattr(multi_kernel, "SizeHintMultiKernelCall")
requires_keys = unittest.skipUnless(HAS_KEYS, "the dispatcher has no shape keys")
slow = unittest.skipUnless(TEST_WITH_SLOW, "slow; set PYTORCH_TEST_WITH_SLOW=1")


def programs(names, quick):
    return parametrize(
        "name", [subtest(n, n, [] if n in quick else [slow]) for n in names]
    )


def dispatcher_keys(code):
    """The keys of each dispatcher that the generated code defines."""
    tables = re.findall(r"size_hint_multi_kernel\('\w+', \{(.*?)\}", code, re.DOTALL)
    return [
        [ast.literal_eval(key) for key in re.findall(r"(\(.*\)):", table)]
        for table in tables
    ]


def assert_dispatches_on(test, code, problems):
    test.assertIn("multi_kernel(", code)
    if HAS_KEYS:
        test.assertEqual(set(itertools.chain(*dispatcher_keys(code))), problems)


def matmuls(launches):
    return [launch for launch in launches if launch.problem]


@instantiate_parametrized_tests
class SizeHintTests:
    """The tests that run on each device. A subclass has `device` and `worker`."""

    def observe(self, name, sizes, options=None, **kwargs):
        return self.worker.call(observe, name, self.device, sizes, options, **kwargs)

    def observe_in_one_cache(self, *runs):
        return self.worker.call(observe_in_one_cache, self.device, runs)

    def assert_tuning_is_sound(self, report):
        self.assertTrue(report.tuning)
        for launch in report.tuning:
            self.assertEqual(launch.stray, 0, f"out of bounds: {launch}")
            self.assertTrue(launch.grid_fits, f"wrong grid: {launch}")
            self.assertTrue(launch.meta_fits, f"wrong TensorMeta: {launch}")

    def assert_best_kernels_ran(self, report):
        for m, launches in report.calls.items():
            self.assertEqual({k.stages for k in matmuls(launches)}, {best_stages(m)}, m)

    @programs(
        DISPATCHED,
        quick=[
            "offset_slice",
            "slice_by_other_size",
            "sum",
            "same_input_twice",
            "unbacked",
            "two_epilogues",
            "prologue",
            "linear",
            "bmm",
        ],
    )
    def test_runs_the_kernel_tuned_for_its_size(self, name):
        program = PROGRAMS[name]
        report = self.observe(name, program.sizes)
        self.assert_tuning_is_sound(report)

        problems = {p for m in program.sizes for p in program.problems(m)}
        self.assertEqual({k.problem for k in report.tuning if k.hint}, problems)
        if program.launches:
            fused = {k.problem for k in matmuls(report.tuning) if k.fused}
            self.assertEqual(fused - set(program.problems(program.example)), problems)

        self.assert_best_kernels_ran(report)
        for m, launches in report.calls.items():
            ran = [launch.problem for launch in matmuls(launches)]
            self.assertEqual(ran, program.problems(m))
            self.assertEqual(len(launches), program.launches or len(launches))
        assert_dispatches_on(self, report.code, problems)

    def test_view_reaches_the_kernel_of_the_nearest_hint(self):
        # The base has twice the rows of the view, which puts it nearer the next hint.
        report = self.observe("strided_slice", [2, 60, 70, 250, 270, 900])
        self.assert_best_kernels_ran(report)

    @programs(STATIC, quick=["static_view"])
    def test_static_matmul_has_no_dispatcher(self, name):
        report = self.observe(name, [32, 128])
        self.assert_tuning_is_sound(report)
        self.assertNotIn("multi_kernel", report.code)
        self.assertEqual({launch.hint for launch in report.tuning}, {None})

    def test_without_fusion_benchmarks_only_the_example_is_tuned(self):
        report = self.observe("product", [128], {FUSION_BENCHMARK: False})
        self.assert_tuning_is_sound(report)
        self.assertEqual({k.problem for k in report.tuning}, {(EXAMPLE, N, K)})

    def test_hints_add_no_guard_and_share_no_timings(self):
        plain, hinted, again, bounded = self.observe_in_one_cache(
            ("plain", [], {"multi_kernel_hints": [], "fx_graph_cache": False}),
            ("plain", [], {"fx_graph_cache": False}),
            ("plain", HINTS, {"fx_graph_cache": False}),
            ("bounded", [], {"fx_graph_cache": False}),
        )
        self.assertNotIn("multi_kernel", plain.code)
        self.assertEqual({k.problem for k in plain.tuning}, {(EXAMPLE, N, K)})
        self.assertEqual(hinted.guards, plain.guards)

        # Unpatched torch stores timings of other sizes under these keys.
        (key,) = plain.autotune_keys
        self.assertFalse(hinted.autotune_keys & {f"{key}_{hint}" for hint in HINTS})
        self.assertEqual({k.hint for k in hinted.tuning}, {None, *HINTS})

        self.assertEqual(again.tuning, [])
        self.assert_best_kernels_ran(again)
        # The same kernels and example, but two of the hints come to other sizes.
        self.assertEqual({k.problem[0] for k in bounded.tuning}, {40, 400})

    @slow
    def test_graph_cache_hit(self):
        run = ("epilogue_of_product", HINTS, {"fx_graph_cache": True})
        first, second = self.observe_in_one_cache(run, run)
        self.assertEqual((first.cache_hits, second.cache_hits), (0, 1))
        self.assert_best_kernels_ran(second)

    @slow
    def test_batch_keeps_its_example_size(self):
        report = self.observe("bmm", [])
        self.assertEqual({s[0] for k in report.tuning for s in k.shapes}, {3})

    @slow
    def test_rows_of_a_strided_input_do_not_overlap(self):
        for launch in self.observe("input_with_gaps", []).tuning:
            self.assertGreaterEqual(launch.strides[0][0], launch.shapes[0][1])

    @slow
    @requires_keys
    def test_same_kernels_with_other_keys(self):
        report = self.observe("two_ranges", [220])
        keys = [[key[0] for key in table] for table in dispatcher_keys(report.code)]
        self.assertEqual(keys, [[32, 128, 512], [32, 128, 300]])
        self.assertEqual([launch.stages for launch in report.calls[220]], [2, 3])

    @slow
    @requires_keys
    def test_amount_of_work_breaks_a_tie(self):
        # (512, 30) is equally far from (32, 32), (128, 128) and (512, 512).
        (launch,) = self.observe("independent_m_and_n", [512]).calls[512]
        self.assertEqual(launch.stages, 2)

    @slow
    def test_convolution_template(self):
        report = self.observe("convolution", [32, 128], {"max_autotune": True})
        self.assert_tuning_is_sound(report)
        self.assert_best_kernels_ran(report)

    @slow
    def test_with_aten_among_the_choices(self):
        report = self.observe(
            "linear", HINTS, {"max_autotune_gemm_backends": "ATEN,TRITON"}
        )
        self.assert_tuning_is_sound(report)
        self.assert_best_kernels_ran(report)

    @slow
    def test_autotune_at_compile_time(self):
        report = self.observe("plain", [128], {"triton.autotune_at_compile_time": True})
        self.assertEqual({launch.hint for launch in report.tuning}, {None})

    @slow
    def test_bad_hint(self):
        with self.assertRaisesRegex(RuntimeError, "must be positive integers, got 0"):
            self.observe("plain", [], {"multi_kernel_hints": [64, 0]})


@unittest.skipUnless(importlib.util.find_spec("triton"), "requires Triton")
class SizeHintInterpreterTests(SizeHintTests, TestCase):
    device = "cpu"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.worker = interpreter_worker()
        cls.addClassCleanup(cls.worker.close)

    def setUp(self):
        if not HAS_KEYS and not re.search("static_matmul|without_fusion", self.id()):
            self.skipTest("this release generates no dispatcher for the CPU")
        super().setUp()


@unittest.skipUnless(torch.cuda.is_available(), "requires CUDA")
class SizeHintCudaTests(SizeHintTests, TestCase):
    device = "cuda"

    def setUp(self):
        super().setUp()
        # An illegal access spoils the CUDA context, so each test has its own.
        self.worker = Worker()
        self.addCleanup(self.worker.close)

    def test_with_the_real_timer(self):
        report = self.observe("epilogue_of_product", HINTS, rigged=False)
        assert_dispatches_on(self, report.code, {(m, N, K) for m in HINTS})

    @slow
    def test_tuning_in_a_subprocess(self):
        options = {"autotune_in_subproc": True}
        report = self.observe("product", HINTS, options, rigged=False)
        assert_dispatches_on(self, report.code, {(m, N, K) for m in HINTS})


@requires_cuda_toolchain
@instantiate_parametrized_tests
class SizeHintCubinTests(TestCase):
    """The kernels are compiled and not run, so these tests need no GPU."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.worker = cubin_worker()
        cls.addClassCleanup(cls.worker.close)

    def compile(self, *args, **kwargs):
        wrapper, kernels = self.worker.call(compile_cubins, *args, **kwargs)
        assert_sm_90a_cubins(self, kernels)
        return wrapper, kernels

    # Guards, data-dependent sizes and branches come from Dynamo, which is not run here.
    @programs(
        [
            name
            for name, program in DISPATCHED.items()
            if program.sizes == HINTS and not program.unbacked and name != "branches"
        ],
        quick=["epilogue_of_product"],
    )
    def test_compiles(self, name):
        wrapper, _ = self.compile(name)
        problems = {p for m in HINTS for p in PROGRAMS[name].problems(m)}
        assert_dispatches_on(self, wrapper, problems)

    @slow
    @requires_keys
    def test_templates_with_and_without_a_workspace(self):
        from torch._inductor.autotune_process import TritonBenchmarkRequest

        if "workspace_size" not in inspect.signature(TritonBenchmarkRequest).parameters:
            self.skipTest("this release allocates the workspace while it lowers")
        options = {"triton.enable_persistent_tma_matmul": True}
        wrapper, kernels = self.compile("half", options, persistent_at=HINTS[-1])
        if not any("ks0" in kernel.source for kernel in kernels.values()):
            self.skipTest("offering the TMA template makes M static on this release")
        self.assertEqual(
            {"ws_ptr" in k.source for k in kernels.values()}, {True, False}
        )

        table = re.search(r"^arg_index = (\{.*?\})", wrapper, re.DOTALL | re.MULTILINE)
        names = re.findall(r"^ +\(.*\): (\w+),$", wrapper, re.MULTILINE)
        for name, slices in zip(names, eval(table[1]).values(), strict=True):
            parameters = re.search(rf"def {name}\((.*)\):", kernels[name].source)[1]
            passed = sum(s.stop - s.start for s in slices)
            self.assertEqual(passed, len(parameters.split(",")) + 3)  # and the grid


class SizeHintDispatcherTests(TestCase):
    @requires_keys
    def test_dispatch_reads_no_tensor(self):
        dispatcher_type = multi_kernel.SizeHintMultiKernelCall
        kernels = {
            (m, N, K): mock.Mock(inductor_meta={"kernel_name": f"k{m}"}) for m in HINTS
        }
        arg_index = {i: [slice(0, 1), slice(1 + i, 2 + i)] for i in range(len(HINTS))}
        with mock.patch.object(dispatcher_type, "load_cache"):
            dispatcher = dispatcher_type("multi", kernels, arg_index)

        tensor = object()
        for m, i in [(0, 0), (100, 1), (10**6, 2), (100, 1)]:
            dispatcher.run(tensor, "grid0", "grid1", "grid2", m, N, K, stream=7)
            run = kernels[HINTS[i], N, K].run
            run.assert_called_once_with(tensor, f"grid{i}", stream=7)
            run.reset_mock()


class SizeSearchTests(TestCase):
    a, b, c, d = sympy.symbols("a b c d", integer=True)

    def nearest(self, target, sizes, start, conditions=(), ranges=None):
        from torch._inductor.size_hint_search import SizeSearch

        start = dict(zip((self.a, self.b, self.c, self.d), start))
        ranges = {s: ValueRanges(2, int_oo) for s in start} | (ranges or {})
        values = SizeSearch(sizes, start, ranges, conditions).nearest(target)
        for symbol, value in values.items():
            self.assertIn(value, ranges[symbol])
        for condition in conditions:
            self.assertTrue(condition.subs(values), f"{condition} at {values}")
        return [int(size.subs(values)) for size in sizes], list(values.values())

    def test_other_symbols_stay(self):
        self.assertEqual(self.nearest(64, [self.a], [9, 5]), ([64], [64, 5]))

    def test_product_of_odd_factors(self):
        self.assertEqual(self.nearest(4096, [self.a * self.b], [700, 3])[0], [4096])

    def test_equal_products(self):
        a, b, c, d = self.a, self.b, self.c, self.d
        sizes, _ = self.nearest(4096, [a * b], [12, 8, 6, 16], [sympy.Eq(a * b, c * d)])
        self.assertEqual(sizes, [4096])

    def test_chain_of_bounds(self):
        a, b, c = self.a, self.b, self.c
        sizes, values = self.nearest(4096, [a], [10, 20, 30], [a <= b, b <= c])
        self.assertEqual(sizes, [4096])
        self.assertLess(max(values), 5 * 4096)

    def test_start_that_breaks_a_condition(self):
        a, b = self.a, self.b
        self.assertEqual(self.nearest(64, [a], [8192, 8192], [a + b <= 100])[0], [64])

    def test_random_problems(self):
        rng = random.Random(0)
        a, b, c = self.a, self.b, self.c
        shapes = [a, 4 * a, a * b, a + b, a * b * c, FloorDiv(a + 1, 2), a * b + c]
        for _ in range(200 if TEST_WITH_SLOW else 15):
            size, target = rng.choice(shapes), rng.choice([256, 1000, 4096])
            step = rng.choice([1, 3, 8])
            start = [step * rng.randint(2, 50), rng.randint(2, 99), rng.randint(2, 99)]
            conditions = [sympy.Eq(Mod(a, step), 0), a <= self.d]
            (found,), _ = self.nearest(target, [size], [*start, 400], conditions)
            self.assertLess(abs(math.log2(found / target)), 0.3, (size, start, target))


if __name__ == "__main__":
    run_tests()

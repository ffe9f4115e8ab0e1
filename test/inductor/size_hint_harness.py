"""
Compile and run a program with multi_kernel_hints, and report what the kernels saw.

On the CPU the kernels run under Triton's interpreter, in interpreter_worker(). On
either device there are three configs, and the timer is rigged so that each is the
best near one hint. A kernel's num_stages thus tells which size it was tuned for. Sizes
are read from a kernel's source and arguments, not from Inductor's idea of them.
"""

import contextlib
import dataclasses
import inspect
import math
import re
import types
from unittest import mock

from cubin_utils import compile_for_h100, H100
from size_hint_programs import EXAMPLE, HINTS, PROGRAMS
from subprocess_worker import Worker

import torch


OPTIONS = {
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "max_autotune_conv_backends": "TRITON",
    "multi_kernel_hints": list(HINTS),
    "max_autotune_report_choices_stats": False,
    "autotune_num_choices_displayed": 0,
    "shape_padding": False,
    "compile_threads": 1,
    "unbacked_symint_fallback": EXAMPLE,
}


@dataclasses.dataclass
class Launch:
    """One launch of a Triton kernel. Without a matmul in it, `problem` is None."""

    problem: tuple = None  # (M, N, K)
    stages: int = None
    grid_fits: bool = True
    shapes: tuple = ()
    strides: tuple = ()
    stray: int = 0  # elements accessed outside every argument; interpreter only
    hint: int = None
    fused: bool = False
    meta_fits: bool = True  # whether tuning in a subprocess would get these tensors


@dataclasses.dataclass
class Report:
    code: str = ""
    guards: list = dataclasses.field(default_factory=list)
    tuning: list = dataclasses.field(default_factory=list)
    calls: dict = dataclasses.field(default_factory=dict)  # m: [Launch]
    cache_hits: int = 0
    autotune_keys: set = dataclasses.field(default_factory=set)


def interpreter_worker():
    return Worker(
        TRITON_INTERPRET="1",
        TORCHINDUCTOR_COMPILE_THREADS="1",
        # An interpreted kernel has no cache key.
        TORCHINDUCTOR_DISABLE_MULTI_KERNEL_CACHE="1",
    )


def best_stages(size):
    """The num_stages that the rigged timer favors for a problem's largest size."""
    return 1 + min(range(len(HINTS)), key=lambda i: abs(math.log(size / HINTS[i])))


def observe(name, device, sizes, options=None, **kwargs):
    """Compile a program in a new cache, and check it against eager at `sizes`."""
    (report,) = observe_in_one_cache(device, [(name, sizes, options)], **kwargs)
    return report


def observe_in_one_cache(device, runs, rigged=True):
    from torch._inductor.utils import fresh_cache

    with fresh_cache():
        return [_observe(name, device, s, o or {}, rigged) for name, s, o in runs]


def compile_cubins(name, options=None, persistent_at=None):
    """
    Compile a program for an H100, in cubin_worker(). The persistent TMA template wins
    at the hint `persistent_at`, and loses at every other.
    """
    program = PROGRAMS[name]
    inputs = program.make_inputs(program.example, "cpu")

    def rank(choice):
        hint = choice.hint_override
        stages = best_stages(hint or program.example)
        template = ("tma" in choice.name) != (
            hint is not None and hint == persistent_at
        )
        return 1.0 + (choice.bmreq.num_stages != stages) + 2 * template

    with three_configs("cuda"):
        return compile_for_h100(
            program.fn,
            inputs,
            {**OPTIONS, **(options or {})},
            dynamic=[marked[:2] for marked in program.dynamic],
            rank=rank,
        )


def compile_for_a_small_gpu(name):
    """Under the stand-ins of a run on CUDA, in a cubin_worker() that is still new."""
    program = PROGRAMS[name]
    inputs = program.make_inputs(program.example, "cpu")
    dynamic = [marked[:2] for marked in program.dynamic]
    with mock.patch.object(H100, "multi_processor_count", 20):
        with stand_ins("cuda", [], tuning=None):
            return compile_for_h100(program.fn, inputs, OPTIONS, dynamic=dynamic)[0]


def _observe(name, device, sizes, options, rigged):
    from torch._dynamo.utils import counters
    from torch._inductor import config
    from torch._inductor.codecache import PersistentCache
    from torch._inductor.graph import GraphLowering
    from torch._inductor.utils import run_and_get_code

    program, report, launches = PROGRAMS[name], Report(), []
    torch._dynamo.reset()
    torch.manual_seed(0)
    counters.clear()
    stock_codegen = GraphLowering.codegen

    def codegen(graph):
        result = stock_codegen(graph)
        report.guards = [str(g.expr) for g in graph.sizevars.shape_env.guards]
        return result

    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        enter(config.patch({**OPTIONS, **options}))
        enter(
            torch._dynamo.config.patch(
                capture_scalar_outputs=program.unbacked,
                capture_dynamic_output_shape_ops=program.unbacked,
            )
        )
        enter(mock.patch.object(GraphLowering, "codegen", codegen))
        enter(stand_ins(device, launches, report.tuning if rigged else None))

        compiled = torch.compile(program.fn, fullgraph=True)
        inputs = program.make_inputs(program.example, device)
        program.mark_dynamic(inputs)
        report.code = "\n".join(run_and_get_code(compiled, *inputs)[1])
        report.cache_hits = counters["inductor"]["fxgraph_cache_hit"]
        report.autotune_keys = set(PersistentCache().get_local_cache().get("mm", ()))

        for m in sizes:
            inputs = program.make_inputs(m, device)
            expected = program.fn(*inputs)
            launches.clear()
            with torch._dynamo.config.patch(error_on_recompile=True):
                actual = compiled(*inputs)
            torch.testing.assert_close(actual, expected, atol=2e-2, rtol=2e-2)
            report.calls[m] = list(launches)
    return report


@contextlib.contextmanager
def stand_ins(device, launches, tuning):
    """Record into the two lists. If `tuning` is None, the timer is the real one."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(three_configs(device))
        stack.enter_context(_record_launches(launches))
        if device == "cpu":
            stack.enter_context(_interpreter(launches))
        else:
            # Below 68 SMs Inductor offers no template, as a matter of speed alone.
            big = mock.patch("torch._inductor.utils.is_big_gpu", return_value=True)
            stack.enter_context(big)
        if tuning is not None:
            stack.enter_context(_rigged_timer(device, launches, tuning))
        yield


def three_configs(device):
    """Narrow the search to one config a hint, each with a tile of its own."""
    from torch._inductor.choices import BaseConfigHeuristic

    scale = 2 if device == "cpu" else 1  # the CPU's heuristic halves every tile
    tiles = [(32, 32, 32), (64, 64, 64), (128, 64, 64)]

    def configs(self, configs):
        return [
            dataclasses.replace(
                configs[0],
                block_m=m * scale,
                block_n=n * scale,
                block_k=k * scale,
                num_stages=i + 1,
                num_warps=4,
            )
            for i, (m, n, k) in enumerate(tiles)
        ]

    return mock.patch.object(BaseConfigHeuristic, "_filter_configs", configs)


def describe(kernel, args):
    """The Launch of a CachingAutotuner, interpreted or compiled, with these arguments."""
    source = getattr(kernel.fn, "src", None) or inspect.getsource(kernel.fn.fn)
    tensors = [arg for arg in args if isinstance(arg, torch.Tensor)]
    launch = Launch(
        shapes=tuple(tuple(t.shape) for t in tensors),
        strides=tuple(t.stride() for t in tensors),
    )
    if "tl.dot(" not in source:
        return launch
    (config,) = kernel.configs or [result.config for result in kernel.compile_results]
    launch.stages = config.num_stages
    names = re.search(r"def \w+\((.*?)\):", source)[1].split(", ")
    scope = dict(zip(names, args))
    scope["triton_helpers"] = types.SimpleNamespace(div_floor_integer=int.__floordiv__)
    scope["tl"] = types.SimpleNamespace(
        full=lambda shape, value, dtype: value, int32=None, int64=None
    )
    scope["INDEX_DTYPE"] = None

    def value(name):
        assignment = re.search(rf"^ +{name}\b.*?= (.*)$", source, re.MULTILINE)
        return eval(assignment[1], scope)

    if "IN_C = " in source:  # a convolution
        rows = value("BATCH") * value("IN_H") * value("IN_W")
        launch.problem = (rows, value("OUT_C"), value("IN_C"))
        return launch
    m, n, _ = launch.problem = (value("M"), value("N"), value("K"))
    tiles = math.ceil(m / value("BLOCK_M")) * math.ceil(n / value("BLOCK_N"))
    launch.grid_fits = args[len(names)] == tiles
    return launch


@contextlib.contextmanager
def _record_launches(launches):
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    stock_run = CachingAutotuner.run

    def run(kernel, *args, **kwargs):
        launch = describe(kernel, args)
        launches.append(launch)
        if _Running.skip(launch):
            return None
        with mock.patch.object(_Running, "args", args):
            return stock_run(kernel, *args, **kwargs)

    with mock.patch.object(CachingAutotuner, "run", run):
        yield


@contextlib.contextmanager
def _rigged_timer(device, launches, tuning):
    """
    A kernel that is timed is launched once, on the arguments that it is timed with.
    The interpreter is slow, so it runs only the winner of each problem.
    """
    from torch._inductor.codegen.multi_kernel import MultiKernelCall
    from torch._inductor.codegen.triton import TritonScheduling
    from torch._inductor.select_algorithm import (
        ExternKernelCaller,
        TritonTemplateCaller,
    )

    def wins(launch):
        return launch.problem and launch.stages == best_stages(max(launch.problem))

    def time(run, **facts):
        with mock.patch.object(
            _Running, "skip", lambda launch: device == "cpu" and not wins(launch)
        ):
            run()
        if device == "cuda":
            torch.cuda.synchronize()
        launch = dataclasses.replace(launches.pop(), **facts)
        tuning.append(launch)
        if launch.problem is None:
            return 1e6  # so that every possible fusion is made
        return 1.0 if wins(launch) else 2.0

    def time_choice(choice, *args, out):
        request = choice.bmreq
        metas = [*request.input_tensor_meta, request.output_tensor_meta]
        layouts = [(tuple(meta.sizes), tuple(meta.strides)) for meta in metas]
        return time(
            request.make_run_fn(*args, out=out),
            hint=choice.hint_override and int(choice.hint_override),
            meta_fits=layouts == [(t.shape, t.stride()) for t in (*args, out)],
        )

    def time_module(scheduling, module, *args, **kwargs):
        stream = torch.cuda.current_stream().cuda_stream if device == "cuda" else 0
        ms = time(
            lambda: module.triton_.run(*module.get_args(), stream=stream), fused=True
        )
        return ms, module.__file__

    def time_extern(choice, *args, out):
        choice.to_callable()(*args, out=out)
        return 3.0

    def time_on_first_call(dispatcher, *args, **kwargs):
        """For a dispatcher that has no shape keys."""
        return [
            1.0 if wins(describe(k, dispatcher._get_filtered_args(args, i))) else 2.0
            for i, k in enumerate(dispatcher.kernels)
        ]

    with (
        mock.patch.object(MultiKernelCall, "benchmark_sub_kernels", time_on_first_call),
        mock.patch.object(ExternKernelCaller, "benchmark", time_extern),
        mock.patch.object(TritonTemplateCaller, "benchmark", time_choice),
        mock.patch.object(TritonScheduling, "benchmark_codegened_module", time_module),
    ):
        yield


class _Running:
    """The arguments of the launch in progress, and which launches only get recorded."""

    args = ()

    @staticmethod
    def skip(launch):
        return False

    @classmethod
    def contain(cls, addresses):
        inside = addresses != addresses
        for arg in cls.args:
            if isinstance(arg, torch.Tensor):
                storage = arg.untyped_storage()
                start = storage.data_ptr()
                inside |= (start <= addresses) & (addresses < start + storage.nbytes())
        return inside


@contextlib.contextmanager
def _interpreter(launches):
    """Stand in for the device. Stray accesses are counted and not carried out."""
    from triton.runtime import interpreter

    from torch._inductor import config
    from torch._inductor.codegen.cpu_device_op_overrides import CpuDeviceOpOverrides
    from torch._inductor.select_algorithm import TritonTemplateCaller
    from torch.utils import _triton

    builder = interpreter.InterpreterBuilder
    stock_load, stock_store = builder.create_masked_load, builder.create_masked_store
    stock_patch_tensor = interpreter._patch_lang_tensor

    def checked(pointers, mask):
        active, inside = mask.data != 0, _Running.contain(pointers.data)
        launches[-1].stray += int((active & ~inside).sum())
        return interpreter.TensorHandle(active & inside, mask.dtype)

    def load(self, pointers, mask, *args, **kwargs):
        return stock_load(self, pointers, checked(pointers, mask), *args, **kwargs)

    def store(self, pointers, value, mask, *args, **kwargs):
        mask = checked(pointers, mask)
        return stock_store(self, pointers, value, mask, *args, **kwargs)

    def patch_tensor(tensor_class, *args):
        stock_patch_tensor(tensor_class, *args)
        # A scalar is an array of one element, which NumPy 2.4's int() refuses.
        tensor_class.__index__ = lambda scalar: scalar.handle.data.item()

    patches = [
        (builder, "create_masked_load", load),
        (builder, "create_masked_store", store),
        (interpreter, "_patch_lang_tensor", patch_tensor),
        (_triton, "triton_hash_with_backend", lambda: "interpreter"),
        (TritonTemplateCaller, "precompile", lambda self: None),
    ]
    # Some releases write invalid Python around a Triton kernel on the CPU.
    cpu = CpuDeviceOpOverrides
    if cpu().device_guard(0) == "pass":
        patches.append((cpu, "device_guard", lambda *_: "torch.no_grad()"))
    if "\n" in cpu().import_get_raw_stream_as("f"):
        one_line = "def {}(index): return 0".format
        patches.append((cpu, "import_get_raw_stream_as", lambda _, f: one_line(f)))

    with config.patch(cpu_backend="triton"), contextlib.ExitStack() as stack:
        for patch in patches:
            stack.enter_context(mock.patch.object(*patch))
        yield

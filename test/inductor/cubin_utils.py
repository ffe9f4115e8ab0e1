"""Generate a function's CUDA kernels and compile them for an H100, without a GPU."""

import contextlib
import dataclasses
import importlib.util
import re
import types
import unittest
from pathlib import Path
from unittest import mock

from subprocess_worker import Worker

import torch


requires_cuda_toolchain = unittest.skipUnless(
    torch.version.cuda and importlib.util.find_spec("triton"),
    "needs a CUDA build of torch and Triton, which bundles ptxas",
)

H100 = types.SimpleNamespace(
    name="NVIDIA H100",
    gcnArchName="NVIDIA H100",
    major=9,
    minor=0,
    multi_processor_count=132,
    regs_per_multiprocessor=65536,
    max_threads_per_multi_processor=2048,
    max_threads_per_block=1024,
    warp_size=32,
    total_memory=80 * 2**30,
    L2_cache_size=50 * 2**20,
    shared_memory_per_block=48 * 2**10,
    shared_memory_per_block_optin=227 * 2**10,
    shared_memory_per_multiprocessor=228 * 2**10,
)


@dataclasses.dataclass
class Kernel:
    source: str
    target: str  # as the PTX names it
    cubin: bytes


def cubin_worker():
    """The process in which to call compile_for_h100. It sees no real GPU."""
    return Worker(CUDA_VISIBLE_DEVICES="", TORCHINDUCTOR_COMPILE_THREADS="1")


def assert_sm_90a_cubins(test, kernels):
    test.assertTrue(kernels, "no Triton kernel was generated")
    for name, kernel in kernels.items():
        test.assertEqual(kernel.target, "sm_90a", name)
        test.assertEqual(kernel.cubin[:4], b"\x7fELF", name)
        test.assertEqual(int.from_bytes(kernel.cubin[18:20], "little"), 190)  # EM_CUDA
        test.assertIn(name.encode(), kernel.cubin)


def compile_for_h100(fn, inputs, options, dynamic=(), on_cpu=(), rank=lambda _: 1.0):
    """
    Return the wrapper's source and the kernels that it defines, by name.

    `inputs` are CPU tensors that stand for CUDA tensors of the same layout, unless
    their index is in `on_cpu`. `dynamic` has the (input, dim) pairs to make symbolic,
    and `rank` gives an autotuning choice its time.
    """
    from torch._inductor import config
    from torch._inductor.codecache import PyCodeCache
    from torch._inductor.utils import Placeholder

    with _h100(rank), config.patch(options), _fresh_cache():
        wrapper, names = _generate(fn, inputs, dynamic, on_cpu)
        kernels = {}
        for source, name in names.items():
            if "@triton.jit" not in source:
                continue
            for placeholder in (Placeholder.KERNEL_NAME, Placeholder.DESCRIPTIVE_NAME):
                source = source.replace(str(placeholder), name)
            getattr(PyCodeCache.load(source), name).precompile(warm_cache_only=True)
            kernels[name] = Kernel(source, *_read_binary(name))
    return wrapper, kernels


def _fresh_cache():
    from torch._inductor import utils

    return (getattr(utils, "fresh_cache", None) or utils.fresh_inductor_cache)()


def _read_binary(name):
    from torch._inductor.runtime.runtime_utils import triton_cache_dir

    cubin = next(Path(triton_cache_dir(0)).rglob(f"{name}.cubin"))
    ptx = cubin.with_suffix(".ptx").read_text()
    return re.search(r"^\.target (\w+)", ptx, re.MULTILINE)[1], cubin.read_bytes()


def _generate(fn, inputs, dynamic, on_cpu):
    """Return the wrapper's source, and the name of each kernel by its source."""
    import torch._inductor.compile_fx  # the lowering relies on what this imports
    from torch._dynamo.source import ConstantSource
    from torch._inductor.debug import DebugContext
    from torch._inductor.decomposition import select_decomp_table
    from torch._inductor.graph import GraphLowering
    from torch._inductor.virtualized import V
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental import symbolic_shapes as shapes
    from torch.fx.experimental.proxy_tensor import make_fx
    from torch.utils._pytree import tree_leaves

    shape_env = shapes.ShapeEnv()
    mode = FakeTensorMode(shape_env=shape_env)
    fakes = []
    for i, tensor in enumerate(inputs):
        sizes = [
            shapes.DimDynamic.DUCK if (i, dim) in dynamic else shapes.DimDynamic.STATIC
            for dim in range(tensor.dim())
        ]
        fake = mode.from_tensor(
            tensor,
            source=ConstantSource(f"input{i}"),
            symbolic_context=shapes.StatelessSymbolicContext(dynamic_sizes=sizes),
        )
        if i not in on_cpu:
            fake.fake_device = torch.device("cuda", 0)
        fakes.append(fake)

    with mode, torch.no_grad():
        module = make_fx(
            lambda *args: tree_leaves(fn(*args)),
            select_decomp_table(),
            tracing_mode="symbolic",
        )(*fakes)
    with V.set_fake_mode(mode), V.set_debug_handler(DebugContext()):
        graph = GraphLowering(module, fakes, shape_env=shape_env, is_inference=True)
        with V.set_graph_handler(graph):
            graph.run(*fakes)
            wrapper = graph.codegen()[0]
    return getattr(wrapper, "value", wrapper), graph.wrapper_code.src_to_kernel


@contextlib.contextmanager
def _h100(rank):
    """Stand in for the device's properties, its driver and its timer."""
    from torch._dynamo.device_interface import CudaInterface
    from torch._inductor import scheduler, select_algorithm
    from torch._inductor.codegen.triton import TritonScheduling
    from torch._inductor.runtime import triton_helpers
    from torch.utils import _triton

    def time_choices(choices):
        return {choice: rank(choice) for choice in choices}

    def time_module(self, module, *args, **kwargs):
        # A kernel without a template is slow, so that every possible fusion is made.
        is_template = "tl.dot(" in Path(module.__file__).read_text()
        return (1.0 if is_template else 1e6), module.__file__

    def time_nodes(self, nodes):
        return 1e6, ""

    selector = select_algorithm.AlgorithmSelectorCache
    stand_ins = [
        (torch.cuda, "get_device_properties", lambda device=None: H100),
        (torch.cuda, "current_device", lambda: 0),
        (CudaInterface, "get_device_properties", lambda device=None: H100),
        (CudaInterface.Worker, "get_device_properties", lambda device=None: H100),
        (scheduler, "has_triton", lambda: True),
        (_triton, "triton_hash_with_backend", lambda: "sm_90a"),
        (triton_helpers, "set_driver_to_gpu", lambda: None),
        (select_algorithm.TritonTemplateCaller, "precompile", lambda self: None),
        (selector, "make_benchmark_fn", lambda *args, **kwargs: time_choices),
        (selector, "log_results", lambda *args, **kwargs: None),
        (select_algorithm, "_log_autotune_choices_stats", lambda *args: None),
        (TritonScheduling, "benchmark_codegened_module", time_module),
        (TritonScheduling, "benchmark_fused_nodes", time_nodes),
    ]
    with contextlib.ExitStack() as stack:
        for owner, name, stand_in in stand_ins:
            if hasattr(owner, name):
                stack.enter_context(mock.patch.object(owner, name, stand_in))
        # These remember their answer, which is no if there is no device.
        with mock.patch.object(torch.cuda, "is_available", lambda: True):
            for query in ("has_triton_tma_device", "has_triton_stable_tma_api"):
                getattr(_triton, query, bool)()
        yield

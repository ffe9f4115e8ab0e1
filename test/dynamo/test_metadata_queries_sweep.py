# Owner(s): ["module: dynamo"]
"""
Finds every public function and tensor method that returns no tensor, and checks that
each compiles under fullgraph=True to eager's answer, unless LEFT_ALONE says why not.
"""

import fnmatch
import importlib
import inspect
import pkgutil
import re
import warnings

import torch
import torch._dynamo
from torch._dynamo.test_case import run_tests, TestCase
from torch.utils._pytree import tree_leaves


LEFT_ALONE = {
    "depends on the values in a tensor": [
        "*.allclose",
        "*.equal",
        "*.is_nonzero",
        "Tensor.numpy",
        "Tensor.tolist",
    ],
    "depends on which memory holds a tensor, which no guard checks": [
        "Tensor.const_data_ptr",
        "Tensor.data_ptr",
        "Tensor.is_pinned",
        "Tensor.is_set_to",
        "Tensor.is_shared",
        "Tensor.storage",
        "Tensor.storage_type",
        "Tensor.untyped_storage",
        "torch.to_dlpack",
    ],
    "fake tensors or their guards do not keep this state": [
        "*.is_inference",
        "Tensor.grad_dtype",
        "Tensor.has_names",
        "Tensor.names",
        "torch.is_inference_mode_enabled",
    ],
    "a setting that a traced call can change after the guards have run": [
        "torch.__config__.parallel_info",
        "torch.__future__.*",
        "torch.backends.cuda.*_allowed",
        "torch.backends.cuda.*_sdp_enabled",
        "torch.backends.cuda.*_workspace_size",
        "torch.backends.cuda.preferred_*",
        "torch.backends.python_native.*",
        "torch.cudnn_is_acceptable",
        "torch.get_float32_matmul_precision",
        "torch.get_num_interop_threads",
        "torch.is_anomaly_*",
        "torch.is_warn_always_enabled",
        "torch.*vitals*",
    ],
    "changes while the program runs": [
        "torch.distributed.is_backend_available",
        "torch.thread_safe_generator",
    ],
    "returns an object or a path, not metadata": [
        "torch.backends.cuda.sdp_kernel",
        "torch.backends.opt_einsum.get_opt_einsum",
        "torch.classproperty",
        "torch.cpu.current_stream",
        "torch.cpu.stream",
        "torch.get_file_path",
        "torch.profiler_allow_cudagraph_cupti_lazy_reinit_cuda12",
        "torch.sparse.as_sparse_gradcheck",
        "torch.vmap",
    ],
}

MODULES = [
    "torch",
    "torch.__config__",
    "torch.__future__",
    "torch.amp",
    "torch.cpu",
    "torch.fft",
    "torch.linalg",
    "torch.nn.functional",
    "torch.sparse",
    "torch.special",
    *(
        f"torch.backends.{module.name}"
        for module in pkgutil.iter_modules(torch.backends.__path__)
        if not module.name.startswith("_") and module.name != "xeon"
    ),
]

# These manage devices and processes, so only what is named like a question is called.
DEVICE_MODULES = [
    f"torch.{name}"
    for name in ("accelerator", "cuda", "distributed", "mps", "mtia", "xpu")
]
QUESTION = re.compile(
    r"is_\w*(available|supported|initialized)|device_count"
    r"|get_(arch_list|gencode_flags|allocator_backend)"
)

# Named like an action, or in place: never called.
ACTION = re.compile(
    r"(^|_)(backward|clear|compile|decrement|disable|empty_cache|enable|flags|fork"
    r"|from_file|import|increment|init|load|prepare|register|reset|save|seed"
    r"|set(?!_to)|share|synchronize|use|wait)(_|$)|_$"
)


def tensor_arguments():
    x = torch.ones(2, 3)
    return [(x,), (torch.ones(1),), (x, torch.ones(2, 3)), (x, 0)]


def function_arguments(name):
    plain = [(2,), (2, 3), (True, 2, 3), ((2, 1), (1, 3)), ("cpu",)]
    if name.startswith("sym_"):
        return [([2, 3],)] if name == "sym_sum" else plain
    dtypes = [(torch.float32,), (torch.float32, torch.int32)]
    return [(), *tensor_arguments(), *dtypes, *plain]


def candidates():
    """Yields a name, an expression in `a`, and values of `a` to try."""
    for module_name in MODULES + DEVICE_MODULES:
        module = importlib.import_module(module_name)
        # Some modules of torch.backends are proxies for the real one.
        for name in sorted({*dir(module), *dir(getattr(module, "m", module))}):
            if name.startswith("_") or ACTION.search(name):
                continue
            if module_name in DEVICE_MODULES and not QUESTION.fullmatch(name):
                continue
            fn = inspect.getattr_static(getattr(module, "m", module), name, None)
            owner = getattr(fn, "__module__", None) or "torch"
            if callable(fn) and not inspect.isclass(fn) and owner.startswith("torch"):
                full_name = f"{module_name}.{name}"
                yield full_name, f"{full_name}(*a)", function_arguments(name)

    for cls, arguments in {
        torch.Tensor: tensor_arguments(),
        torch.Size: [(torch.Size([2, 3]),)],
        torch.device: [(torch.device("cpu"),)],
        torch.dtype: [(torch.float32,)],
        torch.finfo: [(torch.finfo(torch.float16),)],
        torch.iinfo: [(torch.iinfo(torch.int8),)],
    }.items():
        for name in dir(cls):
            if not name.startswith("_") and not ACTION.search(name):
                call = "(*a[1:])" if callable(getattr(cls, name)) else ""
                yield f"{cls.__name__}.{name}", f"a[0].{name}{call}", arguments


def queries():
    """Yields each candidate that eager answers without a tensor."""
    for name, expression, arguments in candidates():
        fn = eval(f"lambda x, a: (x + 1, {expression})", {"torch": torch})
        for args in arguments:
            try:
                answer = fn(torch.ones(()), args)[1]
            except Exception:
                continue
            if not any(isinstance(v, torch.Tensor) for v in tree_leaves(answer)):
                yield name, fn, args, answer
            break


def is_left_alone(name):
    patterns = [pattern for group in LEFT_ALONE.values() for pattern in group]
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def fault(fn, args, answer):
    has_tensor = any(isinstance(arg, torch.Tensor) for arg in args)
    for dynamic in (False, True) if has_tensor else (False,):
        torch._dynamo.reset()
        compiled = torch.compile(fn, backend="eager", fullgraph=True, dynamic=dynamic)
        try:
            actual = compiled(torch.ones(()), args)[1]
        except Exception as error:
            return f"dynamic={dynamic}: {str(error).splitlines()[0]}"
        if repr(actual) != repr(answer):
            return f"dynamic={dynamic}: {actual!r}, but eager gives {answer!r}"
    return None


class MetadataQuerySweep(TestCase):
    @torch._dynamo.config.patch(capture_scalar_outputs=True)
    def test_every_query_compiles_or_is_listed(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = list(queries())
            faults = [
                f"{name}: {message}"
                for name, *query in found
                if not is_left_alone(name) and (message := fault(*query))
            ]
        self.assertLessEqual(
            {"torch.result_type", "Tensor.dense_dim", "dtype.to_real"},
            {name for name, *_ in found},
        )
        self.assertFalse(faults, "\n" + "\n".join(faults))


if __name__ == "__main__":
    run_tests()

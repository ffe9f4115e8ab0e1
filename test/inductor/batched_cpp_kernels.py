"""
Builds many of Inductor's C++ kernels with one run of the compiler.

Each kernel normally is a library of its own, and starting the compiler costs far more
than the few lines in it. Tests of lowerings generate hundreds.
"""

import contextlib
import re
from unittest import mock

import torch
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import CppPythonBindingsCodeCache


INCLUDE = re.compile(r"^\s*#include .*$", re.MULTILINE)


class Batch:
    """Kernels that are built together when the first of them is called."""

    def __init__(self):
        self.kernels = []
        self.dispatch = None

    def source(self):
        includes, bodies, cases = {}, [], []
        for i, (argtypes, code) in enumerate(self.kernels):
            includes.update(dict.fromkeys(map(str.strip, INCLUDE.findall(code))))
            code = INCLUDE.sub("", code).replace('extern "C"', "")
            bodies.append(f"namespace k{i} {{\n{code}\n}}")
            args = ", ".join(f"({t})args[{j}]" for j, t in enumerate(argtypes))
            cases.append(f"case {i}: k{i}::kernel({args}); break;")
        entry = 'extern "C" void kernel(const int64_t which, const int64_t* args)'
        return "\n".join(
            [*includes, *bodies, entry, "{ switch (which) {", *cases, "}}"]
        )

    def add(self, argtypes, code):
        index = len(self.kernels)
        self.kernels.append((argtypes, code))

        def kernel(*args):
            if self.dispatch is None:
                self.dispatch = CppPythonBindingsCodeCache.load_pybinding(
                    ["const int64_t", "const int64_t*"], self.source()
                )
            words = [a.data_ptr() if isinstance(a, torch.Tensor) else a for a in args]
            self.dispatch(index, torch.tensor(words, dtype=torch.int64))

        return kernel


@contextlib.contextmanager
def batched_cpp_kernels():
    """Puts off building the kernels that are generated until one has to run."""
    build_alone = AsyncCompile.cpp_pybinding
    batch, kernels = Batch(), {}

    def build(self, argtypes, code):
        nonlocal batch
        if not all("*" in t or "int" in t for t in argtypes):
            return build_alone(self, argtypes, code)
        if batch.dispatch is not None:
            batch = Batch()
        if code not in kernels:
            kernels[code] = batch.add(argtypes, code)
        return kernels[code]

    with mock.patch.object(AsyncCompile, "cpp_pybinding", build):
        yield

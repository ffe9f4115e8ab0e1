# Owner(s): ["module: inductor"]
"""
Errors that tensor contents cause in generated CPU kernels.

A kernel that gets these wrong can end the process, so the scenarios run in a
child, which reports each one's differences from eager as a line of JSON.
"""

import functools
import json
import os
import subprocess
import sys
import traceback

import torch
import torch.nn.functional as F
from torch._inductor import config
from torch._inductor.test_case import run_tests, TestCase
from torch._inductor.utils import run_and_get_code
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
    slowTest,
    TEST_WITH_SLOW,
)


# Not a multiple of any vector width, so that every loop has a tail.
N = 37
ROWS = 5
THREADED = {"cpp.threads": 2, "cpp.min_chunk_size": 1}
SERIAL = {"cpp.threads": 1}


def ones(*shape):
    return torch.ones(shape)


# Each takes a (ROWS, N) table and N indices, which are valid from 0 to ROWS - 1.
COMMON_INDEXING = {
    "index": lambda x, i: x[i],
    "embedding": lambda x, i: F.embedding(i, x),
    "index_select": lambda x, i: x.index_select(0, i),
    "gather": lambda x, i: x.gather(0, i[None]),
    "scatter": lambda x, i: x.scatter(0, i[None], 2.0),
    "nll_loss": lambda x, i: F.nll_loss(x.t(), i),
    "sum": lambda x, i: x[:, 0][i].sum(),
    "padded": lambda x, i: F.pad(x[:, 0][i], (3, 2)),
    "padded_rows": lambda x, i: F.pad(x[i], (3, 2)),
}
OTHER_INDEXING = {
    "index_put": lambda x, i: x.index_put((i,), ones(1)),
    "index_select_dim_1": lambda x, i: x.t().index_select(1, i),
    "index_add": lambda x, i: x.index_add(0, i, ones(N, N)),
    "index_add_alpha": lambda x, i: x.index_add(0, i, x[0].expand(N, N), alpha=2),
    "index_add_vector": lambda x, i: x[:, 0].index_add(0, i, ones(N)),
    "index_copy": lambda x, i: x.index_copy(0, i, ones(N, N)),
    "index_fill": lambda x, i: x.index_fill(0, i, 3.0),
    "take": lambda x, i: x[:, 0].take(i),
    "scatter_add": lambda x, i: x.scatter_add(0, i[None], x),
    "scatter_on_constant": lambda x, i: ones(N, ROWS).scatter(1, i[:, None], 0.5),
    "cross_entropy": lambda x, i: F.cross_entropy(x.t(), i, reduction="none"),
    "multi_margin_loss": lambda x, i: F.multi_margin_loss(x.t(), i),
    "max_unpool": lambda x, i: F.max_unpool1d(ones(1, N), i[None], 1, 1, 0, (N,))[0, 0],
    "one_hot": lambda x, i: F.one_hot(i, ROWS),
    "int32": lambda x, i: x[:, 0].index_select(0, i.clamp(max=ROWS).int()),
    "narrow_bounds": lambda x, i: x.gather(0, i.clamp(-1, ROWS - 1)[None]),
}
# Each takes N dividends and N divisors.
DIVISIONS = {
    "floor": lambda a, b: a // b,
    "trunc": lambda a, b: a.div(b, rounding_mode="trunc"),
    "remainder": lambda a, b: a % b,
    "fmod": lambda a, b: a.fmod(b),
    "int8": lambda a, b: a.to(torch.int8) // b.to(torch.int8),
    "int32": lambda a, b: a.int() % b.int(),
    "by_element": lambda a, b: a // b[-1],
    "sum": lambda a, b: (a // b).sum(),
    "padded": lambda a, b: F.pad(a // b, (3, 2)),
    "padded_fmod": lambda a, b: F.pad(a.fmod(b), (3, 2)),
}


def outcome(fn, *args):
    try:
        return fn(*args)
    except Exception as error:
        return type(error)


def difference(label, expected, actual):
    if isinstance(expected, type) or isinstance(actual, type):
        if expected is not actual:
            names = [getattr(o, "__name__", "no error") for o in (expected, actual)]
            yield f"{label}: eager gives {names[0]}, compiled gives {names[1]}"
        return
    try:
        torch.testing.assert_close(actual, expected)
    except AssertionError as error:
        yield f"{label}: {error}"


def sweep(cases, first, good, bad_values, options, compiler=None):
    """Compiles all cases as one graph, then spoils one case's input at a time."""

    def fn(first, seconds):
        return [case(first, second) for case, second in zip(cases.values(), seconds)]

    valid = [good.clone() for _ in cases]
    if compiler:
        compiled = compiler(fn, first, valid)
    else:
        compiled = torch.compile(fn, fullgraph=True, options=options)
    yield from difference("valid", fn(first, valid), compiled(first, valid))
    for k, name in enumerate(cases):
        for value in bad_values:
            for where in (0, -1, slice(None)):
                seconds = [good.clone() for _ in cases]
                seconds[k][where] = value
                yield from difference(
                    f"{name}, {value} at {where}",
                    outcome(fn, first, seconds),
                    outcome(compiled, first, seconds),
                )
    yield from difference("valid again", fn(first, valid), compiled(first, valid))


def indexing(cases, options, bad_values=(2**40, -1, -ROWS - 1), compiler=None):
    table = torch.arange(ROWS * N).view(ROWS, N) / 8
    return sweep(cases, table, torch.arange(N) % ROWS, bad_values, options, compiler)


def division(options, compiler=None):
    a = torch.arange(N) * 3 - 50
    b = (torch.arange(N) % 4 + 1) * (torch.arange(N) % 2 * 2 - 1)
    return sweep(DIVISIONS, a, b, (0,), options, compiler)


def compare(fn, *args, options=SERIAL):
    compiled = torch.compile(fn, fullgraph=True, options=options)
    return difference("call", outcome(fn, *args), outcome(compiled, *args))


def one_past_the_end():
    cases = {name: COMMON_INDEXING[name] for name in ("embedding", "gather")}
    return indexing(cases, {"cpp.dynamic_threads": True, **THREADED}, (ROWS,))


def overflowing_division():
    def fn(a, b):
        return a // b, a.div(b, rounding_mode="trunc"), a % b, a[0] // b[0]

    a = torch.full((N,), torch.iinfo(torch.int64).min)
    actual = torch.compile(fn)(a, torch.full((N,), -1))
    # Eager itself traps on some of these.
    return difference("min / -1", (a, a, a * 0, a[0]), actual)


def computed_operands():
    """Indices and divisors that the compiler can fold into index expressions."""
    x = ones(ROWS, 2)
    yield from compare(lambda x: F.embedding(torch.arange(ROWS + 1), x), x)
    yield from compare(lambda x: x.index_select(0, torch.arange(-1, 2)), x)
    yield from compare(lambda x: torch.arange(3, 8) % torch.arange(ROWS) + x[:, 0], x)


def constant_zero_divisor():
    def fn(a, b):
        return a // 0, b % 0, b.fmod(0), a.div(0, rounding_mode="trunc")

    return compare(fn, torch.arange(N), torch.arange(N))


def same_decomposition():
    """The graph cache tells apart operators that decompose to the same code."""
    args = ones(ROWS, 2), torch.tensor([-1, 0])
    yield from compare(lambda x, i: x[i], *args)
    yield from compare(lambda x, i: x.index_select(0, i), *args)


def loops_share_a_region():
    """A check starts no parallel region, and no loop runs after one has failed."""

    def fn(x, i, j, total):
        first = x[i].sum(1)
        second = first[j.flatten()].view(j.shape).sum(0)
        total.add_(second.repeat(3))

    x, i, j = ones(ROWS, N), torch.arange(N) % ROWS, torch.arange(4 * N).view(4, N) % N
    compiled = torch.compile(fn, options=THREADED)
    _, (code,) = run_and_get_code(compiled, x, i, j, torch.zeros(3 * N))
    yield from difference("regions", 1, code.count("#pragma omp parallel"))
    for spoiled in range(2):
        for where in (0, -1):
            indices, total = [i.clone(), j.clone()], torch.zeros(3 * N)
            indices[spoiled].view(-1)[where] = 2**40
            error = outcome(compiled, x, *indices, total)
            yield from difference(f"error in loop {spoiled}", IndexError, error)
            yield from difference("total", torch.zeros(3 * N), total)


def threaded_assertion():
    def fn(x, ok):
        torch._assert_async(ok, "not ok")
        return x.sin(), x.sum(1)

    return compare(fn, ones(N, N), torch.tensor(False), options=THREADED)


def flag_off():
    compiled = torch.compile(
        lambda x, i: x[i] + 1, options={"cpp.eager_index_errors": False}
    )
    error = outcome(compiled, ones(ROWS), torch.tensor([ROWS]))
    return difference("flag off", RuntimeError, error)


def constant_divisor_is_not_checked():
    _, (code,) = run_and_get_code(torch.compile(lambda a: a // 3), torch.arange(N))
    if "checked_divisor" in code:
        yield code


def training():
    def step(fn, tokens, labels):
        weight = ones(ROWS, ROWS).cumsum(1).requires_grad_()
        fn(weight, torch.tensor(tokens), torch.tensor(labels)).backward()
        return weight.grad

    def loss(weight, tokens, labels):
        return F.cross_entropy(F.embedding(tokens, weight), labels)

    compiled = torch.compile(loss, options=THREADED)
    for batch in (([0, 4], [-100, 2]), ([0, -1], [1, 2]), ([0, 4], [1, -1])):
        yield from difference(
            batch, outcome(step, loss, *batch), outcome(step, compiled, *batch)
        )


def gemm_epilogue():
    linear = torch.nn.Linear(64, 64).eval()
    options = {"max_autotune": True, "max_autotune_gemm_backends": "CPP", **THREADED}
    with torch.no_grad(), config.patch(freezing=True):
        args = ones(N, 64), ones(ROWS, 64), torch.full((N,), ROWS)
        yield from compare(lambda x, t, i: linear(x) + t[i], *args, options=options)


def aot_compiler(fn, *args):
    class Model(torch.nn.Module):
        def forward(self, first, seconds):
            return fn(first, seconds)

    package = torch._inductor.aoti_compile_and_package(
        torch.export.export(Model(), args), inductor_configs=dict(THREADED)
    )
    return torch._inductor.aoti_load_package(package)


def aot_inductor():
    # Its C interface has one type of error, which is eager's for these cases.
    cases = {name: COMMON_INDEXING[name] for name in ("gather", "scatter")}
    yield from indexing(cases, None, compiler=aot_compiler)
    yield from division(None, compiler=aot_compiler)


SCALAR = {"cpp.simdlen": 1, **THREADED}
CPP_WRAPPER = {"cpp_wrapper": True, **THREADED}
QUICK = {
    "index_serial": lambda: indexing({**COMMON_INDEXING, **OTHER_INDEXING}, SERIAL),
    "index_threaded": lambda: indexing(COMMON_INDEXING, THREADED),
    "division_threaded": lambda: division(THREADED),
    "overflowing_division": overflowing_division,
    "same_decomposition": same_decomposition,
    "loops_share_a_region": loops_share_a_region,
    "threaded_assertion": threaded_assertion,
}
SLOW = {
    "index_threaded_other": lambda: indexing(OTHER_INDEXING, THREADED),
    "index_scalar": lambda: indexing({**COMMON_INDEXING, **OTHER_INDEXING}, SCALAR),
    "division_serial": lambda: division(SERIAL),
    "division_scalar": lambda: division(SCALAR),
    "constant_zero_divisor": constant_zero_divisor,
    "computed_operands": computed_operands,
    "flag_off": flag_off,
    "one_past_the_end": one_past_the_end,
    "constant_divisor_is_not_checked": constant_divisor_is_not_checked,
    "training": training,
    "gemm_epilogue": gemm_epilogue,
    "index_cpp_wrapper": lambda: indexing(COMMON_INDEXING, CPP_WRAPPER),
    "division_cpp_wrapper": lambda: division(CPP_WRAPPER),
    "aot_inductor": aot_inductor,
}
REPORT = "scenario: "


def report(names):
    for name in names:
        torch._dynamo.reset()
        try:
            differences = list({**QUICK, **SLOW}[name]())
        except Exception:
            differences = [traceback.format_exc()]
        print(REPORT + json.dumps([name, differences]), flush=True)


@functools.cache
def run_in_child(names):
    folder, file = os.path.split(os.path.abspath(__file__))
    script = (
        f"import sys; sys.path.append({folder!r});"
        f"from {os.path.splitext(file)[0]} import report; report({names!r})"
    )
    child = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=folder
    )
    ended = [f"The process ended with {child.returncode}:\n{child.stderr[-2000:]}"]
    results = dict.fromkeys(names, ended)
    for line in child.stdout.splitlines():
        if line.startswith(REPORT):
            results.update([json.loads(line.removeprefix(REPORT))])
    return results


@instantiate_parametrized_tests
class CpuKernelErrorTests(TestCase):
    def check(self, name):
        names = (*QUICK, *SLOW) if TEST_WITH_SLOW else tuple(QUICK)
        differences = run_in_child(names)[name]
        self.assertFalse(differences, "\n".join(differences))

    @parametrize("name", list(QUICK), name_fn=str)
    def test_as_in_eager(self, name):
        self.check(name)

    @parametrize("name", list(SLOW), name_fn=str)
    @slowTest
    def test_as_in_eager_slow(self, name):
        if name == "flag_off" and not hasattr(config.cpp, "eager_index_errors"):
            self.skipTest("needs the patch that adds config.cpp.eager_index_errors")
        self.check(name)


if __name__ == "__main__":
    run_tests()

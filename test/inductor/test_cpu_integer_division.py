# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests
from torch._inductor.utils import run_and_get_code
from torch.testing._internal.common_utils import (
    slowTest,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from kernel_error_cases import (
    aot_compiler,
    compare,
    CPP_WRAPPER,
    difference,
    KernelErrorTestCase,
    N,
    ONE_KERNEL,
    ones,
    ROWS,
    SCALAR,
    SERIAL,
    sweep,
    THREADED,
)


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


def division(options, compiler=None):
    a = torch.arange(N) * 3 - 50
    b = (torch.arange(N) % 4 + 1) * (torch.arange(N) % 2 * 2 - 1)
    return sweep(DIVISIONS, a, b, (0,), options, compiler)


def truncation():
    def fn(a, b):
        return a.div(b, rounding_mode="trunc")

    return compare(fn, torch.arange(N), torch.arange(N), options=ONE_KERNEL)


def overflowing_division():
    def fn(a, b):
        return a // b, a.div(b, rounding_mode="trunc"), a % b, a[0] // b[0]

    a = torch.full((N,), torch.iinfo(torch.int64).min)
    actual = torch.compile(fn)(a, torch.full((N,), -1))
    # Eager itself traps on some of these.
    return difference("min / -1", (a, a, a * 0, a[0]), actual)


def overflow_in_one_lane():
    """Only the pair min / -1 needs another divisor, in any width and in the tail."""
    dtypes = (torch.int8, torch.int16, torch.int32, torch.int64)
    divisors = [torch.full((N,), -1, dtype=dtype) for dtype in dtypes]
    dividends = [torch.arange(N, dtype=dtype) for dtype in dtypes]
    for a in dividends:
        a[[3, -1]] = torch.iinfo(a.dtype).min

    def fn(dividends, divisors):
        return [a // b for a, b in zip(dividends, divisors)]

    actual = torch.compile(fn, options=SERIAL)(dividends, divisors)
    return difference("by -1", [-a for a in dividends], actual)


def constant_zero_divisor():
    def fn(a, b):
        return a // 0, b % 0, b.fmod(0), a.div(0, rounding_mode="trunc")

    return compare(fn, torch.arange(N), torch.arange(N))


def computed_divisor():
    """The compiler can fold this one into an index expression."""
    return compare(lambda x: torch.arange(3, 8) % torch.arange(ROWS) + x, ones(ROWS))


def constant_divisor_is_not_checked():
    _, (code,) = run_and_get_code(torch.compile(lambda a: a // 3), torch.arange(N))
    if "checked_divisor" in code:
        yield code


class CpuIntegerDivisionTests(KernelErrorTestCase):
    def test_truncation(self):
        self.check_in_child(truncation)

    def test_float_divisor_may_be_nan(self):
        def fn(x):
            return (x + torch.arange(4.0) % float("nan")).isnan()

        self.check(compare(fn, ones(4), options=ONE_KERNEL))

    def test_threaded(self):
        self.check_in_child(division, THREADED)

    def test_overflowing_division(self):
        self.check_in_child(overflowing_division)

    def test_overflow_in_one_lane(self):
        self.check_in_child(overflow_in_one_lane)

    @slowTest
    def test_serial(self):
        self.check_in_child(division, SERIAL)

    @slowTest
    def test_scalar(self):
        self.check_in_child(division, SCALAR)

    @slowTest
    def test_cpp_wrapper(self):
        self.check_in_child(division, CPP_WRAPPER)

    @slowTest
    def test_aot_inductor(self):
        self.check_in_child(division, None, aot_compiler)

    @slowTest
    def test_constant_zero_divisor(self):
        self.check_in_child(constant_zero_divisor)

    @slowTest
    def test_computed_divisor(self):
        self.check_in_child(computed_divisor)

    @slowTest
    def test_constant_divisor_is_not_checked(self):
        self.check(constant_divisor_is_not_checked())


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import importlib.util
import os
import sys
import unittest

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from cubin_utils import (
    assert_sm_90a_cubins,
    compile_for_h100,
    cubin_worker,
    requires_cuda_toolchain,
)
from each_device import on_each_device
from size_hint_harness import _interpreter, _record_launches, interpreter_worker
from view_cases import ViewTestCase


# On older releases, [] asks the driver even about a fake CUDA tensor.
def lookups(ramp, values):
    boundaries = (ramp + 1).narrow(0, 3, 21)
    return torch.bucketize(values, boundaries), torch.searchsorted(boundaries, values)


def interpreted():
    """Eager's and Triton's results, in interpreter_worker()."""

    def fn(ramp, values):
        return torch.bucketize(values, (ramp + 1)[3:]), torch.bucketize(
            values, ramp[3:]
        )

    args = torch.arange(24.0), torch.tensor([2.5, 9.5, 16.5])
    launches = []
    with _record_launches(launches), _interpreter(launches):
        return [[t.tolist() for t in f(*args)] for f in (fn, torch.compile(fn))]


@instantiate_parametrized_tests
class SortedLookupViewsTests(ViewTestCase):
    @on_each_device
    def test_sorted_lookup(self, device):
        def fn(ramp, values):
            rows = (ramp + 1).view(4, 6)
            return (
                torch.bucketize(values, (ramp + 1)[3:]),
                torch.bucketize(values, ramp[3:]),
                torch.searchsorted(rows[1:, 1:], values.expand(3, -1) + 1),
            )

        ramp = torch.arange(24.0, device=device)
        self.check(fn, (ramp, torch.tensor([2.5, 9.5, 16.5], device=device)))

    @unittest.skipUnless(importlib.util.find_spec("triton"), "requires Triton")
    def test_triton_kernels_under_the_interpreter(self):
        worker = interpreter_worker()
        self.addCleanup(worker.close)
        expected, actual = worker.call(interpreted)
        self.assertEqual(actual, expected)

    @requires_cuda_toolchain
    def test_triton_kernels_compile(self):
        worker = cubin_worker()
        self.addCleanup(worker.close)
        inputs = [torch.arange(24.0), torch.tensor([2.5, 9.5, 16.5])]
        _, kernels = worker.call(compile_for_h100, lookups, inputs, {})
        assert_sm_90a_cubins(self, kernels)


if __name__ == "__main__":
    run_tests()

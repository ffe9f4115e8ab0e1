# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from kernel_error_cases import (
    compare,
    indexing,
    KernelErrorTestCase,
    N,
    ONE_KERNEL,
    ones,
    ROWS,
)


def padded_rows():
    # The padding masks whole rows, so the mask is a scalar. The rows have no tail,
    # whose own check could hide the loss of the others.
    def fn(x, i):
        return F.pad(x[:, :32].gather(0, i[:, None].expand(N, 32)), (0, 0, 3, 2))

    return indexing({"padded_rows": fn}, ONE_KERNEL, (ROWS,))


class CpuMaskedIndexCheckTests(KernelErrorTestCase):
    def test_index_under_a_scalar_mask(self):
        self.check(padded_rows())

    def test_scalar_index_under_a_vector_mask(self):
        # Each row has one index and a tail, and the mask depends on the column.
        def fn(x, i):
            rows = x.gather(0, i[:, None].expand(ROWS, N))
            return F.pad(rows.flatten()[N:], (N, 0)).view(ROWS, N) + x[0]

        for last in (0, ROWS):
            i = torch.tensor([1, 2, 3, 4, last])
            self.check(compare(fn, ones(ROWS + 1, N)[:ROWS], i, options=ONE_KERNEL))


if __name__ == "__main__":
    run_tests()

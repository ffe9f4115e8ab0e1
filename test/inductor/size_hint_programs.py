"""Matmul programs for the tests of size-hint multi-kernels."""

import dataclasses
from collections.abc import Callable

import torch
import torch.nn.functional as F


HINTS = (32, 128, 512)
EXAMPLE = 48
# Static sizes. No hint is smaller, so a problem's largest size is a dynamic one.
K, N = 16, 24


@dataclasses.dataclass
class Program:
    fn: Callable
    # From a size m to the shape of each input, or to the input itself.
    inputs: Callable
    # The dynamic dims as (input, dim) or (input, dim, min, max).
    dynamic: tuple = ((0, 0),)
    # From m to the (M, N, K) of each matmul, in the order in which they run.
    problems: Callable = lambda m: [(m, N, K)]
    # The values of m that the hints come to.
    sizes: tuple = HINTS
    example: int = EXAMPLE
    # How many kernels run in all, if that is the point: it shows that fusion happened.
    launches: int = None
    unbacked: bool = False

    def make_inputs(self, m, device):
        made = [torch.randn(x) if isinstance(x, tuple) else x for x in self.inputs(m)]
        return [_to(x, device) if isinstance(x, torch.Tensor) else x for x in made]

    def mark_dynamic(self, inputs):
        for index, dim, *bounds in self.dynamic:
            if bounds:
                low, high = bounds
                torch._dynamo.mark_dynamic(inputs[index], dim, min=low, max=high)
            else:
                torch._dynamo.maybe_mark_dynamic(inputs[index], dim)


def _to(tensor, device):
    """Like Tensor.to, but a tensor with gaps keeps its strides."""
    return torch.empty_strided(
        tensor.shape, tensor.stride(), dtype=tensor.dtype, device=device
    ).copy_(tensor)


def mm(x, w):
    return x @ w


def plain(m):
    return [(m, K), (K, N)]


def two_epilogues(x, w, s):
    y = x @ w
    return y * s, y.relu()


def checked_slice(x, w, count):
    n = count.item()
    torch._check(n >= 0)
    torch._check(n <= x.size(0))
    return x.narrow(0, 0, n) @ w


def multiple_of_12(x, w):
    torch._check(x.size(0) % 12 == 0)
    return x @ w


def two_ranges(x, w, y):
    return x @ w, y @ w


def branches(x, w, flag):
    return torch.cond(flag, lambda: (x @ w).relu(), lambda: (x @ w) * 2)


def first_half(m):
    return torch.arange(2 * m) < m


W = (K, N)
BOTH_ROWS = ((0, 0), (1, 0))
LEADING_TWO = ((0, 0), (0, 1))

# Each gets a dispatcher for each of its matmuls.
DISPATCHED = {
    "plain": Program(mm, plain),
    # Views
    "transposed": Program(lambda x, w: x.T @ w, lambda m: [(K, m), W], [(0, 1)]),
    "strided_slice": Program(lambda x, w: x[::2] @ w, lambda m: [(2 * m, K), W]),
    "offset_slice": Program(lambda x, w: x[5:, 3:] @ w, lambda m: [(m + 5, K + 3), W]),
    "second_half": Program(
        lambda x, w: x[x.size(0) // 2 :] @ w, lambda m: [(2 * m, K), W]
    ),
    "selected": Program(lambda x, w: x[1] @ w, lambda m: [(3, m, K), W], [(0, 1)]),
    "reshaped": Program(lambda x, w: x.view(-1, K) @ w, lambda m: [(m * K,), W]),
    "unfolded": Program(
        lambda x, w: x.unfold(0, K, 2) @ w, lambda m: [(2 * m + K - 2,), W]
    ),
    "expanded": Program(
        lambda x, w, v: v.expand(x.size(0), K) @ w, lambda m: [(m, 2), W, (K,)]
    ),
    "slice_by_other_size": Program(
        lambda x, y, w: x[: y.size(0)] @ w,
        lambda m: [(m + 7, K), (m,), W],
        BOTH_ROWS,
    ),
    "input_with_gaps": Program(
        mm,
        lambda m: [torch.randn(N, m + 8)[:, :m], (m, K)],
        [(0, 1), (1, 0)],
        lambda m: [(N, K, m)],
    ),
    # Derived sizes
    "product": Program(mm, lambda m: [(m // 4, 4, K), W], LEADING_TWO),
    "multiple": Program(mm, lambda m: [(m // 4, 4, K), W]),
    "sum": Program(
        lambda x, y, w: torch.cat([x, y]) @ w,
        lambda m: [(m - 5, K), (5, K), W],
        BOTH_ROWS,
    ),
    "difference": Program(
        lambda x, y, w: x[y.size(0) :] @ w,
        lambda m: [(m + 7, K), (7,), W],
        BOTH_ROWS,
    ),
    # Which sizes are dynamic
    "dynamic_n": Program(
        mm, lambda m: [(N, K), (K, m)], [(1, 1)], lambda m: [(N, m, K)]
    ),
    "dynamic_k": Program(
        mm, lambda m: [(K, m), (m, N)], [(0, 1), (1, 0)], lambda m: [(K, N, m)]
    ),
    "dynamic_m_and_n": Program(
        mm, lambda m: [(m, K), (K, m)], [(0, 0), (1, 1)], lambda m: [(m, m, K)]
    ),
    "same_input_twice": Program(
        lambda x: x.T @ x, lambda m: [(m, K)], problems=lambda m: [(K, K, m)]
    ),
    # Guards
    "bounded": Program(mm, plain, [(0, 0, 40, 400)], sizes=(40, 128, 400)),
    "hints_collapse": Program(mm, plain, [(0, 0, 2, 100)], sizes=(32, 100)),
    "divisible": Program(multiple_of_12, plain, sizes=(36, 132, 516)),
    "unbacked": Program(
        lambda x, w, keep: x[keep] @ w,
        lambda m: [(2 * m, K), W, first_half(m)],
        [(0, 0), (2, 0)],
        unbacked=True,
    ),
    "unbacked_slice": Program(
        checked_slice, lambda m: [(m + 9, K), W, torch.tensor(m)], unbacked=True
    ),
    # Fusion
    "epilogue": Program(
        lambda s, x, w: (x @ w) * s, lambda m: [(N,), *plain(m)], [(1, 0)], launches=1
    ),
    "two_epilogues": Program(
        two_epilogues, lambda m: [*plain(m), (m, N)], [(0, 0), (2, 0)], launches=1
    ),
    "epilogue_of_product": Program(
        lambda x, w, s: (x @ w) * s,
        lambda m: [(m // 4, 4, K), W, (4, N)],
        LEADING_TWO,
        launches=1,
    ),
    "prologue": Program(
        lambda x, w: x.float() @ w,
        lambda m: [torch.randn(m, K).half(), W],
        launches=1,
    ),
    "prologue_and_epilogue": Program(
        lambda x, w: (x[::2].float() @ w).relu(),
        lambda m: [torch.randn(2 * m, K).half(), W],
        launches=1,
    ),
    # Operators
    "addmm": Program(torch.addmm, lambda m: [(m, N), *plain(m)], BOTH_ROWS),
    "linear": Program(F.linear, lambda m: [(4, m // 4, K), (N, K), (N,)], LEADING_TWO),
    "bmm": Program(
        torch.bmm, lambda m: [(3, m, K), (3, K, N)], [(0, 0), (0, 1), (1, 0)]
    ),
    "baddbmm": Program(torch.baddbmm, lambda m: [(N,), (3, m, K), (3, K, N)], [(1, 1)]),
    "branches": Program(branches, lambda m: [*plain(m), torch.tensor(m > 100)]),
    "chain": Program(
        lambda x, w, v: (x @ w) @ v,
        lambda m: [*plain(m), (N, K)],
        problems=lambda m: [(m, N, K), (m, K, N)],
    ),
}

# Their M, N and K are static, although a tensor is not.
STATIC = {
    "static_view": Program(lambda x, w: x[:8] @ w, plain),
    "static_view_at_dynamic_offset": Program(lambda x, w: x[-8:] @ w, plain),
    "dynamic_batch_only": Program(
        torch.bmm, lambda m: [(m // 16, 8, K), (m // 16, K, N)], BOTH_ROWS
    ),
}

OTHER = {
    # The two matmuls have the same kernels, but not the same keys.
    "two_ranges": Program(
        two_ranges,
        lambda m: [(m, K), W, (m + 1, K)],
        [(0, 0), (2, 0, 2, 300)],
    ),
    "independent_m_and_n": Program(mm, lambda m: [(m, K), (K, 30)], [(0, 0), (1, 1)]),
    "half": Program(mm, lambda m: [torch.randn(s).half() for s in plain(m)]),
    "convolution": Program(F.conv2d, lambda m: [(m // 16, K, 4, 4), (N, K, 3, 3)]),
}

PROGRAMS = {**DISPATCHED, **STATIC, **OTHER}

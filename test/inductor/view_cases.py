"""Compares an operator on views of computed results between eager and Inductor."""

import math
import re

import torch
from torch._dynamo.test_case import TestCase
from torch._inductor.utils import run_and_get_code


# Each takes a 6x8 tensor to a view with at least three rows and columns.
VIEWS = (
    lambda t: t.view(8, 6),
    lambda t: t[1:5, 2:],
    lambda t: t[1:, 1::2],
    lambda t: t.t(),
    lambda t: t.t()[2:6],
    lambda t: t[2].expand(3, 8),
    lambda t: t.split(3)[1],
    lambda t: t[0].unfold(0, 4, 2),
)
# It is permuted, has gaps and has an offset, so it alone shows most faults.
AWKWARD = VIEWS[4:5]


class ViewTestCase(TestCase):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)

    def check(self, fn, *calls, **kwargs):
        compiled = torch.compile(fn, fullgraph=True, **kwargs)
        for args in calls:
            self.assertEqual(compiled(*args), fn(*args), atol=1e-4, rtol=1e-4)

    def allocated_sizes(self, fn, *args):
        """Checks `fn`, and returns the number of elements in each of its buffers."""
        actual, (code,) = run_and_get_code(torch.compile(fn, fullgraph=True), *args)
        self.assertEqual(actual, fn(*args))
        shapes = re.findall(r"= empty_strided_\w+\(\(([\d, ]*)\)", code)
        return [math.prod(map(int, re.findall(r"\d+", shape))) for shape in shapes]

    def check_views(self, op, device, *extra_args, views=VIEWS):
        """Applies `op` to each view of a result that has no buffer yet."""

        def fn(tensors, *args):
            return [op(view(t + 1), *args) for view, t in zip(views, tensors)]

        tensors = [torch.randn(6, 8, device=device) for _ in views]
        self.check(fn, *[(tensors, *args) for args in extra_args or [()]])


class FlexAttentionTestCase(TestCase):
    def check(self, fn, shapes, device):
        if device == "cpu":
            try:
                from torch._inductor.kernel.flex.flex_cpu import check_cpu_supported
            except ImportError:  # before 2.9
                from torch._inductor.kernel.flex_attention import check_cpu_supported

            if not check_cpu_supported():
                self.skipTest("flex_attention does not support this CPU")

        args = [torch.randn(shape, device=device) for shape in shapes]
        with torch.no_grad():
            actual = torch.compile(fn, fullgraph=True)(*args)
            self.assertEqual(actual, fn(*args), atol=1e-2, rtol=1e-2)

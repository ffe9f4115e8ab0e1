# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor import config
from torch._inductor.utils import run_and_get_code
from torch.nn.attention.flex_attention import flex_attention
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
    slowTest,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from batched_cpp_kernels import batched_cpp_kernels  # noqa: E402
from each_device import on_each_device  # noqa: E402


aten = torch.ops.aten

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


@instantiate_parametrized_tests
class LoweringViewsTests(TestCase):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        options = config.patch({"cpp.simdlen": 0, "fx_graph_cache": False})
        for context in (options, batched_cpp_kernels()):
            context.__enter__()
            self.addCleanup(context.__exit__, None, None, None)

    def check(self, fn, *calls, **kwargs):
        compiled = torch.compile(fn, fullgraph=True, **kwargs)
        for args in calls:
            self.assertEqual(compiled(*args), fn(*args), atol=1e-4, rtol=1e-4)

    def check_views(self, op, device, *extra_args, views=VIEWS):
        """Applies `op` to each view of a result that has no buffer yet."""

        def fn(tensors, *args):
            return [op(view(t + 1), *args) for view, t in zip(views, tensors)]

        tensors = [torch.randn(6, 8, device=device) for _ in views]
        self.check(fn, *[(tensors, *args) for args in extra_args or [()]])

    @on_each_device
    def test_as_strided(self, device):
        def op(v):
            return (
                v.as_strided((3, 2), (5, 1)) * 2,
                v.as_strided((3, 2), (5, 1), 1) * 2,
                torch.as_strided_copy(v, (2, 2), (1, 7)),
            )

        self.check_views(op, device)

    @on_each_device
    def test_as_strided_with_other_bases(self, device):
        def fn(x, image, weight):
            bases = (
                x,
                x[2:].clone(),
                x.t() + 1,
                x @ x.t(),
                torch.cat([x + 1, x + 2]),
                x.cumsum(0),
                F.conv2d(image, weight),
            )
            views = [b[1:] for b in bases] + [b.diagonal(1) for b in bases[2:]]
            return [v.as_strided((2, 3), (4, 1)) * 2 for v in views] + [
                bases[1].as_strided((2, 3), (4, 1), 1) * 2
            ]

        shapes = [(6, 8), (2, 3, 5, 5), (4, 3, 2, 2)]
        self.check(fn, [torch.randint(4, s, device=device).float() for s in shapes])

    @on_each_device
    def test_as_strided_with_dynamic_shapes(self, device):
        def fn(x):
            view = (x + 1)[2:4, 1:]
            return view.as_strided((3, 2), (x.shape[1], 1)) * 2

        calls = [(torch.randn(shape, device=device),) for shape in [(6, 8), (9, 5)]]
        self.check(fn, *calls, dynamic=True)

    def test_as_strided_does_not_copy_its_view(self):
        def fn(x):
            return (x + 1).t()[1:].as_strided((3, 2), (5, 1)) * 2

        x = torch.randn(6, 8)
        actual, (code,) = run_and_get_code(torch.compile(fn), x)
        self.assertEqual(actual, fn(x))
        self.assertEqual(code.count("empty_strided_cpu("), 2)

    @on_each_device
    def test_as_strided_scatter(self, device):
        def op(v, src):
            return (
                torch.as_strided_scatter(v, src, (2, 2), (4, 1)),
                torch.as_strided_scatter(v, src, (2, 2), (3, 1), 2),
                v * 2,
            )

        src = torch.randn(2, 2, device=device)
        self.check_views(op, device, (src,), views=VIEWS[:-1])

    @on_each_device
    @parametrize("op", ["diagonal_scatter", "index_put", "select_scatter", "scatter"])
    def test_scatter_does_not_write_through_overlap(self, device, op):
        index = torch.tensor([0, 2], device=device)
        ops = {
            "diagonal_scatter": lambda v: v.diagonal_scatter(v.new_ones(3), 0, 0, 1),
            "index_put": lambda v: v.index_put((index, index), v.new_ones(2)),
            "select_scatter": lambda v: v.select_scatter(v.new_ones(3), 1, 2),
            "scatter": lambda v: v.scatter(1, index[None], 7.0),
        }
        views = [view for view in VIEWS if view(torch.ones(6, 8)).shape[0] == 3]
        if op.endswith("_scatter"):
            # In eager, these keep the overlap of an unfolded tensor.
            views.remove(VIEWS[-1])
        self.check_views(ops[op], device, views=views)

    @on_each_device
    def test_index_fill(self, device):
        index = torch.tensor([0, 2], device=device)
        self.check_views(lambda v: v.index_fill(1, index, 7.0), device)

    @on_each_device
    def test_view_copy(self, device):
        self.check_views(lambda v: torch.view_copy(v, (-1,)), device)

    @on_each_device
    def test_resize(self, device):
        self.check_views(lambda v: (aten.resize(v, (2, 5)), v * 2), device)

    @on_each_device
    def test_resize_to_the_same_shape(self, device):
        def op(v):
            return aten.resize_as(v, v) * 2, aten.resize(v, v.shape) * 2

        self.check_views(op, device, views=VIEWS[3:5])

    @on_each_device
    def test_uniform(self, device):
        self.check_views(lambda v: v.uniform_(2, 2) * 2, device, views=VIEWS[1:5])

    @on_each_device
    def test_pdist(self, device):
        self.check_views(F.pdist, device, views=VIEWS[3:5])

    @on_each_device
    def test_argmax_over_all_dimensions(self, device):
        self.check_views(lambda v: (v.argmax(), v.argmin()), device, views=VIEWS[:5])

    @on_each_device
    def test_indices_of_a_large_pooling_window(self, device):
        def fn(x):
            return F.max_pool2d((x + 1).transpose(1, 2), 6, return_indices=True)

        self.check(fn, (torch.randn(2, 12, 12, device=device),))

    @on_each_device
    @parametrize("op", ["end", "start", "select"])
    @torch._dynamo.config.patch(capture_scalar_outputs=True)
    def test_data_dependent_index(self, device, op):
        if op != "select" and torch.__version__ < "2.10":
            self.skipTest("this release cannot trace such a slice of any tensor")
        ops = {
            "end": lambda v, n: v[:, : n.item()] * 2,
            "start": lambda v, n: v[:, n.item() :] * 2,
            "select": lambda v, n: v.select(1, n.item()) * 2,
        }
        indices = [(torch.tensor(n),) for n in (2, -1)]
        self.check_views(ops[op], device, *indices)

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


@instantiate_parametrized_tests
class FlexAttentionViewsTests(TestCase):
    def check(self, fn, shapes, device):
        if device == "cpu":
            from torch._inductor.kernel.flex.flex_cpu import check_cpu_supported

            if not check_cpu_supported():
                self.skipTest("flex_attention does not support this CPU")

        args = [torch.randn(shape, device=device) for shape in shapes]
        with torch.no_grad():
            actual = torch.compile(fn, fullgraph=True)(*args)
            self.assertEqual(actual, fn(*args), atol=1e-2, rtol=1e-2)

    @on_each_device
    @slowTest
    def test_views_as_query_key_and_value(self, device):
        def fn(packed, q, k, v):
            return (
                flex_attention(*packed.unbind(0)),
                flex_attention((q + 1)[1], (k + 1).mT, v[1]),
            )

        shape = (1, 2, 16, 16)
        self.check(fn, [(3, *shape), (2, *shape), shape, (2, *shape)], device)

    @on_each_device
    @slowTest
    def test_one_query_with_a_long_cache(self, device):
        # The CPU template for decoding is chosen by the sizes of the views.
        def fn(*projections):
            heads = [t.view(1, -1, 2, 16).transpose(1, 2) for t in projections]
            return flex_attention(*heads)

        self.check(fn, [(1, 32), (640, 32), (640, 32)], device)


if __name__ == "__main__":
    run_tests()

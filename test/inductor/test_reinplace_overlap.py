# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch._inductor.fx_passes.reinplace import reinplace_inplaceable_ops_core
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device
from view_cases import VIEWS, ViewTestCase


@instantiate_parametrized_tests
class ReinplaceOverlapTests(ViewTestCase):
    @on_each_device
    def test_write_to_an_element_of_two_windows(self, device):
        def fn(x, row, column):
            windows = (x + 1).unfold(0, 4, 2)
            return windows.index_put((row, column), x[:1] + 9) * 2

        args = [torch.arange(8.0), torch.tensor([1]), torch.tensor([0])]
        self.check(fn, [arg.to(device) for arg in args])

    @on_each_device
    @parametrize("op", ["index_put", "scatter"])
    def test_scatter_does_not_write_through_overlap(self, device, op):
        index = torch.tensor([0, 2], device=device)
        ops = {
            "index_put": lambda v: v.index_put((index, index), v.new_ones(2)),
            "scatter": lambda v: v.scatter(1, index[None], 7.0),
        }
        views = [view for view in VIEWS if view(torch.ones(6, 8)).shape[0] == 3]
        self.check_views(ops[op], device, views=views)

    @parametrize("step", [1, 2])
    def test_symbolic_sizes(self, step):
        def fn(x, index):
            rows, columns = x.shape
            windows = (x + 1).as_strided((rows - 1, step * columns - 1), (columns, 1))
            return windows.index_put((index,), x[0, 0]) * 2

        args = torch.ones(5, 4), torch.tensor([1])
        graph = make_fx(fn, tracing_mode="symbolic")(*args).graph
        reinplace_inplaceable_ops_core(graph)
        targets = [node.target for node in graph.nodes]
        self.assertEqual(torch.ops.aten.index_put_.default in targets, step == 1)


if __name__ == "__main__":
    run_tests()

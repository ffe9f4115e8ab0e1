# Owner(s): ["module: inductor"]

import inspect
import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor.fx_utils import FakeTensorUpdater, get_node_storage
from torch._inductor.virtualized import V
from torch.fx.experimental.proxy_tensor import make_fx


class UpdaterReusedIdTests(TestCase):
    def test_view_follows_its_base(self):
        takes_module = "gm" in inspect.signature(FakeTensorUpdater).parameters
        for rewrites in range(1, 9):
            trace = make_fx(lambda x, y: x[1:], tracing_mode="fake")
            gm = trace(torch.ones(3), torch.ones(3))
            _, y, view, _ = gm.graph.nodes
            updater = FakeTensorUpdater(gm if takes_module else gm.graph)
            for _ in range(rewrites):
                view.args = (y, *view.args[1:])
            with V.set_fake_mode(y.meta["val"].fake_mode):
                updater.incremental_update()
            self.assertEqual(get_node_storage(view), get_node_storage(y))

    @unittest.skipIf(torch.__version__ < "2.9", "fails an assertion on stock too")
    def test_copy_of_an_input_that_is_cleared(self):
        def fn(x):
            copy = x.double().float()
            x.zero_()
            return copy[:, 1:2].index_fill(0, torch.tensor([2]), -2)

        x = torch.arange(35.0).view(5, 7).t()
        self.assertEqual(torch.compile(fn, fullgraph=True)(x.clone()), fn(x.clone()))


if __name__ == "__main__":
    run_tests()

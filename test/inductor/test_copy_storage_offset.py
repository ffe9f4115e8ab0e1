# Owner(s): ["module: inductor"]

import importlib
import os
import sys
import unittest

import torch
from torch._dynamo.test_case import run_tests
from torch._inductor.fx_passes.post_grad import remove_noop_ops
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting
from each_device import on_each_device


@torch.library.custom_op("copy_storage_offset::misalignment", mutates_args=())
def misalignment(x: torch.Tensor) -> torch.Tensor:
    return x.new_full((1,), x.data_ptr() % 16)


misalignment.register_fake(lambda x: x.new_empty(1))


@instantiate_parametrized_tests
class CopyStorageOffsetTests(AliasingTestCase):
    @on_each_device
    def test_custom_operator(self, device):
        def fn(x):
            return misalignment(x[1:].clone()), misalignment((x + 1)[3:].clone()[4:])

        self.check(fn, counting(12, device=device))

    @on_each_device
    def test_wider_dtype(self, device):
        def fn(x):
            return x[1:].clone().view(torch.int64) + 1

        self.check(fn, counting(5, device=device))

    @on_each_device
    def test_copy_for_a_builtin_operator_is_removed(self, device):
        code = self.check(lambda x: x[1:].clone() @ x, counting(3, 3, device=device))
        self.assertEqual(code.count("= empty_strided"), 1)

    @unittest.skipUnless(torch.distributed.is_available(), "needs torch.distributed")
    def test_copy_for_a_collective_is_removed(self):
        importlib.import_module("torch.distributed._functional_collectives")
        gather = torch.ops._c10d_functional.all_gather_into_tensor
        trace = make_fx(lambda x: gather(x[1:].clone(), 2, "0"), tracing_mode="fake")
        graph = trace(counting(5)).graph
        remove_noop_ops(graph)
        self.assertNotIn(torch.ops.aten.clone.default, [n.target for n in graph.nodes])


if __name__ == "__main__":
    run_tests()

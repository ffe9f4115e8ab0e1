# Owner(s): ["module: inductor"]

import copy
import os
import sys

from functorch.compile import min_cut_rematerialization_partition, nop

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


# Partitions as Inductor does, and builds no kernel.
PARTITIONED = aot_autograd(
    fw_compiler=nop,
    partition_fn=min_cut_rematerialization_partition,
    keep_inference_input_mutations=True,
)


@instantiate_parametrized_tests
class SavedInputMutatedTests(TestCase):
    def check(self, fn, *args, **kwargs):
        def run(fn):
            copies = copy.deepcopy(args)
            result = fn(*copies)
            result.sum().backward()
            return result, copies, [t.grad for t in copies]

        self.assertEqual(run(torch.compile(fn, **kwargs)), run(fn))

    @on_each_device
    def test_statistic_is_updated_after_its_use(self, device):
        def fn(x, average):
            y = x * (average + 1)
            average.lerp_(x.detach(), 0.5)
            return y

        x, average = torch.randn(2, 5, device=device)
        self.check(fn, x.clone().requires_grad_(), average.clone())

    @on_each_device
    @parametrize("dynamic", (False, True))
    def test_copy_of_a_queue_is_saved(self, device, dynamic):
        def fn(x, queue):
            y = (x @ queue.clone().t()).sin() + (x * queue[1].clone()).sum()
            queue[:2] = x.detach()
            return y

        x = torch.randn(2, 3, device=device, requires_grad=True)
        self.check(fn, x, torch.randn(4, 3, device=device), dynamic=dynamic)

    def test_saved_tensors_hooks(self):
        def fn(x, average):
            y = x * (average + 1)
            average.lerp_(x.detach(), 0.5)
            return y

        def negate(t):
            return -t

        hooks = [torch.fx.symbolic_trace(negate) for _ in range(2)]
        x = torch.randn(5, requires_grad=True)
        with torch.autograd.graph.saved_tensors_hooks(*hooks):
            self.check(fn, x, torch.randn(5), backend=PARTITIONED)

    def test_buffer_is_not_copied_for_one_row(self):
        class Queue(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("rows", torch.ones(100, 2))

            def forward(self, x):
                y = x * (self.rows[1] + 1)
                self.rows[0] = x.detach()
                return y

        x = torch.ones(2, requires_grad=True)
        y = torch.compile(Queue(), backend=PARTITIONED)(x)
        self.assertEqual([t.shape for t in y.grad_fn.saved_tensors], [x.shape])

    def test_other_inputs_are_saved_as_they_are(self):
        def fn(x, scale, steps):
            steps.add_(1)
            return x * scale

        scale = torch.randn(5)
        x = torch.randn(5, requires_grad=True)
        (saved,) = (
            y := torch.compile(fn)(x, scale, torch.zeros(()))
        ).grad_fn.saved_tensors
        self.assertEqual(saved.data_ptr(), scale.data_ptr())
        self.assertEqual(y, x * scale)


if __name__ == "__main__":
    run_tests()

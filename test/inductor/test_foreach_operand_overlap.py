# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting
from each_device import on_each_device


@instantiate_parametrized_tests
class ForeachOperandOverlapTests(AliasingTestCase):
    @on_each_device
    def test_operand_is_the_mirrored_target(self, device):
        def fn(x):
            torch._foreach_add_([x], [x.flip(1)])

        self.check(fn, counting(3, 6, device=device))

    @on_each_device
    def test_operand_is_a_copy_of_a_target(self, device):
        def fn(a, b, c):
            torch._foreach_mul_([a, b, c], [b.clone(), a + 1, c.t().clone()])

        self.check(fn, *(counting(3, 3, device=device) + n for n in range(3)))

    def test_operand_is_an_earlier_target(self):
        # Only on the CPU does eager work through the lists in order.
        def fn(a, b, c, d):
            torch._foreach_add_([a, b, c], [d, a, b.t()])

        self.check(fn, *(counting(3, 3) + n for n in range(4)))

    @on_each_device
    def test_update_from_the_same_element_needs_no_buffer(self, device):
        def fn(weights, steps):
            torch._foreach_add_(weights, [s - w * 0.5 for w, s in zip(weights, steps)])

        lists = [[counting(3, n, device=device) for n in (4, 5)] for _ in range(2)]
        self.check_without_buffers(fn, *lists)


if __name__ == "__main__":
    run_tests()

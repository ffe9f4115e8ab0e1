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
class LossyViewWritesTests(AliasingTestCase):
    def check_traced(self, fn, *args, **kwargs):
        """For what functionalization alone decides, as this builds no kernel."""
        torch._dynamo.reset()
        self.check(fn, *args, backend="aot_eager", **kwargs)

    @on_each_device
    def test_elements_between_windows(self, device):
        def fn(x):
            x.unfold(1, 2, 3).neg_()

        self.check(fn, counting(2, 9, device=device))

    def test_patches_of_an_image(self):
        def fn(x):
            image = x * 2
            patches = image.unfold(0, 2, 2).unfold(1, 2, 2)
            patches[1, 0] = 0
            patches.mul_(3)
            return image + 1, patches.sum((2, 3))

        self.check_traced(fn, counting(5, 7))
        self.check_traced(fn, counting(7, 5).t(), dynamic=True)

    def test_one_of_the_windows_that_overlap(self):
        self.check_traced(lambda x: x.unfold(0, 3, 1)[2].add_(5) * 1, counting(6))
        self.check_traced(lambda x: x.unfold(0, 3, 1)[:, 1].neg_() * 1, counting(6))

    def test_windows_that_overlap_are_refused(self):
        fn = torch.compile(lambda x: x.unfold(0, 3, 1).add_(1), backend="aot_eager")
        with self.assertRaisesRegex(RuntimeError, "internal overlap"):
            fn(counting(6))

    def test_ways_to_write(self):
        def fn(x, y):
            windows = x[1:].unfold(0, 2, 3)
            torch.add(y[0], 1, out=windows[1])
            torch._foreach_mul_([windows, y], 2)
            windows[torch.tensor([1])] = -y[0]
            windows.t()[0].detach().add_(windows[:, 1])

        self.check_traced(fn, counting(8), counting(2, 2))

    def test_source_changes_its_shape(self):
        def fn(x):
            y = x + 1
            windows = y.unfold(1, 2, 2)
            y.t_()
            windows.zero_()
            return y * 1

        self.check_traced(fn, counting(2, 5))

    def test_expanded(self):
        def row(x, y):
            x.expand(2, 3)[1].copy_(y)

        def whole(x, y):
            x.expand(1, 3).copy_(y)

        for fn in (row, whole):
            self.check_traced(fn, torch.tensor([1e10, torch.inf, 1]), counting(3))
            self.check_traced(fn, counting(3) > 1, counting(3) < 3)
        self.check_traced(lambda x: x.expand(2, 3).fill_(7) * 1, counting(3))

    def test_some_repeats_of_an_element(self):
        first, rows = torch.tensor([0]), torch.tensor([0, 1, 0])
        mask = torch.eye(2, 3).bool()

        def fn(a, b, c, d, e, values):
            a.expand(2, 3)[first] = values
            b.expand(2, 3).index_put_((rows,), values, accumulate=True)
            c.expand(2, 3).index_fill_(0, first, 0)
            d.expand(2, 3).masked_fill_(mask, 1)
            e.expand(2, 3).masked_fill_(mask[0], 7)

        self.check_traced(fn, *(counting(3) + i for i in range(1, 7)))

    def test_gradient(self):
        def fn(x):
            y = x * x
            y.unfold(0, 2, 3).mul_(3)
            y.expand(2, 7)[0, 1:].mul_(2)
            return y.sum()

        x = counting(7).requires_grad_()
        compiled = torch.compile(fn, backend="aot_eager", fullgraph=True)
        self.assertEqual(*(torch.autograd.grad(f(x), x) for f in (compiled, fn)))


if __name__ == "__main__":
    run_tests()

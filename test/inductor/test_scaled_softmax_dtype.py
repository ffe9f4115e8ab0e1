# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from each_device import on_each_device


@instantiate_parametrized_tests
class ScaledSoftmaxDtypeTests(TestCase):
    @on_each_device
    def test_integer_input(self, device):
        def fn(pixels):
            return (pixels / 16).softmax(0)

        pixels = torch.tensor([3, 40, 17], dtype=torch.uint8, device=device)
        self.assertEqual(torch.compile(fn)(pixels), fn(pixels))

    @on_each_device
    def test_wrapped_product_and_mask(self, device):
        def fn(pixels, mask):
            return (
                (pixels * 16).softmax(0, dtype=torch.float32),
                (mask * torch.tensor(2.0)).softmax(0),
            )

        pixels = torch.tensor([15, 17], dtype=torch.uint8, device=device)
        mask = pixels > 16
        self.assertEqual(torch.compile(fn)(pixels, mask), fn(pixels, mask))

    @on_each_device
    def test_lookalikes(self, device):
        def fn(x):
            steps, scaled = (x * 2.5).long(), x * 3
            return (
                steps - steps.amax(0, True),
                torch.sub(scaled, scaled.amax(0, True), alpha=0.5),
            )

        x = torch.tensor([0.5, 1.75, 3.25], device=device)
        self.assertEqual(torch.compile(fn)(x), fn(x))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]

import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase


class ShortCatStridesTests(TestCase):
    def test_results_have_eager_strides(self):
        def fn(matrix, image):
            return [
                torch.cat([matrix]),
                torch.cat([matrix, matrix[:0].double()]),
                torch.stack([matrix]),
                torch.cat([image]),
                torch.cat([image, image], 1),
                torch.cat([image, image, torch.empty(0)]),
            ]

        matrix = torch.arange(20.0).view(4, 5).t()
        image = torch.arange(48.0).view(2, 2, 4, 3).permute(0, 3, 1, 2)
        actual = torch.compile(fn, fullgraph=True)(matrix, image)
        expected = fn(matrix, image)
        self.assertEqual(actual, expected)
        self.assertEqual([t.stride() for t in actual], [t.stride() for t in expected])

    @unittest.skipIf(torch.__version__ < (2, 11), "the slice guards on that size")
    @torch._dynamo.config.patch(capture_scalar_outputs=True)
    def test_size_that_depends_on_data(self):
        def fn(image, count):
            n = count.item()
            torch._check(n >= 0)
            torch._check(n <= 2)
            return torch.cat([image[:n]])

        args = torch.arange(48.0).view(2, 2, 4, 3).permute(0, 3, 1, 2), torch.tensor(2)
        compiled = torch.compile(fn, backend="aot_eager_decomp_partition")
        self.assertEqual(compiled(*args).stride(), fn(*args).stride())

    def test_write_through_a_reshape(self):
        def fn(matrix):
            joined = torch.cat([matrix])
            joined.flatten()[1] = -1
            return joined

        matrix = torch.arange(20.0).view(4, 5).t()
        self.assertEqual(torch.compile(fn, fullgraph=True)(matrix), fn(matrix))


if __name__ == "__main__":
    run_tests()

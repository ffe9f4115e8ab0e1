# Owner(s): ["module: inductor"]

import torch
from torch._dynamo.test_case import run_tests, TestCase


def views(t):
    windows = t.unfold(1, 2, 2)
    return [windows.diagonal(0, 1, 2), windows.unfold(0, 2, 1)]


def counting():
    return torch.arange(25.0).view(5, 5).clone()


class NestedGenericViewsTests(TestCase):
    def test_views_of_an_aliased_input(self):
        def fn(whole, rows):
            whole.add_(1)
            return views(rows)

        x, y = counting(), counting()
        self.assertEqual(torch.compile(fn, fullgraph=True)(x, x[:-1]), fn(y, y[:-1]))

    def test_views_of_a_result_share_its_memory(self):
        def fn(x):
            doubled = x * 2
            return [doubled, *views(doubled)]

        actual, expected = torch.compile(fn, fullgraph=True)(counting()), fn(counting())
        actual[0].neg_()
        expected[0].neg_()
        self.assertEqual(actual, expected)

    def test_library_kernel_reads_such_a_view(self):
        def fn(x):
            diagonal, patches = views(x * 2)
            return diagonal.t() @ diagonal, patches[0] @ patches[1]

        self.assertEqual(torch.compile(fn, fullgraph=True)(counting()), fn(counting()))


if __name__ == "__main__":
    run_tests()

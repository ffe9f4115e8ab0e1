# Owner(s): ["module: dynamo"]

import math
import unittest

import torch
from torch._dynamo.polyfills import builtins as polyfills
from torch._dynamo.test_case import run_tests, TestCase


class ReversedIteratorTests(TestCase):
    def check(self, fn, fullgraph=True):
        compiled = torch.compile(fn, backend="eager", fullgraph=fullgraph)
        self.assertEqual(compiled(torch.ones(2, 3)), fn(torch.ones(2, 3)))

    def test_next_advances(self):
        traces_default = torch.__version__ >= "2.9"

        def fn(x):
            skips = reversed([x, x * 2, x * 3, x * 4])
            taken = next(skips) - next(skips), list(skips)
            return *taken, (next(skips, None) if traces_default else None)

        self.check(fn)

    def test_graph_break(self):
        def fn(x):
            skips = reversed([x, x * 2, x * 3])
            first = next(skips)
            torch._dynamo.graph_break()
            return first, [skip + 1 for skip in skips]

        self.check(fn, fullgraph=False)

    @unittest.skipIf(
        hasattr(polyfills, "_ReversedSequenceIterator"),
        "this release's own iterator is a graph break in math.prod",
    )
    def test_product_of_dynamic_sizes(self):
        def fn(x):
            return x * math.prod(reversed(x.shape))

        compiled = torch.compile(fn, backend="eager", fullgraph=True, dynamic=True)
        for x in (torch.ones(2, 3), torch.ones(4, 5)):
            self.assertEqual(compiled(x), fn(x))

    def test_tensor_stays_a_sequence(self):
        def fn(x):
            rows = reversed(x.cumsum(0))
            return rows[0], rows[-1], len(rows), list(rows), list(rows)

        self.check(fn)

    def test_method_that_returns_a_sequence(self):
        class Stack(list):
            def __reversed__(self):
                return [self[1], self[0]]

        stack = Stack([2, 3])
        self.check(lambda x: x * reversed(stack)[0] + len(reversed(stack)))

    def test_consumers(self):
        def fn(x):
            rows, columns = reversed(x.shape)
            sizes = [1]
            sizes.extend(reversed(x.shape))
            sizes += reversed(range(2))
            return (
                x.view(rows, columns).permute(*reversed(range(2))),
                sizes,
                list(zip(reversed(sizes), sizes)),
                list(enumerate(reversed(sizes))),
                dict(reversed([("a", 1), ("b", 2)])),
                sum(reversed(sizes)),
                max(reversed(sizes)),
                sorted(reversed(sizes)),  # noqa: C414
                "".join(reversed(["a", "b"])),
                torch.Size(reversed(x.shape)),
                3 in reversed(sizes),
            )

        self.check(fn)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

from collections import OrderedDict

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter


class OrderedDictMoveTests(TestCase):
    def test_order_is_kept(self):
        class Cache(OrderedDict):
            pass

        def fn(x, cache):
            cache.move_to_end("a")
            cache.move_to_end("c", last=False)
            return x + cache["a"]

        for kind in (OrderedDict, Cache):
            cache = kind(a=1, b=2, c=3)
            torch.compile(fn, backend="eager")(torch.ones(1), cache)
            self.assertEqual(list(cache.items()), [("c", 3), ("b", 2), ("a", 1)])

    def test_same_keys_in_another_order(self):
        def fn(x, cache):
            cache.move_to_end("a")
            return x + 1

        compiled = torch.compile(fn, backend="eager")
        for keys in ("abc", "acb"):
            cache = OrderedDict.fromkeys(keys)
            compiled(torch.ones(1), cache)
            self.assertEqual("".join(cache), keys[1:] + "a")

    def test_key_moved_between_calls(self):
        def fn(x, cache):
            cache.move_to_end("a")
            return x + 1

        compiled = torch.compile(fn, backend="eager")
        for moved, expected in (("c", "bca"), ("b", "cba"), ("c", "bca")):
            cache = OrderedDict(a=1, b=2, c=3)
            cache.move_to_end(moved)
            compiled(torch.ones(1), cache)
            self.assertEqual("".join(cache), expected)
            self.assertEqual(dict(cache), {"a": 1, "b": 2, "c": 3})

    def test_same_order_does_not_recompile(self):
        def fn(x, cache):
            x = x + 1
            cache.move_to_end("a")
            return x

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter)
        for _ in range(3):
            cache = OrderedDict(a=1, b=2, c=3)
            cache.move_to_end("b")
            compiled(torch.ones(1), cache)
        self.assertEqual(counter.frame_count, 1)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import collections
import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


MAPPINGS = {
    "dict": dict,
    "ordered": collections.OrderedDict,
    "default": lambda **items: collections.defaultdict(None, **items),
}
READS = {
    "getitem": lambda table: table["bias"],
    "popitem": lambda table: table.popitem()[1],
    "delitem": lambda table: table.__delitem__("bias") or 9,
}


@instantiate_parametrized_tests
class DictKeyGuardsTests(TestCase):
    def check(self, fn, make, contents):
        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        x = torch.rand(3)
        for items in contents:
            actual, expected = make(**items), make(**items)
            self.assertEqual(compiled(x, actual), fn(x, expected))
            self.assertEqual(dict(actual), dict(expected))
        return counter.frame_count

    @parametrize("mapping", list(MAPPINGS))
    @parametrize("read", list(READS))
    def test_key_appears(self, mapping, read):
        if torch.__version__ < "2.9" and read == "popitem":
            self.skipTest("popitem() is not traced")
        if torch.__version__ < "2.7" and (read == "delitem" or mapping == "default"):
            self.skipTest("this KeyError is not traced")
        get = READS[read]

        def fn(x, table):
            try:
                return x + get(table)
            except KeyError:
                return -x

        self.check(fn, MAPPINGS[mapping], [{}, {"bias": 4}, {}])

    @unittest.skipIf(torch.__version__ < "2.7", "all keys are always guarded")
    def test_other_keys_do_not_recompile(self):
        def fn(x, table):
            try:
                return x + table["bias"]
            except KeyError:
                return -x

        self.assertEqual(self.check(fn, dict, [{}, {"a": 1}, {"b": 2, "c": 3}]), 1)

    def test_pop_keeps_other_keys(self):
        def fn(x, table):
            return x * table.pop("gain") + table.get("bias", 0)

        self.check(fn, dict, [{"gain": 2}, {"gain": 2, "bias": 5}])

    def test_pop_or_del_beside_a_key_that_changes(self):
        def pop(x, table):
            return x * table.pop("gain")

        def delete(x, table):
            del table["gain"]
            return x + 1

        for fn in (pop, delete):
            self.check(fn, dict, [{"gain": 2, "a": 1}, {"gain": 2, "b": 1}])

    @unittest.skipIf(torch.__version__ < "2.9", "popitem() is not traced")
    def test_popitem_follows_order(self):
        def fn(x, table):
            return x * table.popitem()[1]

        self.check(fn, dict, [{"a": 2, "b": 3}, {"b": 3, "a": 2}])

    def test_result_that_is_assumed_constant(self):
        value = {"gain": 2}

        @torch.compiler.assume_constant_result
        def get():
            return value

        def fn(x):
            try:
                return x + get()["bias"]
            except KeyError:
                return x - 1

        counter, x = CompileCounter(), torch.ones(2)
        self.assertEqual(torch.compile(fn, backend=counter)(x), fn(x))
        self.assertEqual(counter.frame_count, 1)


if __name__ == "__main__":
    run_tests()

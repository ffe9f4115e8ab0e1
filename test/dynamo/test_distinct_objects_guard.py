# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter


class Options:
    pass


DEFAULTS = Options()


class DistinctObjectsGuardTests(TestCase):
    def test_same_object_on_a_later_call(self):
        class Side:
            pass

        def fn(x, query, key):
            return x + 1 if query is key else x - 1

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        x, a, b = torch.ones(2), Side(), Side()
        for pair in ((a, b), (a, a), (b, a), (b, b), (Side(), Side())):
            self.assertEqual(compiled(x, *pair), fn(x, *pair))
        self.assertEqual(counter.frame_count, 2)

    def test_global_object(self):
        def fn(x, options):
            return x * 2 if options is not DEFAULTS else x

        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        for options in (Options(), DEFAULTS):
            self.assertEqual(
                compiled(torch.ones(2), options), fn(torch.ones(2), options)
            )

    def test_result_that_is_assumed_constant(self):
        value = Options()

        @torch.compiler.assume_constant_result
        def get():
            return value

        def fn(x):
            return x + (get() is DEFAULTS) + (DEFAULTS is get())

        counter, x = CompileCounter(), torch.ones(2)
        self.assertEqual(torch.compile(fn, backend=counter)(x), fn(x))
        self.assertEqual(counter.frame_count, 1)

    def test_many_pairs_share_a_guard(self):
        def fn(x, items):
            return x + sum([a is b for a in items for b in items])

        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        x, items = torch.ones(2), [Options() for _ in range(4)]
        self.assertEqual(compiled(x, items), x + 4)
        (entry,) = torch._dynamo.eval_frame._debug_get_cache_entry_list(fn)
        lambdas = entry.guard_manager.root.get_epilogue_lambda_guards()
        # 2.6 has a lambda for the shapes even where they need no guard.
        self.assertEqual(len(lambdas), 2 if torch.__version__ < "2.7" else 1)
        items[3] = items[2]
        self.assertEqual(compiled(x, items), x + 6)


if __name__ == "__main__":
    run_tests()

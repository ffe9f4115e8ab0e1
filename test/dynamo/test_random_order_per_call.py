# Owner(s): ["module: dynamo"]

import random
import unittest

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.variables.misc import RandomVariable
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


def shuffled(rng):
    rows = list(range(8))
    rng.shuffle(rows)
    return rows


def sampled(rng):
    return rng.sample(range(8), 5)


@instantiate_parametrized_tests
class RandomOrderPerCallTests(TestCase):
    @parametrize("pick", [shuffled, sampled], name_fn=lambda pick: pick.__name__)
    @parametrize("own_generator", [False, True])
    def test_new_order_each_call(self, pick, own_generator):
        rng = random.Random() if own_generator else random

        def fn(x):
            return x[pick(rng)] * 2

        def draws(run):
            rng.seed(11)
            return [run(torch.arange(8)) for _ in range(3)], rng.random()

        self.assertEqual(draws(torch.compile(fn, backend="eager")), draws(fn))

    def test_seeded_inside(self):
        def fn(x):
            return x[shuffled(random.Random(3))] * 2

        compiled = torch.compile(fn, backend="eager")
        for _ in range(2):
            self.assertEqual(compiled(torch.arange(8)), fn(torch.arange(8)))

    @unittest.skipUnless(hasattr(RandomVariable, "shuffle"), "shuffle is not traced")
    def test_seeded_inside_is_one_graph(self):
        def fn(x):
            random.seed(3)
            return x[shuffled(random)] * 2 + x[shuffled(random.Random(4))]

        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        for _ in range(2):
            self.assertEqual(compiled(torch.arange(8)), fn(torch.arange(8)))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: inductor"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class ReturnedInputPositionTests(TestCase):
    @parametrize("backend", ("aot_eager", "inductor"))
    def test_other_input_has_a_history(self, backend):
        def fn(hidden, count):
            hidden.mul_(2)
            return count.add_(1), hidden + 1

        def run(fn):
            leaf = torch.arange(4.0, requires_grad=True)
            hidden, count = leaf + 1, torch.full((4,), 10.0)
            returned, result = fn(hidden, count)
            self.assertIs(returned, count)
            (hidden * result).sum().backward()
            return hidden, count, result, leaf.grad

        compiled = torch.compile(fn, backend=backend, fullgraph=True)
        self.assertEqual(run(compiled), run(fn))


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import abc
import types

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


class Plain:
    pass


def shifted(x, state):
    try:
        return x + state.shift
    except AttributeError:
        return -x


@instantiate_parametrized_tests
class MissingAttributeGuardTests(TestCase):
    @parametrize("kind", ["plain", "namespace", "module", "class"])
    def test_attribute_appears(self, kind):
        make = {
            "plain": Plain,
            "namespace": types.SimpleNamespace,
            "module": torch.nn.Module,
            "class": lambda: type("Options", (), {}),
        }[kind]
        state, x = make(), torch.rand(3)
        compiled = torch.compile(shifted, backend="eager", fullgraph=True)
        self.assertEqual(compiled(x, state), -x)
        state.shift = 2
        self.assertEqual(compiled(x, state), x + 2)

    def test_filled_on_first_use(self):
        def fn(x, state):
            try:
                return x + state.first
            except AttributeError:
                state.first = x * 2
                return x

        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        actual, expected = Plain(), Plain()
        for _ in range(3):
            x = torch.rand(3)
            self.assertEqual(compiled(x, actual), fn(x, expected))

    def test_other_attributes_do_not_recompile(self):
        counter = CompileCounter()
        compiled = torch.compile(shifted, backend=counter, fullgraph=True)
        x = torch.rand(3)
        for items in ({}, {"a": 1}, {"b": 2}):
            self.assertEqual(compiled(x, types.SimpleNamespace(**items)), -x)
        self.assertEqual(counter.frame_count, 1)

    def test_result_that_is_assumed_constant(self):
        value = Plain()

        @torch.compiler.assume_constant_result
        def get():
            return value

        def fn(x):
            try:
                return x + get().shift
            except AttributeError:
                return x - 1

        counter, x = CompileCounter(), torch.ones(2)
        self.assertEqual(torch.compile(fn, backend=counter)(x), fn(x))
        self.assertEqual(counter.frame_count, 1)

    def test_class_with_a_metaclass(self):
        options, x = abc.ABCMeta("Options", (), {}), torch.rand(3)
        compiled = torch.compile(shifted, backend="eager", fullgraph=True)
        self.assertEqual(compiled(x, options), -x)
        options.shift = 2
        self.assertEqual(compiled(x, options), x + 2)


if __name__ == "__main__":
    run_tests()

# Owner(s): ["module: dynamo"]

import dataclasses
import functools
import textwrap

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


def make_recorder(log):
    def logged(method):
        @functools.wraps(method)
        def wrapper(self):
            log.append("wrapper")
            return method(self)

        return wrapper

    class Base:
        def inherited(self):
            log.append("inherited")

    class Recorder(Base):
        def __init__(self, announce=False):
            if announce:
                log.append("init")

        def method(self):
            log.append("method")

        def default(self, into=log):
            into.append("default")

        def parent(self):
            super().inherited()

        @logged
        def wrapped(self):
            pass

        @property
        def value(self):
            log.append("property")

        @staticmethod
        def static():
            log.append("static")

        def __call__(self):
            log.append("call")

        def __enter__(self):
            log.append("enter")

        def __exit__(self, *exc):
            log.append("exit")

    return Recorder


def enter(cls):
    with cls():
        pass


USES = {
    "init": lambda cls: cls(True),
    "method": lambda cls: cls().method(),
    "default": lambda cls: cls().default(),
    "inherited": lambda cls: cls().inherited(),
    "super": lambda cls: cls().parent(),
    "wrapped": lambda cls: cls().wrapped(),
    "property": lambda cls: cls().value,
    "static": lambda cls: cls().static(),
    "call": lambda cls: cls()(),
    "with": enter,
}


def make_scaler():
    gain = 2

    class Scaler:
        def apply(self, x):
            return x * gain

    def set_gain(value):
        nonlocal gain
        gain = value

    return Scaler, set_gain


@instantiate_parametrized_tests
class NewObjectClosuresTests(TestCase):
    @parametrize("use", list(USES))
    def test_effect_is_kept(self, use):
        apply = USES[use]

        def fn(x, cls):
            apply(cls)
            return x + 1

        logs = []
        for run in (fn, torch.compile(fn, backend="eager", fullgraph=True)):
            logs.append([])
            cls = make_recorder(logs[-1])
            for _ in range(2):
                run(torch.ones(2), cls)
        self.assertEqual(logs[1], logs[0])

    @parametrize("dynamic", [False, True])
    def test_scalar_is_guarded(self, dynamic):
        cls, set_gain = make_scaler()
        counter = CompileCounter()
        compiled = torch.compile(
            lambda x: cls().apply(x), backend=counter, fullgraph=True, dynamic=dynamic
        )
        x = torch.rand(3)
        for gain in (2, 2, 5, 5):
            set_gain(gain)
            self.assertEqual(compiled(x), x * gain)
        self.assertLessEqual(counter.frame_count, 2)

    def test_read_only_state_compiles_once(self):
        table = {"act": torch.relu, "dims": [0]}

        @dataclasses.dataclass
        class Step:
            gain: float = 2.0
            seen: list = dataclasses.field(default_factory=list)

            def run(self, x, extra=[1]):  # noqa: B006
                self.seen.append(x)
                return table["act"](x).sum(table["dims"]) * self.gain + extra[0]

        def fn(x):
            return Step().run(x) + Step(3.0).run(x)

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        for _ in range(3):
            x = torch.randn(2, 3)
            self.assertEqual(compiled(x), fn(x))
        self.assertEqual(counter.frame_count, 1)

    def test_class_from_a_string(self):
        source = """
            def make(log):
                class Recorder:
                    def __call__(self):
                        log.append("call")
                return Recorder
        """
        scope, log = {"__name__": __name__}, []
        exec(textwrap.dedent(source), scope)
        cls = scope["make"](log)
        torch.compile(lambda x: (cls()(), x + 1), backend="eager")(torch.ones(2))
        self.assertEqual(log, ["call"])

    def test_class_that_is_assumed_constant(self):
        class Reducer:
            def run(self, x, dims=[0]):  # noqa: B006
                return x.sum(dims)

        @torch.compiler.assume_constant_result
        def get():
            return Reducer

        def fn(x):
            return get()().run(x)

        x = torch.ones(2)
        self.assertEqual(torch.compile(fn, backend="eager")(x), fn(x))


if __name__ == "__main__":
    run_tests()

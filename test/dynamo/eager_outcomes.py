# Owner(s): ["module: dynamo"]
"""Compares what a call does, error included, between eager and torch.compile."""

import contextlib
import copy
import sys
import unittest
from pathlib import Path

import torch
import torch._dynamo
from torch._dynamo.exc import TorchRuntimeError, Unsupported
from torch._dynamo.symbolic_convert import InstructionTranslatorBase
from torch._dynamo.test_case import TestCase
from torch._dynamo.testing import CompileCounterWithBackend
from torch.testing._internal.common_utils import parametrize, subtest


sys.path.append(str(Path(__file__).resolve().parents[1] / "inductor"))
from each_device import on_each_device  # noqa: F401


# Older releases cannot trace an exception through `with`, a bare `raise`, `raise from`
# or a class of the user's. They get there by a graph break.
TRACES_ALL_HANDLERS = hasattr(InstructionTranslatorBase, "WITH_EXCEPT_START")


def needs_option(name):
    present = hasattr(torch._dynamo.config, name)
    return unittest.skipUnless(present, f"needs the patch that adds config.{name}")


def traces_suppress():
    def fn(t):
        with contextlib.suppress(KeyError):
            return t + 1

    try:
        torch.compile(fn, backend="eager", fullgraph=True)(torch.ones(1))
    except Unsupported:
        return False
    return True


def cache_entries(fn):
    return len(torch._dynamo.eval_frame._debug_get_cache_entry_list(fn.__code__))


def for_each(name, cases):
    return parametrize(name, [subtest(case, name=key) for key, case in cases.items()])


def ramp(*shape, device="cpu"):
    numel = torch.Size(shape).numel()
    return torch.arange(float(numel), device=device).reshape(shape).clone()


def describe(error):
    if error is None:
        return None
    # A plain RuntimeError may be this subclass.
    cls = RuntimeError if type(error) is TorchRuntimeError else type(error)
    return repr(cls), str(error), describe(error.__cause__)


def modes():
    return {
        "grad": torch.is_grad_enabled(),
        "inference": torch.is_inference_mode_enabled(),
        "autocast": torch.is_autocast_enabled("cpu"),
        "autocast dtype": str(torch.get_autocast_dtype("cpu")),
    }


def outcome(fn, args):
    args = copy.deepcopy(args)
    result = error = None
    with torch.enable_grad():
        try:
            result = fn(*args)
        except Exception as e:
            error = describe(e)
        return {"error": error, "result": result, "args": args, "modes": modes()}


class EagerOutcomeTestCase(TestCase):
    def check(self, fn, *calls, backend="eager", **options):
        """Makes the calls in order, on one compiled function. Returns its counter."""
        torch._dynamo.reset()
        counter = CompileCounterWithBackend(backend)
        compiled = torch.compile(fn, backend=counter, **options)
        for args in calls:
            expected, actual = outcome(fn, args), outcome(compiled, args)
            self.assertEqual(repr(actual["error"]), repr(expected["error"]))
            self.assertEqual(actual, expected)
        return counter

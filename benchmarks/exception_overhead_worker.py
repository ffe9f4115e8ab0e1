"""The half of exception_overhead.py that runs on the torch under test.

It reads a request per line, a JSON list of a method of Session and its arguments,
and answers with a line of JSON.
"""

from __future__ import annotations

import contextlib
import cProfile
import gc
import json
import resource
import sys
import time
from typing import Any, Callable

import models

import torch
from torch._dynamo.utils import counters


CALLS_PER_TURN = 5


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(fn: Callable[[], None]) -> float:
    start = cpu_seconds()
    fn()
    return cpu_seconds() - start


def thousands_of_calls(fn: Callable[[], None]) -> float:
    with cProfile.Profile() as profile:
        fn()
    return sum(entry.callcount for entry in profile.getstats()) / 1000


def wrap(model: torch.nn.Module, wrapper: str) -> Callable[..., torch.Tensor]:
    state = {"busy": False}

    def plain(**inputs: torch.Tensor) -> torch.Tensor:
        return model(**inputs).loss

    def with_finally(**inputs: torch.Tensor) -> torch.Tensor:
        state["busy"] = True
        try:
            return model(**inputs).loss
        finally:
            state["busy"] = False

    if wrapper == "hooks":
        for module in model.modules():
            module.register_forward_pre_hook(lambda module, args: None)
            module.register_forward_hook(lambda module, args, output: output)
    return with_finally if wrapper == "finally" else plain


class Session:
    step: Callable[[], None]
    backend: str

    def warm_up(self, backend: str) -> str:
        """Pays for imports, compiler probes and the precompiled header."""
        x = torch.ones(64, 64, requires_grad=True)
        torch.compile(lambda x: (x @ x).softmax(1).sum(), backend=backend)(x).backward()
        self.backend = backend
        return str(torch.__version__)

    def compile(
        self, name: str, mode: str, wrapper: str, layers: int, count_calls: bool
    ) -> Any:
        training = mode == "training"
        model, inputs = models.build(name, training=training, layers=layers)
        torch._dynamo.reset()
        counters.clear()
        compiled = torch.compile(wrap(model, wrapper), backend=self.backend)

        def step() -> None:
            with torch.set_grad_enabled(training):
                loss = compiled(**inputs)
            if training:
                loss.backward()

        self.step = step
        # A full collection of everything imported would land in some row by chance.
        gc.collect()
        gc.freeze()
        cost = thousands_of_calls(step) if count_calls else seconds(step)
        step()
        return {
            "cost": cost,
            "graphs": counters["stats"]["unique_graphs"],
            "breaks": sum(counters["graph_break"].values()),
        }

    def run(self) -> float:
        """The fastest of a few steps: the first finds the processor's caches cold."""
        times = []
        for _ in range(CALLS_PER_TURN):
            start = time.process_time()
            self.step()
            times.append(time.process_time() - start)
        return min(times)


def main() -> None:
    session = Session()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        with contextlib.redirect_stdout(sys.stderr):
            reply = getattr(session, method)(*arguments)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()

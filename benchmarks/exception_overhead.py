"""What the exception patches cost working code: a stock torch against a patched one.

usage: python benchmarks/exception_overhead.py STOCK_PYTHON PATCHED_PYTHON

Both interpreters need transformers. Each stays alive with an empty Inductor cache
of its own. They compile at the same time on one core, and run in turns, so that a
change in the machine's speed reaches both alike. All times are CPU times, the C++
compiler's included. Name one interpreter twice to see the noise that is left.
The result is a Markdown table.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any


WORKER = Path(__file__).with_name("exception_overhead_worker.py")
CHOICES = {
    "models": ("gpt2", "bert", "llama", "resnet"),
    "modes": ("inference", "training"),
    "wrappers": ("plain", "finally", "hooks"),
}


class Worker:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def send(self, *request: object) -> None:
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def receive(self) -> Any:
        assert self.process.stdout is not None
        reply = self.process.stdout.readline()
        if not reply:
            raise SystemExit(f"{self.process.args!r} failed; see above")
        return json.loads(reply)

    def ask(self, *request: object) -> Any:
        self.send(*request)
        return self.receive()

    def confine(self, cores: set[int]) -> None:
        for thread in os.listdir(f"/proc/{self.process.pid}/task"):
            with contextlib.suppress(ProcessLookupError):  # it has ended since
                os.sched_setaffinity(int(thread), cores)


@contextlib.contextmanager
def start(python: str, threads: int) -> Iterator[Worker]:
    with tempfile.TemporaryDirectory() as cache:
        environment = {
            **os.environ,
            "TORCHINDUCTOR_CACHE_DIR": cache,
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "OMP_NUM_THREADS": str(threads),
            # A thread that spins would count as work.
            "OMP_WAIT_POLICY": "passive",
        }
        with subprocess.Popen(
            [python, str(WORKER)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        ) as process:
            yield Worker(process)


def in_turn(workers: list[Worker], turn: int, *request: object) -> list[Any]:
    """Asks both workers. Which of them goes first alternates."""
    step = -1 if turn % 2 else 1
    return [worker.ask(*request) for worker in workers[::step]][::step]


def together(workers: list[Worker], *request: object) -> list[Any]:
    """Asks both workers at once, and lets them share one core meanwhile."""
    cores = os.sched_getaffinity(0)
    for worker in workers:
        worker.confine({min(cores)})
        worker.send(*request)
    replies = [worker.receive() for worker in workers]
    for worker in workers:
        worker.confine(cores)
    return replies


def percent(ratio: float) -> str:
    return f"{ratio - 1:+.1%}"


def summary(ratios: list[float]) -> str:
    text = percent(statistics.geometric_mean(ratios))
    if len(ratios) > 1:
        text += f" ± {statistics.stdev(ratios) / len(ratios) ** 0.5:.1%}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stock")
    parser.add_argument("patched")
    for name, choices in CHOICES.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument(
        "--backend",
        choices=("inductor", "aot_eager", "eager"),
        default="inductor",
        help="eager times Dynamo alone, and is much quicker",
    )
    parser.add_argument(
        "--count-calls",
        action="store_true",
        help="measure compiling in thousands of function calls, which load leaves alone",
    )
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=200, help="timed turns per row")
    options = parser.parse_args()
    if min(options.layers, options.threads, options.rounds) < 1:
        parser.error("--layers, --threads and --rounds must be at least 1")

    compile_ratios, run_ratios, more_graphs = [], [], False
    rows = itertools.product(options.models, options.modes, options.wrappers)
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(start(python, options.threads))
            for python in (options.stock, options.patched)
        ]
        versions = in_turn(workers, 0, "warm_up", options.backend)
        print("Each cell is stock / patched: torch {} / {}\n".format(*versions))
        unit = "1000 calls" if options.count_calls else "s"
        columns = (
            *("Model", "Mode", "Wrapper", "Graphs", "Breaks"),
            *(f"Compile, {unit}", "Change", "Run, ms", "Change"),
        )
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for row in rows:
            request = "compile", *row, options.layers, options.count_calls
            stock, patched = together(workers, *request)
            times = [in_turn(workers, n, "run") for n in range(options.rounds)]
            compile_ratios.append(patched["cost"] / stock["cost"])
            run_ratios.append(statistics.median(b / a for a, b in times))
            more_graphs |= any(patched[k] > stock[k] for k in ("graphs", "breaks"))
            run = [statistics.median(column) * 1000 for column in zip(*times)]
            cells = [
                *row,
                f"{stock['graphs']} / {patched['graphs']}",
                f"{stock['breaks']} / {patched['breaks']}",
                f"{stock['cost']:.2f} / {patched['cost']:.2f}",
                percent(compile_ratios[-1]),
                f"{run[0]:.3f} / {run[1]:.3f}",
                percent(run_ratios[-1]),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    print("\nGeometric mean of the rows' ratios, with its standard error:")
    print(f"compiling {summary(compile_ratios)}, running {summary(run_ratios)}")
    if more_graphs:
        sys.exit("The patched torch makes more graphs or graph breaks.")


if __name__ == "__main__":
    main()

"""Proves patches: a test fails without the patch, and none fails with it."""

from __future__ import annotations

import queue
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from inductor_patches.errors import Conflict
from inductor_patches.process import in_parallel, Progress
from inductor_patches.proof.pytest_runner import Choice, Run, Runner
from inductor_patches.proof.scratch_torch import ScratchTorch
from inductor_patches.proof.suite import test_files
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch


PROVEN, FIXED_UPSTREAM, BROKEN, NOT_RUN = (
    "proven",
    "fixed-upstream",
    "broken",
    "not-run",
)
# Where a test is skipped for this reason, it is about an option that the patch adds.
# It says nothing of the fault, which upstream may have fixed without that option.
NEEDS_THE_PATCH = "needs the patch"
# The name of the verdict on the whole series, which no patch can have.
TOGETHER = "(all together)"


@dataclass
class Results:
    """The results of a patch's tests on one torch. Tests are named `file::test`."""

    passed: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # with the message
    skipped: dict[str, str] = field(default_factory=dict)
    uncollected: dict[str, str] = field(default_factory=dict)  # files

    def add(self, run: Run) -> None:
        self.uncollected.update(run.import_errors)
        for name, (status, message) in run.outcomes.items():
            if status == "passed":
                self.passed.append(name)
            else:
                (self.failed if status == "failed" else self.skipped)[name] = message

    @property
    def clean(self) -> bool:
        return bool(self.passed) and not (self.failed or self.uncollected)

    @property
    def clean_files(self) -> set[str]:
        def files(*tests: str) -> set[str]:
            return {test.partition("::")[0] for test in tests}

        ran = files(*self.passed, *self.skipped)
        return ran - files(*self.failed, *self.uncollected)

    @property
    def counts(self) -> str:
        skipped = f", {len(self.skipped)} skipped" if self.skipped else ""
        return f"{len(self.passed)} passed{skipped}"


@dataclass(frozen=True)
class Verdict:
    name: str
    result: str
    reason: str
    with_patch: Results | None = None
    without_patch: Results | None = None  # up to the first failure


def run_proofs(
    runner: Runner,
    patch: Patch,
    only: Sequence[str] | None = None,
    first_failure: bool = False,
) -> Results:
    results = Results()
    for module, patterns in patch.proofs.items():
        wanted = only is None or any(t.startswith(f"{module.name}::") for t in only)
        if wanted and not (first_failure and results.failed):
            results.add(
                runner.run(Choice([module], None, only, patterns, first_failure))
            )
    return results


def verify(
    copies: Sequence[ScratchTorch],
    series: Series,
    patches: Sequence[Patch],
    progress: Progress,
) -> Iterator[Verdict]:
    """Judge each patch on stock torch with just what it depends on, one on each copy at a time."""
    idle: queue.SimpleQueue[ScratchTorch] = queue.SimpleQueue()
    for copy in copies:
        idle.put(copy)

    def judge(patch: Patch, report: Progress) -> Verdict:
        def step(what: str) -> None:
            report(f"[{patches.index(patch) + 1}/{len(patches)}] {patch.name}: {what}")

        copy = idle.get()
        try:
            verdict = _judge(copy, series, patch, step)
        finally:
            idle.put(copy)
        step(verdict.result.replace("-", " "))
        return verdict

    return in_parallel(judge, patches, len(copies), progress)


def verify_together(
    copy: ScratchTorch, series: Series, progress: Progress, passed: Collection[str] = ()
) -> Verdict:
    """Run every test file whole, with the whole series, but for those that have `passed`."""
    files = [f for f in test_files(series.everything) if f.name not in passed]
    progress(f"running {len(files)} test files with the whole series")
    results = Results()
    try:
        if files:
            results.add(copy.runner(series.patches, "with").run(Choice(files)))
    except Conflict as conflict:
        return Verdict(TOGETHER, BROKEN, str(conflict))
    progress(f"with the whole series, {results.counts}")
    if results.failed:
        reason = f"{len(results.failed)} failed, first {_first(results.failed)}"
        return Verdict(TOGETHER, BROKEN, reason, results)
    if results.uncollected or not (results.passed or passed):
        return Verdict(TOGETHER, NOT_RUN, _nothing_ran(results), results)
    earlier = f"; {len(passed)} other files had passed" if passed else ""
    return Verdict(TOGETHER, PROVEN, results.counts + earlier, results)


def of_groups(series: Series, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """For each group that was judged whole, the worst verdict on one of its patches."""
    order = (BROKEN, NOT_RUN, PROVEN, FIXED_UPSTREAM)
    groups = []
    for name, members in series.groups.items():
        own = [verdict for verdict in verdicts if verdict.name in members]
        if len(own) == len(members):
            worst = min(own, key=lambda verdict: order.index(verdict.result))
            groups.append(
                replace(worst, name=name, reason=f"{worst.name}: {worst.reason}")
            )
    return groups


def _judge(copy: ScratchTorch, series: Series, patch: Patch, step: Progress) -> Verdict:
    if not patch.proofs:
        return Verdict(patch.name, NOT_RUN, "it names no tests")
    below = series.closure(patch.depends_on)
    if patch.name not in series.names:
        return _judge_without(
            copy, below, patch, "it is listed as fixed upstream", step
        )
    try:
        runner = copy.runner([*below, patch], "with")
    except Conflict as conflict:
        if conflict.patch != patch.name:
            return Verdict(
                patch.name, NOT_RUN, f"{conflict.patch}, which it needs, does not apply"
            )
        return _judge_without(
            copy, below, patch, f"it does not apply to {conflict.path}", step
        )

    step("running its tests with it")
    patched = run_proofs(runner, patch)
    if patched.failed:
        reason = f"{len(patched.failed)} failed with it, first {_first(patched.failed)}"
        return Verdict(patch.name, BROKEN, reason, patched)
    if not (patched.passed or patched.uncollected):
        return Verdict(patch.name, NOT_RUN, _nothing_ran(patched), patched)

    step("running its tests without it")
    # Only a test that passes with the patch can prove it.
    only = None if patched.uncollected else patched.passed
    stock = run_proofs(
        copy.runner(below, "without"),
        patch,
        only,
        first_failure=not patched.uncollected,
    )
    if lost := {
        f: m for f, m in patched.uncollected.items() if f not in stock.uncollected
    }:
        result, reason = BROKEN, f"with it, pytest cannot collect {_first(lost)}"
    elif patched.uncollected:
        result, reason = NOT_RUN, _nothing_ran(patched)
    elif stock.failed:
        failing = next(iter(stock.failed)).rpartition("::")[2]
        result, reason = PROVEN, f"{patched.counts}; without it, {failing} fails"
    elif stock.passed and all(
        test in stock.passed or NEEDS_THE_PATCH in stock.skipped.get(test, "")
        for test in patched.passed
    ):
        result, reason = FIXED_UPSTREAM, f"{stock.counts} without it"
    else:
        result, reason = NOT_RUN, f"without it, {_nothing_ran(stock)}"
    return Verdict(patch.name, result, reason, patched, stock)


def _judge_without(
    copy: ScratchTorch, below: Sequence[Patch], patch: Patch, why: str, step: Progress
) -> Verdict:
    """A patch that cannot be applied is harmless only if torch does not need it."""
    step("running its tests without it")
    try:
        stock = run_proofs(copy.runner(below, "without"), patch, first_failure=True)
    except Conflict as conflict:
        return Verdict(
            patch.name, NOT_RUN, f"{conflict.patch}, which it needs, does not apply"
        )
    if stock.failed:
        result, reason = BROKEN, f"{why}, but stock torch fails {_first(stock.failed)}"
    elif stock.clean:
        result, reason = FIXED_UPSTREAM, f"{stock.counts} without it"
    else:
        result, reason = NOT_RUN, _nothing_ran(stock)
    return Verdict(patch.name, result, reason, None, stock)


def _first(messages: dict[str, str]) -> str:
    name, message = next(iter(messages.items()))
    return f"{name.rpartition('::')[2]} ({message[:120]})"


def _nothing_ran(results: Results) -> str:
    if results.uncollected:
        return f"pytest cannot collect {_first(results.uncollected)}"
    if results.skipped:
        return f"its tests were skipped, first {_first(results.skipped)}"
    return "it names no test that exists"

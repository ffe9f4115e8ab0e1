"""Runs the issues' programs in eager, on stock and on patched torch, and keeps the outputs."""

from __future__ import annotations

import platform
import re
import tempfile
from collections.abc import Iterator, Sequence

from inductor_patches.errors import Error
from inductor_patches.process import Progress
from inductor_patches.proof import examples
from inductor_patches.series.states import APPLIED
from inductor_patches.targets.base import Target
from inductor_patches.upstream.reproducers import (
    needs_issue,
    Recording,
    Reproducer,
    Reproducers,
)


def record(
    target: Target, only: Sequence[str] | None, force: bool, progress: Progress
) -> Iterator[tuple[str, examples.Outcomes, str | None]]:
    """Each program's patch, its outcomes, and the reason if they were not kept."""
    series, store = target.series(), Reproducers()
    named = series.expand(only or ())
    due: list[tuple[examples.Example, Reproducer]] = []
    for patch in series.patches:
        if not (needs_issue(patch) if only is None else patch.name in named):
            continue
        found = store.of(patch)
        if found is None or found.needs_gpu:
            if only is not None:
                why = "needs a GPU" if found else "does not exist"
                raise Error(f"reproducers/{patch.name}.py {why}")
        elif force or only is not None or store.gap(patch, series.release):
            due.append((examples.Example(patch, found.path), found))
    if not due:
        return
    chosen = [example for example, _ in due]
    _check_patched(target, [example.patch.name for example in chosen])

    # The label of a patched wheel is not stock's.
    version = (target.version() or series.release).partition("+")[0]
    machine = f"{platform.system()} {platform.machine()}"
    for got, (example, found) in zip(examples.run(target, chosen, progress), due):
        if not (flaw := _flaw(got)):
            shown = map(_without_scratch_folders, (got.eager, got.stock))
            recording = Recording(
                found.digest, series.release, version, machine, *shown
            )
            store.add(example.patch.name, recording)
        yield example.patch.name, got, flaw


def _check_patched(target: Target, names: Sequence[str]) -> None:
    if target.python is None:
        raise Error(f"no Python is known for {target.root}; name an environment")
    applied = {s.name for s in target.status().patches if s.state == APPLIED}
    if missing := [name for name in names if name not in applied]:
        raise Error(f"the torch in {target.root} lacks {missing[0]}; run `apply` first")


def _flaw(got: examples.Outcomes) -> str | None:
    if got.stock == got.eager:
        return "stock torch agrees with eager"
    if got.patched != got.eager:
        return "patched torch differs from eager"
    return None


def _without_scratch_folders(output: str) -> str:
    """An error may name a generated file, whose folder is another in every run."""
    return re.sub(rf"{re.escape(tempfile.gettempdir())}/\S*/", ".../", output)

"""Makes a script smaller for as long as it shows the same kind of difference."""

from __future__ import annotations

from inductor_patches.search import edits
from inductor_patches.search.cases import Outcome
from inductor_patches.search.schedule import Task


ATTEMPTS = 60
INDUCTOR = "inductor"


def shrink(search: str, outcome: Outcome) -> Task[tuple[Outcome, str]]:
    """Returns a difference on Inductor, and the earliest backend that has it too.

    A fault before Inductor is shrunk without it, as that builds no kernel.
    """
    early = yield _job(search, outcome, "aot_eager")
    if _alike(early, outcome):
        early = yield from _shrink(search, early)
        confirmed = yield _job(search, early, None)
        if _alike(confirmed, outcome):
            earliest = yield _job(search, early, "eager")
            return confirmed, "eager" if _alike(earliest, outcome) else "aot_eager"
    return (yield from _shrink(search, outcome)), INDUCTOR


def _alike(attempt: Outcome, original: Outcome) -> bool:
    # A hang has the kind of a crash, but is another fault, or just a busy machine.
    return attempt.kind == original.kind and not attempt.hung


def _job(search: str, outcome: Outcome, backend: str | None) -> dict[str, str]:
    return {"search": search, "script": edits.with_backend(outcome.script, backend)}


def _shrink(search: str, best: Outcome) -> Task[Outcome]:
    failed: set[str] = set()
    seen = {edits.Script(best.script).text()}
    for _ in range(ATTEMPTS):
        for name, script in edits.smaller(best.script, best.label, best.positions):
            if name not in failed and script not in seen:
                break
        else:
            break
        seen.add(script)
        outcome = yield {"search": search, "script": script}
        if _alike(outcome, best):
            best = outcome
        else:
            failed.add(name)
    return best

"""Takes a case from its draw to its verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inductor_patches.search import edits, shrinking
from inductor_patches.search.cases import Case, DIFFERENT, KNOWN, Outcome
from inductor_patches.search.known import Known
from inductor_patches.search.schedule import Task


@dataclass(frozen=True)
class Finding:
    case: Case
    outcome: Outcome
    backend: str | None = None  # the earliest with the difference, if it was shrunk
    known: Known | None = None

    @property
    def likeness(self) -> tuple[str, ...]:
        """Equal for differences that probably have one cause."""
        subject = "" if self.case.search == "programs" else self.case.subject
        operations = edits.operations(self.outcome.script)
        return (self.case.search, subject, self.outcome.kind, *operations)


def examine(case: Case, known: Sequence[Known], shrink: bool) -> Task[Finding]:
    outcome = yield {"search": case.search, "name": case.name, "subject": case.subject}
    backend = entry = None
    if outcome.result == DIFFERENT:
        entry = next((k for k in known if k.covers(case, outcome, shrunk=False)), None)
        # Each attempt to shrink a hang could take the whole timeout.
        if shrink and not entry and not outcome.hung:
            outcome, backend = yield from shrinking.shrink(case.search, outcome)
            entry = next(
                (k for k in known if k.covers(case, outcome, shrunk=True)), None
            )
    if outcome.script:
        outcome = replace(outcome, script=edits.Script(outcome.script).text())
    if entry:
        outcome = replace(outcome, result=KNOWN)
    return Finding(case, outcome, backend, entry)

"""Names the cases of a search, and says how one went."""

from __future__ import annotations

import itertools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from inductor_patches.errors import Error


# op_db is imported last, as that freezes some of torch's global flags.
SEARCHES = ("programs", "sequences", "operators")
QUICK = {"programs": 10, "sequences": 2, "operators": 12}
PROGRAMS = 200  # by default; the other searches take each subject once

SAME, DIFFERENT, KNOWN, NOT_COMPARED = "same", "different", "known", "not-compared"


class Case(NamedTuple):
    """Its name seeds every choice in it."""

    search: str
    name: str  # SUBJECT/SEED.ROUND

    @property
    def subject(self) -> str:
        return self.name.rpartition("/")[0]


def draw(
    search: str, subjects: Sequence[str], seed: int, count: int | None
) -> list[Case]:
    """Goes round the subjects in a seeded order, so a larger count keeps the smaller."""
    if count is None:
        count = PROGRAMS if search == "programs" else len(subjects)
    order = sorted(subjects, key=lambda name: random.Random(f"{name}/{seed}").random())
    names = (f"{name}/{seed}.{turn}" for turn in range(count) for name in order)
    return [Case(search, name) for name in itertools.islice(names, count)]


def check_name(name: str) -> None:
    if not re.fullmatch(r".+/-?\d+\.\d+", name):
        raise Error(f"{name!r} is not a case's name, which is SUBJECT/SEED.ROUND")


@dataclass(frozen=True)
class Outcome:
    result: str
    script: str = ""
    kind: str = ""  # of a difference; shrinking keeps it
    detail: str = ""
    label: str = ""  # what `run` yielded it as
    positions: Sequence[int] = ()  # where it is in that
    hung: bool = False

    @staticmethod
    def of(notes: dict[str, Any]) -> Outcome:
        """From what a fork noted."""
        if "bug" in notes:
            raise Error(f"the search itself has failed:\n{notes['bug']}")
        if "script" not in notes:
            died = notes.get("died")
            reason = f"before compiling, {died}" if died else notes["reason"]
            return Outcome(NOT_COMPARED, detail=reason)
        if "died" in notes:
            script, hung = notes["script"], "hung" in notes
            return Outcome(DIFFERENT, script, "crash", notes["died"], hung=hung)
        if "kind" in notes:
            found = {k: v for k, v in notes.items() if k in Outcome.__annotations__}
            return Outcome(DIFFERENT, **found)
        if not notes["graphs"]:
            return Outcome(NOT_COMPARED, notes["script"], detail="nothing was compiled")
        return Outcome(SAME, notes["script"])

"""The differences that are known to remain, each with its reason."""

from __future__ import annotations

import configparser
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.search.cases import Case, Outcome, SEARCHES


OWN = Path(__file__).with_name("known-differences.txt")
_FIELDS = ("search", "reason", "releases", "symptom")
_PATTERNS = ("case", "difference", "script")


@dataclass(frozen=True)
class Known:
    name: str
    search: str
    reason: str
    releases: Sequence[str]  # all, if empty
    patterns: dict[str, re.Pattern[str]]
    symptom: str = ""  # in a user's words, for the catalogue

    def covers(self, case: Case, outcome: Outcome, shrunk: bool) -> bool:
        """A long script has something of everything, so only a shrunk one can match."""
        texts = {"case": case.name, "difference": f"{outcome.kind}: {outcome.detail}"}
        if shrunk:
            texts["script"] = outcome.script
        return case.search == self.search and all(
            key in texts and pattern.search(texts[key])
            for key, pattern in self.patterns.items()
        )


def read(path: Path, release: str) -> list[Known]:
    """The entries for that release."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(path.read_text(), str(path))
    except (configparser.Error, UnicodeDecodeError) as error:
        raise Error(f"{path} is not a list of known differences: {error}") from None
    entries = [_entry(path, name, dict(parser[name])) for name in parser.sections()]
    return [each for each in entries if not each.releases or release in each.releases]


def _entry(path: Path, name: str, fields: dict[str, str]) -> Known:
    where = f"{path}: [{name}]"
    if unknown := fields.keys() - {*_FIELDS, *_PATTERNS}:
        raise Error(f"{where} has an unknown field, {min(unknown)}")
    if fields.get("search") not in SEARCHES:
        raise Error(f"{where} needs a search: one of {', '.join(SEARCHES)}")
    if not (reason := " ".join(fields.get("reason", "").split())):
        raise Error(f"{where} needs a reason")
    try:
        patterns = {
            key: re.compile(fields[key]) for key in _PATTERNS if fields.get(key)
        }
    except re.error as error:
        raise Error(f"{where} has a bad pattern: {error}") from None
    if not patterns:
        raise Error(
            f"{where} needs one of {', '.join(_PATTERNS)}, or it would hide all"
        )
    releases = fields.get("releases", "").split()
    symptom = " ".join(fields.get("symptom", "").split())
    return Known(name, fields["search"], reason, releases, patterns, symptom)

"""The programs that show a patch's fault in an issue, and what they printed in real runs."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.resources import data_root, write_whole
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch


GPU_MARK = "# Needs a GPU"  # starts a program that `record` does not run
NO_PROGRAM, NOT_RECORDED, STALE = "no program", "no output", "stale output"


@dataclass(frozen=True)
class Recording:
    program: str  # its digest
    release: str
    version: str  # of the torch that ran it
    machine: str
    eager: str
    stock: str


@dataclass(frozen=True)
class Reproducer:
    path: Path
    program: str
    stored: Recording | None  # perhaps of an earlier program

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.program.encode()).hexdigest()[:16]

    @property
    def needs_gpu(self) -> bool:
        return self.program.startswith(GPU_MARK)

    @property
    def recording(self) -> Recording | None:
        """Of this very program."""
        current = self.stored and self.stored.program == self.digest
        return self.stored if current else None


def needs_issue(patch: Patch) -> bool:
    return not patch.trailers("Upstream-issue")


class Reproducers:
    def __init__(self) -> None:
        self._path = data_root() / "reproducers" / "outputs.json"
        try:
            stored = json.loads(self._path.read_bytes()) if self._path.exists() else {}
            self._stored = {name: Recording(**row) for name, row in stored.items()}
        except (ValueError, TypeError, AttributeError):
            raise Error(f"{self._path} is damaged; restore it, or delete it") from None

    def of(self, patch: Patch) -> Reproducer | None:
        """`reproducers/NAME.py`, or else the example that `build` shows."""
        for folder in ("reproducers", "examples"):
            if (path := data_root() / folder / f"{patch.name}.py").is_file():
                program = path.read_text("utf-8", errors="replace")
                return Reproducer(path, program, self._stored.get(patch.name))
        return None

    def gap(self, patch: Patch, release: str) -> str | None:
        """What the draft of its issue lacks, on that release."""
        if (found := self.of(patch)) is None:
            return NO_PROGRAM
        if found.needs_gpu or (found.recording and found.recording.release == release):
            return None
        return STALE if found.stored else NOT_RECORDED

    def gaps(self, series: Series) -> dict[str, list[str]]:
        """The patches whose drafts lack something, by what they lack."""
        found: dict[str, list[str]] = {}
        for patch in filter(needs_issue, series.patches):
            if gap := self.gap(patch, series.release):
                found.setdefault(gap, []).append(patch.name)
        return found

    def add(self, name: str, recording: Recording) -> None:
        self._stored[name] = recording
        rows = {name: asdict(row) for name, row in sorted(self._stored.items())}
        write_whole(self._path, json.dumps(rows, indent=1).encode() + b"\n")

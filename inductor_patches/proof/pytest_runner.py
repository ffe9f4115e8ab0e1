"""Runs test files in one Python, surviving crashes and hangs."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from inductor_patches.errors import Error
from inductor_patches.process import Progress
from inductor_patches.proof.launchers import Launcher
from inductor_patches.resources import probe


_USAGE_ERROR = 4  # An exit status of pytest


class Outcome(NamedTuple):
    status: str  # "passed" (or failed as expected), "failed" or "skipped"
    message: str = ""


@dataclass
class Run:
    """What a journal says about one run. Tests are named `file.py::Class::test`."""

    log: Path
    import_errors: dict[str, str] = field(default_factory=dict)  # by file name
    collected: list[str] | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    running: str | None = None

    def having(self, status: str) -> list[str]:
        return [name for name, got in self.outcomes.items() if got.status == status]

    @property
    def finished(self) -> bool:
        if self.import_errors:
            return True
        return self.collected is not None and set(self.collected) <= set(self.outcomes)


@dataclass(frozen=True)
class Choice:
    """Which tests to run. Each field that is given narrows the choice."""

    files: Sequence[Path]
    keyword: str | None = None  # as pytest's -k
    only: Sequence[str] | None = None  # full names
    patterns: Sequence[str] | None = None  # for `test` or `Class::test`
    first_failure: bool = False  # the run ends there


def _read_journal(journal: Path) -> Run:
    run = Run(journal.with_suffix(".log"))
    text = journal.read_text(encoding="utf-8") if journal.exists() else ""
    for line in text.splitlines():
        try:
            event = json.loads(line)
        except ValueError:
            continue  # Cut off by a kill or a full disk. That test runs again.
        if event["event"] == "not-imported":
            run.import_errors[event["file"]] = event["message"]
        elif event["event"] == "collected":
            run.collected, run.running = event["tests"], None
        elif event["event"] == "start":
            run.running = event["test"]
        else:
            run.outcomes[event["test"]] = Outcome(event["outcome"], event["message"])
            run.running = None
    return run


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


class Runner:
    """One Python and its torch. The results in `folder` are reused.

    `env` must name an Inductor cache that no other torch uses: its keys do not cover
    headers, which a patch may change.
    """

    def __init__(
        self,
        launcher: Launcher,
        folder: Path,
        timeout: float,
        progress: Progress = lambda _: None,
        *,
        env: Mapping[str, str],
        machine_facts: Path | None = None,
    ) -> None:
        self.launcher = launcher
        self.folder = folder
        self.timeout = timeout
        self.progress = progress
        self.env = env
        self.machine_facts = machine_facts

    def run(self, choice: Choice, fresh: bool = False) -> Run:
        contents = [
            hashlib.sha256(file.read_bytes()).hexdigest() for file in choice.files
        ]
        key = digest(str(self.launcher.python), repr(choice), contents)
        journal = self.folder / f"{choice.files[0].stem}-{key}.jsonl"
        self.folder.mkdir(parents=True, exist_ok=True)
        run = _read_journal(journal)
        # A missing package may have been installed since, so imports are retried.
        if fresh or run.import_errors:
            journal.unlink(missing_ok=True)
            run.log.unlink(missing_ok=True)
            run = _read_journal(journal)
        if run.finished:
            self.progress("reusing the results")
        while not (run.finished or (choice.first_failure and run.having("failed"))):
            count = "" if choice.only is None else f" {len(choice.only)} of its tests"
            self.progress(f"{'continuing' if run.outcomes else 'running'}{count}")
            done = len(run.outcomes)
            status = self._pytest(choice, run, journal)
            run = _read_journal(journal)
            if status == _USAGE_ERROR and run.running is None and not run.import_errors:
                journal.unlink()
                raise Error(f"pytest refused its arguments; see {run.log}")
            if run.finished:
                break
            ending = f"signal {-status}" if status < 0 else f"exit status {status}"
            message = f"crashed or timed out ({ending})"
            if run.running is not None:
                event = {"event": "end", "test": run.running, "outcome": "failed"}
            elif len(run.outcomes) == done:
                event = {"event": "not-imported", "file": choice.files[0].name}
            else:
                continue
            with journal.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({**event, "message": message}) + "\n")
            run = _read_journal(journal)
        return run

    def _pytest(self, choice: Choice, run: Run, journal: Path) -> int:
        with journal.open("a", encoding="utf-8") as file:
            file.write("\n")  # Ends a line that was cut off.
        # An empty working folder: in a PyTorch tree, `import torch` finds the sources.
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            shutil.copy(probe("pytest_journal"), scratch)
            shutil.copy(probe("vector_support"), scratch)
            (scratch / "pytest.ini").write_text("[pytest]\n")
            request = {
                "journal": str(journal),
                "only": choice.only,
                "patterns": choice.patterns,
                "machine_facts": self.machine_facts and str(self.machine_facts),
                "done": list(run.outcomes),
                "timeout": self.timeout,
            }
            (scratch / "request.json").write_text(json.dumps(request))
            env = {
                "INDUCTOR_PATCHES_REGRESS": str(scratch / "request.json"),
                **self.env,
            }
            arguments = [
                *(*map(str, choice.files), "-v"),
                *("-p", "pytest_journal", "-p", "no:cacheprovider"),
                *(
                    "-c",
                    "pytest.ini",
                    "--rootdir",
                    os.path.commonpath([file.parent for file in choice.files]),
                ),
                # Upstream's conftest.py serves its CI, and needs one version of pytest.
                "--noconftest",
                # PyTorch's logging tests count handlers, and this plugin adds its own.
                *("-p", "no:logging"),
                *("--assert=plain", "--tb=short", "-p", "no:warnings"),
                *(["-k", choice.keyword] if choice.keyword else []),
                *(["-x"] if choice.first_failure else []),
            ]
            return self.launcher.pytest(arguments, scratch, env, run.log)

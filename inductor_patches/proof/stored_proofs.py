"""Keeps `matrix`'s verdicts in `proofs/RELEASE.json`, each with a digest of what it judged."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.proof.suite import test_files
from inductor_patches.proof.verify import FIXED_UPSTREAM, PROVEN, TOGETHER, Verdict
from inductor_patches.resources import data_root, is_editable, write_whole
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch


_FILES = "(files that pass together)"


class StoredProofs:
    def __init__(self, series: Series, path: Path | None = None) -> None:
        self.series = series
        self.path = path or data_root() / "proofs" / f"{series.release}.json"
        self._digests = {
            patch.name: _of_patch(series, patch) for patch in series.everything
        }
        self._files = _of_files(series)
        self._digests[TOGETHER] = _digest(
            series.patches, map(str.encode, sorted(self._files.values()))
        )
        try:
            stored = json.loads(self.path.read_bytes()) if self.path.exists() else {}
            self._current = {
                name: Verdict(name, stored[name]["result"], stored[name]["reason"])
                for name, digest in self._digests.items()
                if name in stored and stored[name]["digest"] == digest
            }
            digests = stored.get(_FILES, "").split()
            # The test files that have passed with the whole series, as both are today.
            self.passed_files = {f for f, d in self._files.items() if d in digests}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Error(f"{self.path} is damaged; restore it, or delete it") from None

    def current(self, name: str) -> Verdict | None:
        """The verdict on the patch as it is today, or on the series for TOGETHER."""
        return self._current.get(name)

    def holds(self, name: str) -> bool:
        verdict = self.current(name)
        return verdict is not None and verdict.result in (PROVEN, FIXED_UPSTREAM)

    @property
    def stale(self) -> list[str]:
        return [name for name in self._digests if name not in self._current]

    def add(self, verdict: Verdict) -> None:
        """An installed tool has nowhere to keep it."""
        self._current[verdict.name] = verdict
        if verdict.name == TOGETHER and verdict.with_patch:
            self.passed_files |= verdict.with_patch.clean_files
        entries: dict[str, object] = {
            name: {
                "digest": self._digests[name],
                "result": v.result,
                "reason": v.reason,
            }
            for name, v in sorted(self._current.items())
        }
        if self.passed_files:
            entries[_FILES] = " ".join(
                sorted(map(self._files.__getitem__, self.passed_files))
            )
        if is_editable():
            write_whole(self.path, json.dumps(entries, indent=1).encode() + b"\n")


def _of_patch(series: Series, patch: Patch) -> str:
    """Of what `verify` applies and runs. Messages and offsets do not count."""
    applied = series.closure([patch.name, *patch.depends_on])
    proofs = repr(patch.trailers("Proof")).encode()
    return _digest(applied, [proofs, *patch.tests.values()])


def _of_files(series: Series) -> dict[str, str]:
    """For each test file's name, of that file, every helper and the whole series."""
    texts: dict[Path, bytes] = {}
    for patch in series.everything:
        texts.update(
            {patch.data_root / path: text for path, text in patch.tests.items()}
        )
        texts.update({path: path.read_bytes() for path in patch.series_tests})
    files = {path.name: texts.pop(path) for path in test_files(series.everything)}
    shared = _digest(series.patches, [texts[path] for path in sorted(texts)]).encode()
    return {name: _digest((), [shared, text]) for name, text in files.items()}


def _digest(patches: Iterable[Patch], rest: Iterable[bytes]) -> str:
    changes = (file.identity for patch in patches for file in patch.files)
    return hashlib.sha256(b"\0".join([*changes, *rest])).hexdigest()[:16]

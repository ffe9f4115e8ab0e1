"""The tables of `docs/faults.md`: what goes wrong on stock torch, and on which releases."""

from __future__ import annotations

import re

from inductor_patches.maintain.table_text import every_patch, Matrix, spans, table
from inductor_patches.proof.stored_proofs import StoredProofs
from inductor_patches.proof.verify import FIXED_UPSTREAM
from inductor_patches.search import known
from inductor_patches.series.patch import KINDS, Patch


_HEADINGS = ("Wrong results", "Crashes", "Lost errors", "Graph breaks", "Slow kernels")
_AFFECTED, _UNKNOWN = "affected", "unknown"
_REPORT = re.compile(r"/(?:issues|pull)/(\d+)$")


def render(matrix: Matrix) -> str:
    sections = []
    patches = sorted(every_patch(matrix), key=lambda patch: patch.topic)
    for kind, heading in zip(KINDS, _HEADINGS):
        rows = [_row(matrix, p) for p in patches if p.kind == kind]
        if rows:
            header = ["Symptom", "Affects", "No patch for", "Patch", "Upstream"]
            sections.append(f"## {heading}\n\n{table([header, *rows])}\n")
    return "".join(sections) + _left_by_searches(matrix)


def _row(matrix: Matrix, patch: Patch) -> list[str]:
    states = [_state(proofs, patch.name) for proofs in matrix]
    symptom = patch.trailers("Symptom") or [patch.subject.rpartition("] ")[2]]
    return [
        symptom[0],
        spans(matrix, states, _AFFECTED),
        spans(matrix, states, _UNKNOWN),
        f"`{patch.name}`",
        _reports(patch),
    ]


def _state(proofs: StoredProofs, name: str) -> str:
    verdict = proofs.current(name)
    if verdict and verdict.result == FIXED_UPSTREAM:
        return ""
    if name in proofs.series.names:
        return _AFFECTED
    return "" if name in proofs.series.fixed_upstream else _UNKNOWN


def _reports(patch: Patch) -> str:
    """The reports of this very fault, or else those that are related to it."""
    own = patch.trailers("Upstream-issue") + patch.trailers("Backport-of")
    links = [
        f"[#{number[1]}]({url})"
        for url in own or patch.trailers("Upstream-reference")
        if (number := _REPORT.search(url))
    ]
    return ("near " if links and not own else "") + ", ".join(links)


def _left_by_searches(matrix: Matrix) -> str:
    releases = [proofs.series.release for proofs in matrix]
    left = {k.name: k for release in releases for k in known.read(known.OWN, release)}
    rows = [
        [k.symptom, ", ".join(k.releases) or "any", k.reason, f"`{k.name}`"]
        for k in left.values()
    ]
    if not rows:
        return ""
    header = ["Symptom", "Release", "Reason", "Known difference"]
    return f"## Not fixed: found by the searches\n\n{table([header, *rows])}\n"

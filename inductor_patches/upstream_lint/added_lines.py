"""Tells which patch wrote each line of a patched file."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from inductor_patches.series.patch import Patch
from inductor_patches.series.plan import Content, Plan


Authors = dict[str, dict[int, str]]  # by path and line number, a patch's name


def authors(plan: Plan, patches: Iterable[Patch]) -> Authors:
    """Applies the patches to `plan`. PyTorch's own lines have no entry."""
    found: Authors = {}
    for patch in patches:
        before = {path: plan.read(path) for path in (*patch.paths, *patch.tests)}
        for path, after in plan.apply(patch).items():
            found[path] = _carried(found.get(path, {}), before[path], after, patch.name)
    return found


def _carried(
    known: dict[int, str], before: Content, after: Content, name: str
) -> dict[int, str]:
    old, new = (before or b"").splitlines(), (after or b"").splitlines()
    lines = dict.fromkeys(range(1, len(new) + 1), name)
    for start, moved, size in difflib.SequenceMatcher(
        None, old, new
    ).get_matching_blocks():
        for step in range(1, size + 1):
            if start + step in known:
                lines[moved + step] = known[start + step]
            else:
                del lines[moved + step]
    return lines

"""The commit of a patch: what the tool writes in it, and how much of it is still the tool's."""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from inductor_patches.errors import check_format, Conflict
from inductor_patches.git import EXECUTABLE, Git, NewCommit
from inductor_patches.selection import stamp
from inductor_patches.series.catalogue import STAMP
from inductor_patches.series.diff import blob_id, Mismatch
from inductor_patches.series.merging import MergingPlan
from inductor_patches.series.model import Series
from inductor_patches.series.patch import is_own, Patch, trailer_values
from inductor_patches.series.plan import Changes, Plan, Reader


FORMAT = 2  # for an own patch, and for the stamp of a selection; the others have 1
TRAILER = "Inductor-patches"


@dataclass(frozen=True)
class PatchCommit:
    commit: str
    name: str
    subject: str
    message: str  # without our trailer
    release: str | None  # None if plain git made the commit
    digest: str | None
    seal: str | None  # None also if an earlier release of the tool made it

    @staticmethod
    def parse(commit: str, message: str) -> PatchCommit:
        fields = dict(
            re.findall(r"(\w+)=(\S+)", " ".join(trailer_values(message, TRAILER)))
        )
        if fields:
            check_format(fields.get("format"), FORMAT, f"commit {commit[:12]}")
        return PatchCommit(
            commit,
            trailer_values(message, "Patch-name")[0],
            message.partition("\n")[0],
            re.sub(rf"(?m)^{TRAILER}:.*", "", message),
            *map(fields.get, ("release", "digest", "seal")),
        )

    def changes(self, git: Git) -> Changes:
        if git.read(f"{self.commit}^") is None:  # the first commit of a shallow clone
            return {}
        paths = git.changed_paths(f"{self.commit}^", self.commit)
        git.prefetch(f"{self.commit}{side}:{p}" for p in paths for side in ("", "^"))
        return git.read_files(self.commit, paths)

    def former_modes(self, git: Git) -> dict[str, bool]:
        """Whether each file was executable whose mode it changes, or which it deletes."""
        if not is_own(self.name):  # the series does neither
            return {}
        paths = list(self.changes(git))
        before, after = (git.modes(self.commit + side, paths) for side in ("^", ""))
        return {p: m == EXECUTABLE for p, m in before.items() if m != after.get(p)}


@dataclass(frozen=True)
class Share:
    """What the patch, and not the user, has put in a commit."""

    changes: Changes
    whole: bool = False  # the commit has nothing else, so it may be dropped
    proven: bool = True  # otherwise `changes` may hold some of the user's too


def commit_for(
    patch: Patch,
    series: Series,
    before: Reader,
    changes: Changes,
    executables: Mapping[str, bool],
    selective: bool,
) -> NewCommit:
    """A tool that knows only format 1 must not undo what is `selective`."""
    record = (
        f"{TRAILER}: format={FORMAT if selective else 1} release={series.release} "
        f"digest={patch.digest(with_tests=True)} "
        f"seal={_seal(patch.message, before, changes)}"
    )
    message = f"{patch.message}\n{record}"
    return NewCommit(message, changes, patch.author, patch.date, executables)


def own_share(git: Git, ours: PatchCommit, series: Series | None) -> Share:
    changes = ours.changes(git)
    tests = trailer_values(ours.message, "Test")

    def among(paths: Iterable[str]) -> Changes:
        return {path: changes[path] for path in paths if path in changes}

    def sealed(part: Changes) -> bool:
        return ours.seal == _seal(
            ours.message, lambda path: git.read(f"{ours.commit}^:{path}"), part
        )

    if sealed(changes):
        return Share(changes, whole=True)
    if ours.name == STAMP:
        plan = Plan(lambda path: git.read(f"{ours.commit}:{path}"), with_tests=False)
        stripped = stamp.strip(plan, series)
        alone = stripped == git.read_files(f"{ours.commit}^", list(changes))
        whole = alone and _same(ours.message, stamp.MESSAGE)
        return Share(among(stamp.paths(series)), whole)
    patch = next(
        (p for p in (series.patches if series else ()) if p.name == ours.name), None
    )
    if patch and series:
        if share := _replayed(git, ours, changes, patch, series):
            return share
    # Another version of the patch, to which the user may have added files.
    in_torch = [path for path in changes if path.startswith("torch/")]
    today = patch.paths if patch else []
    existed = [p for p in in_torch if git.read(f"{ours.commit}^:{p}") is not None]
    for paths in (in_torch, today, [*today, *existed]):
        if sealed(part := among([*paths, *tests])):
            return Share(part)
    return Share(among([*in_torch, *tests]), proven=False)


def _replayed(
    git: Git, ours: PatchCommit, changes: Changes, patch: Patch, series: Series
) -> Share | None:
    """Compares the commit with what today's patch gives on the same parent."""
    plan = MergingPlan(git, f"{ours.commit}^", series, only=patch)
    with contextlib.suppress(Conflict, Mismatch):
        if ours.digest == patch.digest(with_tests=True):
            made = plan.apply(patch)
            return Share(made, made == changes and _same(ours.message, patch.message))
        # Plain git makes a commit of each part, and may leave out the tests.
        part = trailer_values(ours.message, "Patch-part")
        files = [file for file in patch.files if file.path in changes]
        made = {
            f.path: plan.edit(patch, f) for f in files if not part or f.path in part
        }
        tests = trailer_values(ours.message, "Test")
        made.update({p: patch.tests.get(p) for p in tests if p in changes})
        if ours.digest is None and files and made and made.items() <= changes.items():
            message = patch.split(part)[0].message
            return Share(made, made == changes and _same(ours.message, message))
    return None


def _same(message: str, other: str) -> bool:
    return message.split() == other.split()


def _seal(message: str, before: Reader, changes: Changes) -> str:
    """A digest of a commit's message and changes, which any amendment breaks."""
    words = message.split()
    for path, content in sorted(changes.items()):
        sides = (before(path), content)
        words += [path, *("-" if side is None else blob_id(side) for side in sides)]
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]

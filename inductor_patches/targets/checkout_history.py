"""Finds the patches' commits in a checkout's history, and takes them out again."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from inductor_patches.errors import Conflict
from inductor_patches.git import EXECUTABLE, Git, NewCommit
from inductor_patches.series import catalogue
from inductor_patches.series.merging import MergingPlan
from inductor_patches.series.model import Series
from inductor_patches.series.patch import OWN, trailer_values
from inductor_patches.series.plan import Changes, Content, Outcome, Plan
from inductor_patches.targets.patch_commits import own_share, PatchCommit


# PyTorch's whole history takes seconds to read. Older commits are recognised by content.
SEARCH_DEPTH = 5000


@dataclass
class Move:
    """New commits on top of `base`, which is HEAD or lies just below our own commits."""

    base: str
    commits: list[NewCommit]
    outcome: Outcome
    series: Series | None


class History:
    def __init__(self, git: Git, head: str) -> None:
        self.git = git
        self.head = head
        self.commits: list[
            PatchCommit
        ] = []  # ours that still have effect, oldest first
        self.undone = MergingPlan(git, head, None)  # the files without them
        modes: dict[str, bool] = {}
        unreverted = self._unreverted()
        git.prefetch(f"{ours.commit}^" for ours in unreverted)
        for ours in unreverted:
            try:
                undone = self._undo(self.undone, ours, ours.changes(git))
                if not (self._undo_modes(modes, ours) or undone):
                    continue
            except Conflict:  # someone has built on it, so it is there
                pass
            self.commits.insert(0, ours)

    def read(self, path: str) -> Content:
        return self.git.read(f"{self.head}:{path}")

    def present(self, series: Series) -> list[str]:
        """The patches that the files hold, with or without a commit."""
        plan = MergingPlan(self.git, self.head, series)
        return [patch.name for patch in plan.peel(series.patches)]

    def current(self, series: Series) -> set[str]:
        """The patches that are applied as the series has them today."""
        known, present = digests(series, self.commits), self.present(series)
        return {
            patch.name
            for patch in series.patches
            if known.get(patch.name) == patch.digest(with_tests=True)
            or (patch.name in present and patch.name not in known)
            or (
                patch.name in present
                and known[patch.name] is None
                and all(self.read(path) == test for path, test in patch.tests.items())
            )
        }

    def take_out(
        self, series: Series | None, commits: Sequence[PatchCommit]
    ) -> tuple[Move, Plan]:
        """Drop the commits that are on top, unpublished and wholly ours; revert the others."""
        head, left = self.head, []
        for ours in commits:
            own = series
            if ours.release in catalogue.releases() and not (
                series and series.release == ours.release
            ):
                own = catalogue.load(str(ours.release))
            left.append((ours, own_share(self.git, ours, own)))
        while left and left[-1][0].commit == head and left[-1][1].whole:
            if not (parent := self._droppable(head)):
                break
            head = parent
            left.pop()
        move = Move(head, [], Outcome(), series)
        plan = MergingPlan(self.git, head, series)
        for ours, share in reversed(left):
            message = f'Revert "{ours.subject}"\n\nThis reverts commit {ours.commit}.'
            changes = self._undo(plan, ours, share.changes)
            modes = ours.former_modes(self.git)
            changes.update({path: plan.read(path) for path in modes})
            move.commits.append(NewCommit(message, changes, executables=modes))
        if unproven := [ours.commit[:12] for ours, share in left if not share.proven]:
            move.outcome.notes.append(
                "these commits stay in the history, and any change of yours that they "
                f"make under torch/ is reverted with them: {', '.join(unproven)}"
            )
        return move, plan

    def _unreverted(self) -> list[PatchCommit]:
        """The newest commit of each patch, or of each part of one, as plain git makes them."""
        found: dict[tuple[str, ...], PatchCommit] = {}
        reverted: set[str] = set()
        log = self.git.messages(f"--max-count={SEARCH_DEPTH}", self.head)
        for commit, message in log:
            if commit in reverted:
                continue
            # An own patch may be the revert of one of PyTorch's commits.
            if (
                "This reverts commit " in message
                and f"\nPatch-name: {OWN}/" not in message
            ):
                reverted.update(re.findall(r"This reverts commit (\w+)", message))
            elif "\nPatch-name:" in message:
                ours = PatchCommit.parse(commit, message)
                found.setdefault(
                    (ours.name, *trailer_values(message, "Patch-part")), ours
                )
        return list(found.values())

    def _undo_modes(self, undone: dict[str, bool], ours: PatchCommit) -> bool:
        """Revert the commit's modes in `undone`, and tell whether that changed one."""
        former = ours.former_modes(self.git)
        modes = self.git.modes(self.head, list(former))
        now = {**{path: mode == EXECUTABLE for path, mode in modes.items()}, **undone}
        undone.update(former)
        return any(now.get(path, mode) != mode for path, mode in former.items())

    def _droppable(self, commit: str) -> str | None:
        """The commit's parent, if it has just one and no remote branch has the commit."""
        row = self.git(
            "rev-list", "--parents", "-1", commit, "--not", "--remotes"
        ).split()
        return row[1] if len(row) == 2 else None

    def _undo(self, plan: Plan, ours: PatchCommit, made: Changes) -> Changes:
        """Revert what a commit has `made` in the plan, three ways."""
        changes: Changes = {}
        for path, content in made.items():
            before = self.git.read(f"{ours.commit}^:{path}")
            clean, merged = self.git.merge(plan.read(path), content, before)
            if not clean:
                short = ours.commit[:12]
                who = (
                    "a later commit"
                    if content == self.git.read(f"{ours.commit}:{path}")
                    else f"an amendment to {short}"
                )
                raise Conflict(
                    ours.name,
                    path,
                    f"{who} changed the patched lines; undo that, or `git revert {short}`",
                )
            if merged != plan.read(path):
                changes[path] = merged
        plan.changes.update(changes)
        return changes


def digests(series: Series, commits: Sequence[PatchCommit]) -> dict[str, str | None]:
    """Of each patch that has one of these commits. Plain git leaves no digest."""
    return series.under_current_names(
        {c.name: c.digest for c in commits if c.name != catalogue.STAMP}
    )

"""Turns a series into branches of the user's checkout that are ready to submit. Never pushes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inductor_patches.errors import Conflict, Error
from inductor_patches.git import Git, NewCommit
from inductor_patches.series import catalogue
from inductor_patches.series.merging import MergingPlan
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch
from inductor_patches.targets.checkout_head import Head
from inductor_patches.targets.transaction import locked
from inductor_patches.upstream import branches, pull_request, stacks
from inductor_patches.upstream.earlier import EarlierExports
from inductor_patches.upstream.texts import Texts


@dataclass(frozen=True)
class Request:
    series: Series
    base: str
    prefix: str  # of the branch names
    folder: Path  # for the texts
    only: Sequence[str] | None = None
    topic: str | None = None
    separate: bool = False
    reset_author: bool = False
    force: bool = False


@dataclass
class Exported:
    branches: dict[str, list[str]] = field(default_factory=dict)  # with their patches
    # Patches, each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)  # upstream needs none of it
    held: dict[str, str] = field(default_factory=dict)  # on a branch, but not to submit
    blocked: dict[str, str] = field(default_factory=dict)  # by a conflict
    proposals: list[str] = field(default_factory=list)
    drafts: dict[str, str | None] = field(default_factory=dict)  # with what each lacks
    # The stacks of other exports that have some of the same patches.
    overlapping: list[str] = field(default_factory=list)

    @property
    def ready(self) -> list[str]:
        """The branches to submit."""
        listed = self.branches.items()
        return [branch for branch, names in listed if not self.held.keys() & names]


def export(root: Path, request: Request) -> Exported:
    git, series = Git(root), request.series
    selected = _selected(request)
    with locked(root) as lock:
        Head(git, lock).recover()
        if (base := git.commit_of(request.base)) is None:
            raise Error(
                f"{root} has no branch {request.base!r}; name the base with --base"
            )
        result = Exported(left_out=_left_out(git, base, request, selected))
        wanted = [patch for patch in selected if patch.name not in result.left_out]
        groups = {
            name: [p for p in wanted if p.name in members]
            for name, members in series.groups.items()
            if name not in series.names
            and any(p.name in members for p in wanted)
            and (request.only is None or name in request.only)
        }
        earlier = EarlierExports(git, request.prefix, base, series)
        submitted = [patch.name for patch in wanted if earlier.binding(patch)]
        if request.only is None:
            large = (patch.name for patch in wanted if stacks.is_large(patch))
            result.proposals = [name for name in large if name not in submitted]
        result.held = stacks.waiting(wanted, result.proposals)
        if request.separate:
            # A patch that has been split keeps its branch, with all its parts.
            named = {**{patch.name: [patch] for patch in wanted}, **groups}
            divided = {
                name: stacks.with_dependencies(members, wanted)
                for name, members in named.items()
            }
        else:
            rest = [patch for patch in wanted if patch.name not in result.held]
            result.held.update(stacks.overflow(rest, submitted))
            divided = stacks.divide(wanted, result.held, request.topic)

        texts = Texts(request.folder, series, wanted, result.proposals, earlier)
        messages = {
            patch.name: pull_request.commit_message(
                patch,
                texts.own_words[patch.name],
                () if request.separate else earlier.binding(patch),
            )
            for patch in wanted
        }
        tips = _commit(git, base, request, divided, messages, result)
        for branch in tips:
            branches.check_replaceable(git, branch, base, request.force)
        texts.write(groups)
        branches.move(git, tips)

    result.drafts = texts.drafts
    result.held = {n: why for n, why in result.held.items() if n not in result.blocked}
    if not request.separate:
        result.overlapping = earlier.overlapping(result.branches)
    return result


def _selected(request: Request) -> list[Patch]:
    series, topic = request.series, request.topic
    if topic is None:
        return series.select(request.only)
    if request.only is not None:
        raise Error("give --topic or --only, not both")
    if topic not in filter(None, (patch.topic for patch in series.everything)):
        topics = ", ".join(sorted({p.topic for p in series.patches if p.topic}))
        hint = f"its topics are {topics}" if topics else "it has no topics"
        raise Error(f"the series of {series.release} has no topic {topic!r}; {hint}")
    return series.closure(p.name for p in series.patches if p.topic == topic)


def _commit(
    git: Git,
    base: str,
    request: Request,
    divided: Mapping[str, Sequence[Patch]],
    messages: Mapping[str, str],
    result: Exported,
) -> dict[str, str]:
    """Write each branch's commits, note them in `result`, and return the branches' tips."""
    tips = {}
    made: dict[tuple[str, ...], str] = {(): base}  # branches share their common start
    for suffix, patches in divided.items():
        plan = MergingPlan(git, base, request.series)
        names: tuple[str, ...] = ()
        for patch in patches:
            if lacking := [name for name in patch.depends_on if name in result.blocked]:
                result.blocked[patch.name] = (
                    f"{patch.name} depends on {lacking[0]}, and is left out with it"
                )
                continue
            try:
                changes = plan.apply(patch)
            except Conflict as conflict:
                result.blocked[patch.name] = str(conflict)
                continue
            parent, names = made[names], (*names, patch.name)
            if names not in made:
                author = None if request.reset_author else patch.author
                commit = NewCommit(messages[patch.name], changes, author, patch.date)
                made[names] = git.write_commits(parent, [commit])
        # A branch needs more than the dependencies of what it was meant for.
        meant = _meant_for(suffix, patches, request, result)
        if meant & set(names):
            branch = f"{request.prefix}/{suffix}"
            tips[branch], result.branches[branch] = made[names], list(names)
    return tips


def _meant_for(
    suffix: str, patches: Sequence[Patch], request: Request, result: Exported
) -> set[str]:
    names = {patch.name for patch in patches}
    if not request.separate:
        return names & result.held.keys() or names
    return {suffix} if suffix in names else set(request.series.members(suffix))


def _left_out(
    git: Git, base: str, request: Request, selected: Sequence[Patch]
) -> dict[str, str]:
    series = request.series
    newest = catalogue.load(catalogue.releases()[-1])
    present = MergingPlan(git, base, series).peel(series.patches)
    reasons = {}
    for patch in selected:
        if patch in present or _merges_to_nothing(git, base, series, patch):
            reasons[patch.name] = f"{request.base} has it already"
        elif patch.name in series.expand(request.only or ()):
            continue
        elif merged := patch.trailers("Backport-of"):
            reasons[patch.name] = f"a backport of {merged[0]}"
        elif patch.name in newest.fixed_upstream:
            reasons[patch.name] = f"fixed upstream by {newest.release}"
    return reasons


def _merges_to_nothing(git: Git, base: str, series: Series, patch: Patch) -> bool:
    try:
        return not MergingPlan(git, base, series).apply(patch).keys() & set(patch.paths)
    except Error:
        return False

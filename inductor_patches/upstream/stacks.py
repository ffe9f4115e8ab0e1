"""Decides which patches share a branch, and which are not yet to be submitted."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from inductor_patches.series.patch import Patch


STACK_LIMIT = 9  # upstream's AI policy: fewer than ten pull requests
LARGE = 300  # added lines, beyond which a design is discussed before it is reviewed
FIRST = "stack"

Stack = list[Patch]


def added_lines(patch: Patch) -> int:
    """Without its tests."""
    hunks = (hunk for file in patch.files for hunk in file.hunks)
    return sum(mark == b"+" for hunk in hunks for mark, _ in hunk.lines)


def is_large(patch: Patch) -> bool:
    return added_lines(patch) > LARGE


def with_dependencies(chosen: Collection[Patch], among: Sequence[Patch]) -> Stack:
    names = {patch.name for patch in chosen}
    for patch in reversed(among):
        if patch.name in names:
            names.update(patch.depends_on)
    return [patch for patch in among if patch.name in names]


def waiting(patches: Sequence[Patch], proposed: Collection[str]) -> dict[str, str]:
    """The patches that a proposal holds back, with the reason."""
    reasons = {}
    for patch in patches:
        below = [p.name for p in with_dependencies([patch], patches)]
        if patch.name in proposed:
            reasons[patch.name] = f"it adds {added_lines(patch)} lines, so propose it"
        elif awaited := [name for name in below if name in proposed]:
            reasons[patch.name] = f"it depends on {awaited[0]}, which is a proposal"
    return reasons


def overflow(patches: Sequence[Patch], submitted: Collection[str]) -> dict[str, str]:
    """The patches that a full stack holds back. Those `submitted` keep their places."""
    reasons = {}
    for family in _families(patches):
        fitting: Stack = []
        for patch in sorted(family, key=lambda patch: patch.name not in submitted):
            longer = with_dependencies([*fitting, patch], family)
            if len(longer) <= STACK_LIMIT:
                fitting = longer
            else:
                reasons[patch.name] = (
                    f"a stack takes at most {STACK_LIMIT} pull requests, "
                    f"and that of {family[0].name} is full"
                )
    return reasons


def divide(
    patches: Sequence[Patch], held: Collection[str], topic: str | None
) -> dict[str, Stack]:
    """Each stack by the last part of its branch's name. Those with `held` patches come last."""
    ready = [patch for patch in patches if patch.name not in held]
    if topic is not None:
        stacks = _packed(ready, f"{FIRST}-{topic}")
    elif len(ready) <= STACK_LIMIT:
        stacks = _packed(ready, FIRST)
    else:
        # Named for a patch, so that the names stay as the series grows.
        stacks = {
            f"{FIRST}-{family[0].name}" if number else FIRST: family
            for number, family in enumerate(_families(ready))
        }
    for family in _families([patch for patch in patches if patch.name in held]):
        stacks[f"{FIRST}-held-{family[0].name}"] = with_dependencies(family, patches)
    return stacks


def _packed(patches: Sequence[Patch], name: str) -> dict[str, Stack]:
    """One stack or, if that is too long, several that need nothing of each other."""
    stacks: list[Stack] = []
    for family in _families(patches):
        for stack in stacks:
            if len(stack) + len(family) <= STACK_LIMIT:
                stack += family
                break
        else:
            stacks.append(family)
    return {
        f"{name}-{number}" if number > 1 else name: sorted(stack, key=patches.index)
        for number, stack in enumerate(stacks, 1)
    }


def _families(patches: Sequence[Patch]) -> list[Stack]:
    """The sets of patches that dependencies join, in the series' order."""
    families: list[Stack] = []
    for patch in patches:
        needed = [f for f in families if any(p.name in patch.depends_on for p in f)]
        families = [family for family in families if family not in needed]
        joined = [*(p for family in needed for p in family), patch]
        families.append(sorted(joined, key=patches.index))
    return sorted(families, key=lambda family: patches.index(family[0]))

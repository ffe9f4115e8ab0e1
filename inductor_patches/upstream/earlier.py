"""What earlier exports and ghstack have left in a checkout: stacks, and their pull requests."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from inductor_patches.git import Git
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch, trailer_values
from inductor_patches.upstream.branches import last_export
from inductor_patches.upstream.own_words import OwnWords
from inductor_patches.upstream.stacks import FIRST


_BINDING = re.compile(
    r"^(?:ghstack-[\w-]+|Pull[ -]Request(?:[ -]resolved)?): .*", re.MULTILINE
)


class EarlierExports:
    def __init__(self, git: Git, prefix: str, base: str, series: Series) -> None:
        self._series = series
        patterns = (f"refs/heads/{prefix}/{FIRST}{end}" for end in ("", "-*"))
        refs = git(
            "for-each-ref", "--sort=committerdate", "--format=%(refname)", *patterns
        )

        def messages(tip: str | None) -> dict[str, str]:
            log = git.messages(f"{base}..{tip}") if tip else []
            return _by_patch([message for _, message in log])

        # Each stack's messages by their patches' names, the oldest stack first.
        self._stacks = {
            ref.removeprefix("refs/heads/"): messages(ref) for ref in refs.split()
        }
        self._as_exported = {b: messages(last_export(git, b)) for b in self._stacks}
        self._pushed = _by_patch(_own_pushes(git))

    def own_words(self, name: str, in_text: OwnWords | None) -> OwnWords:
        """Those in the patch's text, unless they were amended in its commit or the text is gone."""
        for branch in self._holding(name)[:1]:
            now = OwnWords.parse(self._stacks[branch][name])
            if in_text is None:
                return now
            then = OwnWords.parse(self._as_exported[branch].get(name, ""))
            return OwnWords(
                (in_text if now.commentary == then.commentary else now).commentary,
                (in_text if now.issues == then.issues else now).issues,
            )
        return in_text or OwnWords()

    def binding(self, patch: Patch) -> list[str]:
        """The trailers that tie it to the pull request that ghstack opened for it.

        The first part of a patch that has been split takes over that one's pull request.
        """
        if own := self._binding(patch.name):
            return own
        parts = [p.name for p in self._series.patches if p.part_of == patch.part_of]
        split = patch.part_of and patch.part_of not in self._series.names
        return self._binding(patch.part_of) if split and parts[0] == patch.name else []

    def overlapping(self, branches: Mapping[str, Sequence[str]]) -> list[str]:
        """The other stacks that have one of these branches' patches."""
        names = {name for listed in branches.values() for name in listed}
        others = (branch for branch in self._stacks if branch not in branches)
        return sorted(branch for branch in others if names & set(self._stacks[branch]))

    def _holding(self, name: str) -> list[str]:
        """The stacks that have the patch, the newest first."""
        return [b for b in reversed(self._stacks) if name in self._stacks[b]]

    def _binding(self, name: str) -> list[str]:
        pushed = _BINDING.findall(self._pushed.get(name, ""))
        messages = (self._stacks[branch][name] for branch in self._holding(name))
        local = list(filter(None, map(_BINDING.findall, messages)))
        # A stack that differs from what was pushed lets ghstack notice a push from elsewhere.
        return pushed if not local or pushed in local else local[0]


def _by_patch(messages: Sequence[str]) -> dict[str, str]:
    return {
        name: message
        for message in messages
        for name in trailer_values(message, "Patch-name")
    }


def _own_pushes(git: Git) -> list[str]:
    """The messages of the user's own fetched ghstack branches, the oldest first."""
    me = (
        git("var", "GIT_COMMITTER_IDENT", env=git.identity)
        .partition("<")[2]
        .partition(">")[0]
    )
    listing = git(
        "for-each-ref",
        "--sort=committerdate",
        "--format=%(committeremail)%(contents)%00",
        "refs/remotes/*/gh/*/*/orig",
    )
    return [m for m in listing.split("\0") if m.lstrip().startswith(f"<{me}>")]

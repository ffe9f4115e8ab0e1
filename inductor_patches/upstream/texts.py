"""The folder of an export's texts, in which a person's own words outlast the next export."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from inductor_patches.resources import write_whole
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch
from inductor_patches.targets.transaction import read_bytes
from inductor_patches.upstream import issue, pull_request
from inductor_patches.upstream.earlier import EarlierExports
from inductor_patches.upstream.own_words import OwnWords
from inductor_patches.upstream.reproducers import needs_issue, Reproducers
from inductor_patches.upstream.stacks import with_dependencies


ISSUES, PREVIOUS = "issues", "previous"


class Texts:
    def __init__(
        self,
        folder: Path,
        series: Series,
        patches: Sequence[Patch],
        proposed: Collection[str],
        earlier: EarlierExports,
    ) -> None:
        self._folder = folder
        self._texts: dict[str, str] = {}  # by their paths, without `.md`
        self.own_words: dict[str, OwnWords] = {}
        self.drafts: dict[str, str | None] = {}  # with what each lacks
        reproducers = Reproducers()
        for patch in patches:
            name, reproducer = patch.name, reproducers.of(patch)
            needs_gpu = reproducer is not None and reproducer.needs_gpu
            own = earlier.own_words(name, self._read(name))
            self.own_words[name] = own
            if name in proposed:
                above = [
                    other
                    for other in patches
                    if patch in with_dependencies([other], patches)[:-1]
                ]
                self._texts[name] = issue.proposal(patch, own, above, needs_gpu)
            else:
                below = [p.subject for p in patches if p.name in patch.depends_on]
                self._texts[name] = pull_request.text(patch, own, below, needs_gpu)
            if needs_issue(patch) and not own.issues:
                path = f"{ISSUES}/{name}"
                own = self._read(path) or OwnWords()
                self._texts[path] = issue.draft(patch, own, reproducer)
                self.drafts[name] = reproducers.gap(patch, series.release)

    def write(self, groups: Mapping[str, Sequence[Patch]]) -> None:
        """A group's text is those of its patches. What a text replaces is kept aside."""
        joined = {
            name: "\n".join(self._texts[member.name] for member in members)
            for name, members in groups.items()
        }
        for name, text in {**self._texts, **joined}.items():
            path = self._folder / f"{name}.md"
            old, new = read_bytes(path), text.encode()
            if old != new:
                if old is not None:
                    write_whole(self._folder / PREVIOUS / f"{name}.md", old)
                write_whole(path, new)

    def _read(self, name: str) -> OwnWords | None:
        text = read_bytes(self._folder / f"{name}.md")
        return None if text is None else OwnWords.parse(text.decode(errors="replace"))

"""A plan on top of a git commit, which merges three ways where a fork has changed a file."""

from __future__ import annotations

import contextlib

from inductor_patches.git import Git
from inductor_patches.series.diff import blob_id, FileDiff, Mismatch, with_lf
from inductor_patches.series.model import Series
from inductor_patches.series.patch import is_own, Patch
from inductor_patches.series.plan import Content, Plan


class MergingPlan(Plan):
    def __init__(
        self, git: Git, commit: str, series: Series | None, only: Patch | None = None
    ) -> None:
        """Reads the files of the whole series ahead, or `only` those of one patch."""
        super().__init__(lambda path: git.read(f"{commit}:{path}"), with_tests=True)
        self._git = git
        self._series = series
        patches = [only] if only else series.patches if series else ()
        git.prefetch(
            f"{commit}:{p}" for patch in patches for p in (*patch.paths, *patch.tests)
        )

    def edit(self, patch: Patch, file: FileDiff) -> Content:
        ours = self.read(file.path)
        if ours is None or blob_id(with_lf(ours)) == file.old_blob:
            return file.apply(ours)
        if is_own(patch.name):
            return self._edit_own(ours, file)
        base = self._preimage(patch, file.path)
        if base is not None or file.old_blob is None:
            clean, merged = self._git.merge(ours, base, file.apply(base))
            if clean:
                return merged
        try:
            return file.apply(ours)
        except Mismatch as mismatch:
            if base is not None or file.old_blob is None or self._series is None:
                raise
            raise Mismatch(
                f"{mismatch}; fetching the tag v{self._series.release} would allow a "
                "three-way merge"
            ) from None

    def _edit_own(self, ours: bytes, file: FileDiff) -> Content:
        """As `git am --3way` does, by the blob that the diff names."""
        try:
            return file.apply(ours)
        except Mismatch:
            if file.hunks and file.old_blob and (base := self._git.read(file.old_blob)):
                clean, merged = self._git.merge(ours, base, file.apply(base))
                if clean and merged != ours:
                    return merged
            raise

    def _preimage(self, patch: Patch, path: str) -> Content:
        """The file that the patch was made against: stock, with the patches before it."""
        patches = self._series.patches if self._series else ()
        diffs = [(p, f) for p in patches for f in p.files if f.path == path]
        stock = self._series.stock_blobs.get(path) if self._series else None
        content = self._git.read(stock) if stock else None
        with contextlib.suppress(Mismatch):
            for earlier, file in diffs:
                if earlier.name == patch.name:
                    return content
                content = file.apply(content)
        return None

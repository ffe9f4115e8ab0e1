"""Carries the nearest series over to a new release. It can stop at a conflict and resume."""

from __future__ import annotations

from collections.abc import Sequence

from inductor_patches.errors import Error
from inductor_patches.git import NewCommit
from inductor_patches.maintain.stock_sources import StockSources
from inductor_patches.maintain.worktree import STOCK, WorkTree
from inductor_patches.process import Progress
from inductor_patches.proof import verify
from inductor_patches.proof.scratch_torch import ScratchTorch
from inductor_patches.proof.stored_proofs import StoredProofs
from inductor_patches.selection import names
from inductor_patches.series import catalogue
from inductor_patches.series.model import Series
from inductor_patches.series.patch import Patch
from inductor_patches.series.plan import Plan


def chosen(release: str, only: Sequence[str] | None) -> list[str]:
    """The patches of the nearest series that `--only` stands for, in order."""
    start = _nearest(release)
    names.check(start, only or (), any_release=False)
    wanted = names.expand(start, only or ())
    return [p.name for p in start.everything if only is None or p.name in wanted]


def _nearest(release: str) -> Series:
    return catalogue.load(catalogue.nearest(release, catalogue.releases())[0])


class Rebase:
    """Its state lives in the work tree's git settings: `todo` and `fixed` list names."""

    def __init__(
        self,
        tree: WorkTree,
        copies: Sequence[ScratchTorch],
        stock: StockSources,
        progress: Progress,
    ) -> None:
        self._tree = tree
        self._copies = copies
        self._stock = stock
        self._progress = progress

    def start(self, wanted: Sequence[str]) -> None:
        """Plan to merge these patches, each after those that it depends on."""
        release = self._tree.release
        start = _nearest(release)
        self._progress(f"Starting from the series of {start.release}")
        # What that release no longer needs, this one may.
        borrowed = catalogue.borrow([p.name for p in start.everything], release)
        todo: dict[str, None] = {}

        def add(name: str) -> None:
            if name in borrowed:
                for other in borrowed.pop(name)[1].depends_on:
                    add(other)
                todo[name] = None

        for name in wanted:
            add(name)
        self._set("todo", list(todo))

    def resume(self, skip: bool) -> None:
        """Take in the user's resolution of the conflict, or leave that patch out."""
        git = self._tree.git
        if (git.dir / "rebase-apply").exists():
            if not skip:
                self._tree.check_resolved()
            git("am", "--skip" if skip else "--continue")
        if skip:
            self._set("todo", self._get("todo")[1:])

    def run(self) -> list[verify.Verdict]:
        """Merge what is left, verify, and save unless a patch is broken or was not run."""
        for name in self._get("todo"):
            self._merge(name)
            self._set("todo", self._get("todo")[1:])
        series = self._series()
        proofs = self._proofs()
        due = [patch for patch in series.patches if not proofs.holds(patch.name)]
        for verdict in verify.verify(self._copies, series, due, self._progress):
            proofs.add(verdict)
        verdicts = list(filter(None, map(proofs.current, series.names)))
        for verdict in verdicts:
            if verdict.result == verify.FIXED_UPSTREAM:
                self._drop(verdict.name)
        if all(v.result in (verify.PROVEN, verify.FIXED_UPSTREAM) for v in verdicts):
            together = verify.verify_together(
                self._copies[0], self._series(), self._progress
            )
            verdicts.append(together)
            if together.result == verify.PROVEN:
                self._save(together)
        earlier = [name for name in self._get("fixed") if name not in series.names]
        reason = "its tests pass without it"
        return verdicts + [
            verify.Verdict(n, verify.FIXED_UPSTREAM, reason) for n in earlier
        ]

    def _proofs(self) -> StoredProofs:
        """The verdicts so far, so that `--continue` runs only what has changed."""
        return StoredProofs(self._series(), self._tree.git.dir / "proofs.json")

    def _save(self, together: verify.Verdict) -> None:
        proofs = self._proofs()
        self._tree.save(self._get("fixed"))
        stored = StoredProofs(catalogue.load(self._tree.release))
        for verdict in filter(None, map(proofs.current, stored.stale)):
            stored.add(verdict)
        stored.add(together)

    def _merge(self, name: str) -> None:
        tree, series = self._tree, self._series()
        if name in series.names:
            return
        if not (borrowed := catalogue.borrow([name], tree.release)):
            raise Error(
                f"the series no longer has a patch {name}; delete {tree.root}, and start again"
            )
        origin, patch = borrowed[name]
        if lacking := set(patch.depends_on) - {*series.names, *self._get("fixed")}:
            self._progress(
                f"{name}: left out, as it needs {', '.join(sorted(lacking))}"
            )
            return
        self._progress(f"{name}: merging from {origin}")
        if not self._fits(patch):
            patch = self._with_bases(origin, name)
        try:
            tree.am(patch)
        except Error:
            paths = tree.conflicts() or patch.paths
        else:
            if name in self._series().names:
                return
            paths = []  # the release has the very same change
        self._progress(
            f"{name}: does not apply; testing whether {tree.release} needs it"
        )
        runner = self._copies[0].runner(series.closure(patch.depends_on), "without")
        if verify.run_proofs(runner, patch, first_failure=True).clean:
            if paths:
                tree.git("am", "--skip")
            self._set("fixed", [*self._get("fixed"), name])
            return
        raise Error(
            f"{name} conflicts with {', '.join(paths) or tree.release}. Resolve that in "
            f"{tree.root} and `git add` the files, then run `inductor-patches rebase "
            f"{tree.release} --continue`; or leave the patch out with --skip"
        )

    def _fits(self, patch: Patch) -> bool:
        try:
            self._tree.git("apply", "--check", *self._tree.exclusions, stdin=patch.text)
        except Error:
            return False
        return True

    def _with_bases(self, release: str, name: str) -> Patch:
        """A release's patch, with the very files that it was made against given to git."""
        patches = catalogue.load(release).patches
        stock = self._stock.files(release, [path for p in patches for path in p.paths])
        plan = Plan(stock.get, with_tests=False)
        for patch in patches:
            before = {path: plan.read(path) for path in patch.paths}
            after = plan.apply(patch)
            if patch.name == name:
                break
        edit = NewCommit(patch.message, after, patch.author, patch.date)
        commit = self._tree.git.write_commits(
            STOCK, [NewCommit("Before", before), edit]
        )
        return self._tree.export(commit)

    def _drop(self, name: str) -> None:
        git = self._tree.git
        commit = str(self._tree.commit_of(name))
        self._set("fixed", [*self._get("fixed"), name])
        try:
            git("rebase", "--quiet", "--onto", f"{commit}^", commit)
        except Error:
            raise Error(
                f"{name} is fixed upstream, and a later patch conflicts without it. Finish "
                f"the `git rebase` in {self._tree.root}, then run `inductor-patches rebase "
                f"{self._tree.release} --continue`"
            ) from None

    def _series(self) -> Series:
        return self._tree.series(self._get("fixed"))

    def _get(self, key: str) -> list[str]:
        return self._tree.setting(key).split()

    def _set(self, key: str, patches: Sequence[str]) -> None:
        self._tree.remember(key, " ".join(patches))

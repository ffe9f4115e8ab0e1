"""A git repository of a release's stock sources with one commit per patch."""

from __future__ import annotations

import hashlib
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.git import Git, PROJECT_EMAIL, PROJECT_NAME
from inductor_patches.maintain import patch_folders
from inductor_patches.maintain.commit_export import export_commits, NO_USER_SETTINGS
from inductor_patches.proof.overlay import LINKED, Overlay
from inductor_patches.resources import data_root
from inductor_patches.series import catalogue, lint
from inductor_patches.series.model import Series, stock_blobs
from inductor_patches.series.patch import Patch, trailer_values
from inductor_patches.series.release import release_of
from inductor_patches.targets.base import Target


STOCK = "stock"  # the tag below the patches
SAVED = "refs/inductor-patches/saved"  # the commits that `patches/` has
# Under it, by name: the commit of a patch from before the changes that await `port`.
_PORTED = "refs/inductor-patches/ported"
_EVERY = "every-release"
_MARK_REBASED = "exec git config inductor-patches.rebased yes"
_SETTINGS = {
    "user.name": PROJECT_NAME,
    "user.email": PROJECT_EMAIL,
    "core.autocrlf": "false",
    "commit.gpgSign": "false",
    "tag.gpgSign": "false",
    "gc.auto": "0",
}


def commit_stock(root: Path, release: str) -> None:
    """Make a work tree, with no patch yet, of a folder with stock sources."""
    git = _initialise(root, release)
    git("add", "--all", env=NO_USER_SETTINGS)
    git("commit", "--quiet", f"--message=PyTorch {release}", env=NO_USER_SETTINGS)
    git("tag", STOCK)


def _initialise(root: Path, release: str) -> Git:
    git = Git(root)
    git("init", "--quiet", "--template=", "--initial-branch=patches")
    for key, value in {**_SETTINGS, "inductor-patches.release": release}.items():
        git("config", key, value)
    (git.dir / "info").mkdir()
    ignored = (*LINKED, "/test", "__pycache__/", ".pytest_cache/", "")
    (git.dir / "info" / "exclude").write_text("\n".join(ignored))
    return git


class WorkTree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)
        self.python = Overlay(root).python
        if not (root / ".git").exists() or not self.setting("release"):
            raise Error(
                f"{root} is not a work tree; `inductor-patches edit RELEASE` makes one"
            )
        self.release = self.setting("release")

    @staticmethod
    def create(root: Path, release: str, source: Target) -> WorkTree:
        """A work tree of the source's stock files, with no patch yet."""
        if release_of(source.version() or "") != release:
            raise Error(f"{source.root} has torch {source.version()}, not {release}")
        Overlay.create(source, root)
        try:
            (root / "test").symlink_to(data_root() / "test")
            commit_stock(root, release)
        except BaseException:
            shutil.rmtree(root)
            raise
        return WorkTree(root)

    @staticmethod
    def of_sources(
        root: Path, release: str, store: Path, commit: str, paths: Sequence[str]
    ) -> WorkTree:
        """One that cannot run, of a commit in `store`. Only `paths` are checked out."""
        root.mkdir(parents=True)
        git = _initialise(root, release)
        (git.dir / "objects/info/alternates").write_bytes(bytes(store / "objects"))
        git("config", "core.sparseCheckout", "true")
        (git.dir / "info/sparse-checkout").write_text("".join(f"/{p}\n" for p in paths))
        git("tag", STOCK, commit)
        return WorkTree(root)

    def show_all_files(self) -> None:
        self.git("sparse-checkout", "disable")

    def setting(self, key: str) -> str:
        return self.git("config", "--local", f"inductor-patches.{key}", ok=(0, 1))

    def remember(self, key: str, value: str) -> None:
        self.git("config", f"inductor-patches.{key}", value)

    @property
    def exclusions(self) -> list[str]:
        """git's options to leave out of a later release's patch what this one lacks."""
        return [] if lint.has_registry(self.release) else [f"--exclude={lint.REGISTRY}"]

    def am(self, *patches: Patch) -> None:
        mailbox = b"".join(patch.text for patch in patches)
        options = ["--quiet", "--keep", "--3way", *self.exclusions]
        self.git("am", *options, stdin=mailbox, env=NO_USER_SETTINGS)

    def rebase(self, steps: Sequence[str] | None) -> None:
        """Rebuild the commits by these lines of an interactive rebase, or go on with it."""
        todo = self.git.dir / "inductor-patches-todo"
        arguments = ["--continue"]
        if steps is not None:
            todo.write_text("".join(f"{step}\n" for step in (*steps, _MARK_REBASED)))
            arguments = ["--interactive", "--empty=drop", STOCK]
        editors = {
            "GIT_SEQUENCE_EDITOR": f"cp {shlex.quote(str(todo))}",
            "GIT_EDITOR": "true",
        }
        self.git("rebase", *arguments, env={**NO_USER_SETTINGS, **editors})

    def is_rebased(self) -> bool:
        """Whether `rebase` came to its end, rather than being aborted."""
        return bool(self.setting("rebased"))

    def conflicts(self) -> list[str]:
        return self.git("diff", "--name-only", "--diff-filter=U").split()

    def check_resolved(self) -> None:
        if paths := self.conflicts():
            raise Error(
                f"{', '.join(paths)} still in conflict; resolve and `git add` first"
            )
        if paths := self.git("diff", "--name-only").split():
            raise Error(f"`git add` your changes to {', '.join(paths)} first")
        if "conflict marker" in self.git("diff", "--cached", "--check", ok=(0, 2)):
            raise Error(f"conflict markers are left in {self.root}; remove them first")

    def load(self, series: Series) -> None:
        """Make the commits those of the series."""
        self.git("reset", "--quiet", "--hard", STOCK)
        if series.patches:
            self.am(*series.patches)
        self._mark_saved(series.patches)

    def is_current(self, series: Series) -> bool:
        """Whether `patches/` is as it was when this tree was last loaded or saved."""
        return self.setting("saved") == _fingerprint(series.patches)

    def has_unsaved_work(self) -> bool:
        try:
            self._check_exportable()
            if self.git.commit_of(SAVED) == self.git.commit_of("HEAD"):
                return False
            patches = self.patches()
            # A tree that an earlier version made has a digest of the whole texts.
            texts = hashlib.sha256(
                b"".join(patch.text for patch in patches)
            ).hexdigest()
            return self.setting("saved") not in (_fingerprint(patches), texts)
        except Error:
            return True

    def commits(self) -> list[str]:
        return self.git("rev-list", "--reverse", f"{STOCK}..HEAD").split()

    def commit_of(self, name: str, tip: str = "HEAD") -> str | None:
        """The commit of a patch."""
        if self.git.commit_of(tip) is None:
            return None
        for commit, message in self.git.messages(f"{STOCK}..{tip}"):
            if name in trailer_values(message, "Patch-name"):
                return commit
        return None

    def last_ported(self, name: str, release: str = _EVERY) -> str | None:
        """The patch's commit from before the saved changes that await `port`, if any do.

        With `release`, the commit that it got in a port that did not reach every release.
        """
        return self.git.commit_of(f"{_PORTED}/{name}/{release}")

    def mark_ported(self, name: str, commit: str, release: str = _EVERY) -> None:
        if release == _EVERY:
            refs = self.git(
                "for-each-ref", "--format=delete %(refname)", f"{_PORTED}/{name}"
            )
            self.git("update-ref", "--stdin", stdin=f"{refs}\n".lstrip().encode())
            if commit == self.commit_of(name, SAVED):
                return
        self.git("update-ref", f"{_PORTED}/{name}/{release}", commit)

    def awaits_port(self) -> bool:
        return bool(self.git("for-each-ref", _PORTED))

    def has_changed(self, name: str) -> bool:
        """Whether the patch is new here, or has changes that await `port`."""
        old = self.last_ported(name) or self.commit_of(name, SAVED)
        if not (old and (new := self.commit_of(name))):
            return True
        return self.export(old).identity != self.export(new).identity

    def export(self, commit: str) -> Patch:
        return export_commits(self.git, [commit])[0]

    def patches(self) -> list[Patch]:
        """The commits, exported."""
        self._check_exportable()
        return export_commits(self.git, self.commits())

    def series(self, fixed_upstream: Sequence[str]) -> Series:
        patches = self.patches()
        names = [patch.name for patch in patches]
        if twice := [name for name in names if names.count(name) > 1]:
            raise Error(f"two commits have the Patch-name {twice[0]}; squash them")
        fixed = tuple(sorted(set(fixed_upstream) - set(names)))
        unneeded = tuple(p for _, p in catalogue.borrow(fixed, self.release).values())
        return Series(
            self.release, tuple(patches), fixed, unneeded, stock_blobs(patches)
        )

    def save(
        self,
        fixed_upstream: Sequence[str] | None = None,
        force: bool = False,
        local: bool = False,
    ) -> list[Path]:
        is_new = self.release not in catalogue.releases()
        old = Series(self.release, ()) if is_new else catalogue.load(self.release)
        series = self.series(
            old.fixed_upstream if fixed_upstream is None else fixed_upstream
        )
        if not (
            is_new
            or force
            or self.is_current(old)
            or _fingerprint(old.patches) == _fingerprint(series.patches)
        ):
            raise Error(
                f"patches/{self.release} has changed since {self.root} was made from "
                "it; bring those changes into the work tree, then use --force"
            )
        if problems := list(lint.problems(series)):
            raise Error("nothing was saved:\n" + "\n".join(problems))
        changed = patch_folders.save(series)
        unchanged = {patch.identity for patch in old.patches}
        for patch in () if local else series.patches:
            if patch.identity not in unchanged and not self.last_ported(patch.name):
                if commit := self.commit_of(patch.name, SAVED):
                    self.git("update-ref", f"{_PORTED}/{patch.name}/{_EVERY}", commit)
        self._mark_saved(series.patches)
        return changed

    def _mark_saved(self, patches: Sequence[Patch]) -> None:
        self.remember("saved", _fingerprint(patches))
        self.git("update-ref", SAVED, "HEAD")

    def _check_exportable(self) -> None:
        self.git.refuse_unfinished_operation()
        if dirty := self.git("status", "--porcelain"):
            raise Error(f"{self.root} has uncommitted changes:\n{dirty}")
        if self.git("rev-list", "--merges", f"{STOCK}..HEAD"):
            raise Error(
                f"{self.root} has merge commits; rebase it onto the tag `{STOCK}`"
            )


def _fingerprint(patches: Sequence[Patch]) -> str:
    return hashlib.sha256("".join(p.identity for p in patches).encode()).hexdigest()

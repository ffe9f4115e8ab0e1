"""Moves the exported branches, without dropping the user's own work."""

from __future__ import annotations

from inductor_patches.errors import Error
from inductor_patches.git import Git


# What the last export put on each branch, to tell the user's own work from ours.
_EXPORTED = "refs/inductor-patches/v1/exported"


def last_export(git: Git, branch: str) -> str | None:
    return git.commit_of(f"{_EXPORTED}/{branch}")


def check_replaceable(git: Git, branch: str, base: str, force: bool) -> None:
    ref = f"refs/heads/{branch}"
    if not git("check-ref-format", "--normalize", ref, ok=(0, 1)):
        raise Error(f"{branch!r} cannot be the name of a branch")
    if git.commit_of(ref) is None:
        return
    in_use = git("worktree", "list", "--porcelain").splitlines()
    if f"branch {ref}" in in_use and git.current_branch() != ref:
        raise Error(f"{branch} is checked out in another work tree; export from there")
    # `git cherry` compares changes, so ghstack's rewording and a rebase do not count.
    last = last_export(git, branch) or base
    own = [
        row
        for row in git("cherry", "-v", last, ref, base).splitlines()
        if row[0] == "+"
    ]
    if own and not force:
        raise Error(
            f"{branch} has changes that no export made ({own[0].split(' ', 2)[2]}); "
            "use another --prefix, or --force to drop them"
        )


def move(git: Git, tips: dict[str, str]) -> None:
    current = git.current_branch()
    updates = []
    for branch, tip in tips.items():
        ref = f"refs/heads/{branch}"
        if ref == current:
            # The new base may differ in anything, so let git do it. It keeps local changes.
            git.refuse_unfinished_operation()
            git("reset", "--quiet", "--keep", tip, env=git.identity)
        else:
            updates.append(f"update {ref} {tip}\n")
        updates.append(f"update {_EXPORTED}/{branch} {tip}\n")
    git(
        "update-ref",
        "-m",
        "inductor-patches export",
        "--stdin",
        stdin="".join(updates).encode(),
    )

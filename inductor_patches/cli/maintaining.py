"""edit, save, rebase and check: the commands for those who work on the series."""

from __future__ import annotations

import argparse
from pathlib import Path

from inductor_patches.cli.common import (
    add_work,
    command,
    Commands,
    progress,
    split_names,
)
from inductor_patches.cli.proving import default_jobs, exit_status, print_verdicts
from inductor_patches.cli.record import print_gaps
from inductor_patches.errors import Error
from inductor_patches.maintain import doc_tables, patch_folders
from inductor_patches.maintain.rebase import chosen, Rebase
from inductor_patches.maintain.stock_sources import StockSources
from inductor_patches.maintain.worktree import WorkTree
from inductor_patches.proof.environments import Workspace
from inductor_patches.proof.scratch_torch import scratch_copies
from inductor_patches.proof.stored_proofs import StoredProofs
from inductor_patches.series import catalogue, lint
from inductor_patches.series.release import checked_release
from inductor_patches.targets import locate
from inductor_patches.targets.base import Target


def register(commands: Commands) -> None:
    for run in (edit, rebase):
        parser = command(commands, run.__name__, run)
        parser.add_argument("release", metavar="RELEASE")
        parser.add_argument(
            "--from",
            dest="source",
            metavar="TARGET",
            help="an environment with that release, patched or not (default: download it)",
        )
        add_work(parser)
    resume = parser.add_mutually_exclusive_group()
    resume.add_argument(
        "--only",
        action="extend",
        type=split_names,
        metavar="NAME",
        help="carry only these patches, topics or kinds, with what they depend on",
    )
    resume.add_argument(
        "--continue", dest="resume", action="store_true", help="go on after a stop"
    )
    resume.add_argument(
        "--skip", action="store_true", help="leave the conflicting patch out"
    )

    parser = command(commands, "save", save)
    parser.add_argument(
        "releases", nargs="*", metavar="RELEASE", help="default: every work tree"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="overwrite a series that has changed since `edit`",
    )
    parser.add_argument(
        "--local",
        action="store_true",
        help="these changes are for this release alone: `port` leaves them",
    )
    add_work(parser)

    parser = command(commands, "check", check)
    parser.add_argument(
        "--stock",
        action="store_true",
        help="also apply each series to its stock sources, in memory",
    )
    parser.add_argument(
        "--write", action="store_true", help="rewrite the generated tables and stamps"
    )
    add_work(parser)


def edit(args: argparse.Namespace) -> int:
    """Make a git work tree with one commit per patch on the stock sources."""
    patch_folders.check_editable()
    series = catalogue.load(args.release)
    root = _trees(args) / series.release
    if not root.exists():
        tree = WorkTree.create(root, series.release, _source(args, series.release))
        tree.load(series)
    elif not (tree := WorkTree(root)).is_current(series):
        if tree.has_unsaved_work():
            raise Error(
                f"both {root} and patches/{series.release} have changed; move the work "
                "tree away, run `edit` again, and cherry-pick your commits"
            )
        if tree.awaits_port():
            tree.git("branch", "--force", "before-reload")
            progress(
                "Its commits had changes that were not ported; the branch before-reload has them."
            )
        tree.load(series)
    progress(f"Edit the commits there, test with {tree.python} -m pytest, then `save`.")
    print(root)
    return 0


def save(args: argparse.Namespace) -> int:
    """Export work trees' commits to patches/."""
    roots = [_trees(args) / catalogue.resolve(r) for r in args.releases] or sorted(
        _trees(args).glob("*")
    )
    if not roots:
        raise Error(
            f"no work tree in {_trees(args)}; `inductor-patches edit RELEASE` makes one"
        )
    for tree in list(map(WorkTree, roots)):
        if args.releases or tree.has_unsaved_work():
            changed = tree.save(force=args.force, local=args.local)
        else:
            changed = []
        print(f"{tree.release}: {len(changed) or 'no'} files changed")
    doc_tables.refresh(write=True)
    return 0


def rebase(args: argparse.Namespace) -> int:
    """Carry the nearest series over to a new release, and drop what it does not need."""
    patch_folders.check_editable()
    release = checked_release(args.release)
    root, resuming = _trees(args) / release, args.resume or args.skip
    if release in catalogue.releases():
        raise Error(f"{release} has a series already; change it with `edit {release}`")
    if root.exists() and not resuming:
        raise Error(
            f"a rebase is under way in {root}; use --continue or --skip, or delete it"
        )
    if resuming:
        tree = WorkTree(root)
        source = locate(args.source or tree.setting("source"))
    else:
        wanted = chosen(release, args.only)  # a wrong name must leave no work tree
        source = _source(args, release)
        tree = WorkTree.create(root, release, source)
        tree.remember("source", str(source.python or source.root))
    with scratch_copies(source, progress, default_jobs()) as copies:
        run = Rebase(tree, copies, StockSources(args.work, progress), progress)
        if resuming:
            run.resume(args.skip)
        else:
            run.start(wanted)
        verdicts = run.run()
    print_verdicts(verdicts)
    if status := exit_status(verdicts):
        print(
            f"Nothing was saved. Amend or drop the commits in {root}, then use --continue."
        )
    else:
        doc_tables.refresh(write=True)
        print(f"Saved the series of {release}.")
    return status


def check(args: argparse.Namespace) -> int:
    """Check the patches' messages, the series files and the tables; list stale proofs and outputs."""
    problems = []
    if patch_folders.refresh_stamps(args.write) and not args.write:
        problems.append(
            f"patches/{catalogue.STAMP} is out of date; `check --write` rewrites it"
        )
    problems += lint.stray_files()
    for series in catalogue.load_all():
        found = list(lint.problems(series))
        stale = [] if found else StoredProofs(series).stale
        if args.stock:
            paths = [path for patch in series.patches for path in patch.paths]
            paths += series.hook.paths if series.hook else []
            stock = StockSources(args.work, progress).files(series.release, paths)
            found += lint.misfits(series, stock.get)
        named = ", ".join(stale) if len(stale) <= 8 else f"{len(stale)} of them"
        print(
            f"{series.release}: {len(series.patches)} patches, {len(found) or 'no'} problems"
            + (f"; stale proofs: {named}" if stale else ""),
            flush=True,
        )
        if series.release == catalogue.releases()[-1]:
            print_gaps(series)
        problems += [f"{series.release}: {problem}" for problem in found]
    try:
        outdated = doc_tables.refresh(write=args.write)
    except (Error, OSError):
        if not problems:  # otherwise one of them, such as a missing test, is the cause
            raise
    else:
        for page in () if args.write else outdated:
            problems.append(
                f"the table in {page} is out of date; `check --write` rewrites it"
            )
    if problems:
        raise Error("\n".join(problems))
    return 0


def _trees(args: argparse.Namespace) -> Path:
    return Path(args.work) / "trees"


def _source(args: argparse.Namespace, release: str) -> Target:
    return locate(args.source or Workspace(args.work, progress).environment(release))

"""export."""

from __future__ import annotations

import argparse
from pathlib import Path

from inductor_patches.cli.common import add_only, command, Commands, print_table
from inductor_patches.errors import Error
from inductor_patches.git import Git
from inductor_patches.series import catalogue
from inductor_patches.upstream import export as exporting
from inductor_patches.upstream.texts import ISSUES


def register(commands: Commands) -> None:
    parser = command(commands, "export", export)
    parser.add_argument(
        "checkout",
        nargs="?",
        type=Path,
        default=".",
        metavar="CHECKOUT",
        help="default: here",
    )
    parser.add_argument("--release", help="whose series to take (default: the newest)")
    parser.add_argument(
        "--base", default="main", help="what to merge onto (default: main)"
    )
    parser.add_argument(
        "--topic", metavar="NAME", help="one stack for this topic: PREFIX/stack-NAME"
    )
    parser.add_argument(
        "--separate",
        action="store_true",
        help="one branch per patch, instead of stacks",
    )
    parser.add_argument(
        "--prefix",
        default="inductor-patches",
        help="branches are named PREFIX/stack and PREFIX/stack-NAME, or PREFIX/NAME (default: %(default)s)",
    )
    add_only(
        parser,
        "only these patches or groups, even large ones, separated by commas; may be repeated",
    )
    parser.add_argument(
        "--reset-author", action="store_true", help="make yourself the commits' author"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace a branch that has changes of your own",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="for the texts of pull requests, proposals and issues (default: .git/inductor-patches/pull-requests)",
    )


def export(args: argparse.Namespace) -> int:
    """Put the series on branches of a PyTorch checkout, ready to submit. Never pushes."""
    root = args.checkout.resolve()
    if not ((root / ".git").exists() and (root / "torch").is_dir()):
        raise Error(f"{root} is not a git checkout of PyTorch; name one")
    series = catalogue.load(args.release or catalogue.releases()[-1])
    folder = args.output or Git(root).dir / "inductor-patches" / "pull-requests"
    request = exporting.Request(
        series,
        args.base,
        args.prefix,
        folder,
        args.only,
        args.topic,
        args.separate,
        args.reset_author,
        args.force,
    )
    result = exporting.export(root, request)

    print(f"The series of {series.release}, on {args.base}:")
    ready = result.ready
    rows = {branch: ", ".join(names) for branch, names in result.branches.items()}
    print_table(
        [(branch, rows[branch]) for branch in ready]
        + [("left out", f"{name}: {why}") for name, why in result.left_out.items()]
    )
    if result.held:
        print("Held back. Do not submit these branches yet:")
        print_table([row for row in rows.items() if row[0] not in ready])
        print("The reasons:")
        print_table(list(result.held.items()))
    if result.branches:
        _print_texts(result, folder)
        _print_next_step(result, args.separate)
    elif not result.blocked:
        print("Nothing is left to submit.")
    if result.blocked:
        others = "; the others were" if result.branches else ""
        heading = f"because of a conflict with {args.base}, these patches were not exported{others}:"
        raise Error("\n  ".join([heading, *result.blocked.values()]))
    return 0


def _print_texts(result: exporting.Exported, folder: Path) -> None:
    print(f"Pull request texts: {folder}")
    if result.proposals:
        files = ", ".join(f"{name}.md" for name in result.proposals)
        print(
            f"Of these, proposals: {files}\n"
            "`--only NAME` exports such a patch as a pull request all the same."
        )
    if result.drafts:
        print(f"Drafts of the issues that are missing: {folder / ISSUES}")
        print_table([(name, gap) for name, gap in result.drafts.items() if gap])


def _print_next_step(result: exporting.Exported, separate: bool) -> None:
    if result.overlapping:
        print(
            f"Earlier exports left some of these patches on {', '.join(result.overlapping)}.\n"
            "Export again before you submit such a branch, or delete it: "
            "it could open a second pull request for a patch."
        )
    print(
        "AI models wrote these patches. Upstream requires you to review them and to "
        "answer for them.\nAdd your commentary to each text, and export again to put it "
        "in the commit.\nWithout write access, a pull request needs an issue labelled "
        "`actionable`."
    )
    if not (ready := result.ready):
        print("Nothing was pushed, and no branch is ready to submit.")
        return
    step = (
        "push each branch to your fork"
        if separate
        else f"git switch {ready[0]} && ghstack"
        + (", and the same for each other stack" if len(ready) > 1 else "")
    )
    print(f"Nothing was pushed. When you are ready: {step}")

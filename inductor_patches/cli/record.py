"""record."""

from __future__ import annotations

import argparse

from inductor_patches.cli.common import (
    add_only,
    add_target,
    command,
    Commands,
    print_table,
    progress,
)
from inductor_patches.errors import Error
from inductor_patches.maintain import patch_folders
from inductor_patches.series.model import Series
from inductor_patches.targets import locate
from inductor_patches.upstream import recorder
from inductor_patches.upstream.reproducers import Reproducers


def register(commands: Commands) -> None:
    parser = command(commands, "record", record)
    add_target(parser)
    add_only(parser)
    parser.add_argument(
        "--force", action="store_true", help="also run those whose output is current"
    )


def record(args: argparse.Namespace) -> int:
    """Run the programs for the drafts of issues, and store eager's and stock's output."""
    patch_folders.check_editable()
    target = locate(args.target, args.release)
    kept, refused = 0, []
    for name, got, flaw in recorder.record(target, args.only, args.force, progress):
        print(name)
        print_table(
            [("eager", got.eager), ("stock", got.stock), ("patched", got.patched)]
        )
        if flaw:
            refused.append(f"{name} was not recorded: {flaw}")
        else:
            kept += 1
    print(f"Outputs recorded: {kept}")
    print_gaps(target.series())
    if refused:
        raise Error("\n".join(refused))
    return 0


def print_gaps(series: Series) -> None:
    for gap, names in Reproducers().gaps(series).items():
        print(f"{series.release}: drafts of issues with {gap}: {', '.join(names)}")

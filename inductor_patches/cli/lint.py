"""lint: PyTorch's linters on what the patches add."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from inductor_patches.cli.common import add_only, add_target, command, Commands
from inductor_patches.proof.overlay import Overlay, python_of
from inductor_patches.resources import write_whole
from inductor_patches.series.plan import Plan
from inductor_patches.targets import locate
from inductor_patches.targets.transaction import read_bytes
from inductor_patches.upstream_lint import added_lines, linters


def register(commands: Commands) -> None:
    parser = command(commands, "lint", lint)
    add_target(parser)
    add_only(parser)


def lint(args: argparse.Namespace) -> int:
    """Run ruff and pyrefly, with PyTorch's settings, on the lines that patches add."""
    target = locate(args.target, args.release)
    patches = target.series().select(args.only)
    with tempfile.TemporaryDirectory(prefix="inductor-patches-") as scratch:
        root = Overlay.create(target, Path(scratch).resolve() / "copy").root
        plan = Plan(lambda path: read_bytes(root / path), with_tests=True)
        authors = added_lines.authors(plan, patches)
        for path, content in plan.changes.items():
            if content is not None:
                write_whole(root / path, content)
        found = linters.findings(root, python_of(target), authors)
    for each in found:
        print(f"{each.patch}: {each.path}:{each.line}: {each.code}: {each.message}")
    lines = sum(len(own) for path, own in authors.items() if path.endswith(".py"))
    print(f"{len(found)} findings in {lines} added lines of Python")
    return int(bool(found))

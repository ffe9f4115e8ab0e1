"""matrix: bring the stored proofs of every release up to date, within the disk's room."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from inductor_patches.cli.common import (
    add_work,
    command,
    Commands,
    print_table,
    progress,
)
from inductor_patches.cli.proving import exit_status, print_verdicts
from inductor_patches.errors import Error
from inductor_patches.maintain import doc_tables
from inductor_patches.process import in_parallel, Progress
from inductor_patches.proof.environments import Workspace
from inductor_patches.proof.scratch_torch import scratch_copies
from inductor_patches.proof.stored_proofs import StoredProofs
from inductor_patches.proof.verify import (
    FIXED_UPSTREAM,
    TOGETHER,
    Verdict,
    verify,
    verify_together,
)
from inductor_patches.series import catalogue
from inductor_patches.series.model import Series
from inductor_patches.targets import locate


def register(commands: Commands) -> None:
    parser = command(commands, "matrix", matrix)
    parser.add_argument("releases", nargs="*", metavar="RELEASE", help="default: all")
    parser.add_argument(
        "--jobs",
        type=int,
        default=1,
        metavar="N",
        help="verify N releases at once, with as many on disk (default: 1)",
    )
    parser.add_argument("--force", action="store_true", help="rerun current proofs too")
    add_work(parser)


def matrix(args: argparse.Namespace) -> int:
    """Rerun the stale proofs of every release, and store the results."""
    if args.jobs < 1:
        raise Error("--jobs must be at least 1")
    releases = dict.fromkeys(
        map(catalogue.resolve, args.releases or catalogue.releases())
    )
    chosen = [StoredProofs(catalogue.load(release)) for release in releases]
    args.work.mkdir(parents=True, exist_ok=True)

    def attempt(proofs: StoredProofs, report: Progress) -> list[Verdict] | None:
        def step(message: str) -> None:
            report(f"torch {proofs.series.release}: {message}")

        try:
            return _prove(proofs, args.force, args.work, step)
        except Error as error:
            step(str(error))
            return None

    rows = []
    try:
        for verdicts, proofs in zip(
            in_parallel(attempt, chosen, args.jobs, progress), chosen
        ):
            release = proofs.series.release
            print(f"\ntorch {release}", flush=True)
            result = "not run"
            if verdicts is not None:
                print_verdicts(verdicts)
                _print_unneeded(verdicts, proofs.series)
                result = {0: "ok", 1: "broken"}.get(exit_status(verdicts), result)
            rows.append((release, result))
    finally:
        doc_tables.refresh(write=True)
    print()
    print_table(rows, indent="")
    return int(any(result != "ok" for _, result in rows))


def _print_unneeded(verdicts: list[Verdict], series: Series) -> None:
    """A fix on top of upstream's own can do harm, as by correcting something twice."""
    unneeded = (v.name for v in verdicts if v.result == FIXED_UPSTREAM)
    if names := [name for name in unneeded if name in series.names]:
        print(f"In the series, but not needed: {', '.join(names)}")


def _prove(
    proofs: StoredProofs, force: bool, work: Path, step: Progress
) -> list[Verdict]:
    series = proofs.series
    names = [*(patch.name for patch in series.everything), TOGETHER]
    if due := [name for name in names if force or not proofs.holds(name)]:
        with tempfile.TemporaryDirectory(dir=work, prefix="matrix-") as scratch:
            # An environment that is already there is used; a new one goes, with its cache.
            kept = (work / "envs" / series.release).exists()
            workspace = Workspace(work if kept else Path(scratch), step, kept)
            target = locate(workspace.environment(series.release))
            with scratch_copies(target, step) as copies:
                patches = [patch for patch in series.everything if patch.name in due]
                for verdict in verify(copies, series, patches, step):
                    proofs.add(verdict)
                if TOGETHER in due:
                    if force:
                        proofs.passed_files.clear()
                    passed = proofs.passed_files
                    proofs.add(verify_together(copies[0], series, step, passed))
    else:
        step("every proof is current")
    return list(filter(None, map(proofs.current, names)))

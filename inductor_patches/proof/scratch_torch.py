"""A temporary copy of a target's torch, on which tests run with any choice of patches."""

from __future__ import annotations

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.process import Argument, capture, Progress
from inductor_patches.proof.launchers import ForkingLauncher, Launcher
from inductor_patches.proof.overlay import Overlay, python_of
from inductor_patches.proof.pytest_runner import Runner
from inductor_patches.proof.suite import isolated_env, TEST_NEEDS
from inductor_patches.series.patch import Patch
from inductor_patches.targets import find_modules
from inductor_patches.targets.base import Target


TEST_TIMEOUT = 1800.0  # seconds, for one test


class ScratchTorch:
    def __init__(self, overlay: Overlay, scratch: Path) -> None:
        self.overlay = overlay
        self._scratch = scratch
        self._forking: list[ForkingLauncher] = []
        # Where modules that were imported before a run's fork believe the cache to be.
        self._early_cache = Path(tempfile.mkdtemp(dir=scratch))

    def env(self, side: str, cache: Path | None = None) -> dict[str, str]:
        """For one run, with a compile cache of its own.

        Precompiled headers lie in TMPDIR, which only the runs of one `side` share.
        """
        (temporary := self._scratch / side).mkdir(exist_ok=True)
        cache = cache or Path(tempfile.mkdtemp(dir=temporary))
        return {
            **isolated_env(self._scratch, cache),
            "TMPDIR": str(temporary),
            # Other runs have the other cores, and a pool would import torch again.
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "OMP_WAIT_POLICY": "passive",
            # So a test of a crash needs no child process.
            "TEST_RUNNER_SURVIVES_CRASHES": "1",
        }

    def runner(self, patches: Iterable[Patch], side: str) -> Runner:
        """Runs tests on stock torch with just these patches, until the next call."""
        if not self._forking:
            self.overlay.set_patches(())
            env = self.env("imports", self._early_cache)
            for imports in ("inductor", "dynamo", "torch", "pytest"):
                self._forking.append(ForkingLauncher(self.overlay.python, imports, env))
        shutil.rmtree(self._early_cache)
        self._early_cache.mkdir()
        changed = self.overlay.set_patches(patches)
        able = (each for each in self._forking if each.can_run_with(changed))
        results = Path(tempfile.mkdtemp(dir=self._scratch))
        return Runner(
            next(able, Launcher(self.overlay.python)),
            results,
            TEST_TIMEOUT,
            env=self.env(side),
            machine_facts=self._scratch / "machine",
        )

    def close(self) -> None:
        for launcher in self._forking:
            launcher.close()


@contextlib.contextmanager
def scratch_copies(
    target: Target, progress: Progress, count: int = 1, needs: Sequence[str] = ()
) -> Iterator[list[ScratchTorch]]:
    """`needs` are packages besides the tests', each as `NAME` or `NAME==VERSION`."""
    with tempfile.TemporaryDirectory(prefix="inductor-patches-") as name:
        scratch = Path(name)
        needs, folder = (*TEST_NEEDS, *needs), scratch / "packages"
        packages = _missing_needs(python_of(target), needs, folder, progress)
        progress(f"Copying the sources of the torch in {target.root}")
        roots = [scratch / f"overlay-{number}" for number in range(count)]
        copies = [
            ScratchTorch(Overlay.create(target, r, packages), scratch) for r in roots
        ]
        try:
            yield copies
        finally:
            for copy in copies:
                copy.close()


def _missing_needs(
    python: Path, needs: Sequence[str], folder: Path, progress: Progress
) -> list[Path]:
    """Install what the tests need and the environment lacks, outside the environment."""
    modules = {need: need.partition("==")[0] for need in needs}
    found = find_modules(python, "pip", *modules.values())
    missing = [need for need in needs if not found[modules[need]]]
    if not missing:
        return []
    progress(f"Installing {', '.join(missing)} into a temporary folder")
    installer: list[Argument]
    if found["pip"]:
        installer = [python, "-m", "pip", "install"]
    elif uv := shutil.which("uv"):
        installer = [uv, "pip", "install", "--python", python]
    else:
        installer = [sys.executable, "-m", "pip", "--python", python, "install"]
    try:
        capture([*installer, "--quiet", "--target", folder, *missing])
    except Error as error:
        raise Error(f"the tests need {', '.join(missing)}, and {error}") from None
    return [folder]

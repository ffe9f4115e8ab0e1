"""Finds upstream's tests that pass on stock torch and fail on patched torch."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.process import Progress
from inductor_patches.proof.launchers import Launcher
from inductor_patches.proof.pytest_runner import Choice, digest, Run, Runner
from inductor_patches.targets import find_modules


WHOLE_FILE = "(import)"


@dataclass
class FileReport:
    """The tests of one file. Each dictionary maps a test to patched torch's error."""

    file: str
    log: str
    passed: int = 0
    skipped: int = 0
    regressions: dict[str, str] = field(default_factory=dict)
    failing_on_both: dict[str, str] = field(default_factory=dict)
    import_error: str | None = None  # Set if the file imports on neither side.


def find_files(folder: Path, names: Sequence[str]) -> list[Path]:
    """The test files that `names`, which may be folders or patterns, stand for."""
    if not folder.is_dir():
        raise Error(f"{folder} is not a folder")
    files: list[Path] = []
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise Error(f"give {name} as a path inside {folder}, relative to it")
        pattern = str(Path(name, "test_*.py")) if (folder / name).is_dir() else name
        matches = sorted(p for p in folder.glob(pattern) if p.suffix == ".py")
        if not matches:
            raise Error(f"no test file matches {name} in {folder}")
        files += matches
    return list(dict.fromkeys(files))


class Side:
    """Stock or patched torch. Its results are reused until that torch changes."""

    def __init__(
        self,
        label: str,
        python: Path,
        results: Path,
        timeout: float,
        progress: Progress,
    ) -> None:
        origins = find_modules(python, "torch", "pytest")
        for name, origin in origins.items():
            if origin is None:
                raise Error(f"{python} has no {name}")
        self.package = Path(str(origins["torch"])).parent.resolve()
        self.folder = results.absolute() / f"{label}-{_fingerprint(self.package)}"
        self._label, self._python, self._timeout = label, python, timeout
        self._progress = progress

    def run(self, choice: Choice, fresh: bool) -> Run:
        def step(what: str) -> None:
            self._progress(f"{choice.files[0].name} on {self._label}: {what}")

        # A run of a few tests must not hit what the whole file has compiled.
        with tempfile.TemporaryDirectory(prefix="inductor-patches-") as cache:
            env = {"TORCHINDUCTOR_CACHE_DIR": cache}
            launcher = Launcher(self._python)
            runner = Runner(launcher, self.folder, self._timeout, step, env=env)
            return runner.run(choice, fresh)


def _fingerprint(package: Path) -> str:
    """Changes when a file of this torch does."""
    files = []
    for folder, children, names in os.walk(package):
        children[:] = sorted(set(children) - {"__pycache__"})
        for name in sorted(names):
            stat = os.lstat(os.path.join(folder, name))
            files.append((folder, name, stat.st_size, stat.st_mtime_ns))
    return digest(files)


def _within_file(test: str) -> str:
    return test.partition("::")[2]


class Comparison:
    def __init__(
        self,
        stock: Side,
        patched: Side,
        *,
        keyword: str | None = None,
        full: bool = False,
        fresh: bool = False,
    ) -> None:
        if stock.package == patched.package:
            raise Error(f"both Pythons import the same torch, {stock.package}")
        self.stock = stock
        self.patched = patched
        self.keyword = keyword
        self.full = full
        self.fresh = fresh

    def _run(self, side: Side, file: Path, only: list[str] | None = None) -> Run:
        return side.run(Choice([file.absolute()], self.keyword, only), self.fresh)

    def compare(self, folder: Path, file: Path) -> FileReport:
        patched = self._run(self.patched, file)
        report = FileReport(file.relative_to(folder).as_posix(), str(patched.log))
        if patched.import_errors:
            error = next(iter(patched.import_errors.values()))
            if not self._run(self.stock, file, only=[]).import_errors:
                report.regressions[WHOLE_FILE] = error
            else:
                report.import_error = error
            return report

        failed = patched.having("failed")
        report.passed = len(patched.having("passed"))
        report.skipped = len(patched.having("skipped"))
        passing_on_stock = self._passing_on_stock(file, failed)
        for test in failed:
            regressed = test in passing_on_stock
            kind = report.regressions if regressed else report.failing_on_both
            kind[_within_file(test)] = patched.outcomes[test].message
        if self.full:
            for test in passing_on_stock:
                if test not in patched.outcomes:
                    report.regressions[_within_file(test)] = "not collected"
                elif patched.outcomes[test].status == "skipped":
                    report.regressions[_within_file(test)] = patched.outcomes[
                        test
                    ].message
                    report.skipped -= 1
        return report

    def _passing_on_stock(self, file: Path, failed: list[str]) -> list[str]:
        """Runs on stock no more than is needed to judge the tests in `failed`."""
        if not self.full:
            if not failed:
                return []
            passing = self._run(self.stock, file, failed).having("passed")
            if not passing:
                return []
            # Stock ran fewer tests, so it may have been spared state that an earlier
            # test left behind. If that spares patched too, only whole runs compare.
            again = self._run(self.patched, file, failed)
            if set(passing) <= set(again.having("failed")):
                return passing
        return self._run(self.stock, file).having("passed")

"""Fetches stock wheels and sets up local environments, under one work folder."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.process import Argument, capture, Progress, stream
from inductor_patches.proof import pythons
from inductor_patches.proof.suite import TEST_NEEDS
from inductor_patches.series.release import checked_release
from inductor_patches.targets import find_modules
from inductor_patches.targets.transaction import locked


# A constraint in the system's pip settings is meant for the user's own environments.
# These are private, and their torch release was asked for by name.
_PIP_ENV = {"PIP_CONSTRAINT": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


class Workspace:
    def __init__(self, folder: Path, progress: Progress, cached: bool = True) -> None:
        """Unless `cached`, nothing is left in uv's cache, outside `folder`."""
        self._env = dict(_PIP_ENV)
        if not cached:
            self._env["UV_CACHE_DIR"] = str(folder / "cache")
        self.folder = folder
        self._progress = progress

    def _downloads(self, release: str) -> Path:
        return self.folder / "downloads" / checked_release(release)

    def stock_wheel(self, release: str) -> Path:
        """The one for this Python."""
        downloads = self._downloads(release)
        if not any(map(pythons.can_install, downloads.glob("torch-*.whl"))):
            self._progress(f"Downloading torch {release} for Python {pythons.VERSION}")
            downloads.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=downloads) as draft:
                options = (
                    "--no-deps",
                    "--no-cache-dir",
                    "--only-binary=:all:",
                    "--dest",
                    draft,
                )
                command: list[Argument] = [
                    self._tools(),
                    "-m",
                    "pip",
                    "download",
                    *options,
                ]
                if stream([*command, f"torch=={release}"], env=self._env):
                    raise Error(
                        f"cannot download torch {release} for Python "
                        f"{pythons.VERSION}; see above"
                    )
                for wheel in Path(draft).glob("torch-*.whl"):
                    wheel.rename(downloads / wheel.name)
        return min(filter(pythons.can_install, downloads.glob("torch-*.whl")))

    @contextlib.contextmanager
    def borrowed_wheel(self, release: str) -> Iterator[Path]:
        """A stock wheel for any Python, which is not kept unless it was there before."""
        kept = min(self._downloads(release).glob("torch-*.whl"), default=None)
        wheel = kept or self.stock_wheel(release)
        try:
            yield wheel
        finally:
            if not kept:
                wheel.unlink()

    def environment(self, release: str, wheel: Path | None = None) -> Path:
        """The Python of an environment with what the tests need, and with `wheel`.

        Without `wheel`, it keeps the torch that it has, or gets the stock one.
        """
        home = pythons.home_for(self.folder / "envs" / checked_release(release))
        python, stamp = home / "bin" / "python", home / "installed-wheel"
        if not pythons.owns(home):
            capture([sys.executable, "-m", "venv", "--clear", "--without-pip", home])
        elif python.resolve() != Path(sys.executable).resolve():
            self._progress(
                f"{home} runs {python.resolve()}, another Python {pythons.VERSION}; "
                "remove that folder to have it made for this one"
            )
        installed = stamp.read_text() if stamp.exists() else None
        if installed is None or (wheel and wheel.name != installed):
            wheel = wheel or self.stock_wheel(release)
            self._progress(f"Installing {wheel.name} into {home}")
            stamp.unlink(missing_ok=True)
            self._install(python, wheel)
            stamp.write_text(wheel.name)
        needs = [*TEST_NEEDS, "ninja", *(["triton"] if sys.platform == "linux" else [])]
        if missing := [n for n, at in find_modules(python, *needs).items() if not at]:
            self._progress(f"Installing {', '.join(missing)}")
            self._install(python, *missing)
        return python

    def _tools(self) -> Path:
        """This Python, with pip and uv. pip downloads for the Python that runs it."""
        home = pythons.home_for(self.folder / "tools")
        python = home / "bin" / "python"
        home.mkdir(parents=True, exist_ok=True)
        with locked(home):  # the builds of two releases share it
            if not ((home / "ready").exists() and pythons.owns(home)):
                capture([sys.executable, "-m", "venv", "--clear", home])
                capture(
                    [python, "-m", "pip", "install", "--upgrade", "pip", "uv"],
                    env=self._env,
                )
                (home / "ready").touch()
        return python

    def _install(self, python: Path, *requirements: Argument) -> None:
        """uv is several times as fast with torch's gigabytes; pip knows more settings."""
        tools = self._tools()
        uv: list[Argument] = [tools, "-m", "uv", "pip", "install", "--python", python]
        if not stream([*uv, *requirements], env={**self._env, **self._uv_env()}):
            return
        self._progress("uv failed; trying pip")
        pip: list[Argument] = [tools, "-m", "pip", "--python", python, "install"]
        if stream([*pip, *requirements], env=self._env):
            raise Error(f"cannot install {requirements[0]}; see above")

    def _uv_env(self) -> dict[str, str]:
        """uv does not read pip's settings, so hand it pip's mirror."""
        query: list[Argument] = [
            self._tools(),
            "-m",
            "pip",
            "config",
            "get",
            "global.index-url",
        ]
        mirror = (
            os.environ.get("PIP_INDEX_URL") or capture(query, ok=(0, 1)).stdout.decode()
        )
        own = {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & os.environ.keys()
        return (
            {"UV_DEFAULT_INDEX": mirror.strip()} if mirror.strip() and not own else {}
        )

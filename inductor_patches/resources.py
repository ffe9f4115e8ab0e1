"""Finds the patches, tests and CMake fragments, in a clone or in the installed package."""

from __future__ import annotations

import os
from pathlib import Path


PACKAGE = Path(__file__).resolve().parent
INSTALLED_DATA = PACKAGE / "data"


def data_root() -> Path:
    """The folder that holds `patches/` and `test/`."""
    if override := os.environ.get("INDUCTOR_PATCHES_DATA"):
        return Path(override).resolve()
    return _own_data()


def data_dir(name: str) -> Path:
    """A folder that ships with the tool, whichever series is in use."""
    return _own_data() / name


def probe(name: str) -> Path:
    """A script that runs in the target's Python, not in the tool's."""
    return PACKAGE / "probes" / f"{name}.py"


def _own_data() -> Path:
    return INSTALLED_DATA if INSTALLED_DATA.is_dir() else PACKAGE.parent

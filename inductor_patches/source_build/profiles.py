"""The build profiles, read from CMakeLists-overrides/."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.resources import data_dir


GIB = 2**30

# Memory for each job, and disk space for the whole build, in GiB.
_NEEDS = {"cpu-dev": (2, 6), "cpu": (3, 10), "cuda": (5, 30)}
NAMES = tuple(_NEEDS)


@dataclass(frozen=True)
class Profile:
    name: str
    overrides: dict[str, str]  # The cache entries that its fragments force
    memory_per_job: int
    disk: int

    @property
    def uses_cuda(self) -> bool:
        return self.overrides.get("USE_CUDA") == "ON"


def _folder() -> Path:
    return data_dir("CMakeLists-overrides")


def _read_overrides(path: Path) -> dict[str, str]:
    overrides: dict[str, str] = {}
    text = path.read_text(encoding="utf-8")
    for call, arguments in re.findall(r"^(override|fragment)\((.*)\)", text, re.M):
        if call == "fragment":
            overrides.update(_read_overrides(_folder() / f"{arguments}.cmake"))
        else:
            name, value = arguments.split()
            overrides[name] = value
    return overrides


def load(name: str) -> Profile:
    if name not in _NEEDS:
        raise Error(f"no profile is named {name}; there are {', '.join(NAMES)}")
    memory, disk = _NEEDS[name]
    overrides = _read_overrides(_folder() / "profiles" / f"{name}.cmake")
    return Profile(name, overrides, memory * GIB, disk * GIB)


def copy_fragments(destination: Path) -> str:
    """Copies the fragments, and returns their digest.

    CMake remembers where they are, so a copy in the build folder lets the tool move.
    An unchanged file keeps its time, or ninja would run CMake again.
    """
    digest = hashlib.sha256()
    for source in sorted(_folder().rglob("*.cmake")):
        relative = source.relative_to(_folder())
        content = source.read_bytes()
        digest.update(relative.as_posix().encode() + b"\0" + content)
        copy = destination / relative
        if not copy.is_file() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
    return digest.hexdigest()

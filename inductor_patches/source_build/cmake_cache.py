"""Reads CMakeCache.txt, to see whether a profile took effect."""

from __future__ import annotations

import re
from pathlib import Path

from inductor_patches.source_build.profiles import Profile


_FALSE = {"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"}
_TRUE = {"1", "ON", "YES", "TRUE", "Y"}


def read(build_dir: Path) -> dict[str, str]:
    path = build_dir / "CMakeCache.txt"
    if not path.is_file():
        return {}
    text = path.read_text(encoding="utf-8", errors="replace")
    return dict(re.findall(r"^([\w.+-]+):\w+=(.*)$", text, re.M))


def same_value(a: str, b: str) -> bool:
    """Whether CMake takes the two for the same, as it does 0 and OFF."""
    both = {a.upper(), b.upper()}
    return a == b or both <= _FALSE or both <= _TRUE


def mismatches(cache: dict[str, str], profile: Profile) -> list[str]:
    if cache.get("INDUCTOR_PATCHES_LOADED") != profile.name:
        return [f"CMake did not load profiles/{profile.name}.cmake"]
    found = []
    for name, wanted in profile.overrides.items():
        for key in (name, f"INDUCTOR_PATCHES_FINAL_{name}"):
            value = cache.get(key)
            if value is None or not same_value(value, wanted):
                found.append(f"{name} is {value or 'unset'}, not {wanted}")
                break
    return found


def describe(cache: dict[str, str]) -> str:
    """The tools that CMake chose."""
    parts = {
        "compiler": cache.get("CMAKE_CXX_COMPILER"),
        "launcher": cache.get("CMAKE_CXX_COMPILER_LAUNCHER") or "none",
        "linker": cache.get("INDUCTOR_PATCHES_LINKER"),
        "CUDA architectures": cache.get("TORCH_CUDA_ARCH_LIST"),
    }
    return ", ".join(f"{name} {value}" for name, value in parts.items() if value)

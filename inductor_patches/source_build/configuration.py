"""Decides whether the CMake cache of an earlier run can be used again.

CMake reads a toolchain file only for a new cache, and setup.py does not run CMake
where there is one. So the cache stays only if it passed our check with the same inputs.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from inductor_patches.source_build.tree import Tree


_FORMAT = 1


def _record_file(tree: Tree) -> Path:
    return tree.state_dir / "configuration.json"


def has_foreign_cache(tree: Tree) -> bool:
    cache = tree.build_dir / "CMakeCache.txt"
    return cache.exists() and not _record_file(tree).exists()


def is_current(tree: Tree, inputs: Mapping[str, str]) -> bool:
    try:
        record = json.loads(_record_file(tree).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    generated = [tree.build_dir / name for name in ("CMakeCache.txt", "build.ninja")]
    same = record == {"format": _FORMAT, "inputs": inputs}
    return same and all(path.exists() for path in generated)


def record(tree: Tree, inputs: Mapping[str, str] | None) -> None:
    """Notes what the cache was made from. None means that it is not to be trusted."""
    text = json.dumps({"format": _FORMAT, "inputs": inputs}, indent=2, sort_keys=True)
    _record_file(tree).write_text(text + "\n", encoding="utf-8")


def discard(tree: Tree) -> None:
    """Like `cmake --fresh`. Objects stay, and ninja redoes those whose flags change."""
    record(tree, None)
    (tree.build_dir / "CMakeCache.txt").unlink(missing_ok=True)
    shutil.rmtree(tree.build_dir / "CMakeFiles", ignore_errors=True)
    # setup.py packs whatever is in torch/lib, another profile's libraries included.
    manifest = tree.build_dir / "install_manifest.txt"
    if manifest.is_file():
        for line in manifest.read_text(encoding="utf-8").splitlines():
            if Path(line).parent == tree.root / "torch" / "lib" and ".so" in line:
                Path(line).unlink(missing_ok=True)

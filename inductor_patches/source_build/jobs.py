"""How many compilers this machine, or the container on it, has room for."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """This process's control groups, v2 or v1, and their parents: each has limits."""
    for line in _words(root / "proc/self/cgroup"):
        _, _, rest = line.partition(":")
        controllers, _, group = rest.partition(":")
        if not controllers or controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            for folder in (relative, *relative.parents):
                yield root / "sys/fs/cgroup" / controllers / folder


def cores(root: Path = Path("/")) -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for group in _cgroups(root, "cpu"):
        quota = _words(group / "cpu.max") or (
            _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        )
        if len(quota) == 2 and quota[0].isdigit():
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(limits)


def memory(root: Path = Path("/")) -> int:
    """In bytes."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    info = _words(root / "proc/meminfo")
    if "MemAvailable:" in info:
        limits.append(int(info[info.index("MemAvailable:") + 1]) * 1024)
    for group in _cgroups(root, "memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            limits += [int(word) for word in _words(group / name) if word.isdigit()]
    return min(limits)


def choose(memory_per_job: int, root: Path = Path("/")) -> int:
    return max(1, min(cores(root), memory(root) // memory_per_job))

"""Times `inductor-patches wheel` against `wheel unpack` plus `wheel pack`.

usage: python benchmarks/wheel_speed.py STOCK.whl      (needs the `wheel` package)
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


REPO = Path(__file__).resolve().parents[1]
LEAST_SPEEDUP = 10
MOST_MEGABYTES = 200


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(*arguments: str | Path) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    process = subprocess.Popen(command, cwd=REPO, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    wheel = parser.parse_args().wheel.resolve()
    with tempfile.TemporaryDirectory() as folder:
        ours = measure("inductor_patches", "wheel", wheel, "-o", folder)
        unpack = measure("wheel", "unpack", wheel, "-d", f"{folder}/unpacked")
        pack = measure("wheel", "pack", *Path(folder).glob("unpacked/*"), "-d", folder)
    theirs = Cost(
        unpack.wall + pack.wall,
        unpack.cpu + pack.cpu,
        max(unpack.megabytes, pack.megabytes),
    )
    print(f"{wheel.name}, {wheel.stat().st_size / 1e6:.0f} MB")
    for name, cost in [
        ("inductor-patches wheel", ours),
        ("wheel unpack + pack", theirs),
    ]:
        print(
            f"{name:24}{cost.wall:7.1f} s{cost.cpu:7.1f} s of CPU{cost.megabytes:6.0f} MB"
        )
    speedup = theirs.wall / ours.wall
    print(
        f"{speedup:.0f} times as fast ({theirs.cpu / ours.cpu:.0f} times in CPU time)"
    )
    return int(speedup < LEAST_SPEEDUP or ours.megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())

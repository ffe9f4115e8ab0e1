"""Compiles sources into .pyc contents, without touching the disk.

Reads a pickled list of (pyc name, source path, source, mtime, pyc flags), and writes a
pickled list with each content, or None where the name belongs to another interpreter.
"""

from __future__ import annotations

import importlib.util
import marshal
import pickle
import struct
import sys


def bytecode(
    name: str, path: str, source: bytes, mtime: int, flags: int
) -> bytes | None:
    _, tag, *level, _ = name.split(".")
    if tag != sys.implementation.cache_tag:
        return None
    optimize = int(level[0].removeprefix("opt-")) if level else 0
    try:
        code = compile(source, path, "exec", dont_inherit=True, optimize=optimize)
    except SyntaxError:  # pip skips such files too
        return None
    if flags & 1:
        stamp = importlib.util.source_hash(source)
    else:
        stamp = struct.pack("<II", mtime & 0xFFFFFFFF, len(source))
    header = importlib.util.MAGIC_NUMBER + struct.pack("<I", flags) + stamp
    return header + marshal.dumps(code)


if __name__ == "__main__":
    jobs = pickle.load(sys.stdin.buffer)
    pickle.dump([bytecode(*job) for job in jobs], sys.stdout.buffer, protocol=4)

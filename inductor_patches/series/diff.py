"""Reads git's unified diffs and applies them in memory.

A slim container has neither git nor patch, so the tool does this itself. Context must
match exactly, line endings aside. A hunk may move, but it is never fuzzed.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from inductor_patches.errors import Error
from inductor_patches.series import header_guard


_FILE = re.compile(rb"^diff --git a/(\S+) b/(\S+)\n", re.MULTILINE)
_INDEX = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n?")
_LINE = re.compile(rb"([-+ ]|(?=\r?\n))(.*)(?:\n\\.*\n?|(\n))")
_UNSUPPORTED = re.compile(rb"^(old mode|rename|copy|GIT binary|Binary)", re.MULTILINE)
_OPPOSITE = {b"+": b"-", b"-": b"+", b" ": b" "}


class Mismatch(Exception):
    """The file lacks the lines that the diff expects."""


@dataclass(frozen=True)
class Hunk:
    old_start: int
    new_start: int
    lines: tuple[tuple[bytes, bytes], ...]  # (b" ", b"-" or b"+", the line)

    def reversed(self) -> Hunk:
        lines = tuple((_OPPOSITE[sign], line) for sign, line in self.lines)
        return Hunk(self.new_start, self.old_start, lines)


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_blob: str | None  # None where the file does not exist
    new_blob: str | None
    hunks: tuple[Hunk, ...]
    text: bytes = b""  # as git wrote it
    origin: str | None = None  # the file that it is renamed or copied from
    moved: bool = False  # renamed
    executable: bool | None = None  # where the diff sets the mode
    was_executable: bool | None = None
    is_reversed: bool = False

    @property
    def paths(self) -> list[str]:
        """Those that it changes."""
        return [self.path, *([self.origin] if self.origin and self.moved else [])]

    @cached_property
    def identity(self) -> bytes:
        """The change without its offsets and blobs, which differ between releases."""
        what = (self.path, self.old_blob is None, self.new_blob is None)
        return repr((what, [hunk.lines for hunk in self.hunks])).encode()

    def is_ambiguous(self, content: bytes | None) -> bool:
        """Whether only its offset tells where one of the hunks belongs."""
        lines = _split_lines(with_lf(content or b""))
        return any(len(_places(hunk, lines, 0)) > 1 for hunk in self.hunks)

    def reversed(self) -> FileDiff:
        hunks = tuple(hunk.reversed() for hunk in self.hunks)
        back = replace(self, hunks=hunks, text=b"", is_reversed=not self.is_reversed)
        back = replace(back, old_blob=self.new_blob, new_blob=self.old_blob)
        back = replace(
            back, executable=self.was_executable, was_executable=self.executable
        )
        return (
            replace(back, path=self.origin, origin=self.path) if self.origin else back
        )

    def changes(self, read: Callable[[str], bytes | None]) -> dict[str, bytes | None]:
        """The new content of each of its paths."""
        if self.origin is None:
            return {self.path: self.apply(read(self.path))}
        content, present = self.apply(read(self.origin)), read(self.path)
        if self.is_reversed and not self.moved:
            if present != content:
                raise Mismatch("the copy has changes of its own")
            return {self.origin: None}
        if present is not None:
            raise Mismatch("the file exists already")
        return {**dict.fromkeys(self.paths), self.path: content}

    def check_presence(self, content: bytes | None) -> None:
        if self.old_blob is None and content is not None:
            raise Mismatch("the file exists already")
        if self.old_blob is not None and content is None:
            raise Mismatch(f"{self.origin or 'the file'} is missing")

    def apply(self, content: bytes | None) -> bytes | None:
        self.check_presence(content)
        before, inside, after = header_guard.split(content or b"")
        if before:
            # A diff that was made against an installed header may have the guard's lines.
            with contextlib.suppress(Mismatch):
                result = self._edit(inside)
                return None if result is None else before + result + after
        return self._edit(content or b"")

    def _edit(self, content: bytes) -> bytes | None:
        result = _apply_hunks(self.hunks, content)
        if self.new_blob is not None:
            return result
        if result:
            raise Mismatch("the file has lines that the patch does not know")
        return None


def blob_id(content: bytes) -> str:
    """The name that git gives this content."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def line_ending(content: bytes) -> bytes:
    return b"\r\n" if 2 * content.count(b"\r\n") > content.count(b"\n") else b"\n"


def checked_path(path: str) -> str:
    """Refuse a path that would lead out of the folder it is relative to."""
    parts = PurePosixPath(path).parts
    if not parts or path.startswith("/") or ".." in parts or ".git" in parts:
        raise Error(f"{path!r} is not a path inside the tree")
    return path


def split_message(text: bytes) -> tuple[bytes, bytes]:
    """Split a patch into what precedes the diff, and the diff."""
    first = _FILE.search(text)
    if first is None:
        raise Error("it changes no file")
    return text[: first.start()], text[first.start() :]


def parse(text: bytes) -> tuple[FileDiff, ...]:
    parts = _FILE.split(text)[1:]
    return tuple(
        _parse_file(
            checked_path(new.decode()), body, b"diff --git a/%s b/%s\n" % (old, new)
        )
        for old, new, body in zip(parts[::3], parts[1::3], parts[2::3])
    )


def _parse_file(path: str, body: bytes, first_line: bytes) -> FileDiff:
    header = body.partition(b"\n@@ ")[0]
    index = _INDEX.search(header)
    if index is None or _UNSUPPORTED.search(header):
        raise Error(f"{path}: only text changes are supported, not renames or modes")
    old, new = (blob.decode() if blob.strip(b"0") else None for blob in index.groups())
    hunks, end = read_hunks(path, body, len(header) + 1)
    if body[end:].strip():
        raise Error(f"{path}: there is text after the last hunk")
    return FileDiff(path, old, new, hunks, first_line + body)


def read_hunks(path: str, text: bytes, at: int) -> tuple[tuple[Hunk, ...], int]:
    """The hunks that start at `at`, and where they end."""
    hunks = []
    while head := _HUNK.match(text, at):
        old_start, old_left, new_start, new_left = (int(n or 1) for n in head.groups())
        changes: list[tuple[bytes, bytes]] = []
        at = head.end()
        while old_left > 0 or new_left > 0 or not changes:
            if (line := _LINE.match(text, at)) is None:
                raise Error(f"{path}: the hunk at line {old_start} is cut off")
            # An editor may have trimmed an empty line of context. A line that is followed
            # by "\ No newline at end of file" has no ending.
            sign, at = line[1] or b" ", line.end()
            changes.append((sign, line[2] + (line[3] or b"")))
            old_left -= sign != b"+"
            new_left -= sign != b"-"
        if old_left or new_left:
            raise Error(
                f"{path}: the hunk at line {old_start} is not as its @@ line says"
            )
        hunks.append(Hunk(old_start, new_start, tuple(changes)))
    return tuple(hunks), at


def _split_lines(content: bytes) -> list[bytes]:
    # Not splitlines(), which also breaks at a lone carriage return.
    return io.BytesIO(content).readlines()


def _apply_hunks(hunks: tuple[Hunk, ...], content: bytes) -> bytes:
    lines = plain = _split_lines(content)
    ending = b"\n"
    if b"\r" in content:
        plain, ending = _split_lines(with_lf(content)), line_ending(content)
    result: list[bytes] = []
    done = shift = 0
    for hunk in hunks:
        expected = max(hunk.old_start - 1, 0)
        at = _locate(hunk, plain, done, expected + shift)
        shift = at - expected
        result += lines[done:at]
        for sign, line in hunk.lines:
            if sign == b"+":
                result.append(line.replace(b"\n", ending))
            else:
                if sign == b" ":
                    result.append(lines[at])
                at += 1
        done = at
    return b"".join(result + lines[done:])


def _locate(hunk: Hunk, lines: list[bytes], first: int, expected: int) -> int:
    """The place nearest to `expected`, from `first` on, that has the hunk's lines."""
    if expected >= first and _places(hunk, lines, expected, until=expected):
        return expected  # without searching the file
    if not (places := _places(hunk, lines, first)):
        raise Mismatch(f"the lines near line {hunk.old_start} have been changed")
    return min(places, key=lambda at: abs(at - expected))


def _places(
    hunk: Hunk, lines: list[bytes], first: int, until: int | None = None
) -> list[int]:
    wanted = [line for sign, line in hunk.lines if sign != b"+"]
    last = len(lines) - len(wanted)
    # A hunk with no context on one side belongs at that end of the file.
    if hunk.lines[-1][0] != b" ":
        first = max(first, last)
    if hunk.lines[0][0] != b" ":
        last = min(last, 0)
    if until is not None:
        last = min(last, until)
    return [
        at
        for at in range(first, last + 1)
        if not wanted
        or (lines[at] == wanted[0] and lines[at : at + len(wanted)] == wanted)
    ]

"""Runs ruff and pyrefly with PyTorch's settings, in a patched copy of its sources."""

from __future__ import annotations

import difflib
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from inductor_patches.process import Argument, capture
from inductor_patches.upstream_lint.added_lines import Authors


class Finding(NamedTuple):
    patch: str
    path: str
    line: int
    code: str
    message: str


_Raw = tuple[str, int, str, str]  # a finding without its patch


def findings(root: Path, python: Path, authors: Authors) -> list[Finding]:
    """Those in the patches' lines. `python` has the packages that torch imports."""
    for name in ("ruff.toml", "pyrefly.toml"):  # their patterns start where they lie
        shutil.copy(Path(__file__).with_name(f"pytorch-{name}"), root / name)
    paths = [path for path in authors if path.endswith(".py") and authors[path]]
    sources = [path for path in paths if path.startswith("torch/")]
    raw: list[_Raw] = []
    if paths:
        raw += [*_ruff(root, paths), *_formatting(root, paths)]
    if sources:
        raw += _pyrefly(root, python, sources)
    return sorted(
        Finding(authors[path][line], path, line, code, message)
        for path, line, code, message in raw
        if line in authors.get(path, ())
    )


def _run(tool: str, *arguments: Argument, ok: Sequence[int] = (0,)) -> bytes:
    return capture([sys.executable, "-m", tool, *arguments], ok=ok).stdout


def _ruff(root: Path, paths: Sequence[str]) -> Iterator[_Raw]:
    options = ("--no-cache", "--exit-zero", "--output-format=json")
    report = _run("ruff", "check", *options, *(root / path for path in paths))
    for each in json.loads(report):
        path = Path(each["filename"]).relative_to(root).as_posix()
        yield path, each["location"]["row"], each["code"], each["message"]


def _formatting(root: Path, paths: Sequence[str]) -> Iterator[_Raw]:
    """Formats a copy, and names each line that does not survive."""
    formatted = root / "formatted"
    for path in paths:
        (formatted / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / path, formatted / path)
    # A file that does not parse is left as it is, and `ruff check` reports it.
    _run("ruff", "format", "--no-cache", *(formatted / p for p in paths), ok=(0, 2))
    for path in paths:
        old, new = ((top / path).read_bytes().splitlines() for top in (root, formatted))
        for tag, start, end, _, _ in difflib.SequenceMatcher(
            None, old, new
        ).get_opcodes():
            if tag != "equal":
                for line in range(start + 1, max(end, start + 1) + 1):
                    yield path, line, "format", "ruff format would change this line"


def _pyrefly(root: Path, python: Path, paths: Sequence[str]) -> Iterator[_Raw]:
    options: list[Argument] = ["--config", root / "pyrefly.toml"]
    options += ["--python-interpreter-path", python, "--relative-to", root]
    files = (root / path for path in paths)
    report = _run(
        "pyrefly", "check", "--output-format=json", *options, *files, ok=(0, 1)
    )
    for each in json.loads(report)["errors"]:
        yield each["path"], each["line"], each["name"], each["concise_description"]

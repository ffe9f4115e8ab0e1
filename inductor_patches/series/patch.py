"""One patch: its message, its trailers, its diff and its tests."""

from __future__ import annotations

import email
import email.policy
import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.series import diff


_TRAILER = re.compile(r"^([A-Za-z][\w-]*): *(.*?)\s*$", re.MULTILINE)
KINDS = ("wrong result", "crash", "lost error", "graph break", "speed")
NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
OWN = "own"  # the topic of a team's own patches, and the start of their names


def is_own(name: str) -> bool:
    return name.startswith(f"{OWN}/")


def trailer_values(message: str, key: str) -> list[str]:
    """The values of a commit message's `Key: value` lines."""
    return [value for name, value in _TRAILER.findall(message) if name == key]


@dataclass(frozen=True)
class Patch:
    name: str
    text: bytes  # as one file for `git am`
    author: str
    date: str
    subject: str
    body: str  # with the trailers
    files: tuple[diff.FileDiff, ...]
    data_root: Path  # the folder that its tests are relative to

    @staticmethod
    def parse(text: bytes, data_root: Path) -> Patch:
        text = diff.with_lf(text)
        head, changes = diff.split_message(text)
        headers, _, body = head.decode(errors="replace").partition("\n\n")
        mail = email.message_from_string(headers, policy=email.policy.default)
        body = body.partition("\n---\n")[0].strip()
        names = trailer_values(body, "Patch-name")
        if len(names) != 1 or not NAME.fullmatch(names[0]):
            raise Error("it needs one Patch-name trailer, such as `Patch-name: my-fix`")
        if not (mail["From"] and mail["Date"] and mail["Subject"]):
            raise Error("it is not the output of git format-patch")
        author, date, subject = (str(mail[key]) for key in ("From", "Date", "Subject"))
        files = diff.parse(changes)
        return Patch(names[0], text, author, date, subject, body, files, data_root)

    @staticmethod
    def join(parts: Sequence[Patch]) -> Patch:
        """The patch that was stored in these parts. The last has its message."""
        files = (file for part in parts for file in part.files)
        return parts[-1]._with_files(sorted(files, key=lambda file: file.path))

    def split(self, modules: Collection[str]) -> list[Patch]:
        """A part for each of `modules` that it touches, and then one for the rest."""
        apart = [file for file in self.files if file.path in modules]
        rest = [file for file in self.files if file.path not in modules] or [
            apart.pop()
        ]
        return [*map(self._module_part, apart), self._with_files(rest)]

    def _with_files(self, files: Sequence[diff.FileDiff]) -> Patch:
        text = diff.split_message(self.text)[0] + b"".join(f.text for f in files)
        return replace(self, text=text, files=tuple(files))

    def _module_part(self, file: diff.FileDiff) -> Patch:
        verb = "Change" if file.old_blob else "Add"
        subject = f"{verb} {file.path.rpartition('/')[2]} for {self.name}"
        body = f"Patch-name: {self.name}\nPatch-part: {file.path}"
        headers = self.text.partition(b"\nSubject: ")[0]
        text = headers + f"\nSubject: {subject}\n\n{body}\n\n".encode() + file.text
        return replace(self, text=text, subject=subject, body=body, files=(file,))

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n{self.body}"

    @property
    def prose(self) -> str:
        """The message without its trailers."""
        return self.message.rpartition("\n\n")[0]

    @property
    def trailer_lines(self) -> list[str]:
        return self.body.rpartition("\n\n")[2].splitlines()

    def trailers(self, key: str) -> list[str]:
        return trailer_values(self.body.rpartition("\n\n")[2], key)

    @cached_property
    def topic(self) -> str:
        return "".join(self.trailers("Topic")[:1])

    @cached_property
    def kind(self) -> str:
        return "".join(self.trailers("Kind")[:1])

    @cached_property
    def part_of(self) -> str:
        """The released patch that it was split from, whose name still selects it."""
        return "".join(self.trailers("Part-of")[:1])

    @property
    def paragraphs(self) -> list[str]:
        """The body without its trailers."""
        return self.body.split("\n\n")[:-1]

    @property
    def depends_on(self) -> list[str]:
        return self.trailers("Depends-on")

    @property
    def changed_tests(self) -> list[tuple[str, str]]:
        """Upstream's tests that expect something else with it, and what they now expect."""
        values = (value.partition(" ") for value in self.trailers("Changes-test"))
        return [(test, expectation.strip()) for test, _, expectation in values]

    @property
    def paths(self) -> list[str]:
        return [path for file in self.files for path in file.paths]

    @cached_property
    def tests(self) -> dict[str, bytes]:
        """The test files and their helpers, by their path in a checkout."""
        try:
            return {
                path: diff.with_lf((self.data_root / path).read_bytes())
                for path in map(diff.checked_path, self.trailers("Test"))
            }
        except OSError as error:
            raise Error(f"{self.name} names a missing test: {error.filename}") from None

    @property
    def test_modules(self) -> list[Path]:
        """The files to run: its tests, less their helpers."""
        paths = (self.data_root / path for path in self.tests)
        return [path for path in paths if path.name.startswith("test_")]

    @property
    def series_tests(self) -> list[Path]:
        """Test files that pass only with the whole series, so no commit has them."""
        paths = map(diff.checked_path, self.trailers("Series-test"))
        return [self.data_root / path for path in paths]

    @property
    def proofs(self) -> dict[Path, list[str] | None]:
        """The files that prove it, with patterns for the tests' names; None is all."""
        named = [value.partition("::") for value in self.trailers("Proof")]
        return {
            module: [test for file, _, test in named if file == module.name] or None
            for module in self.test_modules
            if not named or any(file == module.name for file, _, _ in named)
        }

    @cached_property
    def identity(self) -> str:
        """The same wherever the message and the changes are, whatever the offsets."""
        said = [self.author.encode(), self.message.encode()]
        return hashlib.sha256(
            b"\0".join([*said, *(f.identity for f in self.files)])
        ).hexdigest()

    def digest(self, *, with_tests: bool) -> str:
        """Changes with the diff, and with the tests if asked; never with the message."""
        parts = [diff.split_message(self.text)[1]]
        if with_tests:
            parts += self.tests.values()
        return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]

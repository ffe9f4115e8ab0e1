"""The words that go upstream with a patch: its commit message and its pull request text."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from inductor_patches.series.patch import Patch
from inductor_patches.upstream.own_words import COMMENTARY, GENERATED, OwnWords, PROMPT


DISCLOSURE = (
    "This change, its tests and this description were written by AI models. PyTorch's "
    "AI policy requires a person to review them and to answer for them."
)
_ACTIONABLE = (
    "<!-- Without write access, you need an issue labelled `actionable`, or a "
    "maintainer's approval beforehand. Otherwise the pull request is closed "
    "automatically. Open it as a draft. -->"
)
_BC_BREAKING = "BC-breaking:"


def commit_message(patch: Patch, own: OwnWords, bindings: Sequence[str]) -> str:
    """ghstack makes this the pull request's text. `bindings` are ghstack's own trailers."""
    generated = [textwrap.fill(DISCLOSURE, 72), *patch.paragraphs]
    if tests := _changed_tests(patch):
        generated += ["Upstream tests that now expect something else:", tests]
    # git takes a line that starts with # for a comment, so a quote stands for a heading.
    lines = "\n\n".join(generated).splitlines()
    parts = [
        patch.subject,
        "\n".join([*_fixes(patch, own), *related(patch)]),
        f"{COMMENTARY}:",
        own.commentary or PROMPT,
        f"{GENERATED}:",
        "\n".join(f"> {line}".rstrip() for line in lines),
        "\n".join([f"Patch-name: {patch.name}", *bindings]),
    ]
    return "\n\n".join(filter(None, parts))


def text(
    patch: Patch, own: OwnWords, depends_on: Sequence[str], needs_gpu: bool
) -> str:
    """In the shape of upstream's template. `depends_on` has the subjects of those patches."""
    issue = _fixes(patch, own) or [
        f"Fixes #<!-- No issue is known. Open one from issues/{patch.name}.md, "
        "and put its number here. -->"
    ]
    issue += [*related(patch), *(f"Depends on: {subject}" for subject in depends_on)]
    tests = ", ".join(f"`{path}`" for path in patch.tests if "/test_" in path)
    checklist = [
        f"- [x] Tests: {tests}",
        *(["- [ ] It has run on a GPU"] if needs_gpu else []),
        "- [ ] Lint passes",
        "- [ ] A person has reviewed it",
        "- [ ] The issue is labelled `actionable`, or a maintainer has approved this",
    ]
    sections = [
        f"# {patch.subject}",
        "## Issue", *issue, _ACTIONABLE,
        *own.sections(DISCLOSURE),
        "### Summary", " ".join(cause_and_fix(patch)),
        *consequences(patch),
        "## Checklist", "\n".join(checklist),
    ]  # fmt: skip
    return "\n\n".join(sections) + "\n"


def cause_and_fix(patch: Patch) -> list[str]:
    """The message's first two paragraphs, each as one line."""
    paragraphs = patch.paragraphs[: min(_breaking_from(patch), 2)]
    return [" ".join(paragraph.split()) for paragraph in paragraphs]


def consequences(patch: Patch) -> list[str]:
    """The sections on what changes for existing programs, and for upstream's tests."""
    breaking = "\n\n".join(patch.paragraphs[_breaking_from(patch) :])
    breaking = breaking.removeprefix(_BC_BREAKING).strip()
    sections = ["### BC-breaking?", breaking[:1].upper() + breaking[1:] or "No."]
    if tests := _changed_tests(patch):
        note = "The patch does not edit these tests. Each needs its new expectation:"
        sections += ["### Upstream tests that change", note, tests]
    return sections


def related(patch: Patch) -> list[str]:
    references = patch.trailers("Upstream-reference") + patch.trailers("Backport-of")
    return [f"Related: {url}" for url in references if url.startswith("https://")]


def _breaking_from(patch: Patch) -> int:
    starts = (i for i, p in enumerate(patch.paragraphs) if p.startswith(_BC_BREAKING))
    return next(starts, len(patch.paragraphs))


def _changed_tests(patch: Patch) -> str:
    return "\n".join(f"- `{test}`: {now}" for test, now in patch.changed_tests)


def _fixes(patch: Patch, own: OwnWords) -> list[str]:
    known = [url.rpartition("/")[2] for url in patch.trailers("Upstream-issue")]
    return [f"Fixes #{number}" for number in known or own.issues]

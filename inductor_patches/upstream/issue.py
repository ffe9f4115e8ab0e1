"""The texts that come before a pull request: the draft of an issue, and a proposal."""

from __future__ import annotations

from collections.abc import Sequence

from inductor_patches.series.patch import Patch
from inductor_patches.upstream import pull_request
from inductor_patches.upstream.own_words import OwnWords
from inductor_patches.upstream.reproducers import Reproducer
from inductor_patches.upstream.stacks import added_lines


def draft(patch: Patch, own: OwnWords, reproducer: Reproducer | None) -> str:
    title = (patch.trailers("Symptom") or [patch.subject])[0]
    sections = [
        f"# {title}",
        "<!-- Search for a duplicate first. Once a maintainer labels the issue "
        f"`actionable`, put its number after `Fixes #` in {patch.name}.md. -->",
        *own.sections("AI models wrote this report and any program in it."),
        *_demonstration(patch, reproducer),
        "### Cause", *pull_request.cause_and_fix(patch)[:1],
        f"A patch with tests exists: {patch.subject}",
        *pull_request.related(patch),
    ]  # fmt: skip
    return "\n\n".join(sections) + "\n"


def proposal(
    patch: Patch, own: OwnWords, dependents: Sequence[Patch], needs_gpu: bool
) -> str:
    """Asks whether the design is wanted, before anyone has to review it."""
    issues = [f"Issue: {url}" for url in patch.trailers("Upstream-issue")] or [
        f"<!-- No issue is known. issues/{patch.name}.md has the draft of one. -->"
    ]
    problem, *design = pull_request.cause_and_fix(patch) or [patch.subject]
    modules = [f"`{file.path}`" for file in patch.files if file.old_blob is None]
    size = [
        f"- Lines added, without the tests: {added_lines(patch)}",
        f"- Existing files changed: {len(patch.files) - len(modules)}",
        f"- New files: {', '.join(modules) or 'none'}",
        *(f"- Builds on it: {other.subject}" for other in dependents),
        *(["- It is for GPUs, and has not run on one"] if needs_gpu else []),
    ]
    sections = [
        f"# Proposal: {patch.subject}",
        "<!-- Post this on the issue; it is no pull request. Once a maintainer has "
        "agreed, or labelled the issue `actionable`, run "
        f"`inductor-patches export --only {patch.name}`. -->",
        *issues, *pull_request.related(patch),
        *(f"Fixes #{n}" for n in own.issues if not patch.trailers("Upstream-issue")),
        *own.sections("AI models wrote this proposal and its prototype."),
        "### Problem", problem,
        *(["### Design", *design] if design else []),
        "### Size of the prototype", "\n".join(size),
        *pull_request.consequences(patch),
        "### Question",
        "Would you take this design, and in which pieces would you want to review it?",
    ]  # fmt: skip
    return "\n\n".join(sections) + "\n"


def _demonstration(patch: Patch, reproducer: Reproducer | None) -> list[str]:
    if reproducer is None:
        tests = ", ".join(f"`{path.name}`" for path in patch.test_modules)
        return [
            "### Program",
            "**No program has been written for this fault, so this draft has no "
            f"output.** Write one before you post it; start from the patch's {tests}.",
        ]
    sections = ["### Program", f"```python\n{reproducer.program.strip()}\n```"]
    if reproducer.needs_gpu:
        output = [
            "**This fault needs a GPU, and nothing has run on one: neither this program "
            "nor the patch.** Run it, and add its output and `collect_env`'s before you "
            "post this."
        ]
    elif recording := reproducer.recording:
        output = [
            f"Recorded with stock torch {recording.version}, on the CPU, on "
            f"{recording.machine}. Of an exception, only the first line is shown.",
            "Eager, without `torch.compile`:",
            f"```text\n{recording.eager}\n```",
            "Compiled:",
            f"```text\n{recording.stock}\n```",
        ]
    else:
        output = [
            "**No output has been recorded for this program as it stands.** Run it with "
            "and without `torch.compile`, and add both outputs before you post this."
        ]
    return [*sections, "### Output", *output]

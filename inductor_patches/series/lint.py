"""The rules that every patch and series must meet."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from inductor_patches.errors import Conflict, Error
from inductor_patches.series import catalogue
from inductor_patches.series.diff import blob_id, Mismatch
from inductor_patches.series.model import Series
from inductor_patches.series.patch import KINDS, NAME, Patch
from inductor_patches.series.plan import Changes, Plan, Reader
from inductor_patches.series.release import release_key


REGISTRY = "torch/_dynamo/graph_break_registry.json"
_REFERENCES = ("Upstream-issue", "Upstream-reference", "Backport-of")
# ghstack would take such a line for the pull request to update.
_BINDING = re.compile(r"Pull[ -]Request([ -]resolved)?:|ghstack-source-id:")


def has_registry(release: str) -> bool:
    return release_key(release) >= (2, 8)


def problems(series: Series) -> Iterator[str]:
    # A short series of one's own may do without topics and kinds altogether.
    sorted_by_topic = any(patch.topic or patch.kind for patch in series.patches)
    for at, patch in enumerate(series.patches):
        found = [
            *_patch_problems(patch),
            *(_label_problems(patch) if sorted_by_topic else ()),
            *(_unregistered_breaks(patch) if has_registry(series.release) else ()),
        ]
        yield from (f"{patch.name}: {problem}" for problem in found)
        for name in patch.depends_on:
            if name not in (*series.names[:at], *series.fixed_upstream):
                yield f"{patch.name}: it depends on {name}, which does not come before it"
    for name in set(series.names) & set(series.fixed_upstream):
        yield f"{name}: it is carried, and listed as fixed upstream"


def stray_files() -> Iterator[str]:
    root = catalogue.patches_dir()
    for path in sorted(set(root.glob("*/*.patch")) - catalogue.listed_files()):
        yield f"no series lists {path.relative_to(root)}"


def misfits(series: Series, stock: Reader) -> Iterator[str]:
    """The series must apply to stock torch, and each patch with just what it depends on."""
    for path, blob in series.stock_blobs.items():
        if blob_id(stock(path) or b"") != blob:
            yield f"{path} is not the stock file that the series was made for"
    selections = [series.patches, *(series.closure([name]) for name in series.names)]
    for number, patches in enumerate(selections):
        plan, where = Plan(stock, with_tests=False), " (with --only)" if number else ""
        for patch in patches:
            for file in patch.files:
                if file.is_ambiguous(plan.read(file.path)):
                    yield f"a hunk of {patch.name} fits {file.path} twice{where}"
            try:
                plan.apply(patch)
            except Conflict as conflict:
                yield f"{conflict}{where}"
                return
        if number == 0:
            yield from _hook_misfits(series, plan)
            yield from _syntax_errors(plan.changes)


def _hook_misfits(series: Series, plan: Plan) -> Iterator[str]:
    if hook := series.hook:
        try:
            if hook.is_ambiguous(plan.read(hook.path)):
                raise Mismatch("it fits twice")
            plan.changes.update(hook.changes(plan.read))
        except Mismatch as mismatch:
            yield f"{catalogue.HOOK_FILE} does not fit {hook.path}: {mismatch}"


def _label_problems(patch: Patch) -> Iterator[str]:
    if not NAME.fullmatch(patch.topic):
        yield "it needs a Topic trailer, such as `Topic: views`"
    if patch.kind not in KINDS:
        yield f"it needs a Kind trailer with one of: {', '.join(KINDS)}"


def _syntax_errors(files: Changes) -> Iterator[str]:
    for path, content in files.items():
        try:
            if content is not None and path.endswith(".py"):
                ast.parse(content, path)
        except SyntaxError as error:
            yield f"{path}:{error.lineno} is not valid Python: {error.msg}"
            return


def _patch_problems(patch: Patch) -> Iterator[str]:
    if not re.match(r"(\[[\w-]+\])+ \S", patch.subject):
        yield "its subject needs a tag, as in `[dynamo] Fix ...`"
    if not patch.paragraphs:
        yield "its message must say why it exists"
    if not patch.trailers("Drop-when"):
        yield "it needs a Drop-when trailer, to say when it can go"
    if not any(map(patch.trailers, _REFERENCES)):
        yield f"it needs one of the trailers {', '.join(_REFERENCES)}"
    if _BINDING.search(patch.body):
        yield "its message binds it to a pull request"
    try:
        if not patch.test_modules:
            yield "it needs a Test trailer"
        for proof in patch.trailers("Proof"):
            file, _, pattern = proof.partition("::")
            if not pattern or file not in [
                module.name for module in patch.test_modules
            ]:
                yield f"its Proof {proof!r} must be FILE::TEST, for one of its test files"
    except Error as error:
        yield str(error).removeprefix(f"{patch.name} ")
    for changed, expectation in patch.changed_tests:
        if not (re.fullmatch(r"\S+\.py::\S*\w", changed) and expectation):
            yield f"its Changes-test {changed!r} must be FILE::TEST, a space, and the new expectation"
    for test in patch.series_tests:
        if not test.exists():
            yield f"names a missing test: {test}"
    for path in patch.paths:
        if not path.startswith("torch/") or path.endswith((".cpp", ".cu")):
            yield f"{path} cannot be patched in an installed torch"


def _unregistered_breaks(patch: Patch) -> Iterator[str]:
    def side(sign: bytes, in_registry: bool) -> str:
        files = (f for f in patch.files if (f.path == REGISTRY) == in_registry)
        lines = (line for f in files for hunk in f.hunks for line in hunk.lines)
        return b"".join(text for mark, text in lines if mark == sign).decode()

    added, removed = (
        set(re.findall(r'gb_type="([^"]+)"', side(s, False))) for s in (b"+", b"-")
    )
    for kind in sorted(added - removed):
        if kind not in side(b"+", True):
            yield f"the graph break {kind!r} has no entry in {REGISTRY}"

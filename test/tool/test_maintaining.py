"""edit, save, rebase and check."""

import pytest
import sample
from sample import change, commit, fix, git, OPS, snapshot


TABLE = "<!-- patch table: generated -->\n<!-- end of patch table -->\n"


@pytest.fixture
def work(tmp_path):
    return ("--work", tmp_path / "the work")


@pytest.fixture
def tree(tool, sample_env, work):
    tool("apply", "--only", "first", sample_env.home)  # the source may be patched
    tool("edit", "2.11.0", "--from", sample_env.with_test_needs().home, *work)
    return work[1] / "trees" / "2.11.0"


def series(tool, release):
    return sample.series_names(tool.data, release)


def test_edit_then_save_changes_nothing(tool, tree, work):
    tool("save", "2.11.0", *work)  # the sample starts as plain files in one folder
    before = snapshot(tool.data)
    assert git(tree, "show", f"stock:{OPS}") == sample.STOCK[OPS].strip()
    assert git(tree, "rev-list", "--count", "stock..HEAD") == "3"
    git(tree, "rebase", "--force-rebase", "stock")
    assert "no files changed" in tool("save", "2.11.0", *work)
    assert snapshot(tool.data) == before
    assert "3 passed" in sample.run(tree / "python", "-m", "pytest", "test/", cwd=tree)


def test_save_exports_edits_and_removals(tool, tree, work, sample_env):
    git(tree, "reset", "--hard", "HEAD~")
    change(tree / sample.ROUTE, "1", "2")
    assert "uncommitted" in tool.refuses("save", *work, leaving=tool.data)
    git(tree, "commit", "--all", "--amend", "--no-edit")
    tool("save", *work)
    assert series(tool, "2.11.0") == ["first", "second"]
    assert not list(tool.data.glob("patches/**/third*"))
    tool("apply", sample_env.home)
    assert (sample_env.site / sample.ROUTE).read_text() == "ROUTE = 2\n"


def test_save_refuses_a_patch_without_its_reasons(tool, tree, work):
    change(tree / OPS, *fix(7))
    commit(tree, "Quick fix")
    assert "Patch-name" in tool.refuses("save", *work, leaving=tool.data)
    git(tree, "commit", "--amend", "-m", "Quick fix\n\nPatch-name: quick")
    error = tool.refuses("save", *work, leaving=tool.data)
    assert all(words in error for words in ("tag", "why", "Drop-when", "Test trailer"))


def test_neither_side_overwrites_the_other(tool, tree, work):
    sample.write_series(tool.data, {"first": ({OPS: fix(1, "pulled")}, [], "")})
    assert "has changed since" in tool.refuses(
        "save", "2.11.0", *work, leaving=tool.data
    )
    tool("edit", "2.11.0", *work)
    assert "pulled" in (tree / OPS).read_text()
    change(tree / OPS, "pulled", "mine")
    sample.write_series(tool.data)
    assert "both" in tool.refuses("edit", "2.11.0", *work, leaving=tree)


def new_release(tmp_path, release, *edits):
    env = sample.Environment(tmp_path / release, release, sample.stock_with(*edits))
    return ("rebase", release, "--from", env.with_test_needs().home)


def test_rebase_stores_equal_patches_once(tool, tree, work, tmp_path):
    (tool.data / "README.md").write_text(TABLE)
    tool(*new_release(tmp_path, "2.11.1"), *work)
    lists = [tool.data / "patches" / r / "series" for r in ("2.11.0", "2.11.1")]
    assert lists[0].read_text() == lists[1].read_text()
    assert (
        "| 2.11.1 | proven | proven | proven | passes |"
        in (tool.data / "README.md").read_text()
    )
    git(tree, "reset", "--hard", "HEAD~")  # the owner drops a shared patch
    tool("save", "2.11.0", *work)
    assert lists[1].read_text().endswith("../third/2.11.1.patch\n")
    tool("check", "--stock", *work)


def test_rebase_merges_and_drops_what_is_fixed(tool, tree, work, tmp_path):
    elsewhere = ("END = 1", "END = 1\nop6 = lambda: 'upstream'")
    moved = ("def op4():", "def op4(new=1):")
    tool(*new_release(tmp_path, "2.12.0", fix(1, "upstream"), moved, elsewhere), *work)
    assert series(tool, "2.12.0") == ["second"]
    assert (tool.data / "patches/2.12.0/fixed-upstream").read_text() == "first\nthird\n"
    assert set(tool.states(tmp_path / "2.12.0").values()) == {"missing", "not-needed"}

    # What the nearest release does not need comes back where the fault does.
    tool(*new_release(tmp_path, "2.12.1"), *work)
    assert len(series(tool, "2.12.1")) == 3


@pytest.mark.parametrize("answer", ["--continue", "--skip"])
def test_rebase_stops_at_a_conflict_and_resumes(tool, tree, work, tmp_path, answer):
    start = new_release(
        tmp_path,
        "2.12.0",
        ("step 4\n    return 'stock'", "step 4\n    return ('stock')"),
    )
    assert f"second conflicts with {OPS}" in tool.refuses(
        *start, *work, leaving=tool.data / "patches"
    )
    assert "under way" in tool.refuses(*start, *work)
    assert "still in conflict" in tool.refuses("rebase", "2.12.0", "--continue", *work)
    new = work[1] / "trees" / "2.12.0"
    git(new, "checkout", "--theirs", OPS)
    git(new, "add", OPS)
    tool("rebase", "2.12.0", answer, *work)
    assert ("second" in series(tool, "2.12.0")) == (answer == "--continue")
    assert series(tool, "2.12.0")[-1] == "third"


def test_rebase_does_not_save_a_broken_patch(tool, tree, work, tmp_path):
    start = new_release(
        tmp_path, "2.12.0", ("END = 1", "END = 1\nop6 = lambda: 'stock'")
    )
    result = tool.run(*start, *work)
    assert result.status == 1 and "broken" in result.out
    assert not (tool.data / "patches" / "2.12.0").exists()


def test_rebase_proves_nothing_twice(tool, tree, work, tmp_path):
    edit = ("END = 1", "END = 1\nop6 = lambda: 'stock'")
    assert (
        "first: proven" in tool.run(*new_release(tmp_path, "2.12.0", edit), *work).err
    )
    git(work[1] / "trees" / "2.12.0", "reset", "--hard", "HEAD~")
    result = tool.run("rebase", "2.12.0", "--continue", *work)
    assert result.status == 0 and "first" in result.out and "first" not in result.err
    assert "2.12.0: 2 patches, no problems\n" in tool("check")


def test_rebase_only_some_patches(tool, tree, work, tmp_path):
    start = (*new_release(tmp_path, "2.12.0"), *work)
    assert "did you mean second" in tool.refuses(*start, "--only", "secnd")
    tool(*start, "--only", "second")
    assert series(tool, "2.12.0") == ["first", "second"]


def test_rebase_to_a_release_without_the_registry(tool, work, tmp_path):
    registry = "torch/_dynamo/graph_break_registry.json"
    edits = {
        OPS: fix(1),
        sample.ROUTE: 'gb_type="Something new"\n',
        registry: ("{}", '{"Gb_type": "Something new"}'),
    }
    patches = {"first": (edits, [], sample.check(1))}
    sample.write_series(tool.data, patches, files={**sample.STOCK, registry: "{}\n"})
    tool(*new_release(tmp_path, "2.7.0"), *work)
    assert series(tool, "2.7.0") == ["first"]
    tool("check")


def test_check(tool, tree, work):
    tool("check", "--stock", *work)
    (tool.data / "README.md").write_text(TABLE)
    (tool.data / "patches/2.11.0/stray.patch").write_text("")
    change(tool.data / "patches/2.11.0/third.patch", "step 6", "step six")
    error = tool.refuses("check", "--stock", *work)
    assert all(
        words in error for words in ("out of date", "stray.patch", "third conflicts")
    )


def test_check_finds_a_merge_that_is_not_python(tool, tree, work):
    sample.write_series(tool.data, {"first": ({OPS: ("END = 1", "END = (")}, [], "")})
    assert "not valid Python" in tool.refuses("check", "--stock", *work)


def test_a_new_graph_break_needs_its_registry_entry(tool):
    edits = {sample.ROUTE: 'unimplemented(\n    gb_type="Something new",\n)\n'}
    sample.write_series(tool.data, {"first": (edits, [], "")})
    assert "'Something new' has no entry" in tool.refuses("check")
    edits["torch/_dynamo/graph_break_registry.json"] = '"Gb_type": "Something new"\n'
    sample.write_series(tool.data, {"first": (edits, [], "")})
    tool("check")

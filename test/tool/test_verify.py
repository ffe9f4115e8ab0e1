"""verify, test and overlay, with real pytest runs."""

import json

import pytest
import sample
from sample import check, fix, NAMES, OPS, PATCHES, snapshot


@pytest.fixture
def env(sample_env):
    return sample_env.with_test_needs()


def verdicts(tool, *arguments):
    result = tool.run("verify", "--json", *arguments)
    return result.status, {
        p["name"]: p["result"] for p in json.loads(result.out)["patches"]
    }


@pytest.mark.parametrize("patched", [False, True])
def test_proves_each_patch_and_leaves_torch_alone(tool, env, patched):
    if patched:
        tool("apply", env.home)
    before = snapshot(env.home)
    assert verdicts(tool, env.home) == (0, dict.fromkeys(NAMES, "proven"))
    assert snapshot(env.home) == before


def test_table_progress_and_only(tool, env):
    result = tool.run("verify", "--only", "second", env.home)
    assert "second  proven  1 passed; without it, test_op4 fails" in result.out
    assert "first" not in result.out
    assert "[1/1] second" in result.err


PASSES = "def test_nothing_new():\n    assert 1 + 1 == 2\n"
SKIP_ON_STOCK = "import pytest, torch\npytestmark = pytest.mark.skipif(torch.ops.op1() == 'stock', reason='x')\n"
OWN_OPTION = """
import pytest, torch
@pytest.mark.skipif(torch.ops.op1() == 'stock', reason='{}')
def test_option():
    assert torch.ops.op1() != 'stock'
"""
CRASH = "import os, torch\ndef test_it():\n    assert torch.ops.op1() {} 'stock' or os.abort()\n"
CASES = {
    "fixes the wrong thing": ({OPS: fix(2)}, check(1), "broken"),
    "breaks another test": ({OPS: fix(1)}, check(1) + check(2), "broken"),
    "breaks the import": ({OPS: ("END = 1", "END = (")}, check(1), "broken"),
    "crashes": ({OPS: fix(1)}, CRASH.format("=="), "broken"),
    "ends a crash": ({OPS: fix(1)}, CRASH.format("!="), "proven"),
    "is not needed": ({OPS: fix(1)}, PASSES, "fixed-upstream"),
    "is always skipped": (
        {OPS: fix(1)},
        SKIP_ON_STOCK.replace("== 'stock'", "!= ''") + check(1),
        "not-run",
    ),
    "is skipped on stock": ({OPS: fix(1)}, SKIP_ON_STOCK + check(1), "not-run"),
    "is partly skipped on stock": (
        {OPS: fix(1)},
        OWN_OPTION.format("x") + PASSES,
        "not-run",
    ),
    "adds only an option": (
        {OPS: fix(1)},
        OWN_OPTION.format("needs the patch: an option") + PASSES,
        "fixed-upstream",
    ),
    "tests only its option": (
        {OPS: fix(1)},
        OWN_OPTION.format("needs the patch: an option"),
        "not-run",
    ),
    "is never collected": (
        {OPS: fix(1)},
        "import nothing_like_it\n" + check(1),
        "not-run",
    ),
    "is not collected on stock": (
        {sample.ROUTE: "A = 1\n"},
        "import torch._dynamo.route\n" + PASSES,
        "not-run",
    ),
    "has no test": ({OPS: fix(1)}, "", "not-run"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_patch_that(tool, env, case):
    edits, test, result = CASES[case]
    sample.write_series(tool.data, {"first": (edits, [], test)})
    status = {"broken": 1, "not-run": 3}.get(result, 0)
    assert verdicts(tool, env.home) == (status, {"first": result})


def test_a_patch_that_does_not_apply(tool, env):
    sample.change(env.site / OPS, *fix(1, "upstream"))
    assert verdicts(tool, "--only", "first", env.home) == (
        0,
        {"first": "fixed-upstream"},
    )
    sample.change(env.site / OPS, "step 6", "step six")
    assert verdicts(tool, "--only", "third", env.home) == (1, {"third": "broken"})


def test_fixed_upstream_is_tested_not_believed(tool, env):
    sample.write_series(tool.data, release="2.10.0")
    sample.write_series(tool.data, {"third": PATCHES["third"]}, fixed=["first"])
    assert verdicts(tool, "--only", "first", env.home) == (1, {"first": "broken"})


def test_an_unbuilt_tree_is_refused(tool, sample_repo):
    (sample_repo / "torch/_C.fake.so").unlink()
    assert "not built" in tool.refuses("verify", sample_repo)


def test_test_runs_the_torch_as_it_is_or_a_patched_copy(tool, env):
    assert tool.run("test", env.home).status == 1
    assert "3 passed" in tool("test", env.home, "--overlay")
    assert "1 passed" in tool("test", env.home, "--overlay", "--", "-k", "op4")


def test_overlay(tool, env, tmp_path):
    python = tool("overlay", env.home, tmp_path / "a copy").strip()
    assert sample.run(python, "-c", "import torch; print(torch.ops.op4())") == "fixed"
    assert env.results() == ["stock"] * 3
    assert "not empty" in tool.refuses("overlay", env.home, tmp_path / "a copy")


@pytest.mark.parametrize("options", [[], ["--jobs", "2"]])
def test_matrix_goes_on_past_a_broken_release(tool, tmp_path, options):
    sample.write_series(tool.data, {"first": ({OPS: fix(2)}, [], check(1))}, "2.10.0")
    sample.write_series(tool.data, {"first": PATCHES["first"]})
    for release in ("2.10.0", "2.11.0"):
        env = sample.Environment(tmp_path / "envs" / release, release).with_test_needs()
        sample.write(env.site, {"ninja.py": "", "triton.py": ""})
        sample.write(env.home, {"installed-wheel": "stock"})
    result = tool.run("matrix", "--work", tmp_path, *options)
    assert result.status == 1
    assert result.out.endswith("2.10.0  broken\n2.11.0  ok\n")


def test_matrix_refuses_to_run_no_jobs(tool, tmp_path):
    result = tool.run("matrix", "--work", tmp_path / "work", "--jobs", "0")
    assert result.status != 0
    assert "--jobs must be at least 1" in result.err
    assert not (tmp_path / "work").exists()

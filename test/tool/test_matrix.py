"""matrix, the proofs that it stores, and the tables that are made from them."""

import re

import pytest
import sample
from sample import change, check, fix, OPS, PATCHES


TABLE = "<!-- patch table: generated -->\n<!-- end of patch table -->\n"
LABELS = {
    "first": sample.labels("ops"),
    "second": sample.labels("ops"),
    "third": [*sample.labels("headers", "speed"), "Symptom: `op6 | 1` is slow"],
}


@pytest.fixture
def work(tool, tmp_path):
    for release in ("2.10.0", "2.11.0"):
        env = sample.Environment(tmp_path / "envs" / release, release).with_test_needs()
        sample.write(env.site, {"ninja.py": "", "triton.py": ""})
        sample.write(env.home, {"installed-wheel": "stock"})
    sample.write(tool.data, {"README.md": TABLE, "docs/patches.md": TABLE})
    return ("--work", tmp_path)


def rerun(tool, *arguments):
    result = tool.run("matrix", *arguments)
    assert result.status == 0, result
    names = [n for n in sample.NAMES if f"] {n}: running" in result.err]
    return names + ["together"] * ("with the whole series" in result.err)


def row(tool):
    return (tool.data / "README.md").read_text().splitlines()[3]


@pytest.mark.parametrize("options", [[], ["--jobs", "2"]])
def test_goes_on_past_a_broken_release(tool, work, options):
    sample.write_series(tool.data, {"first": ({OPS: fix(2)}, [], check(1))}, "2.10.0")
    sample.write_series(tool.data, {"first": PATCHES["first"]})
    result = tool.run("matrix", *work, *options)
    assert result.status == 1
    assert result.out.endswith("2.10.0  broken\n2.11.0  ok\n")
    assert row(tool) == "| 2.10.0 | broken | broken |"
    assert "2.10.0: [1/1] first" in tool.run("matrix", *work).err


def test_refuses_to_run_no_jobs(tool, tmp_path):
    result = tool.run("matrix", "--work", tmp_path / "work", "--jobs", "0")
    assert result.status != 0
    assert "--jobs must be at least 1" in result.err
    assert not (tmp_path / "work").exists()


def test_reruns_only_what_is_stale(tool, work):
    sample.write_series(tool.data, trailers=LABELS)
    assert rerun(tool, *work) == [*sample.NAMES, "together"]
    assert row(tool) == "| 2.11.0 | 2 proven | proven | passes |"
    assert (
        "| `third` | speed | Fix third | 2.11.0 |"
        in (tool.data / "docs/patches.md").read_text()
    )
    assert "stale" not in tool("check")

    change(tool.data / "patches/2.11.0/first.patch", "The cause.", "The real cause.")
    assert rerun(tool, *work) == []

    change(tool.data / "test/dynamo/test_third.py", "import torch", "import torch ")
    assert "README.md is out of date" in tool.refuses("check")
    tool("check", "--write")
    assert row(tool) == "| 2.11.0 | 2 proven | unproven | unproven |"
    assert "stale proofs: third, (all together)" in tool("check")
    assert rerun(tool, *work) == ["third", "together"]

    change(tool.data / "patches/2.11.0/first.patch", "'fixed'", "'better'")
    assert rerun(tool, *work) == ["first", "second", "together"]
    assert rerun(tool, "--force", *work) == [*sample.NAMES, "together"]


def test_reruns_only_the_changed_file_with_the_whole_series(tool, work):
    def files_run(*options):
        result = tool.run("matrix", *work, *options)
        return result.status, int(
            re.findall(r"running (\d+) test files", result.err)[0]
        )

    sample.write_series(tool.data, trailers=LABELS)
    third = tool.data / "test/dynamo/test_third.py"
    text = third.read_text()
    third.write_text(text + "\ndef test_more():\n    assert not torch\n")
    assert files_run() == (1, 3)
    assert files_run() == (1, 1)
    third.write_text(text)
    assert files_run() == (0, 1)
    assert row(tool).endswith("| passes |")
    assert files_run("--force") == (0, 3)
    change(tool.data / "patches/2.11.0/first.patch", "'fixed'", "'better'")
    assert files_run() == (0, 3)


def test_patches_that_pass_alone_must_pass_together(tool, work):
    alone = check(1) + "    assert torch.ops.op6() == 'stock'\n"
    sample.write_series(
        tool.data, {"first": ({OPS: fix(1)}, [], alone), "third": PATCHES["third"]}
    )
    assert tool.run("matrix", *work).status == 1
    assert row(tool) == "| 2.11.0 | proven | proven | broken |"


def test_a_series_test_runs_with_the_whole_series_only(tool, work, sample_repo):
    sample.write_series(
        tool.data, trailers={"first": ["Series-test: test/dynamo/test_sweep.py"]}
    )
    assert "names a missing test" in tool.refuses("check")
    sample.write(tool.data, {"test/dynamo/test_sweep.py": check(2)})
    out = tool.run("matrix", *work).out
    assert "3 proven" in out and "broken  1 failed, first test_op2" in out
    tool("apply", sample_repo)
    assert not (sample_repo / "test/dynamo/test_sweep.py").exists()


def test_damaged_proofs(tool, work):
    sample.write(tool.data, {"proofs/2.11.0.json": '{"first": 1}'})
    assert "2.11.0.json is damaged" in tool.refuses("matrix", *work, leaving=tool.data)


def test_catalogue_of_faults(tool, work):
    sample.write(tool.data, {"docs/faults.md": TABLE})
    sample.write_series(tool.data, trailers=LABELS)
    first = {"first": PATCHES["first"]}
    sample.write_series(tool.data, first, "2.10.0", fixed=["second"], trailers=LABELS)
    tool("check", "--write")
    page = (tool.data / "docs/faults.md").read_text()
    crashes, slow = page.split("## Slow kernels")
    assert "| Fix first | 2.10.0 to 2.11.0 |  | `first` | [#1234](" in crashes
    assert "| Fix second | 2.11.0 |  | `second` |" in crashes
    assert r"| `op6 \| 1` is slow | 2.11.0 | 2.10.0 | `third` |" in slow


def test_names_a_patch_that_the_release_does_not_need(tool, work):
    passes_on_stock = "def test_nothing_is_wrong():\n    assert torch.__name__\n"
    sample.write_series(tool.data, {"first": PATCHES["first"]})
    assert "not needed:" not in tool("matrix", *work)
    test = tool.data / "test/dynamo/test_first.py"
    test.write_text("import torch\n\n\n" + passes_on_stock)
    assert "In the series, but not needed: first\n" in tool("matrix", *work)

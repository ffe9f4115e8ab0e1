"""The texts that export writes, and the outputs that record keeps for them."""

import json

import pytest
import sample
from sample import change, git
from test_examples import INDUCTOR, PROGRAM


STACK = "inductor-patches/stack"
PROMPT = "<!-- In your own words"


@pytest.fixture
def texts(sample_repo):
    return sample_repo / ".git/inductor-patches/pull-requests"


@pytest.fixture
def no_issues(tool):
    for path in tool.data.glob("patches/*/*.patch"):
        change(path, "Upstream-issue:", "Upstream-reference:")


@pytest.fixture
def env(tool, tmp_path):
    files = {**sample.STOCK, **INDUCTOR}
    return sample.Environment(tmp_path / "env", files=files).with_test_needs().home


def write_programs(tool, **programs):
    sample.write(tool.data, {f"reproducers/{n}.py": p for n, p in programs.items()})


def test_generated_text_is_labelled(tool, sample_repo, texts):
    assert "`actionable`" in tool("export", sample_repo)
    own, generated = (texts / "third.md").read_text().split("## AI-generated")
    assert "`actionable`" in own and PROMPT in own
    assert "The cause." in generated and "The cause." not in own
    message = git(sample_repo, "log", "-1", "--format=%B", STACK)
    own, generated = message.split("AI-generated description:")
    assert PROMPT in own and "\n> The cause.\n" in generated
    assert not (texts / "issues").exists()


def test_a_persons_words_outlast_an_export(tool, sample_repo, texts, no_issues):
    def message():
        return git(sample_repo, "log", "-1", "--format=%B", STACK)

    tool("export", sample_repo)
    text, draft = texts / "third.md", texts / "issues/first.md"
    change(text, PROMPT, f"It broke my model.\n\n## Checked\n\nOn a GPU.\n{PROMPT}")
    change(text, "Fixes #", "Fixes #77 ")
    change(text, "The fix.", "A better summary.")
    change(draft, PROMPT, f"I saw it too.\n{PROMPT}")
    tool("export", sample_repo)
    for words in ("It broke my model.\n\n## Checked\n\nOn a GPU.\n", "Fixes #77\n"):
        assert words in text.read_text() and words in message()
    assert "I saw it too.\n\n## AI-generated" in draft.read_text()
    assert "A better summary." in (texts / "previous/third.md").read_text()

    git(sample_repo, "switch", STACK)
    git(sample_repo, "commit", "--amend", "-m", message().replace("my model", "ours"))
    tool("export", sample_repo)
    assert "It broke ours." in text.read_text()
    text.unlink()
    tool("export", sample_repo)
    change(text, "It broke ours.\n\n## Checked\n\nOn a GPU.", "")
    tool("export", sample_repo)
    assert "It broke" not in message() and "Fixes #77\n" in message()


def test_names_the_upstream_tests_that_change(tool, sample_repo, texts):
    trailer = "Changes-test: test/test_ops.py::test_op6"
    sample.write_series(tool.data, trailers={"third": [f"{trailer} expects 'fixed'"]})
    tool("check")
    tool("export", sample_repo)
    line = "- `test/test_ops.py::test_op6`: expects 'fixed'"
    assert line in (texts / "third.md").read_text()
    assert line in git(sample_repo, "log", "-1", STACK)
    assert "Upstream tests" not in (texts / "first.md").read_text()
    change(tool.data / "patches/2.11.0/third.patch", " expects 'fixed'", "")
    assert "the new expectation" in tool.refuses("check")


def test_a_draft_has_the_recorded_outputs(tool, sample_repo, texts, no_issues, env):
    program = PROGRAM.format("'wrong'")
    write_programs(tool, first=program, second="# Needs a GPU.\nraise SystemExit\n")
    said = tool("check")
    assert "with no output: first\n" in said and "with no program: third\n" in said
    assert "run `apply` first" in tool.refuses("record", env)
    tool("apply", env)
    assert "needs a GPU" in tool.refuses("record", "--only", "second", env)
    assert "does not exist" in tool.refuses("record", "--only", "third", env)
    assert "recorded: 1" in tool("record", env)
    assert "recorded: 0" in tool("record", env)
    assert "first" not in tool("check").partition("drafts")[2]

    assert "third  no program" in tool("export", sample_repo)
    first, second, third = (
        (texts / f"issues/{name}.md").read_text() for name in sample.NAMES
    )
    assert f"```python\n{program}```" in first and "stock torch 2.11.0" in first
    assert "```text\nright\n```\n\nCompiled:\n\n```text\nwrong\n```" in first
    assert "nothing has run on one" in second and "```text" not in second
    assert "[ ] It has run on a GPU" in (texts / "second.md").read_text()
    assert "GPU" not in (texts / "first.md").read_text()
    assert "No program has been written" in third and "`test_third.py`" in third

    sample.write_series(tool.data, release="2.12.0")
    change(tool.data / "patches/2.12.0/first.patch", "-issue:", "-reference:")
    assert "2.12.0: drafts of issues with stale output: first" in tool("check")
    tool("export", sample_repo)
    assert "stock torch 2.11.0" in (texts / "issues/first.md").read_text()
    write_programs(tool, first=PROGRAM.format("'other'"))
    tool("export", sample_repo)
    first = (texts / "issues/first.md").read_text()
    assert "No output has been recorded" in first and "wrong" not in first


def test_only_a_program_that_shows_a_fixed_fault_is_recorded(tool, no_issues, env):
    write_programs(
        tool,
        first=PROGRAM.format("'right'"),
        second="import torch\nprint(torch.compile.__name__)\n",
        third=PROGRAM.format("open(os.environ['TMPDIR'] + '/kernel.cpp')"),
    )
    tool("apply", env)
    said = tool.refuses("record", env)
    assert "first was not recorded: stock torch agrees with eager" in said
    assert "second was not recorded: patched torch differs from eager" in said
    outputs = tool.data / "reproducers/outputs.json"
    stored = {
        name: row["stock"] for name, row in json.loads(outputs.read_text()).items()
    }
    assert stored == {
        "third": "raises FileNotFoundError: [Errno 2] No such file or directory: '.../kernel.cpp'"
    }
    outputs.write_text("[]")
    assert "is damaged" in tool.refuses("record", env, leaving=tool.data)

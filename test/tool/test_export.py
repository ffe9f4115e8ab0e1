"""export, on real repositories and against real ghstack with its fake GitHub."""

import pytest
import sample
from fake_github import FakeGitHub
from sample import change, commit, fix, git, NAMES, OPS, PATCHES


STACK = "inductor-patches/stack"
NEWER = {**PATCHES, "third": ({OPS: fix(6, "newer")}, [], sample.check(6))}


def names(repo, branch):
    trailer = "--format=%(trailers:key=Patch-name,valueonly)"
    return git(repo, "log", "--reverse", trailer, f"main..{branch}").split()


def stacks(repo):
    """The patches of each stack, by what follows `stack` in its name."""
    found = git(repo, "branch", "--format=%(refname:short)", "--list", f"{STACK}*")
    return {b.removeprefix(STACK): " ".join(names(repo, b)) for b in found.split()}


def write_numbered(tool, numbers, needs=None, other=(), large=()):
    """Patches p0, p1 and so on, of the topic `views` or `other`. `needs` has one dependency each."""
    patches = {
        f"p{n}": (
            {f"torch/{n}.py": "1\n" * (301 if n in large else 300)},
            [f"p{needs[n]}"] if n in (needs or {}) else [],
            "",
        )
        for n in numbers
    }
    topics = {
        f"p{n}": sample.labels("other" if n in other else "views") for n in numbers
    }
    sample.write_series(tool.data, patches, trailers=topics)


def test_a_stack_on_a_main_that_has_moved(tool, sample_repo):
    repo = sample_repo
    change(repo / OPS, "def op4():", "def op4(new=1):")
    sample.write(repo, {"version.txt": "3.0.0a0\n"})
    commit(repo, "Upstream moves on")
    git(repo, "switch", "--create", "mine")
    change(repo / OPS, "END = 1", "END = 2")
    before = sample.snapshot(repo)
    assert "Nothing was pushed" in tool("export", repo)
    assert (sample.snapshot(repo), git(repo, "branch", "--show-current")) == (
        before,
        "mine",
    )
    assert names(repo, STACK) == NAMES
    assert "op4(new=1)" in git(repo, "show", f"{STACK}:{OPS}")
    assert (
        git(repo, "ls-tree", "-r", "--name-only", f"{STACK}~2", "test")
        == "test/dynamo/test_first.py"
    )
    assert "written by AI models" in git(repo, "log", "-1", STACK)
    text = (repo / ".git/inductor-patches/pull-requests/second.md").read_text()
    for words in (
        "Fixes #1234",
        "## Summary\n\nThe cause. The fix.\n",
        "## BC-breaking?\n\nNo.",
    ):
        assert words in text
    assert "Depends on: [dynamo] Fix first" in text
    assert "AI models" in text and "a person to review" in text


def test_one_branch_per_patch(tool, sample_repo):
    tool("export", "--separate", sample_repo)
    found = [names(sample_repo, f"inductor-patches/{name}") for name in NAMES]
    assert found == [["first"], ["first", "second"], ["third"]]
    git(
        sample_repo,
        "merge-base",
        "--is-ancestor",
        "inductor-patches/first",
        "inductor-patches/second",
    )


def test_leaves_out_what_upstream_has(tool, sample_repo):
    backport = {"third": ["Backport-of: https://github.com/pytorch/pytorch/pull/7"]}
    sample.write_series(tool.data, release="2.12.0", trailers=backport)
    change(sample_repo / OPS, *fix(1))
    commit(sample_repo, "Upstream takes the first")
    assert "a backport of" in tool("export", sample_repo)
    assert names(sample_repo, STACK) == ["second"]


def test_a_conflict_does_not_block_the_others(tool, sample_repo):
    tool("export", "--separate", sample_repo)
    change(sample_repo / OPS, *fix(1, "upstream"))
    main = commit(sample_repo, "Upstream differs")
    blocked = ["inductor-patches/first", "inductor-patches/second"]
    before = git(sample_repo, "rev-parse", *blocked)
    for options in ([], ["--separate"]):
        said = tool.refuses("export", sample_repo, *options, leaving=sample_repo)
        assert f"first conflicts with {OPS}" in said
        assert "second depends on first, and is left out with it" in said
    assert stacks(sample_repo) == {"": "third"}
    assert git(sample_repo, "rev-parse", "inductor-patches/third^") == main
    assert git(sample_repo, "rev-parse", *blocked) == before

    refs = git(sample_repo, "for-each-ref")
    assert "the others" not in tool.refuses("export", "--only", "second", sample_repo)
    assert git(sample_repo, "for-each-ref") == refs


def test_a_blocked_patch_gets_no_branch_of_its_dependencies(tool, sample_repo):
    change(sample_repo / OPS, *fix(4, "upstream"))
    commit(sample_repo, "Upstream differs")
    assert "second conflicts" in tool.refuses("export", "--separate", sample_repo)
    listed = git(sample_repo, "branch", "--list", "inductor-patches/*").split()
    assert listed == ["inductor-patches/first", "inductor-patches/third"]


def test_the_users_own_changes_are_not_dropped(tool, sample_repo):
    tool("export", sample_repo)
    git(sample_repo, "switch", STACK)
    change(sample_repo / OPS, "END = 1", "END = 2")
    git(sample_repo, "commit", "--all", "--amend", "--no-edit")
    assert "--force" in tool.refuses("export", sample_repo, leaving=sample_repo)
    tool("export", "--force", sample_repo)
    assert "END = 1" in (sample_repo / OPS).read_text()


def test_bad_requests(tool, sample_repo, tmp_path):
    assert "not a git checkout" in tool.refuses("export", tmp_path)
    assert "--base" in tool.refuses("export", "--base", "nope", sample_repo)
    assert "name of a branch" in tool.refuses("export", "--prefix", "a b", sample_repo)
    assert "has no topics" in tool.refuses("export", "--topic", "", sample_repo)
    write_numbered(tool, range(2), other=[1])
    assert "are other, views" in tool.refuses("export", "--topic", "vews", sample_repo)
    both = ("--topic", "views", "--only", "p0")
    assert "not both" in tool.refuses("export", *both, sample_repo)
    (tmp_path / "a file").touch()
    assert "a file" in tool.refuses("export", "-o", tmp_path / "a file", sample_repo)
    assert stacks(sample_repo) == {}


def test_a_long_series_and_its_topics(tool, sample_repo):
    write_numbered(tool, range(12), needs={2: 1, 10: 1, 11: 10}, other=[2])
    tool("export", sample_repo)
    alone = {f"-p{n}": f"p{n}" for n in range(3, 10)}
    plain = {"": "p0", "-p1": "p1 p2 p10 p11", **alone}
    assert stacks(sample_repo) == plain

    said = tool("export", "--topic", "other", sample_repo)
    assert f"some of these patches on {STACK}-p1.\n" in said
    assert f"git switch {STACK}-other && ghstack" in said
    tool("export", "--topic", "views", sample_repo)
    assert stacks(sample_repo) == {
        **plain,
        "-other": "p1 p2",
        "-views": "p0 p1 p3 p4 p5 p6 p7 p10 p11",
        "-views-2": "p8 p9",
    }


def test_what_a_stack_cannot_hold_is_held_back(tool, sample_repo):
    write_numbered(tool, range(10), needs=dict.fromkeys(range(1, 10), 0))
    assert "at most 9" in tool("export", sample_repo)
    assert stacks(sample_repo) == {
        "": "p0 p1 p2 p3 p4 p5 p6 p7 p8",
        "-held-p9": "p0 p9",
    }


def test_a_large_patch_is_proposed(tool, sample_repo):
    write_numbered(tool, range(4), needs={1: 0, 2: 1}, large=[1])
    sample.write(tool.data, {"reproducers/p1.py": "# Needs a GPU.\n"})
    said = tool("export", sample_repo)
    assert "it adds 301 lines" in said and "depends on p1, which is a proposal" in said
    assert stacks(sample_repo) == {"": "p0 p3", "-held-p1": "p0 p1 p2"}
    text = sample_repo / ".git/inductor-patches/pull-requests/p1.md"
    proposal = text.read_text()
    assert proposal.startswith("# Proposal: [dynamo] Fix p1\n")
    for words in ("### Design\n\nThe fix.", "`torch/1.py`", "on it: [dynamo] Fix p2"):
        assert words in proposal
    assert "has not run on one" in proposal and "Checklist" not in proposal

    assert "Held back" in tool("export", "--separate", sample_repo)
    assert names(sample_repo, "inductor-patches/p1") == ["p0", "p1"]
    assert "Held back" not in tool("export", "--only", "p1", sample_repo)
    assert names(sample_repo, STACK) == ["p0", "p1"]
    assert text.read_text().startswith("# [dynamo] Fix p1\n")


@pytest.fixture
def github(tool, tmp_path):
    github = FakeGitHub(tmp_path)
    commit(sample.source_tree(github.clone), "Stock")
    git(github.clone, "push", "origin", "HEAD")
    return github


@pytest.mark.parametrize("lose_branch", [False, True])
def test_ghstack_submits_and_then_updates(tool, github, lose_branch):
    upstream, repo = github.upstream, github.clone
    remote = git(upstream, "for-each-ref")
    tool("export", repo)
    assert git(upstream, "for-each-ref") == remote
    requests = github.submit(STACK)
    assert [r.title for r in requests] == [f"[dynamo] Fix {name}" for name in NAMES]
    assert all("AI models" in r.body and "Fixes #1234" in r.body for r in requests)

    if lose_branch:
        git(repo, "switch", "main")
        git(repo, "branch", "-D", STACK)
    sample.write_series(tool.data, NEWER)
    tool("export", repo)
    assert [r.number for r in github.submit(STACK)] == [r.number for r in requests]
    assert "newer" in git(upstream, "show", f"{requests[2].headRefName}:{OPS}")


def test_pull_requests_follow_their_patches_as_the_series_grows(tool, github):
    repo, needs = github.clone, {11: 10}
    write_numbered(tool, [10, 12], large=[10])
    tool("export", "--only", "p10,p12", repo)
    before = {r.title: r.number for r in github.submit(STACK)}

    # The two now part, and p10 is no proposal, as it has a pull request.
    write_numbered(tool, [*range(7), 10, 11, 12], needs, other=[12], large=[10])
    tool("export", repo)
    assert names(repo, f"{STACK}-p10") == ["p10", "p11"]
    github.submit(f"{STACK}-p10")
    tool("export", "--topic", "other", repo)
    github.submit(f"{STACK}-other")
    # stack-p12 still has the trailers from before that push.
    tool("export", repo)
    *old, new = github.submit(f"{STACK}-p12")
    assert {r.title: r.number for r in old} == before
    assert new.title == "[dynamo] Fix p11"
    tree = git(github.upstream, "ls-tree", "--name-only", old[1].headRefName, "torch/")
    assert "torch/12.py" in tree and "torch/10.py" not in tree


def test_the_first_part_of_a_split_patch_keeps_its_pull_request(tool, github):
    sample.write_series(tool.data, {"bundle": PATCHES["first"]})
    tool("export", github.clone)
    (request,) = github.submit(STACK)
    parts = dict.fromkeys(NAMES[:2], sample.labels("ops", part_of="bundle"))
    sample.write_series(tool.data, trailers=parts)
    tool("export", "--only", "bundle", github.clone)
    first, second = github.submit(STACK)
    assert (first.number, second.title) == (request.number, "[dynamo] Fix second")

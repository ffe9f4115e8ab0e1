"""
What the released tool wrote with its real series, upgraded and reverted by today's.

The released tool comes from this repository's history. The torch is the files that either
series touches, from the stock sources that `check --stock` keeps.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import zipfile

import conftest
import pytest
import sample
from sample import git, REPO, snapshot


RELEASED = "9afb237"
SOURCES = REPO / ".work" / "stock-sources.git"


def has(repository, name):
    command = ["git", "-C", repository, "cat-file", "-e", name]
    return subprocess.run(command, capture_output=True).returncode == 0


class Released:
    def __init__(self, root, release):
        self.root, self.release = root, release
        folder = root / "patches" / release
        entries = (folder / "series").read_text().split()
        self.names = [
            entry.rpartition("/")[2].removesuffix(".patch") for entry in entries
        ]
        own = REPO / "patches" / release / "stock-blobs"
        text = "".join((folder / entry).read_text() for entry in entries)
        paths = {
            *re.findall(r"^--- a/(\S+)", text, re.M),
            *own.read_text().split()[1::2],
            "torch/utils/collect_env.py",
        }
        show = ("git", "-C", SOURCES, "show")
        self.files = {
            path: subprocess.check_output([*show, f"{release}:{path}"], text=True)
            for path in paths
            if has(SOURCES, f"{release}:{path}")
        }

    def run(self, *arguments, start=("-m", "inductor_patches")):
        command = [sys.executable, *start, *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True)

    def __call__(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def site(self, root):
        return sample.write(root, sample.wheel_files(self.release, self.files))

    def checkout(self, root):
        return sample.checkout(root, self.release, self.files)


@pytest.fixture(scope="module", params=["2.6.0", "2.11.0", "2.16.0"])
def released(request, tmp_path_factory):
    if not has(REPO, RELEASED):
        pytest.skip("needs the project's history, which a shallow clone lacks")
    if not has(SOURCES, request.param):
        assert not os.environ.get("CI"), "CI must run `check --stock` first"
        pytest.skip("needs a run of `check --stock`")
    root = tmp_path_factory.mktemp("released")
    git(REPO, "archive", "-o", root / "all.tar", RELEASED)
    sample.run("tar", "-xf", "all.tar", cwd=root)
    return Released(root, request.param)


@pytest.fixture
def tool(tool, monkeypatch):
    monkeypatch.delenv("INDUCTOR_PATCHES_DATA")
    return tool


def sources(root):
    files = snapshot(root / "torch").items()
    return {path: file for path, file in files if ".inductor-patches" not in path}


def assert_upgrades_and_reverts(tool, target, fresh, stock):
    tool("apply", fresh)
    tool("apply", target)
    assert sources(target) == sources(fresh)
    assert set(tool.states(target).values()) <= {"applied", "not-needed"}
    tool("revert", target)
    assert snapshot(target) == stock


@pytest.mark.parametrize("kind", ["site", "checkout", "tree"])
def test_what_apply_wrote(tool, released, tmp_path, kind):
    def make(name):
        if kind == "tree":
            return sample.source_tree(tmp_path / name, released.release, released.files)
        return getattr(released, kind)(tmp_path / name)

    target = make("target")
    stock = snapshot(target)
    released("apply", target)
    tool("revert", target)
    assert snapshot(target) == stock
    released("apply", target)
    assert_upgrades_and_reverts(tool, target, make("fresh"), stock)


def test_an_unfinished_run(tool, released, tmp_path):
    site = released.site(tmp_path / "site")
    stock = snapshot(site)
    journal = site / "torch/.inductor-patches-pending/journal.json"
    mixed = 0
    for step in itertools.count(1, 13):
        done = released.run(
            "kill", step, "apply", site, start=("-c", conftest.SABOTAGE)
        )
        if done.returncode == 0:
            break
        mixed += journal.exists()
        if mixed % 2:
            tool("apply", site)
            assert set(tool.states(site).values()) <= {"applied", "not-needed"}
        tool("revert", site)
        assert snapshot(site) == stock
    assert mixed >= 2


def test_a_wheel(tool, released, tmp_path):
    stock = sample.wheel(tmp_path, released.release, released.files)
    old = released("wheel", stock, "-o", tmp_path / "old").strip()
    wheels = [
        tool("wheel", path, "-o", tmp_path / name).strip()
        for name, path in (("a", old), ("b", stock))
    ]
    for name, path in zip(("stock", "old", "upgraded", "fresh"), (stock, old, *wheels)):
        zipfile.ZipFile(path).extractall(tmp_path / name)
    assert os.path.basename(wheels[0]) == os.path.basename(wheels[1])
    assert sources(tmp_path / "upgraded") == sources(tmp_path / "fresh")
    for name in ("old", "upgraded"):
        tool("revert", tmp_path / name)
        assert snapshot(tmp_path / name / "torch") == snapshot(tmp_path / "stock/torch")


def test_the_released_plain_git_loop(tool, released, tmp_path):
    readme = (released.root / "README.md").read_text()
    old, new, ours = (
        released.checkout(tmp_path / name) for name in ("old", "new", "ours")
    )
    stock = snapshot(ours)
    sample.plain_git(REPO, new, released.release, readme)
    sample.plain_git(released.root, old, released.release, readme)
    assert_upgrades_and_reverts(tool, old, ours, stock)
    assert git(new, "rev-parse", "HEAD^{tree}") == git(ours, "rev-parse", "HEAD^{tree}")
    assert "nothing to do" in tool("apply", new)
    tool("revert", new)
    assert snapshot(new) == stock


def test_names_and_json(tool, released, tmp_path):
    for name in released.names:
        site = released.site(tmp_path / name)
        released("apply", "--only", name, site)
        old = json.loads(released("status", "--json", site))
        tool("apply", "--only", name, site)
        new = json.loads(tool("status", "--json", site))
        entries = {entry["name"]: entry for entry in new.pop("patches")}
        for entry in old.pop("patches"):
            assert entry.keys() <= entries[entry["name"]].keys()
            assert entries[entry["name"]]["state"] == entry["state"], (name, entry)
        assert old.items() <= new.items()


@pytest.mark.parametrize("released", ["2.16.0"], indirect=True)
def test_commands_and_flags(tool, released):
    commands = re.findall(r"^    ([a-z-]+)(?:  |$)", released("--help"), re.M)
    assert len(commands) == 16
    for name in commands:
        flags = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", released(name, "--help")))
        today = tool.spawn(name, "--help").communicate()[0]
        assert flags <= set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", today))


@pytest.mark.parametrize("released", ["2.16.0"], indirect=True)
def test_export_still_takes_the_whole_series(tool, released, tmp_path):
    repo, fresh = (
        released.checkout(tmp_path / "repo"),
        released.checkout(tmp_path / "fresh"),
    )
    released("export", "--release", released.release, repo)
    tool("export", "--release", released.release, repo)
    tool("apply", fresh)
    trailer = "--format=%(trailers:key=Patch-name,valueonly)"
    applied = git(fresh, "log", trailer).split()
    applied.remove("applied-patches")  # the stamp is no fix
    stacks = "--branches=inductor-patches/stack*"
    assert sorted(set(git(repo, "log", trailer, stacks).split())) == sorted(applied)
    # A branch that is held back repeats what it depends on. No other may.
    ready = [
        name
        for branch in git(repo, "rev-parse", "--symbolic", stacks).split()
        if "/stack-held-" not in branch
        for name in git(repo, "log", trailer, branch).split()
    ]
    assert ready and len(ready) == len(set(ready))


@pytest.mark.parametrize("kind", ["site", "checkout"])
def test_a_selection_over_what_it_wrote(tool, released, tmp_path, kind):
    target = getattr(released, kind)(tmp_path / kind)
    stock = snapshot(target)
    released("apply", target)
    ours = "--- /dev/null\n+++ b/torch/ours.py\n@@ -0,0 +1 @@\n+OURS = 1\n"
    sample.write(tmp_path, {"ours.diff": ours})
    tool("apply", "--skip", "exceptions", "--patches", tmp_path / "ours.diff", target)
    assert tool.states("--check", target)["exception-types"] == "skipped"
    patched = snapshot(target)
    assert "upgrade inductor-patches" in released.run("apply", target).stderr
    assert snapshot(target) == patched
    tool("revert", target)
    assert snapshot(target) == stock


def test_it_reverts_todays_whole_series(tool, released, tmp_path):
    site = released.site(tmp_path / "site")
    stock = snapshot(site)
    tool("apply", site)
    released("revert", site)
    assert snapshot(site) == stock

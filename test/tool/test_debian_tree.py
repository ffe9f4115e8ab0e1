"""The 2.6.0 series and the overrides against a real source tree, Debian 13's. Compiles nothing."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inductor_patches.series import catalogue
from inductor_patches.source_build import minimums, profiles
from inductor_patches.source_build.tree import open_tree


REPO = Path(__file__).resolve().parents[2]
RELEASE = "2.6.0"


@pytest.fixture(scope="module")
def source():
    """Fetched once, and never written to."""
    tree = REPO / ".work" / f"debian-pytorch-{RELEASE}"
    if not tree.exists():
        if not (shutil.which("apt-get") and Path("/etc/debian_version").exists()):
            pytest.skip("fetching Debian's source needs apt")
        subprocess.run([REPO / "scripts" / "fetch-debian-source.sh", tree], check=True)
    return tree


def run(*command, cwd):
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    for role in ("AUTHOR", "COMMITTER"):
        env[f"GIT_{role}_NAME"] = "Test"
        env[f"GIT_{role}_EMAIL"] = "test@example.invalid"
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def tool(*args):
    return run(sys.executable, "-m", "inductor_patches", *args, cwd=REPO)


def applied(tree):
    patches = json.loads(tool("status", "--json", tree))["patches"]
    return [patch["name"] for patch in patches if patch["state"] == "applied"]


def readme_recipe():
    """The README's lines for plain git, with its two settings filled in."""
    blocks = re.findall(r"```sh\n(.*?)```", (REPO / "README.md").read_text(), re.S)
    (recipe,) = (block for block in blocks if "git am" in block)
    settings = f"P={shlex.quote(str(REPO))} R={RELEASE}"
    return re.sub(r"^P=.*", lambda _: settings, recipe, count=1, flags=re.M)


def test_the_tool_and_plain_git_make_the_same_tree(source, tmp_path):
    series = catalogue.load(RELEASE)
    assert series.patches
    listed = list(dict.fromkeys([*series.names, *series.groups]))
    tree = tmp_path / "pytorch"
    shutil.copytree(source, tree, symlinks=True)

    def git(*args):
        return run("git", "-c", "core.compression=0", *args, cwd=tree)

    def snapshot():
        git("add", "--all", "--force", ".", ":!torch/.inductor-patches")
        return git("write-tree")

    git("init")
    git("config", "gc.auto", "0")  # or `git am` starts a repack that outlives the test
    stock = snapshot()
    git("commit", "--quiet", "--message", "Stock")
    git("tag", "stock")

    tool("apply", tree)
    assert applied(tree) == listed
    # The last commit is the stamp.
    assert int(git("rev-list", "--count", "stock..")) == len(series.patches) + 1
    patched = snapshot()
    assert patched == git("rev-parse", "HEAD^{tree}") != stock
    tool("revert", tree)
    assert snapshot() == stock

    for test in (test for patch in series.patches for test in patch.tests):
        assert not (source / test).exists(), f"{test} is one of upstream's names"
    run("sh", "-ec", readme_recipe(), cwd=tree)
    assert snapshot() == patched
    assert applied(tree) == listed

    # As Debian ships it, without git.
    git("reset", "--hard", "stock")
    aside = tmp_path / "git"
    for action, expected in (("apply", patched), ("revert", stock)):
        (tree / ".git").rename(aside)
        tool(action, tree)
        aside.rename(tree / ".git")
        assert snapshot() == expected
    shutil.rmtree(tree)


def test_the_overrides_name_what_the_tree_has(source):
    options = (source / "CMakeLists.txt").read_text()
    probes = (source / "cmake/Modules/FindAVX.cmake").read_text()
    assert re.search(r"^project\(Torch\b", options, re.M)
    for profile in profiles.NAMES:
        for name in profiles.load(profile).overrides:
            if probe := re.fullmatch(r"(C|CXX)_HAS_(\w+)_\d", name):
                assert f'CHECK_SSE({probe[1]} "{probe[2]}"' in probes
            else:
                assert re.search(rf"option\(\s*{name}\s", options), name

    text = (REPO / "CMakeLists-overrides/precompiled-headers.cmake").read_text()
    files = re.findall(r"^ +([\w/]+\.h)\)?$", text, re.M)
    assert files
    for file in files:
        assert (source / file).exists() or (source / "aten/src" / file).exists(), file


def test_what_preflight_sees_in_debians_tree(source):
    tree = open_tree(source)
    assert not tree.uses_scikit_build
    assert "third_party/onnx" in tree.missing_submodules()
    assert tree.ignores_build_version()
    needs = minimums.read(tree)
    assert (needs.python, needs.cuda) == ((3, 9, 0), (11, 0))
    assert (needs.cxx_standard, needs.compilers["GCC"]) == (17, (9, 3))
    forwarded = tree.forwarded_variables()
    assert {"ATEN_THREADING", "CUDNN_LIB_DIR"} <= forwarded
    assert not {"PATH", "MAX_JOBS"} & forwarded

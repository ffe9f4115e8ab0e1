"""The wheel command."""

import sys
import zipfile
from pathlib import Path

import pytest
import sample
from sample import fix, NAMES, OPS


@pytest.fixture
def stock(tmp_path):
    return sample.wheel(tmp_path / "stock")


def build(tool, stock, folder, *options):
    return Path(tool("wheel", stock, "-o", folder, *options).strip())


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installs_and_tells_what_it_carries(tool, stock, tmp_path, installer):
    wheel = build(tool, stock, tmp_path / "the dist")
    assert wheel.name.startswith("torch-2.11.0+patched.h")
    assert tool.states(wheel) == dict.fromkeys(NAMES, "applied")
    sample.run(
        sys.executable, "-m", "wheel", "unpack", wheel, "-d", tmp_path
    )  # checks RECORD
    env = sample.Environment(tmp_path / "env", None)
    options = ("--no-index", "--find-links", ".", "torch==2.11.0")
    start = ("pip", "--isolated", "--python", env.python, "install")
    if installer == "uv":
        start = ("uv", "pip", "install", "--no-cache", "--python", env.python)
    sample.run(sys.executable, "-m", *start, *options, cwd=wheel.parent)
    assert env.results() == ["fixed"] * 3
    assert tool.states(env.home) == dict.fromkeys(NAMES, "applied")
    env.assert_record_is_true()

    sample.write_series(tool.data, {"first": ({OPS: fix(1, "newer")}, [], "")})
    tool("apply", env.home)
    assert env.results() == ["newer", "stock", "stock"]
    tool("revert", env.home)
    assert (env.site / OPS).read_text() == sample.STOCK[OPS]
    assert env.results() == ["stock"] * 3
    env.assert_record_is_true()


def test_the_same_input_gives_the_same_bytes(tool, stock, tmp_path):
    first = build(tool, stock, tmp_path / "a")
    assert build(tool, stock, tmp_path / "b").read_bytes() == first.read_bytes()
    assert build(tool, first, tmp_path / "c").read_bytes() == first.read_bytes()


def test_unchanged_members_are_not_recompressed(tool, stock, tmp_path):
    content = bytes(range(256)) * 999
    with zipfile.ZipFile(stock, "a", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        archive.writestr("torch/lib/big.so", content)
    with zipfile.ZipFile(build(tool, stock, tmp_path)) as archive:
        assert archive.getinfo("torch/lib/big.so").compress_size > len(content)
        assert archive.read("torch/lib/big.so") == content


def test_labels(tool, stock, tmp_path):
    cpu = sample.wheel(tmp_path / "cpu", "2.11.0+cpu")
    assert "-2.11.0+cpu.patched.h" in build(tool, cpu, tmp_path).name
    assert (
        "-2.11.0+acme.7-"
        in build(tool, stock, tmp_path, "--local-version", "Acme-07").name
    )
    assert build(tool, stock, tmp_path, "--only", "first") != build(
        tool, stock, tmp_path
    )
    assert "not a local version" in tool.refuses(
        "wheel", stock, "-o", tmp_path, "--local-version", "a b"
    )


def test_bad_wheels(tool, stock, tmp_path):
    def refusal(wheel):
        return tool.refuses("wheel", wheel, "-o", tmp_path / "dist", leaving=tmp_path)

    assert "supported releases" in refusal(sample.wheel(tmp_path, "2.3.1"))
    assert "not a file" in refusal(tmp_path / "none.whl")
    with zipfile.ZipFile(tmp_path / "other.whl", "w") as archive:
        archive.writestr("other.py", "")
    assert "not a wheel of torch" in refusal(tmp_path / "other.whl")
    stock.write_bytes(stock.read_bytes()[:-300])
    assert "cut off" in refusal(stock)

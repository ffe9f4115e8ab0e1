"""What earlier releases stored, written out here, must stay readable. Never edit these cases."""

import hashlib
import json

import sample
from sample import change, fix, OPS, ROUTE, snapshot


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_record_format_1(tool, sample_env):
    site, before = sample_env.site, snapshot(sample_env.site)
    stock = sample.STOCK[OPS]
    patched = stock.replace(*fix(1, "older"))
    attributes = {"mode": 0o644, "mtime_ns": None, "link": None}
    record = {
        "format": 1,
        "release": "2.11.0",
        "torch_version": "2.11.0",
        "patches": {"first": "0123456789abcdef", "retired": "fedcba9876543210"},
        "files": {
            OPS: {"original": sha256(stock), "patched": sha256(patched), **attributes},
            ROUTE: {"original": None, "patched": sha256("OLD = 1\n"), **attributes},
        },
    }
    stored = {
        OPS: patched,
        ROUTE: "OLD = 1\n",
        f"torch/.inductor-patches/originals/{OPS}.orig": stock,
        "torch/.inductor-patches/record.json": json.dumps(record),
    }
    for upgrade in (False, True):
        sample.write(site, stored)
        if upgrade:
            tool("apply", site)
            assert sample_env.results() == ["fixed"] * 3
        tool("revert", site)
        assert snapshot(site) == before


def test_commit_format_1(tool, sample_repo):
    before = snapshot(sample_repo)
    change(sample_repo / OPS, *fix(1, "older"))
    trailer = "Inductor-patches: format=1 release=2.11.0 digest=0123456789abcdef"
    sample.commit(sample_repo, f"[dynamo] Fix\n\nPatch-name: first\n{trailer}")
    tool("apply", sample_repo)
    assert "older" not in (sample_repo / OPS).read_text()
    tool("revert", sample_repo)
    assert snapshot(sample_repo) == before

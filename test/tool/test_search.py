"""`search` on the sample torch, with a toy compiler."""

import ast
import json
import os
from pathlib import Path

import pytest
import sample

from inductor_patches.errors import Error
from inductor_patches.probes.searches.forks import Forks
from inductor_patches.search import cases, edits, known, server, shrinking


@pytest.fixture
def search(tool, sample_env, monkeypatch):
    sample_env.with_test_needs()
    toy = Path(__file__).with_name("search_server.py")
    monkeypatch.setattr(server, "SERVER", [str(toy)])
    return lambda *arguments: tool.run(
        "search", "programs", sample_env.home, *arguments
    )


def reported(result):
    return {case["name"]: case for case in json.loads(result.out)["cases"]}


SHRUNK = """
def fn(a):
    v1 = halve(a)
    return [v1]

def run(fn):
    for n in [5]:
        a = n + 2
        out = fn(a)
        yield {'results': out}

expected = list(run(fn))
actual = list(run(torch.compile(fn)))
assert actual == expected
"""


def test_a_difference_is_shrunk_printed_and_saved(search, sample_env, tmp_path):
    before = sample.snapshot(sample_env.home)
    result = search(
        "-k", "halve", "-k", "fine", "--count", 4, "--save", tmp_path / "to"
    )
    assert result.status == 1
    (saved,) = (tmp_path / "to").iterdir()
    comment, _, script = saved.read_text().partition("\n")
    assert comment.endswith("patched: not equal")
    assert script.strip() == SHRUNK.strip()
    assert result.out.count("        v1 = halve(a)\n") == 1
    assert result.out.count("\n    like halve/0.") == 1
    assert result.out.endswith("programs: 2 different, 2 same\n")
    assert sample.snapshot(sample_env.home) == before


def test_the_earliest_backend_with_the_fault_is_named(search):
    found = reported(search("--case", "negate/0.0", "--case", "halve/3.1", "--json"))
    assert [case["backend"] for case in found.values()] == ["eager", "inductor"]
    assert "torch.compile(fn)" in found["negate/0.0"]["script"]


def test_no_shrink_keeps_the_program_as_drawn(search):
    found = reported(search("--case", "halve/0.0", "--no-shrink", "--json"))
    assert "v3 = b - 1" in found["halve/0.0"]["script"]


def test_a_crash_and_a_hang_end_only_their_cases(search):
    found = reported(search("--count", 6, "--timeout", 2, "--no-shrink", "--json"))
    assert {name: (case["result"], case["detail"]) for name, case in found.items()} == {
        "crash/0.0": ("different", "the process ended with SIGKILL"),
        "spin/0.0": ("different", "no answer in 2 s"),
        "fine/0.0": ("same", ""),
        "halve/0.0": ("different", "not equal"),
        "negate/0.0": ("different", "not equal"),
        "invalid/0.0": (
            "not-compared",
            "eager raises ZeroDivisionError('division by zero')",
        ),
    }


def test_a_hang_is_reported_as_drawn(search):
    hang = ("--case", "spin/0.0", "--timeout", 1, "--json")
    assert reported(search(*hang)) == reported(search(*hang, "--no-shrink"))


def test_a_crash_is_shrunk(search):
    (found,) = reported(search("--case", "crash/0.0", "--json")).values()
    assert "def fn(a):\n    v1 = crash(a)\n    return [v1]\n" in found["script"]


def test_a_crash_does_not_shrink_to_a_hang():
    crash = cases.Outcome.of({"script": SHRUNK, "died": "SIGSEGV"})
    task = shrinking.shrink("programs", crash)
    job = next(task)
    with pytest.raises(StopIteration) as end:
        while True:
            job = task.send(cases.Outcome.of({**job, "died": "no answer", "hung": 1}))
    assert end.value.value == (crash, "inductor")


@pytest.mark.parametrize(
    "fields, options, status",
    [
        ("case = ^halve/", [], 0),
        ("difference = results: not eq", [], 0),
        (r"script = halve\(", [], 0),
        (r"script = halve\(", ["--no-shrink"], 1),
        ("script = append", [], 1),
        ("case = halve\ndifference = crash", [], 1),
        (f"case = halve\nreleases = 1.0 {sample.RELEASE}", [], 0),
        ("case = halve\nreleases = 1.0", [], 1),
    ],
)
def test_a_known_difference_does_not_fail(search, tmp_path, fields, options, status):
    listed = tmp_path / "known.txt"
    listed.write_text(
        f"[rounding]\nsearch = programs\nreason = It is\n  meant.\n{fields}"
    )
    result = search("--case", "halve/0.0", "--known", listed, *options)
    assert result.status == status
    said = "KNOWN programs halve/0.0\n    rounding: It is meant.\n"
    assert (said in result.out) == (status == 0)


@pytest.mark.parametrize(
    "text, message",
    [
        ("case = x", "is not a list of known differences"),
        ("[a]\nsearch = programs\ncase = x", "needs a reason"),
        ("[a]\nreason = r\ncase = x", "needs a search"),
        ("[a]\nsearch = programs\nreason = r", "or it would hide all"),
        ("[a]\nsearch = programs\nreason = r\ncase = (", "bad pattern"),
        ("[a]\nsearch = programs\nreason = r\ncases = x", "unknown field, cases"),
    ],
)
def test_a_bad_list_of_known_differences_is_refused(tmp_path, text, message):
    (listed := tmp_path / "known.txt").write_text(text)
    with pytest.raises(Error, match=message):
        known.read(listed, "2.11.0")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--count", 0], "--count must be 1 or more"),
        (["--timeout", "nan"], "--timeout must be more than 0"),
        (["--stock", "--only", "third"], "cannot go with --only"),
        (["--keep", "somewhere"], "--keep needs --as-is"),
        (["--case", "fine"], "is not a case's name"),
        (["--case", "other/0.0"], "'other' is not a subject of programs"),
        (["--case", "fine/0.0", "-k", "fine"], "cannot go with -k"),
        (["-k", "other"], "no subject has 'other' in its name"),
        (["--known", "missing.txt"], "missing.txt: No such file"),
        (["--case", "invalid/0.0"], "no case of programs was compared: eager raises"),
    ],
)
def test_bad_input_is_refused(search, arguments, message):
    result = search(*arguments)
    assert result.status == 1
    assert message in result.err


@pytest.mark.parametrize(
    "side, value", [("--stock", 0), ("--as-is", 0), ("--patched", 1)]
)
def test_the_side_decides_which_torch_runs(
    search, sample_env, monkeypatch, side, value
):
    show = "import sys, torch; sys.exit(f'op1 gives {torch.ops.op1()}.')"
    monkeypatch.setattr(server, "SERVER", ["-c", show])
    result = search(side)
    assert "this torch cannot run the search" in result.err
    stock = f"op1 gives {sample_env.results()[0]}."
    assert "op1 gives" in result.err and (stock not in result.err) == value


def test_a_seed_names_the_same_cases_and_a_larger_count_keeps_them():
    subjects = list("abcdefgh")
    some, more = (cases.draw("operators", subjects, 3, count) for count in (5, 20))
    assert some == more[:5] == cases.draw("operators", subjects[::-1], 3, 5)
    assert len(set(more)) == 20
    whole = cases.draw("operators", subjects, 4, None)
    assert sorted(case.subject for case in whole) == subjects
    assert set(whole).isdisjoint(more)


def test_waiting_forks_are_served_together_and_keep_their_notes():
    def work(job, parent):
        parent.note(first=parent.wait_for(job))
        if job == 2:
            os._exit(7)
        parent.note(second=parent.wait_for(-job))

    def provide(needs):
        asked.append(needs)
        return [need * 10 for need in needs]

    forks, asked = Forks(work, 60), []
    assert forks.start("one", 1) == forks.start("two", 2) == {}
    died = {"first": 20, "died": "the process ended with status 7"}
    assert forks.resume(provide) == {"two": died}
    assert forks.resume(provide) == {"one": {"first": 10, "second": -10}}
    assert asked == [[1, 2], [-1]]


def test_every_smaller_script_parses():
    script = """
def fn(x):
    return x
def run(fn):
    try:
        fn(1)
    except Exception:
        yield {'raising': 1}
    else:
        yield {'raising': 0}
expected = list(run(fn))
actual = list(run(torch.compile(fn)))
assert actual == expected
"""
    smaller = [text for _, text in edits.smaller(script, "raising", [])]
    assert any("{'raising': 1}" not in text for text in smaller)
    for text in smaller:
        ast.parse(text)


def test_a_fault_of_the_search_itself_is_no_verdict():
    (notes,) = Forks(lambda job, parent: {}[job], 60).start("key", "absent").values()
    with pytest.raises(Error, match="(?s)the search itself has failed.*KeyError"):
        cases.Outcome.of(notes)


def test_options_may_stand_before_the_target(tool, search, sample_env):
    options = ("--json", "-k", "fine", "--count", "2")
    after = search(*options)
    before = tool.run("search", "programs", *options, sample_env.home)
    assert list(reported(before)) == list(reported(after)) != []

"""`regress`, with real pytest runs on two tiny packages named torch."""

import json
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


REPO = Path(__file__).resolve().parents[2]


class Sides:
    def __init__(self, root):
        self.root = root
        self.tests = root / "upstream tests"
        self.tests.mkdir()
        for side in ("stock", "patched"):
            (root / side / "torch").mkdir(parents=True)
            self.set_torch(side, f"PATCHED = {side == 'patched'}\n")
            python = root / side / "bin" / "python"
            python.parent.mkdir()
            python.write_text(
                "#!/bin/sh\n"
                f"export PYTHONPATH={shlex.quote(str(root / side))}\n"
                "export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1\n"
                f'exec {shlex.quote(sys.executable)} "$@"\n'
            )
            python.chmod(0o755)

    def set_torch(self, side, text):
        (self.root / side / "torch" / "__init__.py").write_text(text)

    def write(self, name, text):
        """Every test notes where it ran."""
        (self.tests / name).write_text(
            "import os, time, unittest, pytest, torch\n"
            "@pytest.fixture(autouse=True)\n"
            "def note(request):\n"
            f"    with open({str(self.root / 'ran')!r}, 'a') as file:\n"
            "        side = 'patched' if 'patched' in torch.__file__.split('/') else 'stock'\n"
            "        print(f'{side}:{request.node.name}', file=file)\n"
            + textwrap.dedent(text)
        )

    def take_ran(self):
        log = self.root / "ran"
        ran = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return ran

    def run(self, *args, patched="patched"):
        command = [sys.executable, "-m", "inductor_patches", "regress", self.tests]
        command += ["--stock", self.root / "stock" / "bin" / "python"]
        command += ["--patched", self.root / patched]
        command += ["--results", self.root / "results", *args]
        return subprocess.run(command, cwd=REPO, capture_output=True, text=True)

    def report(self, *args, status):
        result = self.run("--json", *args)
        assert result.returncode == status, result.stderr
        return {entry["file"]: entry for entry in json.loads(result.stdout)}


@pytest.fixture
def sides(tmp_path):
    return Sides(tmp_path)


def test_only_what_passes_on_stock_is_a_regression(sides):
    sides.write(
        "test_a.py",
        """
        def test_fine(): pass
        def test_fixed(): assert torch.PATCHED
        def test_broken(): assert not torch.PATCHED, "the reason"
        def test_always_fails(): assert False
        def test_skipped(): pytest.skip("no GPU")

        class Cases(unittest.TestCase):
            @unittest.expectedFailure
            def test_unexpected_success(self):
                assert torch.PATCHED

            def test_subtests(self):
                for i in range(3):
                    with self.subTest(i):
                        assert not (torch.PATCHED and i == 1)
        """,
    )
    report = sides.report("test_a.py", status=1)["test_a.py"]
    assert set(report["regressions"]) == {
        "test_broken",
        "Cases::test_unexpected_success",
        "Cases::test_subtests",
    }
    assert list(report["failing_on_both"]) == ["test_always_fails"]
    assert (report["passed"], report["skipped"]) == (2, 1)
    ran = sides.take_ran()
    assert "stock:test_broken" in ran and "stock:test_fine" not in ran

    table = sides.run("test_a.py")
    assert "test_broken: AssertionError: the reason" in table.stdout
    assert sides.take_ran() == []


def test_a_crash_or_a_hang_costs_one_test(sides):
    sides.write(
        "test_a.py",
        """
        def test_abort():
            if torch.PATCHED: os.abort()
        def test_between(): pass
        def test_quiet_exit(): os._exit(0)
        def test_last(): pass
        """,
    )
    report = sides.report("test_a.py", status=1)["test_a.py"]
    assert report["regressions"] == {"test_abort": "crashed or timed out (signal 6)"}
    assert list(report["failing_on_both"]) == ["test_quiet_exit"]
    assert report["passed"] == 2

    sides.write("test_b.py", "def test_hang(): time.sleep(600 * torch.PATCHED)")
    report = sides.report("test_b.py", "--timeout", "3", status=1)["test_b.py"]
    assert list(report["regressions"]) == ["test_hang"]


def test_files_that_do_not_import(sides):
    sides.write("test_old.py", "from torch import removed_long_ago")
    sides.write("test_broken.py", "if torch.PATCHED: os.abort()\ndef test_x(): pass")
    sides.write("test_fine.py", "def test_x(): pass")
    (sides.tests / "conftest.py").write_text("raise ImportError")
    reports = sides.report(".", status=1)
    assert "removed_long_ago" in reports["test_old.py"]["import_error"]
    assert not reports["test_old.py"]["regressions"]
    assert list(reports["test_broken.py"]["regressions"]) == ["(import)"]
    assert reports["test_fine.py"]["passed"] == 1

    nothing = sides.run("test_old.py")
    assert nothing.returncode == 1 and "nothing was compared" in nothing.stderr


@pytest.mark.parametrize("leak, status", [("True", 0), ("torch.PATCHED", 1)])
def test_state_left_by_an_earlier_test(sides, leak, status):
    sides.write(
        "test_a.py",
        f"""
        def test_leaks(): torch.leaked = {leak}
        def test_suffers(): assert not getattr(torch, "leaked", False)
        """,
    )
    report = sides.report("test_a.py", status=status)["test_a.py"]
    assert list(report["regressions" if status else "failing_on_both"]) == [
        "test_suffers"
    ]


@pytest.mark.parametrize("leak, status", [("True", 0), ("torch.PATCHED", 1)])
def test_a_cache_entry_left_by_an_earlier_test(sides, leak, status):
    sides.write(
        "test_a.py",
        f"""
        entry = os.path.join(os.environ["TORCHINDUCTOR_CACHE_DIR"], "entry")
        def test_leaks():
            if {leak}: os.makedirs(entry, exist_ok=True)
        def test_suffers(): assert not os.path.exists(entry)
        """,
    )
    report = sides.report("test_a.py", status=status)["test_a.py"]
    assert list(report["regressions" if status else "failing_on_both"]) == [
        "test_suffers"
    ]


def test_full_finds_tests_that_no_longer_run(sides):
    sides.write(
        "test_a.py",
        """
        def test_fine(): pass
        @pytest.mark.skipif(torch.PATCHED, reason="hidden")
        def test_skipped(): pass
        if not torch.PATCHED:
            def test_gone(): pass
        """,
    )
    report = sides.report("test_a.py", "--full", status=1)["test_a.py"]
    assert set(report["regressions"]) == {"test_skipped", "test_gone"}


def test_results_last_until_that_torch_changes(sides):
    sides.write(
        "test_a.py",
        """
        def test_one(): pass
        def test_two(): assert not torch.PATCHED
        def test_unwanted(): assert False
        """,
    )
    args = ("test_a.py", "-k", "one or two")
    sides.report(*args, status=1)
    assert not any("unwanted" in test for test in sides.take_ran())

    sides.set_torch("patched", "PATCHED = 'still'\n")
    sides.report(*args, status=1)
    assert set(sides.take_ran()) == {"patched:test_one", "patched:test_two"}

    sides.set_torch("patched", "PATCHED = False\n")
    sides.report(*args, status=0)
    sides.take_ran()
    sides.report(*args, "--fresh", status=0)
    assert sides.take_ran() == ["patched:test_one", "patched:test_two"]


@pytest.mark.parametrize(
    "args, patched, message",
    [
        (["test_none.py"], "patched", "no test file matches test_none.py"),
        (["../test_a.py"], "patched", "as a path inside"),
        (["test_a.py"], "stock", "both Pythons import the same torch"),
        (["test_a.py"], "nowhere", "nowhere"),
        (["test_a.py", "-k", "a or or"], "patched", "pytest refused its arguments"),
        (["test_a.py", "-k", "nothing"], "patched", "nothing was compared"),
    ],
)
def test_bad_input(sides, args, patched, message):
    sides.write("test_a.py", "def test_x(): pass")
    for _ in range(2):  # The first run must leave nothing that passes for a result.
        result = sides.run(*args, patched=patched)
        assert result.returncode == 1
        assert message in result.stderr and "Traceback" not in result.stderr

import pytest
import sample
from sample import OPS, ROUTE


# Stock has a finding of each linter, which no patch is to answer for.
UNTIDY = sample.stock_with(
    ("END = 1\n", "import os, sys\nEND: str = 1\n"),
)
UNTIDY[OPS] = UNTIDY[OPS].replace("'", '"')
TEST = "def test_nothing_to_report():\n    pass\n"


def step(number, line):
    return f"    # step {number}\n", f"    # step {number}\n    {line}\n"


@pytest.fixture
def lint(tool, tmp_path):
    env = sample.Environment(tmp_path / "untidy", files=UNTIDY)

    def run(patches, *options):
        sample.write_series(tool.data, patches, files=UNTIDY)
        result = tool.run("lint", env.home, *options)
        return result.status, [
            line.split(": ")[:3] for line in result.out.splitlines()[:-1]
        ]

    return run


def test_findings_in_stock_lines_do_not_count(lint):
    assert lint({"tidy": ({OPS: step(1, "print(1)")}, [], TEST)}) == (0, [])


def test_each_finding_names_the_patch_that_wrote_its_line(lint):
    patches = {
        "late": ({OPS: step(5, "assert END")}, [], TEST),
        "early": ({OPS: step(1, "print( 1)")}, [], TEST),
        "typed": ({ROUTE: 'ROUTE: int = "1"\n'}, [], "import os\n"),
    }
    assert lint(patches) == (
        1,
        [
            ["early", f"{OPS}:8", "format"],
            ["late", f"{OPS}:29", "S101"],
            ["typed", "test/dynamo/test_typed.py:1", "F401"],
            ["typed", f"{ROUTE}:1", "bad-assignment"],
        ],
    )
    assert lint(patches, "--only", "late") == (1, [["late", f"{OPS}:28", "S101"]])

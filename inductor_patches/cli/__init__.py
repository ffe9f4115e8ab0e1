"""The command line: the only layer that prints."""

from __future__ import annotations

import argparse
import errno
import importlib
import sys
from collections.abc import Sequence

from inductor_patches import __version__
from inductor_patches.errors import Error


# The modules with commands, in the order of --help.
_MODULES = (
    "patching",
    "proving",
    "export",
    "build",
    "matrix",
    "build_source",
    "regress",
    "maintaining",
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="inductor-patches",
        description="Patches that make torch.compile behave as eager code does.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _MODULES:
        importlib.import_module(f"{__name__}.{name}").register(commands)
    args = _parse(parser, list(sys.argv[1:] if argv is None else argv))
    try:
        return int(args.run(args))
    except Error as error:
        message = str(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        hint = "; free some space and run again" if error.errno == errno.ENOSPC else ""
        message = f"{where}{error.strerror or error}{hint}"
    except KeyboardInterrupt:
        print("inductor-patches: interrupted", file=sys.stderr)
        return 130
    print(f"inductor-patches: error: {message}", file=sys.stderr)
    return 1


def _parse(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """A command with a default for `passed_on` gets what follows `--` there."""
    if "--" in argv:
        at = argv.index("--")
        args, unknown = parser.parse_known_args(argv[:at])
        if not unknown and "passed_on" in args:
            args.passed_on = argv[at + 1 :]
            return args
    return parser.parse_args(argv)

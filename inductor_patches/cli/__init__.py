"""The command line: the only layer that prints."""

from __future__ import annotations

import argparse
import errno
import importlib
import sys
import textwrap
from collections.abc import Sequence

from inductor_patches import __version__
from inductor_patches.errors import Error
from inductor_patches.targets.wheel import is_wheel


# The modules with commands, in the order of --help.
_MODULES = {
    "commands for users": (
        "patching",
        "proving",
        "compare",
        "search",
        "build",
        "build_source",
        "export",
    ),
    "commands for maintainers of the series": (
        "maintaining",
        "port",
        "matrix",
        "record",
        "lint",
        "regress",
        "no_harm",
    ),
}

# The other modules need POSIX's locks and process groups, even to be imported.
_WINDOWS_MODULES = {"commands": ("patching",)}
_ON_WINDOWS = (
    "on Windows only `wheel` and `status WHEEL` work; make a patched wheel with "
    "`inductor-patches wheel` and install it, or use WSL"
)


def _parser(windows: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="inductor-patches",
        description="Patches that make torch.compile behave as eager code does.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(
        metavar="COMMAND", required=True, help="one of those below"
    )
    sections = []
    for title, modules in (_WINDOWS_MODULES if windows else _MODULES).items():
        known = len(commands.choices)
        for name in modules:
            importlib.import_module(f"{__name__}.{name}").register(commands)
        lines = [f"{title}:"]
        for name, command in list(commands.choices.items())[known:]:
            command.set_defaults(own_parser=command)
            first, rest = f"  {name:<14}", " " * 16
            lines.append(
                textwrap.fill(
                    str(command.description),
                    79,
                    initial_indent=first,
                    subsequent_indent=rest,
                )
            )
        sections.append("\n".join(lines))
    if windows:
        sections.append(textwrap.fill(f"Note: {_ON_WINDOWS}.", 79))
    parser.epilog = "\n\n".join(sections)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if sys.platform == "win32":
            args = _parse_on_windows(words)
        else:
            args = _parse(_parser(windows=False), words)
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


def _parse_on_windows(argv: list[str]) -> argparse.Namespace:
    name = argv[0] if argv and not argv[0].startswith("-") else None
    if name not in (None, "wheel", "status"):
        raise Error(_ON_WINDOWS)
    args = _parse(_parser(windows=True), argv)
    if name == "status" and not is_wheel(args.target):
        raise Error(_ON_WINDOWS)
    return args


def _parse(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """A command with a default for `passed_on` gets what follows `--` there."""
    if "--" in argv:
        at = argv.index("--")
        args, unknown = parser.parse_known_args(argv[:at])
        if not unknown and "passed_on" in args:
            args.passed_on = argv[at + 1 :]
            return args
    args, unknown = parser.parse_known_args(argv)
    if unknown and not argv[0].startswith("-"):
        # Only a command's own parser takes an option between two of its arguments.
        own: argparse.ArgumentParser = args.own_parser
        return own.parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)

"""The `binreg` command. Exit status: 0 done, 2 the user's spec or data is at fault, 1 anything else."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from binreg import __version__
from binreg.errors import UserError

# A command's module has `add_arguments(parser)` and `run(arguments) -> int`. Only the one in use is imported.
COMMANDS: dict[str, tuple[str, str]] = {
    # name: (module, summary)
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(words[0] if words else None).parse_args(words)
    try:
        return import_module(COMMANDS[arguments.command][0]).run(arguments)
    except UserError as error:
        print(error, file=sys.stderr)
        return 2


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="binreg", description="From a YAML spec to a finished report on regressions with a yes/no outcome."
    )
    parser.add_argument("--version", action="version", version=f"binreg {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            import_module(module).add_arguments(command)
    return parser

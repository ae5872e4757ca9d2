"""The `emberglass` command.

Every module in `commands/` is a subcommand. Its docstring is its help, and it defines
`add_arguments(parser)` and `run(args) -> int`. It imports what is heavy inside `run`, and reports a
mistake of the user's by raising `CommandError`.
"""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from emberglass.cli import commands


class CommandError(Exception):
    """Shown as one line with no traceback. The exit status is 2, as for a bad option."""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words == ["--version"]:
        from importlib.metadata import version

        print("emberglass", version("emberglass"))
        return 0
    parser = _parser(words[0] if words else None)
    if not words:
        parser.print_help()
        return 0
    args, unknown = parser.parse_known_args(words)
    # A command that hands options on to another program sets a default for `passed_on`.
    if unknown and not hasattr(args, "passed_on"):
        args.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.passed_on = unknown
    try:
        status: int = args.run_command(args)
    except CommandError as error:
        print(f"emberglass {words[0]}: {error}", file=sys.stderr)
        return 2
    return status


def _parser(wanted: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="emberglass", description="Learn Apache Spark by watching it work.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_"]
    # A script waits for every import, so load only the command that was asked for.
    for name in [wanted] if wanted in names else names:
        command = import_module(f"{commands.__name__}.{name}")
        description = command.__doc__ or ""
        subparser = subparsers.add_parser(
            name, help=description.partition("\n")[0], description=description, allow_abbrev=False
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run_command=command.run, parser=subparser)
    return parser

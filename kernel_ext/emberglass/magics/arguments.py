"""One declaration gives a magic its parser, its `?` help and its one-line errors."""

import argparse
import inspect
import re
import shlex
from collections.abc import Callable
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.core.magic import MAGIC_NO_VAR_EXPAND_ATTR

_STRING_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?<!\S)#.*""")


class MagicParser(argparse.ArgumentParser):
    def __init__(self, prog: str, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(prog, add_help=False, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}. `{self.prog.split()[0]}?` shows the options.")

    def parse_line(self, line: str) -> argparse.Namespace:
        words = shlex.shlex(without_comment(line), posix=True)
        # A backslash belongs to a Windows path, and a # inside a word to that word.
        words.whitespace_split, words.escape, words.commenters = True, "", ""
        try:
            return self.parse_args(list(words))
        except ValueError as error:
            self.error(str(error).lower())


def without_comment(line: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", line).strip()


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_magic(
    shell: Any,
    name: str,
    function: Callable[..., Any],
    parser: MagicParser | None = None,
    expand: bool = True,
) -> None:
    """`name` is "%line" or "%%cell". The function takes the shell, the line and, for a cell, the body.

    A line that is Python code must not have its `{name}` and `$name` expanded.
    """

    def magic(*text: str) -> Any:
        return function(shell, *text)

    magic.__name__ = name.lstrip("%")
    magic.__doc__ = "\n\n".join(
        filter(None, [inspect.getdoc(function), parser.format_help() if parser else None])
    )
    setattr(magic, MAGIC_NO_VAR_EXPAND_ATTR, not expand)
    shell.register_magic_function(magic, "cell" if name.startswith("%%") else "line", magic.__name__)

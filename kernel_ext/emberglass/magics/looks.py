"""`%glom` and `%dag`: look at one RDD."""

import argparse
import re
from functools import partial
from typing import Any

from IPython.display import display

from emberglass.api import cards
from emberglass.magics.arguments import MagicParser, add_magic, whole_number, without_comment
from emberglass.notebook.source import Body

glom_parser = MagicParser("%glom", usage="%%glom [-n N] [-p PARTITIONS] RDD")
glom_parser.add_argument(
    "-n", "--records", type=whole_number, default=10, metavar="N", help="records to show of each (default 10)"
)
glom_parser.add_argument(
    "-p",
    "--partitions",
    type=lambda text: [whole_number(part) for part in text.split(",")],
    help="only these partitions, such as 0,3",
)
dag_parser = MagicParser("%dag", usage="%%dag RDD")

# The expression is Python, so it is kept apart from the options before and after it, and never split.
_OPTIONS = r"(?:(?:^|\s+)--?[A-Za-z]+(?:=|\s*)(?:-?[\d,]+)?(?=\s|$))*"
_LINE = re.compile(rf"(?P<before>{_OPTIONS})\s*(?P<expression>.*?)(?P<after>{_OPTIONS})\s*")


def glom(shell: Any, line: str) -> None:
    """Show which records are in which partition of an RDD: `%glom words`, or `%glom -n 3 words.distinct()`.

    It runs a job of its own, which moves no accumulator and leaves nothing in the cache.
    """
    args, body = _parse(shell, glom_parser, line)
    display(body.call(partial(cards.glom, body.run(), args.records, args.partitions, name=args.expression)))


def dag(shell: Any, line: str) -> None:
    """Show the stages that an action on an RDD would need: `%dag counts`. Nothing runs."""
    _, body = _parse(shell, dag_parser, line)
    display(body.call(partial(cards.dag, body.run())))


def _parse(shell: Any, parser: MagicParser, line: str) -> tuple[argparse.Namespace, Body]:
    parts = _LINE.fullmatch(without_comment(line))
    if not parts or not parts["expression"]:
        parser.error(f"name an RDD, as in `{parser.prog} words`")
    args = parser.parse_line(f"{parts['before']} {parts['after']}")
    args.expression = parts["expression"]
    try:
        compile(args.expression, "", "eval")
    except SyntaxError:
        parser.error(f"{args.expression!r} is not a variable or a Python expression")
    if args.expression.isidentifier() and args.expression not in shell.user_ns:
        parser.error(f"there is no variable named {args.expression}")
    return args, Body(shell, args.expression)


def register(shell: Any) -> None:
    add_magic(shell, "%glom", glom, glom_parser, expand=False)
    add_magic(shell, "%dag", dag, dag_parser, expand=False)

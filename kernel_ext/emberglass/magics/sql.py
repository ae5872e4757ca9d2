"""`%%sql` and `%sql`, also named `%%sparksql` and `%sparksql`."""

import argparse
import re
from functools import partial
from typing import Any

from IPython.display import display

from emberglass.api import frames
from emberglass.api.session import context_class
from emberglass.magics.arguments import MagicParser, add_magic
from emberglass.magics.exports import add_export_options, exports, to_pandas
from emberglass.notebook.source import Body

parser = MagicParser("%%sql")
add_export_options(parser)
parser.add_argument("-q", "--quiet", action="store_true", help="show no table")

# On the magic's line, the options come first, and the rest is SQL that must not be split into words.
_LINE = re.compile(r"((?:\s*(?:(?:-[onmr]|--(?!quiet)[a-z]+)\s+\S+|--?[a-z]\S*|#.*))*)(.*)", re.DOTALL)


def sql_cell(shell: Any, line: str, cell: str) -> frames.FrameTable | None:
    """Run Spark SQL, and show the first rows as a table. Statements are separated by semicolons.

    The last statement's DataFrame is left in `_sqldf`. -n, -m and -r choose the rows of the table too.
    """
    return _sql(shell, line, cell, Body(shell, cell, header=f"%%sql {line}", is_python=False))


def sql_line(shell: Any, line: str) -> frames.FrameTable | None:
    """Run a line of Spark SQL: `%sql SELECT * FROM people`. The options are those of `%%sql`."""
    return _sql(shell, line, "", Body(shell, f"%sql {line}", is_python=False))


def _sql(shell: Any, line: str, cell: str, body: Body) -> frames.FrameTable | None:
    parts = _LINE.fullmatch(line)
    assert parts
    args, text = parser.parse_line(parts[1]), f"{parts[2]}\n{cell}".strip()
    if args.output is not None and not args.output.isidentifier():
        parser.error(f"-o takes a variable's name, not {args.output!r}")
    if not (statements := frames.split_statements(text)):
        parser.error("there is no SQL to run")
    return body.call(partial(_run, shell, args, statements))


def _run(shell: Any, args: argparse.Namespace, statements: list[str]) -> frames.FrameTable | None:
    context_class()
    from pyspark.sql import SparkSession

    spark, shown = SparkSession.builder.getOrCreate(), None
    for position, statement in enumerate(statements, 1):
        if shown:
            display(shown)
        frame = shell.user_ns["_sqldf"] = spark.sql(statement)
        if args.samplemethod == "sample" and frame.columns:
            # Sampled once, so that the table and the variable have the same rows.
            frame = frame.sample(False, args.samplefraction)
        rows = frames.DISPLAYED_ROWS if args.maxrows < 0 else min(args.maxrows, frames.DISPLAYED_ROWS)
        shown = frames.table(frame, rows, "sql") if frame.columns and not args.quiet else None
        if args.output and position == len(statements):
            args.samplemethod = "take"
            shell.user_ns[args.output] = frame  # what the name means in a %%spark cell
            exports.add(shell, args.output, to_pandas(shell, args, frame))
    return shown


def _as_cell_magic(lines: list[str]) -> list[str]:
    """Databricks' notebooks write `%sql` alone on a cell's first line."""
    return [f"%{lines[0]}", *lines[1:]] if len(lines) > 1 and lines[0].rstrip() == "%sql" else lines


def register(shell: Any) -> None:
    # Another extension's %%sql is left as it is.
    taken = shell.find_cell_magic("sql") or shell.find_line_magic("sql")
    for name in ("sparksql",) if taken else ("sql", "sparksql"):
        add_magic(shell, f"%%{name}", sql_cell, parser, expand=False)
        add_magic(shell, f"%{name}", sql_line, expand=False)
    if not taken:
        shell.input_transformers_cleanup.append(_as_cell_magic)

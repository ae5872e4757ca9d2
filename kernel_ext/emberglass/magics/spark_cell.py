"""`%%spark`: run a cell, and show its jobs in full."""

import ast
from functools import partial
from typing import Any

from IPython.display import display

from emberglass import views
from emberglass.api.cards import DEFAULT_RECORDS, dag, watch
from emberglass.api.session import is_rdd
from emberglass.magics.arguments import MagicParser, add_magic, whole_number
from emberglass.magics.exports import add_export_options, exports, to_pandas
from emberglass.notebook.cells import cells
from emberglass.notebook.source import Body
from emberglass_engine.sql.query_history import query_history

MOST_PLANS = 3

parser = MagicParser("%%spark")
parser.add_argument(
    "-v", "--view", choices=views.VIEWS, metavar="VIEW", help=f"open on: {', '.join(views.VIEWS)}"
)
parser.add_argument(
    "--records",
    type=whole_number,
    default=DEFAULT_RECORDS,
    metavar="N",
    help=f"records to show of each partition (default {DEFAULT_RECORDS}); 0 keeps your data out of the card",
)
add_export_options(parser)


def spark_cell(shell: Any, line: str, cell: str) -> Any:
    """Run the cell, and show its jobs in full: partitions with records, stages, shuffles, cache, timeline.

    The code runs once, exactly as it would without the magic. A cell with no action shows its plan.
    """
    args = parser.parse_line(line)
    if not args.output and args.maxrows != parser.get_default("maxrows"):
        parser.error("-n goes with -o. To see more or fewer records in the card, give --records N")
    body = Body(shell, cell, header=f"%%spark {line}")
    with (
        exports.showing(shell, "spark"),
        query_history.recording() as queries,
        watch(args.view, args.records) as jobs,
    ):
        value = body.run()
        if args.output:
            frame = body.call(partial(to_pandas, shell, args))
            exports.add(shell, args.output, frame)
    shown_already = is_rdd(value) and not cells.in_terminal
    if not jobs and not queries and not args.output and not shown_already:
        body.call(partial(_show_plans, [value] if is_rdd(value) else _assigned_rdds(shell, body)))
    return value


def _assigned_rdds(shell: Any, body: Body) -> list[Any]:
    names = (node for node in ast.walk(body.parse()) if isinstance(node, ast.Name))
    assigned = sorted((name.lineno, name.id) for name in names if isinstance(name.ctx, ast.Store))
    return [shell.user_ns[name] for _, name in assigned if is_rdd(shell.user_ns.get(name))]


def _show_plans(rdds: list[Any]) -> None:
    if not rdds:
        print("No Spark job ran in this cell. A job needs an action, such as count() or collect().")
        return
    from emberglass_engine.api.inspection import plan

    # The plan of an RDD holds those of the RDDs that it was made from.
    covered: set[int] = set()
    ends = []
    for rdd in reversed(rdds):
        stages = plan(rdd)
        if stages[-1].steps[-1].id not in covered:
            ends.append(rdd)
            covered.update(step.id for stage in stages for step in stage.steps)
    display(*map(dag, reversed(ends[:MOST_PLANS])))


def register(shell: Any) -> None:
    add_magic(shell, "%%spark", spark_cell, parser)

"""sparkmagic's `-o VAR`: bring a Spark result into pandas under the same name.

sparkmagic has two namespaces, the cluster's and the notebook's, and we have one. So an exported name keeps
both of its values, and holds the one that the running cell expects.
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from emberglass.api.session import is_rdd
from emberglass.magics.arguments import MagicParser
from emberglass.tracebacks import UsageMistake

Side = Literal["spark", "local"]


class Exports:
    def __init__(self) -> None:
        # Plain cells are the local side, unless %%local shows that the notebook means them for Spark.
        self.plain_cells: Side = "local"
        self._values: dict[str, dict[Side, object]] = {}

    def add(self, shell: Any, name: str, frame: object) -> None:
        self._values[name] = {"spark": shell.user_ns.get(name, frame), "local": frame}
        self._show(shell, self.plain_cells)

    @contextmanager
    def showing(self, shell: Any, side: Side) -> Iterator[None]:
        self._show(shell, side)
        try:
            yield
        finally:
            # What the cell assigned belongs to its side, and leaves the other side's value alone.
            for name, values in self._values.items():
                if name in shell.user_ns and not self._holds(shell, name):
                    values[side] = shell.user_ns[name]
            self._show(shell, self.plain_cells)

    def _show(self, shell: Any, side: Side) -> None:
        for name, values in list(self._values.items()):
            if name not in shell.user_ns:
                del self._values[name]
                continue
            if not self._holds(shell, name):
                values[self.plain_cells] = shell.user_ns[name]
            shell.user_ns[name] = values[side]

    def _holds(self, shell: Any, name: str) -> bool:
        return any(value is shell.user_ns[name] for value in self._values[name].values())


exports = Exports()


def add_export_options(parser: MagicParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="VAR", help="also give the DataFrame or RDD named VAR to pandas")
    add(
        "-n",
        "--maxrows",
        type=int,
        default=2500,
        metavar="ROWS",
        help="with -o: at most ROWS (2500); -1 for all",
    )
    add(
        "-m",
        "--samplemethod",
        choices=("take", "sample"),
        default="take",
        help="with -o: the first, or a sample",
    )
    add(
        "-r", "--samplefraction", type=_fraction, default=0.1, metavar="FRACTION", help="with -m sample (0.1)"
    )


def _fraction(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def to_pandas(shell: Any, args: argparse.Namespace, data: Any = None) -> Any:
    """`data`, or else the variable that -o names, as the options of add_export_options ask."""
    if data is None:
        if args.output not in shell.user_ns:
            raise UsageMistake(f"-o {args.output}: there is no variable of that name.")
        data = shell.user_ns[args.output]
    if not is_rdd(data) and not hasattr(type(data), "toPandas"):
        raise UsageMistake(
            f"-o {args.output}: expected a Spark DataFrame or an RDD, not {type(data).__name__}."
        )
    if args.samplemethod == "sample":
        data = data.sample(False, args.samplefraction)
    if not is_rdd(data):
        return (data if args.maxrows < 0 else data.limit(args.maxrows)).toPandas()
    import pandas

    rows = data.collect() if args.maxrows < 0 else data.take(args.maxrows)
    return pandas.DataFrame([row.asDict() if hasattr(row, "asDict") else row for row in rows])

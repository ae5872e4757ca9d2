"""Pipelining: a run of record-by-record steps becomes one loop, so no step builds a list.

`flatMap(f0).filter(f1).map(f2)` becomes, leaving out the counting:

    for x0 in records:
        for x1 in f0(x0):
            if not f1(x2 := x1): continue
            x3 = f2(x2)
            yield x3

Since the loop has each step's input in a variable, a failure can name the record that caused it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from emberglass_engine.worker.blame import blame

if TYPE_CHECKING:
    from emberglass_engine.worker.meter import Meter


class Template(NamedTuple):
    """A line that takes record {x} to record {y} with function {f}."""

    line: str
    keeps_count: bool = True
    needs_pairs: bool = False

    @property
    def loops(self) -> bool:
        return self.line.startswith("for ")


TEMPLATES = {
    "map": Template("{y} = {f}({x})"),
    "filter": Template("if not {f}({y} := {x}): continue", keeps_count=False),
    "flatMap": Template("for {y} in {f}({x}):", keeps_count=False),
    "keyBy": Template("{y} = {f}({x}), {x}"),
    "asKey": Template("{y} = {x}, None"),
    "keys": Template("{y} = {x}[0]", needs_pairs=True),
    "values": Template("{y} = {x}[1]", needs_pairs=True),
    "mapValues": Template("{y} = {x}[0], {f}({x}[1])", needs_pairs=True),
    "flatMapValues": Template("for {y} in zip(repeat({x}[0]), {f}({x}[1])):", False, needs_pairs=True),
}
MAX_LOOPS = 12  # Python allows 20 nested blocks


def run_fused(
    kinds: tuple[str, ...], functions: Sequence[Any], meters: Sequence[Meter], records: Iterator[Any]
) -> Iterator[Any]:
    loop, step_at_line = _compile(kinds, meters[0].open)

    def failed(error: Exception, variables: dict[str, Any]) -> None:
        assert error.__traceback__
        if (i := step_at_line.get(error.__traceback__.tb_lineno)) is not None:
            blame(error, meters[i].step, variables[f"x{i}"], functions[i], kinds[i])

    return loop(records, failed, *functions, *meters)


@lru_cache(maxsize=256)
def _compile(kinds: tuple[str, ...], capturing: bool) -> tuple[Callable[..., Iterator[Any]], dict[int, int]]:
    steps = range(len(kinds))
    counted = [i for i in steps if not TEMPLATES[kinds[i]].keeps_count]
    parameters = [f"f{i}" for i in steps] + [f"m{i}" for i in steps]
    lines = [f"def loop(records, failed, {', '.join(parameters)}):"]
    step_at_line = {}

    def add_loop(indent: str, source: str, watched: bool) -> None:
        lines.append(f"{indent}for x0 in {source}:")
        indent += " "
        for i, kind in enumerate(kinds):
            lines.append(indent + TEMPLATES[kind].line.format(x=f"x{i}", y=f"x{i + 1}", f=f"f{i}"))
            step_at_line[len(lines)] = i
            indent += " " * TEMPLATES[kind].loops
            if i in counted:
                lines.append(f"{indent}n{i} += 1.0")
            if watched:
                lines.append(f"{indent}if m{i}.open: m{i}.see(x{i + 1})")
        lines.append(f"{indent}yield x{len(kinds)}")

    # Adding to a float is quicker than adding to a large int.
    lines += [*(f" n{i} = 0.0" for i in counted), " try:"]
    if capturing:
        # Records are watched a stretch at a time, until every step has captured enough.
        lines.append("  for first in records:")
        add_loop("   ", "chain((first,), islice(records, 1024))", watched=True)
        lines.append(f"   if not ({' or '.join(f'm{i}.open' for i in steps)}): break")
    add_loop("  ", "records", watched=False)
    lines += [f"  m{i}.ended = True" for i in steps]
    lines += [" except Exception as error:", "  failed(error, locals())", "  raise"]
    lines += [" finally:", "  pass", *(f"  m{i}.counted += int(n{i})" for i in counted)]
    namespace: dict[str, Any] = {"__name__": __name__, "chain": chain, "islice": islice, "repeat": repeat}
    exec(compile("\n".join(lines), "<pipeline>", "exec"), namespace)
    return namespace["loop"], step_at_line

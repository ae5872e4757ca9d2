"""Writes and compiles the source of one `fusion.Loop`."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from emberglass_engine.lineage.templates import STRETCHES, Template

FILE = "<pipeline>"
_ITEM_OF_PAIR = re.compile(r"\((k\d+), (v\d+)\)\[([01])\]")
_CALL = re.compile(r"\{(\w+)\}\(([^()]*)\)")


class Shape(NamedTuple):
    """All that a step's code depends on."""

    template: Template
    variables: tuple[str, ...]
    expressions: tuple[tuple[str, str, int], ...]  # of inlined functions: variable, text, number of values
    metered: bool
    makes_pairs: bool


class Line(NamedTuple):
    """What a line of the loop does."""

    step: int
    record: str  # the step's input, as an expression
    inlined: str | None  # the function whose body is on it


@cache
def calls_in(template: Template) -> list[tuple[str, int]]:
    """The functions that a template calls, each with its number of arguments."""
    return [(name, arguments.count(",") + 1) for name, arguments in _CALL.findall(template.code)]


class _Writer:
    """Writes the source of one loop."""

    def __init__(self, shapes: tuple[Shape, ...]) -> None:
        self._shapes = shapes
        self.source: list[str] = []
        self.lines: dict[int, Line] = {}
        self.counters: dict[int, str] = {}  # by step

    def write_loop(self, indent: str, records: str, watched: bool) -> None:
        self.source.append(f"{indent}for x0 in {records}:")
        indent, record, counter = indent + " ", "x0", None
        for i, shape in enumerate(self._shapes):
            # A pair is kept as two variables, and is made only once a step needs it whole.
            made = f"(k{i}, v{i})" if shape.makes_pairs and not watched else f"x{i + 1}"
            lines = _lines_of(shape, i, x=record, y=made, n=counter)
            if record[0] == "(" and any(
                record in code.removeprefix(f"key, value = {record}") for code, _ in lines
            ):
                self.source.append(f"{indent}x{i} = {record}")
                lines = _lines_of(shape, i, x=(record := f"x{i}"), y=made, n=counter)
            for code, inlined in lines:
                self.source.append(indent + code)
                self.lines[len(self.source)] = Line(i, record, inlined)
            indent += " " * shape.template.loops
            record = made if "{y}" in shape.template.code else record
            if not shape.template.keeps_count:
                if shape.template.code or not counter:
                    counter = f"n{i}"
                    # Adding to a float is quicker than adding to a large int.
                    self.source.append(f"{indent}{counter} += 1.0")
                self.counters[i] = counter
            if watched and shape.metered:
                self.source.append(f"{indent}if m{i}.open: m{i}.see({record})")

    def write_stretches(self, watched: bool) -> None:
        """A loop over one stretch of the records after another."""
        pauses = self._shapes[-1].template is STRETCHES
        self.source.append("  for first in records:")
        self.source.append(f"   size = next(sizes_{len(self._shapes) - 1})" if pauses else "   size = 1024")
        self.write_loop("   ", "chain((first,), islice(records, size - 1))", watched)
        self.source += ["   yield size"] * pauses


def _lines_of(shape: Shape, i: int, **names: str | None) -> list[tuple[str, str | None]]:
    """A step's lines, each with the name of the function that is inlined on it."""
    lines = (_with_bodies(line, shape, i) for line in shape.template.code.strip().splitlines())
    names |= _own_names(shape, i)
    return [(_ITEM_OF_PAIR.sub(_item, code.format_map(names)), inlined) for code, inlined in lines]


def _item(of_pair: re.Match[str]) -> str:
    return of_pair[1 + int(of_pair[3])]


def _own_names(shape: Shape, i: int) -> dict[str, str]:
    return {name: f"{name}_{i}" for name in shape.variables}


def _value_names(name: str, i: int, values: int) -> list[str]:
    return [f"{name}_{i}_{k}" for k in range(values)]


def _with_bodies(line: str, shape: Shape, i: int) -> tuple[str, str | None]:
    """The line with its call replaced by the function's body, if that is known, and the function's name."""
    for name, expression, values in shape.expressions:
        if (call := _CALL.search(line)) and call[1] == name:
            body = expression.format(*call[2].split(", "), *_value_names(name, i, values))
            return line.replace(call[0], body), name
    return line, None


@lru_cache(maxsize=256)
def compile_loop(shapes: tuple[Shape, ...], capturing: bool) -> tuple[Callable[..., Any], dict[int, Line]]:
    parameters, metered = [], [i for i, shape in enumerate(shapes) if shape.metered]
    for i, shape in enumerate(shapes):
        parameters += [f"m{i}", *_own_names(shape, i).values()]
        parameters += [
            each for name, _, values in shape.expressions for each in _value_names(name, i, values)
        ]
    writer = _Writer(shapes)
    source = writer.source
    source.append(f"def loop(this, records, {', '.join(parameters)}):")
    source += [*(f" n{i} = 0.0" for i, shape in enumerate(shapes) if not shape.template.keeps_count), " try:"]
    if capturing:
        # Records are watched a stretch at a time, until every step has captured enough.
        writer.write_stretches(watched=True)
        source.append(f"   if not ({' or '.join(f'm{i}.open' for i in metered)}): break")
    if shapes[-1].template is STRETCHES:
        writer.write_stretches(watched=False)
    else:
        writer.write_loop("  ", "records", watched=False)
    source += [f"  m{i}.ended = True" for i in metered]
    source.append(
        "  return " + shapes[-1].template.result.format_map(_own_names(shapes[-1], len(shapes) - 1))
    )
    source += [
        " except Exception as error:",
        "  this.failed(error, locals())",
        "  raise",
        " finally:",
        "  this.ended()",
    ]
    source += [f"  m{i}.counted += int({counter})" for i, counter in writer.counters.items() if i in metered]
    namespace: dict[str, Any] = {"__name__": __name__, "chain": chain, "islice": islice, "repeat": repeat}
    exec(compile("\n".join(source), FILE, "exec"), namespace)
    return namespace["loop"], writer.lines

"""Pipelining: a run of record-by-record steps becomes one loop, so no step builds a list.

`flatMap(str.split).filter(wanted).map(lambda w: (w, 1))` becomes, leaving out the counting:

    for x0 in records:
        for x1 in f_0(x0):
            if not f_1(x1): continue
            x3 = (x1, 1)
            yield x3

Whatever uses the records up, such as the first half of a reduceByKey, can take the place of the `yield`.
Since the loop has each step's input in a variable, a failure can name the record that caused it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import FrameType, FunctionType, GeneratorType
from typing import Any, cast

from emberglass_engine.lineage.inlining import inline, restore_frame, site_of
from emberglass_engine.lineage.loop_source import FILE, Line, Shape, calls_in, compile_loop
from emberglass_engine.lineage.templates import PAUSE, STRETCHES, TEMPLATES, WATCH, YIELD, Template
from emberglass_engine.worker import state
from emberglass_engine.worker.blame import blame
from emberglass_engine.worker.meter import Meter, WatchedRange

_MAX_LOOPS = 12  # Python allows 20 nested blocks


class Loop(Iterator[Any]):
    """Records with steps still to be done. It is compiled when it starts, so until then steps can join."""

    def __init__(self, records: Iterable[Any]) -> None:
        self._records = records
        self._shapes: list[Shape] = []
        self._steps: list[tuple[Meter | None, dict[str, Any]]] = []
        self._arguments: list[Any] = []
        self._depth = 0
        self._lines: dict[int, Line] = {}
        self._running: Any = None

    @staticmethod
    def over(records: Iterable[Any]) -> Loop:
        """The loop that is about to make these records, or else a new one."""
        if isinstance(records, Loop) and not records._lines and records._depth < _MAX_LOOPS:
            return records
        if isinstance(records, WatchedRange) and not records.meter.captured:
            return Loop(records.numbers).then(WATCH, records.meter)
        return Loop(records)

    def then(self, template: Template, meter: Meter | None = None, **variables: Any) -> Loop:
        self._arguments += [meter, *variables.values()]
        expressions, makes_pairs = [], template.makes_pairs
        # A profile is to list the user's functions.
        for name, arguments in () if state.task and state.task.stage.profile else calls_in(template):
            if found := inline(variables[name], arguments):
                expressions.append((name, found.expression, len(found.values)))
                self._arguments += found.values
                makes_pairs |= found.is_pair and template is TEMPLATES["map"]
        shape = Shape(template, tuple(variables), tuple(expressions), meter is not None, makes_pairs)
        self._shapes.append(shape)
        self._steps.append((meter, variables))
        self._depth += template.loops
        return self

    def run(self) -> Any:
        """Returns the last step's result, or a generator if a step yields."""
        capturing = any(meter and meter.open for meter, _ in self._steps)
        function, self._lines = compile_loop(tuple(self._shapes), capturing)
        self._running = function(self, iter(self._records), *self._arguments)
        return self._running

    def in_stretches(self, sizes: Iterator[int]) -> Iterator[int]:
        """Runs, but pauses after each of these numbers of records, and yields that number."""
        if all(shape.template.keeps_count for shape in self._shapes):
            self.then(STRETCHES, sizes=sizes).run()
        else:
            size = next(sizes)
            self.then(PAUSE, sizes=sizes, size=size, until=float(size)).run()
        return iter(self)

    def __iter__(self) -> Iterator[Any]:
        if not self._lines:
            self.then(YIELD).run()
        # Those who loop over it get the generator itself, and so never call `__next__`.
        return cast(Iterator[Any], self._running)

    def __next__(self) -> Any:
        return next(iter(self))

    def close(self) -> None:
        if isinstance(self._running, GeneratorType):
            self._running.close()

    def ended(self) -> None:
        """A task may run thousands of loops, each with its own copy of the user's variables."""
        self._records, self._steps, self._arguments = (), [], []

    def failed(self, error: Exception, variables: dict[str, Any]) -> None:
        assert error.__traceback__
        line = self._lines.get(error.__traceback__.tb_lineno)
        if line and (kind := self._shapes[line.step].template.kind):
            meter, own = self._steps[line.step]
            if function := self._inlined_at(line):
                restore_frame(error.__traceback__, function)
            blame(error, meter.step if meter else None, eval(line.record, {}, variables), own.get("f"), kind)

    def _inlined_at(self, line: Line) -> FunctionType | None:
        """The function whose frame is missing. A built-in never had one."""
        function = self._steps[line.step][1][line.inlined] if line.inlined else None
        return function if isinstance(function, FunctionType) else None


def inlined_site(frame: FrameType) -> tuple[str, int] | None:
    """If this is a loop's frame, and it is at an inlined function: that function's file and line."""
    if frame.f_code.co_filename != FILE:
        return None
    loop: Loop = frame.f_locals["this"]
    line = loop._lines.get(frame.f_lineno)
    return site_of(inlined) if line and (inlined := loop._inlined_at(line)) else None

"""Looks at the driver's variables that a task's functions refer to, to see which the task changed."""

from collections.abc import Iterator
from functools import partial
from operator import is_
from types import CodeType, FunctionType
from typing import Any

from emberglass_engine.events import CapturedVariable

_SMALL = 1000  # a container up to this size is compared item by item, a larger one by its length
_MUTABLE = (list, dict, set)


def code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def functions_in(value: Any) -> Iterator[FunctionType]:
    """The plain functions inside one of our wrappers, or the value itself."""
    if isinstance(value, FunctionType):
        if not str(value.__module__).startswith("emberglass_engine"):
            yield value
    elif isinstance(value, partial):
        for inner in (value.func, *value.args):
            yield from functions_in(inner)


def variables_of(value: Any) -> Iterator[tuple[str, Any, FunctionType]]:
    """Name, value and user of each outside variable that a function, or one that it calls, refers to."""
    pending, seen = list(functions_in(value)), set()
    while pending:
        function = pending.pop()
        if function in seen:
            continue
        seen.add(function)
        names = {name for code in code_objects(function.__code__) for name in code.co_names}
        found = {name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            try:
                found[name] = cell.cell_contents
            except ValueError:
                continue  # not assigned yet
        for name, variable in found.items():
            if isinstance(variable, FunctionType) and variable.__module__ == function.__module__:
                pending.append(variable)
            else:
                yield name, variable, function


def _contents(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, _MUTABLE) or len(value) > _SMALL:
        return ()
    return tuple(value.values() if isinstance(value, dict) else value)


def _size(value: Any) -> int:
    return len(value) if isinstance(value, _MUTABLE) else 0


class Closures:
    def __init__(self) -> None:
        self.functions: list[tuple[int, Any]] = []
        self._before: dict[CapturedVariable, tuple[Any, int, tuple[Any, ...]]] = {}

    def watch(self, step: int, function: Any) -> None:
        self.functions.append((step, function))
        for name, value, _ in variables_of(function):
            self._before[CapturedVariable(name, step)] = value, _size(value), _contents(value)

    def changed(self) -> tuple[CapturedVariable, ...]:
        changed: dict[CapturedVariable, None] = {}
        for step, function in self.functions if self._before else ():
            for name, value, _ in variables_of(function):
                variable = CapturedVariable(name, step)
                if variable in self._before:
                    before, size, contents = self._before[variable]
                    same = (
                        value is before and _size(value) == size and all(map(is_, _contents(value), contents))
                    )
                    if not same:
                        changed[variable] = None
        return tuple(changed)

    def variable_holding(self, value: Any) -> CapturedVariable | None:
        return next((variable for variable, (held, _, _) in self._before.items() if held is value), None)

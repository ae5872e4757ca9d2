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
        self._functions: dict[int, tuple[Any, ...]] = {}  # by step, as is what their variables held
        self._before: dict[int, dict[tuple[str, FunctionType], tuple[Any, int, tuple[Any, ...]]]] = {}
        self._changed: dict[CapturedVariable, None] = {}

    @property
    def functions(self) -> list[tuple[int, Any]]:
        return [(step, function) for step, functions in self._functions.items() for function in functions]

    def watch(self, step: int, *functions: Any) -> None:
        """A task that reads several partitions has new copies for each, and lets go of those before."""
        self._compare(step)
        self._functions[step] = functions
        self._before[step] = {
            (name, user): (value, _size(value), _contents(value))
            for function in functions
            for name, value, user in variables_of(function)
        }

    def changed(self) -> tuple[CapturedVariable, ...]:
        for step in self._before:
            self._compare(step)
        return tuple(self._changed)

    def variable_holding(self, value: Any) -> CapturedVariable | None:
        for step, variables in self._before.items():
            for (name, _), (held, _, _) in variables.items():
                if held is value:
                    return CapturedVariable(name, step)
        return None

    def _compare(self, step: int) -> None:
        variables = self._before.get(step, {})
        for function in self._functions[step] if variables else ():
            for name, value, user in variables_of(function):
                if (name, user) in variables:
                    before, size, contents = variables[name, user]
                    same = (
                        value is before and _size(value) == size and all(map(is_, _contents(value), contents))
                    )
                    if not same:
                        self._changed[CapturedVariable(name, step)] = None

"""Reads a simple function's bytecode back into its expression, so that a loop can do without the call.

`lambda w: (w, 1)` becomes `({0}, {1})`, where {0} is the argument and {1} holds the 1. Calling such a
function costs more than all that it does. Anything not understood here is simply called.
"""

import builtins
import dis
import math
import operator
import sys
from collections.abc import Callable
from functools import lru_cache
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import BuiltinFunctionType, CodeType, FunctionType, TracebackType
from typing import Any, NamedTuple

_KNOWN_PYTHON = sys.version_info < (3, 15)  # bytecode changes with every version
_LONGEST = 100  # instructions; the call is little beside more

# What an instruction makes of the values on top of the stack. OP is its operator or attribute.
_OPERATIONS = {
    "BINARY_OP": "({} OP {})",
    "COMPARE_OP": "({} OP {})",
    "BINARY_SUBSCR": "{}[{}]",
    "BINARY_SLICE": "{}[{}:{}]",
    "LOAD_ATTR": "{}.OP",
    "LOAD_METHOD": "{}.OP",
    "UNARY_NEGATIVE": "(-{})",
    "UNARY_NOT": "(not {})",
    "TO_BOOL": "(not not {})",
}
_NEGATABLE = {"CONTAINS_OP": ("({} in {})", "({} not in {})"), "IS_OP": ("({} is {})", "({} is not {})")}
_OF_MANY = {"BUILD_TUPLE": "(ITEMS)", "BUILD_LIST": "[ITEMS]", "BUILD_SLICE": "slice(ITEMS)"}
_BOOKKEEPING = frozenset({"RESUME", "PRECALL", "PUSH_NULL", "COPY_FREE_VARS"})

# A callee may look at its caller's variables, as eval() and pandas' query() do. These never do.
_BLIND_METHODS = frozenset(name for name in (*dir(str), *dir(math), "get") if not name.startswith("_"))
_BLIND_BUILTINS = (abs, bool, float, int, len, list, max, min, round, set, sorted, str, sum, tuple)

Fetch = Callable[[FunctionType], Any]


class Inlined(NamedTuple):
    expression: str  # its fields are the arguments, and then the values
    values: tuple[Any, ...]
    is_pair: bool = False


class _Body(NamedTuple):
    expression: str
    is_pair: bool
    values: tuple[Fetch, ...]
    callees: tuple[Fetch, ...]


class _TooComplex(Exception):
    pass


def inline(function: Any, arguments: int) -> Inlined | None:
    if function is operator.add and arguments == 2:
        return Inlined("({0} + {1})", ())
    if not _KNOWN_PYTHON or type(function) is not FunctionType:
        return None
    code, defaults = function.__code__, function.__defaults__ or ()
    if not 0 <= (missing := code.co_argcount - arguments) <= len(defaults):
        return None
    if not (body := _read(code, frozenset(function.__globals__.keys() & code.co_names))):
        return None
    try:
        values = [fetch(function) for fetch in body.values]
    except (AttributeError, ValueError):
        return None  # a name has no value, and the call will say so
    if not all(_is_blind(fetch(function)) for fetch in body.callees):
        return None
    return Inlined(body.expression, (*defaults[len(defaults) - missing :], *values), body.is_pair)


def _is_blind(callee: Any) -> bool:
    is_math = type(callee) is BuiltinFunctionType and callee.__self__ is math
    return is_math or any(callee is builtin for builtin in _BLIND_BUILTINS)


@lru_cache(maxsize=1024)
def _read(code: CodeType, global_names: frozenset[str]) -> _Body | None:
    has_more_than_parameters = code.co_nlocals > code.co_argcount or code.co_exceptiontable
    if has_more_than_parameters or code.co_flags & (CO_VARARGS | CO_VARKEYWORDS):
        return None
    instructions = _instructions(code)
    if len(instructions) > _LONGEST:
        return None
    if len({each.positions and each.positions.lineno for each in instructions}) > 1:
        return None  # an error could not say which line failed
    reader = _Reader(code, global_names)
    try:
        for instruction in instructions:
            reader.run(instruction)
    except _TooComplex:
        return None
    is_pair = [(each.opname, each.arg) for each in instructions[-2:-1]] == [("BUILD_TUPLE", 2)]
    return _Body(reader.stack.pop(), is_pair, tuple(reader.values), tuple(reader.callees))


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname not in _BOOKKEEPING]


class _Reader:
    """Runs instructions as Python does, but on a stack of source text. It knows no jump."""

    def __init__(self, code: CodeType, global_names: frozenset[str]) -> None:
        self._code, self._global_names = code, global_names
        self._outside: dict[str, Fetch] = {}  # by their text: the variables that are not the function's own
        self.stack: list[str] = []
        self.values: list[Fetch] = []
        self.callees: list[Fetch] = []

    def run(self, instruction: dis.Instruction) -> None:
        name, argument = instruction.opname, instruction.argval
        if name.startswith("LOAD_FAST"):
            for parameter in [argument] if isinstance(argument, str) else argument:
                self.stack.append(f"{{{self._code.co_varnames.index(parameter)}}}")
        elif name in ("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST"):
            self.stack.append(self._value(lambda _: argument))
        elif name == "LOAD_GLOBAL":
            self._load_global(argument)
        elif name == "LOAD_DEREF":
            self._load_cell(self._code.co_freevars.index(argument))
        elif name == "CALL":
            self._call(argument)
        elif name in _OF_MANY:
            self._apply(_OF_MANY[name].replace("ITEMS", "{}, " * (instruction.arg or 0)))
        elif name in _NEGATABLE:
            self._apply(_NEGATABLE[name][bool(instruction.arg)])
        elif instruction.argrepr == "[]" and name == "BINARY_OP":
            self._apply(_OPERATIONS["BINARY_SUBSCR"])
        elif name in _OPERATIONS and not instruction.argrepr.startswith("bool("):
            sign = argument if isinstance(argument, str) else instruction.argrepr
            self._apply(_OPERATIONS[name].replace("OP", sign))
        elif name != "RETURN_VALUE":
            raise _TooComplex

    def _apply(self, pattern: str) -> None:
        first = len(self.stack) - pattern.count("{}")
        self.stack[first:] = [pattern.format(*self.stack[first:])]

    def _value(self, fetch: Fetch) -> str:
        self.values.append(fetch)
        return f"{{{self._code.co_argcount + len(self.values) - 1}}}"

    def _load_global(self, name: str) -> None:
        if name in self._global_names:
            # Looked up each time, like a cell, since another function may assign to it.
            text = f"{self._value(lambda function: function.__globals__)}[{name!r}]"
            self._outside[text] = lambda function: function.__globals__[name]
        else:
            text = self._value(lambda _: getattr(builtins, name))
            self._outside[text] = self.values[-1]
        self.stack.append(text)

    def _load_cell(self, index: int) -> None:
        def cell(function: FunctionType) -> Any:
            assert function.__closure__
            function.__closure__[index].cell_contents  # noqa: B018 - raises if it is empty
            return function.__closure__[index]

        self.stack.append(f"{self._value(cell)}.cell_contents")
        self._outside[self.stack[-1]] = lambda function: cell(function).cell_contents

    def _call(self, arguments: int) -> None:
        callee = self.stack[-1 - arguments]
        if callee in self._outside:
            self.callees.append(self._outside[callee])
        elif callee.rpartition(".")[2] not in _BLIND_METHODS:
            raise _TooComplex
        self._apply("{}(" + "{}, " * arguments + ")")


def site_of(function: FunctionType) -> tuple[str, int]:
    """The file and line of an inlined function's expression."""
    positions = _instructions(function.__code__)[0].positions
    assert positions and positions.lineno is not None
    return function.__code__.co_filename, positions.lineno


def restore_frame(loop: TracebackType, function: FunctionType) -> None:
    """Put the frame that the function would have had into a traceback, after the loop's."""
    file, line = site_of(function)
    code = compile("own_frame()", file, "eval").replace(co_name=function.__code__.co_name)
    frame = eval(code, {"own_frame": sys._getframe, "__name__": function.__globals__.get("__name__")})
    loop.tb_next = TracebackType(loop.tb_next, frame, -1, line)

"""Pickles the user's functions for the workers and, if that fails, names the variable at fault."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

from pyspark.errors import PySparkPicklingError

from emberglass_engine.api.broadcast import broadcasts_in_use
from emberglass_engine.errors import clip, where
from emberglass_engine.lineage.step import Call
from emberglass_engine.serializer import dumps
from emberglass_engine.worker.closures import variables_of

_LARGE_CLOSURE = 100_000


class DriverOnly(Exception):
    """Raised by an RDD or a context that is being pickled; the message says what to do instead."""


class _Functions(bytes):
    """A pickle that keeps the broadcast variables in it alive for as long as its RDD is."""

    broadcasts: list[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


def pickle_functions(value: Any, functions: Iterable[tuple[Call, Any]]) -> bytes:
    """`value` holds the functions, each of which came with a call."""
    try:
        with broadcasts_in_use() as broadcasts:
            pickled = _Functions(dumps(value))
    except Exception as error:
        for call, function in functions:
            if found := _culprit(_variables(function)):
                name, held, cause = found
                line = f" ({where(call.site)})" if call.site else ""
                raise PySparkPicklingError(
                    f"The function given to {call.operation}(){line} uses `{name}`, "
                    f"which cannot be sent to a worker.\n{_reason(held, cause)}"
                ) from None
        raise PySparkPicklingError(
            f"A function cannot be sent to a worker.\n{_reason(None, error)}"
        ) from None
    pickled.broadcasts = broadcasts
    return pickled


def pickle_data(value: Any, what: str) -> bytes:
    with pickling(what):
        return dumps(value)


@contextmanager
def pickling(what: str) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise  # such as a full disk, which is no fault of the value
    except Exception as error:
        reason = error if isinstance(error, DriverOnly) else clip(f"It cannot be pickled: {error}")
        raise PySparkPicklingError(f"{what} cannot be sent to a worker.\n{reason}") from None


def largest_variable(functions: Iterable[Any], pickled: bytes) -> str | None:
    if len(pickled) < _LARGE_CLOSURE:
        return None
    variables = {name: value for function in functions for name, value in _variables(function)}
    if len(variables) > 1:
        with broadcasts_in_use():
            return max(variables, key=lambda name: len(dumps(variables[name])))
    return next(iter(variables), None)


def _variables(function: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(function, MethodType):
        yield "self", function.__self__
        function = function.__func__
    yield from (
        (name, value) for name, value, _ in variables_of(function) if not isinstance(value, type(sys))
    )


def _culprit(variables: Iterable[tuple[str, Any]], depth: int = 2) -> tuple[str, Any, Exception] | None:
    for name, value in variables:
        try:
            dumps(value)
        except Exception as error:
            ours = type(value).__module__.startswith(("pyspark", "emberglass"))
            attributes = getattr(value, "__dict__", {}) if depth and not ours else {}
            inner = ((f"{name}.{attribute}", held) for attribute, held in attributes.items())
            return _culprit(inner, depth - 1) or (name, value, error)
    return None


def _reason(value: Any, cause: Exception) -> str:
    if isinstance(cause, DriverOnly):
        return str(cause)
    if type(value).__name__ in ("DataFrame", "SparkSession") and type(value).__module__.startswith("pyspark"):
        return f"A {type(value).__name__} works only on the driver. Use a join, or collect() what you need."
    return clip(f"It cannot be pickled ({cause}). Create it inside the function, or in mapPartitions.", 300)

"""A rule is a function of a node and its arguments. It gives a replacement, or None, or raises a refusal."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pyspark.errors import AnalysisException
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.util import PythonEvalType

from emberglass_engine.sql.rewrites import java
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.tree import Expr, call

F = TypeVar("F", bound=Callable[..., Expr | None])


class Rule:
    def __init__(self, apply: Callable[..., Expr | None]) -> None:
        self.apply = apply
        parameters = list(inspect.signature(apply).parameters.values())[1:]
        single = [each for each in parameters if each.kind != each.VAR_POSITIONAL]
        self._fewest = sum(each.default is each.empty for each in single)
        self._most = len(single) if single == parameters else float("inf")

    def takes(self, count: int) -> bool:
        return self._fewest <= count <= self._most


RULES: dict[str, list[Rule]] = {}


def rule(*ops: str) -> Callable[[F], F]:
    """Apply the function to these calls, when they have a number of arguments that it takes."""

    def add(function: F) -> F:
        for op in ops:
            RULES.setdefault(op, []).append(Rule(function))
        return function

    return add


def in_python(function: Callable[..., Any], returns: T.DataType, *args: Any) -> Expr:
    """A call to a function of `java` or `java_json`. It is slow, so it is for what nothing native can do."""
    name = f"emberglass_{function.__name__}"
    if name not in catalog().helper_functions:
        batches = java.for_batches(function, to_arrow_type(returns))
        catalog().session.client.register_udf(batches, returns, name, PythonEvalType.SQL_SCALAR_ARROW_UDF)
        catalog().helper_functions.add(name)
    return call(name, *args).typed(returns)


def mismatch(message: str) -> AnalysisException:
    """For an argument of a type that Spark does not take."""
    return AnalysisException(f"[DATATYPE_MISMATCH] {message}")

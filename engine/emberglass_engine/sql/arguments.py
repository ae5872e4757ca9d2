"""Slips in a method's arguments that the Connect client would pass over, or stumble on further in.

Each check is named after its method, and has the same parameters.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from pyspark import StorageLevel
from pyspark.errors import AnalysisException, PySparkTypeError
from pyspark.sql import Column, DataFrame

_COMPARED_NAMES = ' Python has compared two plain values. Make one a column, as in F.col("name") == "Ada".'


def require(value: object, kind: Any, what: str, advice: str = "") -> None:
    if not isinstance(value, kind):
        raise PySparkTypeError(f"[NOT_EXPECTED_TYPE] {what}, not {type(value).__name__}.{advice}")


def _require_columns(frame: Any, names: Any) -> None:
    for name in names if isinstance(names, list | tuple) else [names]:
        if isinstance(name, str) and name not in frame.columns:
            frame[name]


class OfDataFrame:
    def filter(self, condition: Any) -> None:
        advice = _COMPARED_NAMES if isinstance(condition, bool) else ""
        require(condition, Column | str, "A filter's condition must be a Column or a str", advice)

    def join(self, other: Any, on: Any = None, how: Any = None) -> None:
        require(other, DataFrame, "The other side of a join must be a DataFrame")
        if isinstance(on, bool):
            require(on, Column, "A join's condition must be a Column", _COMPARED_NAMES)

    def fillna(self, value: Any, subset: Any = None) -> None:
        _require_columns(self, None if isinstance(value, dict) else subset)

    def dropna(self, how: Any = "any", thresh: Any = None, subset: Any = None) -> None:
        _require_columns(self, subset)

    def replace(self, to_replace: Any, value: Any = None, subset: Any = None) -> None:
        _require_columns(self, subset)

    def limit(self, num: Any) -> None:
        if hasattr(num, "__index__") and num < 0:
            raise AnalysisException(f"[INVALID_LIMIT_LIKE_EXPRESSION] A number of rows cannot be {num}.")

    def persist(self, storageLevel: Any = StorageLevel.MEMORY_AND_DISK_DESER) -> None:
        require(storageLevel, StorageLevel, "The level must be one such as StorageLevel.MEMORY_ONLY")

    def agg(self, *exprs: Any) -> None:
        for function in exprs[0].values() if exprs and isinstance(exprs[0], dict) else ():
            advice = ' For several, write agg(F.min("x"), F.max("x")).'
            require(function, str, "In a dict, each column has the name of one function", advice)


class OfGroupedData:
    _df: Any
    agg = OfDataFrame.agg

    def _numeric_agg(self, function: str, cols: list[str]) -> None:
        """Or a misspelt column would be called not numeric."""
        _require_columns(self._df, cols)


class OfSession:
    def sql(self, /, sqlQuery: Any, args: Any = None, **kwargs: Any) -> None:
        require(sqlQuery, str, "The SQL must be a str")


def install(owner: type, checks: type) -> None:
    for name, check in vars(checks).items():
        if callable(check) and not name.startswith("__"):
            setattr(owner, name, _checked(getattr(owner, name), check))


def _checked(method: Callable[..., Any], check: Callable[..., None]) -> Callable[..., Any]:
    check.__qualname__ = check.__name__  # for Python's message about a missing argument

    @wraps(method)
    def checked(*args: Any, **kwargs: Any) -> Any:
        check(*args, **kwargs)
        return method(*args, **kwargs)

    return checked

"""DataFrame methods that Sail lacks or gets wrong, composed from those that it gets right."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from pyspark.sql import types as T
from pyspark.sql.connect import functions as F
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.group import GroupedData
from pyspark.sql.connect.session import SparkSession

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites import java_regex, listings, missing_values, statistics
from emberglass_engine.sql.rewrites.catalog import is_ansi
from emberglass_engine.sql.rewrites.coercion import common_type, is_same
from emberglass_engine.sql.rewrites.messages import quote

Method = Callable[..., Any]

_STATISTICS = ("describe", "summary", "approxQuantile", "corr", "cov", "crosstab", "freqItems", "transpose")
_AGGREGATE_NAMES = {"mean": "avg", "average": "avg", "std": "stddev", "size": "count"}


def install() -> None:
    for name in _STATISTICS:
        _replace(DataFrame, name, lambda _, name=name: getattr(statistics, name))
    for name in ("union", "intersect", "subtract", "exceptAll"):
        _replace(DataFrame, name, _in_common_types)
    for owner, name, mend in (
        (DataFrame, "intersectAll", lambda _: _intersect_all),
        (DataFrame, "unionByName", _union_by_name),
        (DataFrame, "withColumnRenamed", lambda _: _with_column_renamed),
        (DataFrame, "withColumnsRenamed", _with_columns_renamed),
        (DataFrame, "dropna", missing_values.dropna),
        (DataFrame, "fillna", missing_values.fillna),
        (DataFrame, "replace", missing_values.replace),
        (DataFrame, "colRegex", _col_regex),
        (DataFrame, "observe", lambda _: _observe),
        (DataFrame, "zipWithIndex", lambda _: _zip_with_index),
        (DataFrame, "agg", _agg),
        (GroupedData, "agg", _agg),
        (SparkSession, "sql", listings.with_sparks_listings),
    ):
        _replace(owner, name, mend)


def _replace(owner: type, name: str, mend: Callable[..., Method]) -> None:
    original = getattr(owner, name)
    mended = mend(original)

    @wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return mended(*args, **kwargs)

    setattr(owner, name, method)


def _in_common_types(combine: Method) -> Method:
    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, DataFrame) or len(self.columns) != len(other.columns):
            return combine(self, other)
        pairs = zip(self.schema, other.schema, strict=True)
        kinds = [common_type((a.dataType, b.dataType), is_ansi(self.sparkSession)) for a, b in pairs]
        return combine(_converted(self, kinds), _converted(other, kinds))

    return method


def _converted(frame: Any, kinds: list[T.DataType | None]) -> Any:
    casts = {
        f"c{place}": F.col(f"c{place}").cast(kind)
        for place, (field, kind) in enumerate(zip(frame.schema, kinds, strict=True))
        if kind and not is_same(field.dataType, kind)
    }
    if not casts:
        return frame
    return frame.toDF(*(f"c{place}" for place in range(len(kinds)))).withColumns(casts).toDF(*frame.columns)


def _intersect_all(self: Any, other: Any) -> Any:
    return self.exceptAll(self.exceptAll(other))


def _union_by_name(union_by_name: Method) -> Method:
    def method(self: Any, other: Any, allowMissingColumns: bool = False) -> Any:
        if not isinstance(other, DataFrame):
            return union_by_name(self, other, allowMissingColumns)
        left, right = ({name.lower(): name for name in frame.columns} for frame in (self, other))
        is_ambiguous = len(left) < len(self.columns) or len(right) < len(other.columns)
        if is_ambiguous or (left.keys() != right.keys() and not allowMissingColumns):
            return union_by_name(self, other, allowMissingColumns)
        every = left | {key: name for key, name in right.items() if key not in left}

        def aligned(frame: Any, own: dict[str, str]) -> Any:
            if list(own) == list(every):
                return frame
            return frame.select(
                *(F.col(quote(own[key])) if key in own else F.lit(None).alias(every[key]) for key in every)
            )

        sides = aligned(self, left), aligned(other, right)
        has_structs = any("struct<" in kind for _, kind in self.dtypes)
        return union_by_name(*sides, allowMissingColumns) if has_structs else sides[0].union(sides[1])

    return method


def _with_column_renamed(self: Any, existing: str, new: str) -> Any:
    return self.withColumnsRenamed({existing: new})


def _with_columns_renamed(rename: Method) -> Method:
    def method(self: Any, colsMap: Any) -> Any:
        """Names match in any case."""
        if isinstance(colsMap, dict):
            spelled = {name.lower(): name for name in self.columns}
            colsMap = {
                old if old in self.columns else spelled.get(str(old).lower(), old): new
                for old, new in colsMap.items()
            }
        return rename(self, colsMap)

    return method


def _col_regex(col_regex: Method) -> Method:
    def method(self: Any, colName: Any) -> Any:
        if isinstance(colName, str) and colName.startswith("`") and colName.endswith("`"):
            matches = java_regex.compiled(f"(?i){colName[1:-1]}").fullmatch
            found = ("".join(map(java_regex.literal, name)) for name in self.columns if matches(name))
            colName = f"`({'|'.join(found)})`"
        return col_regex(self, colName)

    return method


def _observe(self: Any, observation: Any, *exprs: Any) -> Any:
    raise needs_real_spark("DataFrame.observe")


def _zip_with_index(self: Any, indexColName: str = "index") -> Any:
    schema = T.StructType([*self.schema, T.StructField(indexColName, T.LongType(), False)])
    return self.rdd.zipWithIndex().map(lambda pair: (*pair[0], pair[1])).toDF(schema)


def _agg(agg: Method) -> Method:
    def method(self: Any, *exprs: Any) -> Any:
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            exprs = (
                {
                    column: _AGGREGATE_NAMES.get(name.lower(), name.lower())
                    for column, name in exprs[0].items()
                },
            )
        return agg(self, *exprs)

    return method

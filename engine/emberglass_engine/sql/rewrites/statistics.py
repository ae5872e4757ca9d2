"""DataFrame's statistics, composed from ordinary aggregates."""

from collections.abc import Sequence
from typing import Any

from pyspark.errors import AnalysisException, IllegalArgumentException
from pyspark.sql import types as T
from pyspark.sql.connect import functions as F

from emberglass_engine.sql.rewrites.messages import quote

_DESCRIBED = ("count", "mean", "stddev", "min", "max")
_SUMMARISED = ("count", "mean", "stddev", "min", "25%", "50%", "75%", "max")


def _listed(names: Sequence[Any]) -> list[Any]:
    return list(names[0] if len(names) == 1 and isinstance(names[0], list | tuple) else names)


def describe(self: Any, *cols: Any) -> Any:
    return summary(self.select(*map(str, _listed(cols))) if cols else self, *_DESCRIBED)


def summary(self: Any, *statistics: Any) -> Any:
    wanted = _listed(statistics) or list(_SUMMARISED)
    numbered = self.toDF(*(f"c{place}" for place in range(len(self.columns))))
    fields = {
        f"c{place}": field
        for place, field in enumerate(self.schema)
        if isinstance(field.dataType, T.NumericType | T.StringType)
    }
    if dotted := next((field.name for field in fields.values() if "." in field.name), None):
        raise AnalysisException(
            f"[UNRESOLVED_COLUMN] Spark cannot describe the column {dotted}, as it takes the dot for a field "
            f"of a struct. Rename it first: df.withColumnRenamed({dotted!r}, {dotted.replace('.', '_')!r})."
        )
    cells = [
        _statistic(statistic, F.col(name), field.dataType).alias(f"{name}_{row}")
        for name, field in fields.items()
        for row, statistic in enumerate(wanted)
    ]
    rows = numbered.agg(F.count("*"), *cells).select(
        F.posexplode(F.lit(wanted)).alias("row", "summary"),
        *(
            F.array(*(F.col(f"{name}_{row}").cast("string") for row in range(len(wanted)))).alias(name)
            for name in fields
        ),
    )
    columns = (F.get(name, "row").alias(field.name) for name, field in fields.items())
    return rows.orderBy("row").select("summary", *columns)


def _statistic(statistic: str, column: Any, kind: T.DataType) -> Any:
    number = column.try_cast("double") if isinstance(kind, T.StringType) else column
    name = statistic.lower()
    if name in ("count", "min", "max", "count_distinct", "approx_count_distinct"):
        return getattr(F, name)(column)
    if name in ("mean", "stddev"):
        return getattr(F, name)(number)
    if name.endswith("%") and name[:-1].replace(".", "", 1).isdigit():
        return F.percentile_approx(
            number.cast("double") if isinstance(kind, T.DecimalType) else number, float(name[:-1]) / 100
        )
    raise IllegalArgumentException(
        f"{statistic} is not a statistic. Use count, mean, stddev, min, max, count_distinct, "
        "approx_count_distinct or a percentile such as '25%'."
    )


def _numbers(frame: Any, method: str, names: Sequence[str]) -> list[Any]:
    for field in frame.select(*names).schema:
        if not isinstance(field.dataType, T.NumericType):
            raise IllegalArgumentException(
                f"{method} needs numbers, but the column {field.name} is a {field.dataType.simpleString()}."
            )
    return [F.col(name).cast("double") for name in names]


def approxQuantile(self: Any, col: Any, probabilities: Sequence[float], relativeError: float) -> Any:
    if relativeError < 0:
        raise IllegalArgumentException(f"relativeError must be 0 or more, not {relativeError}.")
    if any(isinstance(each, int) for each in probabilities):
        raise IllegalArgumentException("Spark takes the probabilities only as floats: write 0.0 and 1.0.")
    columns = _numbers(self, "approxQuantile", [col] if isinstance(col, str) else col)
    fractions = [float(each) for each in probabilities]
    row = self.agg(
        *(F.percentile_approx(F.when(~F.isnan(each), each), fractions) for each in columns)
    ).first()
    quantiles = [each or [] for each in row]
    return quantiles[0] if isinstance(col, str) else quantiles


def _with_zeros(frame: Any, method: str, names: Sequence[str]) -> list[Any]:
    """Unlike the functions of the same names, these two methods count a null as 0."""
    return [F.coalesce(column, F.lit(0.0)) for column in _numbers(frame, method, names)]


def corr(self: Any, col1: str, col2: str, method: str | None = None) -> float:
    if method not in (None, "", "pearson"):
        raise IllegalArgumentException(f"corr has only the method 'pearson', not {method!r}.")
    result = self.agg(F.corr(*_with_zeros(self, "corr", [col1, col2]))).first()[0]
    return float("nan") if result is None else float(result)


def cov(self: Any, col1: str, col2: str) -> float:
    return float(self.agg(F.covar_samp(*_with_zeros(self, "cov", [col1, col2]))).first()[0] or 0.0)


def crosstab(self: Any, col1: str, col2: str) -> Any:
    def text(name: str) -> Any:
        return F.coalesce(F.col(name).cast("string"), F.lit("null"))

    pairs = self.select(
        text(col1).alias("down"), F.replace(text(col2), F.lit("`"), F.lit("")).alias("across")
    )
    headings = [row[0] for row in pairs.select("across").distinct().orderBy("across").collect()]
    counts = (F.count(F.when(F.col("across") == each, 1)).alias(each) for each in headings)
    rows = pairs.groupBy(F.col("down").alias(f"{col1}_{col2}"))
    return rows.agg(*counts) if headings else pairs.select(F.col("down").alias(f"{col1}_{col2}"))


def freqItems(self: Any, cols: Sequence[str], support: float | None = None) -> Any:
    """Spark promises every frequent item and allows others. Like it, give all when they are few."""
    support = 0.01 if support is None else support
    if isinstance(cols, str) or not 1e-4 <= support <= 1:
        raise IllegalArgumentException(
            "freqItems takes a list of column names, and a support from 0.0001 to 1."
        )
    most, found = int(1 / support), []
    for name in cols:
        counts = self.groupBy(F.col(name).alias("item")).count()
        found.append([row.item for row in counts.orderBy(F.desc("count"), "item").limit(most).collect()])
    kinds = (field.dataType for field in self.select(*cols).schema)
    fields = [
        T.StructField(f"{name}_freqItems", T.ArrayType(kind), False)
        for name, kind in zip(cols, kinds, strict=True)
    ]
    return self.sparkSession.createDataFrame([found], T.StructType(fields))


def transpose(self: Any, indexColumn: Any = None) -> Any:
    index = self.select(F.col(quote(self.columns[0])) if indexColumn is None else indexColumn).columns[0]
    others = [name for name in self.columns if name != index]
    values = F.array(*(F.col(quote(name)) for name in others))
    table = self.where(F.col(quote(index)).isNotNull()).orderBy(F.col(quote(index)))
    table = table.select(F.col(quote(index)).cast("string"), values)
    rows = table.limit(501).collect()
    if len(rows) > 500:
        raise AnalysisException("[TRANSPOSE_EXCEED_ROW_LIMIT] transpose takes at most 500 rows.")
    kind = table.schema[1].dataType.elementType
    fields = [T.StructField("key", T.StringType(), False), *(T.StructField(row[0], kind) for row in rows)]
    turned = [[name, *(row[1][place] for row in rows)] for place, name in enumerate(others)]
    return self.sparkSession.createDataFrame(turned, T.StructType(fields))

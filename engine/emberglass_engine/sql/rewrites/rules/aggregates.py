"""Aggregates."""

import math

from pyspark.errors import AnalysisException
from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.rules.arithmetic import WIDE, with_one_zero
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import (
    DOUBLE,
    INT,
    LONG,
    STRING,
    Expr,
    aggregate,
    call,
    failure,
    for_each,
    is_repeatable,
    lit,
    null,
    once,
    when,
    words,
)

AGGREGATES = frozenset(
    words("""
    any any_value approx_count_distinct approx_percentile array_agg avg bit_and bit_or bit_xor bool_and
    bool_or collect_list collect_set corr count count_if covar_pop covar_samp every first first_value
    grouping grouping_id kurtosis last last_value listagg max max_by mean median min min_by mode percentile
    percentile_approx percentile_cont percentile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2
    regr_slope regr_sxx regr_sxy regr_syy skewness some std stddev stddev_pop stddev_samp string_agg sum
    try_avg try_sum var_pop var_samp variance
""")
)
_NO_CORRELATION = (
    "[DIVIDE_BY_ZERO] corr() is undefined where a column has the same value in every row, as it divides by "
    "the column's spread. Leave that column or group out, or use "
    "try_divide(covar_samp(x, y), stddev(x) * stddev(y)), which gives NULL."
)


@rule("sum")
def checked_sum(node: Expr, value: Expr) -> Expr | None:
    if value.type != LONG or not catalog().ansi:
        return None
    return aggregate("sum", value.cast(WIDE), distinct=node.distinct).cast(LONG)


@rule("avg", "mean", "try_avg")
def rounded_average(node: Expr, value: Expr) -> Expr | None:
    """Sail cuts off the average of decimals where Spark rounds it."""
    kind = value.type
    if not isinstance(kind, T.DecimalType) or kind.scale > 20:
        return None
    or_null = node.op == "try_avg"
    finer = value.cast(T.DecimalType(kind.precision + 1, kind.scale + 1)) if kind.precision < 34 else value
    result = T.DecimalType(min(kind.precision + 4, 38), kind.scale + 4)
    return aggregate(node.op, finer, distinct=node.distinct).cast(result, or_null=or_null)


@rule("percentile_approx", "approx_percentile")
def nearest_rank(node: Expr, value: Expr, fractions: Expr, _accuracy: Expr | None = None) -> Expr | None:
    """Spark answers with one of the values, never one between two."""
    if value.type is None:
        return None
    values = call("sort_array", call("array_compact", aggregate("collect_list", value)))
    count = aggregate("count", value)

    def at(fraction: Expr) -> Expr:
        if fraction.value is not None and not 0 <= float(fraction.value) <= 1:
            raise AnalysisException(f"A percentile must be between 0.0 and 1.0, not {fraction.value}.")
        rank = call("ceil", convert(fraction, DOUBLE) * count)
        found = call("try_element_at", values, call("greatest", rank.cast(INT), 1))
        return found.cast(kind) if isinstance(kind, T.AnsiIntervalType) else found.typed(kind)

    kind = value.type
    if fractions.op == "array":
        return when(count > 0, call("array", *map(at, fractions.args))).typed(T.ArrayType(kind))
    return for_each(fractions, at) if fractions.is_a(T.ArrayType) else at(fractions)


@rule("max_by", "min_by")
def top_few(node: Expr, value: Expr, key: Expr, count: Expr) -> Expr | None:
    if value.type is None or key.type is None:
        return None
    pair = T.StructType([T.StructField("key", key.type), T.StructField("value", value.type)])
    pairs = aggregate("collect_list", call("named_struct", "key", key, "value", value)).typed(
        T.ArrayType(pair)
    )
    keyed = for_each(pairs, lambda each: call("isnotnull", each["key"]), "filter")
    best = call("slice", call("sort_array", keyed, node.op == "min_by"), 1, count).typed(T.ArrayType(pair))
    found = when(aggregate("count", key) > 0, for_each(best, lambda each: each["value"]))
    return found.typed(T.ArrayType(value.type))


@rule("collect_set")
def in_order_of_hashes(node: Expr, value: Expr) -> Expr | None:
    """Sail's order differs from run to run. Spark promises none, but has that of a JVM hash table."""
    if not isinstance(value.type, T.AtomicType):
        return None
    items, kind = aggregate("collect_set", with_one_zero(value)).typed(T.ArrayType(value.type)), value.type
    if not isinstance(kind, T.StringType | T.IntegralType):
        return call("sort_array", items).typed(T.ArrayType(kind))

    def keyed(item: Expr) -> Expr:
        code = call("&", (call("hash", item) if kind == STRING else item).cast(LONG), 2**32 - 1)
        spread = call("^", code, call("shiftright", code, 16))
        signed = call("^", spread, 2**31)
        return call("named_struct", "slot", call("&", spread, 15), "code", signed, "item", item)

    entry = T.StructType(
        [T.StructField("slot", LONG), T.StructField("code", LONG), T.StructField("item", kind)]
    )
    entries = call("sort_array", for_each(items, keyed)).typed(T.ArrayType(entry))
    return for_each(entries, lambda each: each["item"]).typed(T.ArrayType(kind))


@rule("max", "min")
def nan_and_infinity(node: Expr, value: Expr) -> Expr | None:
    """Within groups, Sail passes over a NaN, and starts from the farthest finite number."""
    kind = value.type
    if not isinstance(kind, FLOATING):
        return None
    if not is_repeatable(value):  # in an array, it is compared as any other value is
        boxed = once(value, lambda x: when(call("isnotnull", x), call("array", x)))
        return call("get", aggregate(node.op, boxed), 0).typed(kind)
    is_nan, missed = call("isnan", value), lit(-math.inf if node.op == "max" else math.inf, kind)
    # In the order of the values: the infinity that Sail misses is 0 for max and 1 for min, and a NaN is more.
    is_above = value > missed if node.op == "max" else value.equals(missed)
    grade = aggregate(node.op, is_above.cast(INT) + is_nan.cast(INT) * 2)
    number = aggregate(node.op, value if node.op == "max" else when(call("not", is_nan), value))
    found = when(grade > 1, lit(math.nan, kind), grade.equals(int(node.op == "min")), missed, number)
    return found.typed(kind)


def _sums_of_squares(y: Expr, x: Expr) -> list[Expr]:
    pair = [convert(side, DOUBLE) for side in (y, x)]
    return [aggregate(name, *pair) for name in ("regr_sxy", "regr_sxx", "regr_syy", "regr_count")]


@rule("corr")
def correlation(node: Expr, y: Expr, x: Expr) -> Expr | None:
    """Within groups, Sail subtracts large sums from each other, and may even answer with more than 1."""
    if node.distinct or not (y.is_a(T.NumericType) and x.is_a(T.NumericType)):
        return None
    both, of_x, of_y, count = _sums_of_squares(y, x)
    spread = call("sqrt", of_x * of_y)
    constant = failure(_NO_CORRELATION, DOUBLE) if catalog().ansi else null(DOUBLE)
    return when(count < 2, null(DOUBLE), spread.equals(0.0), constant, both / spread).typed(DOUBLE)


@rule("regr_r2")
def share_explained(node: Expr, y: Expr, x: Expr) -> Expr:
    """Sail mistakes which of the two may be constant."""
    both, of_x, of_y, _ = _sums_of_squares(y, x)
    share = both * both / (of_x * of_y)
    return when(of_x.equals(0.0), null(DOUBLE), of_y.equals(0.0), 1.0, share).typed(DOUBLE)

"""Aggregates and windows."""

from dataclasses import replace

from pyspark.errors import AnalysisException
from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.rules.arithmetic import WIDE
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.sort_keys import plannable
from emberglass_engine.sql.rewrites.tree import (
    DOUBLE,
    INT,
    LONG,
    STRING,
    Expr,
    aggregate,
    call,
    for_each,
    is_repeatable,
    lit,
    variable,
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
        return call("try_element_at", values, call("greatest", rank.cast(INT), 1)).typed(kind)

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


@rule("max", "min")
def nan_is_largest(node: Expr, value: Expr) -> Expr | None:
    """Within groups, Sail passes over a NaN."""
    if not value.is_a(*FLOATING) or not is_repeatable(value):
        return None
    assert value.type is not None
    nan, is_nan = lit(float("nan")).cast(value.type), call("isnan", value)
    if node.op == "max":
        return when(aggregate("bool_or", is_nan), nan, aggregate("max", value)).typed(value.type)
    least = aggregate("min", when(call("not", is_nan), value))
    return call("coalesce", least, when(aggregate("count", value) > 0, nan)).typed(value.type)


@rule("max", "min")
def null_fields_first(node: Expr, value: Expr) -> Expr | None:
    """Sail takes a struct's null field for the largest."""
    kind = value.type
    if not isinstance(kind, T.StructType):
        return None
    parts = [part for name in kind.names for part in (call("isnotnull", value[name]), value[name])]
    key = call("named_struct", *(each for at, part in enumerate(parts) for each in (f"part{at}", part)))
    return aggregate(f"{node.op}_by", value, when(call("isnotnull", value), key)).typed(kind)


@rule("collect_set")
def in_order_of_hashes(node: Expr, value: Expr) -> Expr | None:
    """Sail's order differs from run to run. Spark promises none, but has that of a JVM hash table."""
    if not isinstance(value.type, T.AtomicType):
        return None
    items, kind = aggregate("collect_set", value).typed(T.ArrayType(value.type)), value.type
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


@rule("approx_count_distinct")
def exact_count(node: Expr, value: Expr, _error: Expr | None = None) -> Expr:
    """Sail's estimate is not Spark's, and the true count is within any bound on the error."""
    return aggregate("count", value, distinct=True).cast(LONG)


@rule("OVER")
def window_keys(node: Expr, function: Expr, *keys: Expr) -> Expr:
    return node.with_args(function, *map(plannable, keys))


@rule("OVER", "MODIFIED")
def window(node: Expr, function: Expr, *rest: Expr) -> Expr | None:
    """A rule may have turned one aggregate into an expression over several, and each needs the window."""
    if node.op == "OVER" and not node.detail and function.op in {*names.RANKING, "lag", "lead"}:
        raise AnalysisException(
            f"[WINDOW_FUNCTION_FRAME_NOT_ORDERED] {function.op}() needs a window with an order, such as "
            "Window.partitionBy(...).orderBy(...), or OVER (ORDER BY ...) in SQL."
        )
    if node.op == "OVER" and function.distinct and not function.stands_in:
        raise AnalysisException(
            "[DISTINCT_WINDOW_FUNCTION_UNSUPPORTED] Spark has no DISTINCT over a window. To count different "
            "values, use size(collect_set(x).over(window))."
        )
    if node.op == "OVER" and function.op in ("collect_list", "array_agg"):
        return call("array_compact", node)
    if function.op in ("sum", "avg", "mean") and _slides(node) and function.args[0].is_a(*FLOATING):
        return _added_afresh(node, function, *rest)
    if function.op in AGGREGATES or not any(part.stands_in for part in function.walk()):
        return None

    def windowed(part: Expr) -> Expr | None:
        if not part.stands_in:
            return None
        return replace(node, args=(replace(part, stands_in=False), *rest), stands_in=node.op == "MODIFIED")

    return function.substitute(windowed)


def _slides(window: Expr) -> bool:
    return window.op == "OVER" and "BETWEEN" in (window.label or "") and "UNBOUNDED" not in str(window.label)


def _added_afresh(window: Expr, function: Expr, *keys: Expr) -> Expr:
    """Sail subtracts the values that leave a window, so a NaN or a huge value spoils all that follow."""
    value = convert(function.args[0], DOUBLE)
    values = call("array_compact", window.with_args(call("collect_list", value), *keys))
    count = window.with_args(call("count", value), *keys)
    total, item = (variable(name, lambda: DOUBLE) for name in ("total", "item"))
    added = call("aggregate", values, 0.0, Expr("LAMBDA", (total + item,), ("total", "item")))
    return when(count > 0, added if function.op == "sum" else added / call("greatest", count, 1)).typed(
        DOUBLE
    )

"""Windows, and aggregates with FILTER and the like."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace

from pyspark.errors import AnalysisException
from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.ordering import NESTED, order_key
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.sort_keys import computed_first
from emberglass_engine.sql.rewrites.tree import DOUBLE, Expr, call, lit, variable, when, words

_SPREADS = words("""
    std stddev stddev_samp stddev_pop variance var_samp var_pop covar_samp covar_pop
    regr_sxx regr_sxy regr_syy
""")


@rule("OVER")
def window_keys(node: Expr, function: Expr, *keys: Expr) -> Expr:
    return node.with_args(function, *(computed_first(_comparable(key)) for key in keys))


def _comparable(key: Expr) -> Expr:
    """Sail finds the rows that tie on an array, but not on a struct."""
    if not key.is_a(*NESTED):
        return key
    flagged = order_key(key)
    if flagged.type is None or key.is_a(T.ArrayType):
        return flagged
    return when(call("isnotnull", key), call("array", flagged)).typed(T.ArrayType(flagged.type))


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
    if function.op in AGGREGATES or not any(part.stands_in for part in function.walk()):
        return _computed_afresh(node)

    def windowed(part: Expr) -> Expr | None:
        if not part.stands_in:
            return None
        own = replace(node, args=(replace(part, stands_in=False), *rest), stands_in=node.op == "MODIFIED")
        return _computed_afresh(own) or own

    return function.substitute(windowed)


def _computed_afresh(window: Expr) -> Expr | None:
    """Sail subtracts the values that leave a window, so a NaN or a huge value spoils all that follow."""
    function, label = window.args[0], window.label or ""
    if window.op != "OVER" or "BETWEEN" not in label or "UNBOUNDED PRECEDING" in label or not function.args:
        return None
    is_long = "UNBOUNDED" in label  # a list for each row would not fit in memory
    if function.op in ("sum", "avg", "mean") and function.args[0].is_a(*FLOATING):
        return (_total_to_the_end if is_long else _total)(window, convert(function.args[0], DOUBLE))
    if function.op in _SPREADS and not is_long and all(arg.is_a(T.NumericType) for arg in function.args):
        return _spread(window, convert(function.args[0], DOUBLE), convert(function.args[-1], DOUBLE))
    return None


def _over(window: Expr, function: str, value: Expr) -> Expr:
    return window.with_args(call(function, value), *window.args[1:])


def _folded(values: Expr, start: Expr, step: Callable[[Expr, Expr], Expr]) -> Expr:
    state, item = (variable(name, lambda: None) for name in ("state", "item"))
    return call("aggregate", values, start, Expr("LAMBDA", (step(state, item),), ("state", "item")))


def _total(window: Expr, value: Expr) -> Expr:
    values = _over(window, "collect_list", call("coalesce", value, 0.0))
    total, count = _folded(values, lit(0.0), operator.add), _over(window, "count", value)
    result = total if window.args[0].op == "sum" else total / call("greatest", count, 1)
    return when(count > 0, result).typed(DOUBLE)


def _total_to_the_end(window: Expr, value: Expr) -> Expr:
    """NaNs and infinities are kept out of the sum, and decide the result while they are in the window."""
    is_finite = call("abs", value) < math.inf
    extremes = (_over(window, name, when(call("not", is_finite), value)) for name in ("min", "max"))
    finite = _over(window, window.args[0].op, when(is_finite, value))
    return call("coalesce", call("+", *extremes), finite).typed(DOUBLE)


def _spread(window: Expr, y: Expr, x: Expr) -> Expr:
    """By Welford's method, as on Spark, which gives exactly 0 for equal values."""

    def step(state: Expr, pair: Expr) -> Expr:
        count, mean_a, mean_b, products = (call("get", state, at) for at in range(4))
        from_a, from_b, more = call("get", pair, 0) - mean_a, call("get", pair, 1) - mean_b, count + 1.0
        means = mean_a + from_a / more, mean_b + from_b / more
        return call("array", more, *means, products + from_a * (from_b - from_b / more))

    name = window.args[0].op
    sides = {"regr_sxx": (x, x), "regr_syy": (y, y)}.get(name, (y, x))
    pair = when(call("isnotnull", y) & call("isnotnull", x), call("array", *sides))
    pairs = call("array_compact", _over(window, "collect_list", pair))
    result = call("get", _folded(pairs, call("array", 0.0, 0.0, 0.0, 0.0), step), 3)
    count = _over(window, "count", pair)
    if name.startswith("regr_"):
        return when(count > 0, result).typed(DOUBLE)
    freedom = count if name.endswith("_pop") else count - 1
    result = result / call("greatest", freedom, 1)
    return when(freedom > 0, call("sqrt", result) if name.startswith("std") else result).typed(DOUBLE)

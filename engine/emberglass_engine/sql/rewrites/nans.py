"""The processor makes a NaN with a minus sign, which Sail sorts first and groups apart.

Spark has one NaN, the largest number. So a formula that may make one is mended, once, at its end.
"""

import math
from decimal import Decimal

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.tree import Expr, call, lit, words

_OPERATORS = {"+", "-", "*", "/"}
_SUMS = set(
    words("""
    sum try_sum avg mean try_avg std stddev stddev_pop stddev_samp variance var_pop var_samp skewness kurtosis
    corr covar_pop covar_samp regr_avgx regr_avgy regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
""")
)
_MAKERS = {*_OPERATORS, *_SUMS, *words("% mod pmod negative sin cos tan cot sec csc")}
_MAKERS |= {"try_add", "try_subtract", "try_multiply", "try_divide", "try_mod"}
_CARRIERS = {"round", "bround", "OVER", "MODIFIED"}  # give their first argument's NaN on
_BLIND = {*_SUMS, "abs", "isnan", "isnull", "isnotnull", "count"}


def _may_make(node: Expr) -> bool:
    if node.op in _CARRIERS:
        return bool(node.args) and _may_make(node.args[0])
    if node.op in _OPERATORS and any(map(_is_ordinary_number, node.args)):
        return any(map(_may_make, node.args))
    return node.op == "UDF" or (node.op in _MAKERS and not all(map(_is_exact, node.args)))


def _is_exact(node: Expr) -> bool:
    return node.op in ("COLUMN", "LITERAL") and node.is_a(T.IntegralType, T.DecimalType)


def _is_ordinary_number(node: Expr) -> bool:
    return isinstance(node.value, int | float | Decimal) and node.value != 0 and math.isfinite(node.value)


def can_wait(parent: Expr, place: int, is_grouped: bool) -> bool:
    """Whether an argument may stay unmended. After grouping, any part of it may have to match a key."""
    if parent.op in _SUMS or (parent.op in ("OVER", "MODIFIED") and place == 0):
        return True
    is_carried = parent.op in _OPERATORS or (parent.op in _CARRIERS and place == 0)
    may_be_key = is_grouped and parent.args[place].op not in _SUMS
    return not may_be_key and (is_carried or parent.op in _BLIND)


def mended(written: Expr, rewritten: Expr) -> Expr:
    if not _may_make(written) or not isinstance(kind := rewritten.type, FLOATING):
        return rewritten
    return call("nanvl", rewritten, lit(math.nan, kind)).typed(kind)

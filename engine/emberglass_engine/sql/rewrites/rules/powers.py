"""Powers, roots and logarithms."""

import math
from decimal import Decimal

from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import DOUBLE, Expr, call, once, when


def _is_above(number: Expr, bound: int) -> bool:
    return isinstance(number.value, int | float | Decimal) and number.value > bound


@rule("log")
def natural_logarithm(node: Expr, value: Expr) -> Expr:
    return call("ln", value)


@rule("log")
def logarithm(node: Expr, base: Expr, value: Expr) -> Expr:
    """With a base of 1 it divides by zero, which is no error here."""
    if _is_above(base, 1):
        return call("ln", value) / call("ln", base)

    def divided(above: Expr, below: Expr) -> Expr:
        endless = call("nanvl", above * math.inf, math.nan)
        return when(below.equals(0.0), endless, above / call("nullif", below, 0.0))

    above, below = (call("ln", side).typed(DOUBLE) for side in (value, base))
    return once(above, lambda a: once(below, lambda b: divided(a, b))).typed(DOUBLE)


@rule("log2")
def binary_logarithm(node: Expr, value: Expr) -> Expr:
    """The JVM has no log2, so Spark divides, and floor(log2(x)) can see the difference."""
    return call("ln", value) / math.log(2)


@rule("sqrt", "acos", "acosh")
def never_negative(node: Expr, value: Expr) -> Expr:
    """The processor makes a NaN with a minus sign, which Sail sorts first. Spark's NaN is the largest."""
    return call("abs", node).typed(DOUBLE)


@rule("asin", "atanh")
def plain_nan(node: Expr, value: Expr) -> Expr:
    return call("nanvl", node, math.nan).typed(DOUBLE)


@rule("pow", "power")
def power(node: Expr, base: Expr, exponent: Expr) -> Expr | None:
    """Sail takes zero to a negative power for an error, and Spark for an infinity."""
    if _is_above(base, 0) or _is_above(exponent, 0):
        return None if type(exponent.value) is int else plain_nan(node, base)

    def raised(x: Expr, y: Expr) -> Expr:
        is_endless = call("abs", x).equals(0.0) & (y < 0.0)
        infinity = call("atan2", x, -1.0) * math.inf  # with the sign of the zero
        return node.with_args(when(is_endless, infinity, x), when(is_endless, y * -1.0, y))

    result = once(convert(base, DOUBLE), lambda x: once(convert(exponent, DOUBLE), lambda y: raised(x, y)))
    return plain_nan(result, base)

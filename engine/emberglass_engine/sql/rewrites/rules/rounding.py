"""Rounding. Spark rounds the digits that a double prints, so round(1.005, 2) is 1.01."""

from decimal import Decimal

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import DOUBLE, FLOAT, Expr, call, lit, once, when

_NO_PLACES = lit(0)


@rule("round", "bround")
def round_half(node: Expr, value: Expr, places: Expr = _NO_PLACES) -> Expr | None:
    digits, to_even, kind = places.value, node.op != "round", value.type
    if type(digits) is not int or kind is None:
        return None
    if isinstance(kind, FLOATING) and abs(digits) <= 15 and (digits or to_even):
        rounded = once(convert(value, DOUBLE), lambda x: _round_double(x, digits, to_even))
        return rounded.cast(FLOAT) if kind == FLOAT else rounded.typed(DOUBLE)
    if isinstance(kind, FLOATING):
        return (node + lit(0.0, kind)).typed(kind)  # never -0.0
    if isinstance(kind, T.DecimalType):
        scale = max(min(kind.scale, digits), 0)
        whole = max(kind.precision - kind.scale + 1, 1 - digits)
        if to_even and digits < kind.scale:
            value = once(value, lambda x: _nudged_to_even(x, digits))
        return call("round", value, digits).cast(T.DecimalType(min(whole + scale, 38), scale))
    return None


@rule("rint")
def nearest_whole(node: Expr, value: Expr) -> Expr:
    """Unlike bround, it keeps the sign of a zero."""

    def nearest(x: Expr) -> Expr:
        return when(call("abs", x) > 0.5, _round_double(x, 0, to_even=True), x * 0.0)

    return once(convert(value, DOUBLE), nearest).typed(DOUBLE)


def _round_double(x: Expr, digits: int, to_even: bool) -> Expr:
    """A double prints as a tie exactly when it is the double nearest to that tie."""
    power = 10.0 ** abs(digits)

    def shifted(value: Expr, by: int) -> Expr:
        return value * power if by > 0 else value / power

    size = call("abs", x)
    below = call("floor", shifted(size, digits)).cast(DOUBLE)
    tie = shifted(below + 0.5, -digits)
    goes_up = (size > tie) | (size.equals(tie) & (call("%", below, 2.0) > 0.5)) if to_even else size >= tie
    rounded = call("signum", x) * shifted(below + goes_up.cast(DOUBLE), -digits) + 0.0
    return when(size < 2.0**52 / 10.0**digits, rounded, x)


def _nudged_to_even(x: Expr, digits: int) -> Expr:
    unit = Decimal(1).scaleb(-digits)
    rest = call("%", x, unit * 2)
    assert x.type is not None
    return when(call("abs", rest).equals(unit / 2), (x - rest).cast(x.type), x)


@rule("floor", "ceil", "ceiling")
def to_places(node: Expr, value: Expr, places: Expr) -> Expr | None:
    if not value.is_a(*FLOATING):
        return None
    return node.with_args(
        convert(value, T.DecimalType(14, 7) if value.type == FLOAT else T.DecimalType(30, 15)), places
    )

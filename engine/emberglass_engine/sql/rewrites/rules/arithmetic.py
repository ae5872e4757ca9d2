"""Arithmetic in Spark's types, where a whole number that overflows is an error."""

import operator
from decimal import Decimal

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import BITS, FLOATING, as_decimal, common_type
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import mismatch, rule
from emberglass_engine.sql.rewrites.tree import (
    DOUBLE,
    INT,
    LONG,
    NULL,
    STRING,
    Expr,
    call,
    is_repeatable,
    lit,
    null,
    once,
    when,
)

WIDE = T.DecimalType(20, 0)  # holds any bigint
_TRIED = {"try_add": "+", "try_subtract": "-", "try_multiply": "*", "try_divide": "/", "try_mod": "%"}

# The largest results of functions that are far smaller than their type allows.
_LARGEST = {
    **dict.fromkeys(("month", "day", "dayofmonth", "dayofweek", "hour", "minute", "second", "quarter"), 60),
    **dict.fromkeys(("year", "weekofyear", "dayofyear"), 300_000),
    "count": 2**48,
}


@rule("+", "-", "*", "/", "%", "mod", "pmod", "div")
def arithmetic(node: Expr, left: Expr, right: Expr) -> Expr | None:
    if not all(side.is_a(T.NumericType, T.StringType, T.NullType) for side in (left, right)):
        return None
    _check_for_a_number(node.op, left, right)
    common = common_type((left.type, right.type), catalog().ansi)
    if STRING in (left.type, right.type) and (node.op == "/" or not catalog().ansi):
        common = DOUBLE
    if common in (None, STRING, NULL):
        return None
    assert common is not None
    if NULL in (left.type, right.type):
        return None if isinstance(common, T.DecimalType) else null(DOUBLE if node.op == "/" else common)
    if isinstance(common, T.DecimalType):
        return None if node.op == "div" else _decimal(node, left, right)
    # Sail widens whole numbers as Spark does, and makes them doubles beside a double.
    sides = [side if _is_left_to_sail(side, common) else convert(side, common) for side in (left, right)]
    node = node.with_args(*sides)
    if node.op == "div":
        return _null_over_zero(node).cast(LONG)
    if node.op == "/":
        doubles = (convert(side, DOUBLE) if side.is_a(T.FloatType) else side for side in sides)
        return _null_over_zero(node.with_args(*doubles))
    if type(common) in BITS and node.op in "+-*" and catalog().ansi:
        return _checked(node, common)
    return _null_over_zero(node)


def _check_for_a_number(op: str, left: Expr, right: Expr) -> None:
    if left.type == right.type == STRING and catalog().ansi:
        raise mismatch(
            f"Both sides of {op} are texts. To compute, cast one to a number, such as double. "
            "To join texts, use concat(a, b)."
        )


def _is_left_to_sail(side: Expr, common: T.DataType) -> bool:
    return type(side.type) in BITS and (type(common) in BITS or common == DOUBLE)


def _checked(node: Expr, result: T.DataType) -> Expr:
    """Compute in a wider type, so that the cast back fails where Sail would wrap round."""
    if _largest(node) < 2 ** (BITS[type(result)] - 1):
        return node
    wide = LONG if _largest(node) < 2**63 else WIDE
    return node.with_args(*(convert(side, wide) for side in node.args)).cast(result)


def _largest(node: Expr) -> int:
    if type(node.value) is int:
        return abs(node.value)
    if node.op in ("+", "-", "*") and all(type(arg.type) in BITS for arg in node.args):
        combine = operator.mul if node.op == "*" else operator.add
        return int(combine(*map(_largest, node.args)))
    if node.op == "%":
        return _largest(node.args[1])
    own = int(2 ** (BITS.get(type(node.type), 64) - 1))
    if node.op == "CAST" and type(node.args[0].type) in BITS:
        return min(own, _largest(node.args[0]))
    return _LARGEST.get(node.op, own)


@rule("negative")
def opposite(node: Expr, value: Expr) -> Expr | None:
    """The lowest whole number has no opposite."""
    if type(value.type) in BITS and catalog().ansi and value.op != "LITERAL":
        assert value.type is not None
        return node.with_args(value.cast(WIDE if value.type == LONG else LONG)).cast(value.type)
    return None


def _decimal(node: Expr, left: Expr, right: Expr) -> Expr:
    a, b = _operand_type(left), _operand_type(right)
    whole_a, whole_b, scale = a.precision - a.scale, b.precision - b.scale, max(a.scale, b.scale)
    if node.op in "+-":
        whole = max(whole_a, whole_b) + 1
    elif node.op == "*":
        whole, scale = whole_a + whole_b + 1, a.scale + b.scale
    elif node.op == "/":
        whole, scale = whole_a + b.scale, max(6, a.scale + b.precision + 1)
    else:
        whole = min(whole_a, whole_b)
    if whole + scale > 38:
        scale = max(38 - whole, min(scale, 6))
    result = T.DecimalType(min(whole + scale, 38), scale)
    if node.op == "/":
        # Sail cuts a quotient off four places after the dividend's last. Spark rounds, which takes one more.
        a = T.DecimalType(38, max(a.scale, scale - 3))
    return _null_over_zero(call(node.op, convert(left, a), convert(right, b))).cast(result)


def _operand_type(side: Expr) -> T.DecimalType:
    if type(side.value) is int:
        return T.DecimalType(len(str(abs(side.value))), 0)
    assert side.type is not None
    return as_decimal(side.type)


def with_one_zero(value: Expr) -> Expr:
    """With 0.0 for -0.0, which Sail may take for another value."""
    return (value + lit(0.0, value.type)).typed(value.type) if isinstance(value.type, FLOATING) else value


@rule("isnan")
def null_is_not_nan(node: Expr, value: Expr) -> Expr:
    return call("coalesce", node, False)


@rule("CONSTANT")
def decimal_literal(node: Expr) -> Expr | None:
    """The client says that every Decimal has ten digits."""
    return lit(node.detail) if isinstance(node.detail, Decimal) and node.detail.is_finite() else None


@rule(*_TRIED)
def tried(node: Expr, left: Expr, right: Expr) -> Expr | None:
    """Sail has these for whole numbers only."""
    if not all(side.is_a(T.NumericType, T.StringType) for side in node.args):
        return None
    op = _TRIED[node.op]
    _check_for_a_number(op, left, right)
    if STRING in (left.type, right.type):
        common = common_type((left.type, right.type))
        to = LONG if common == LONG and op != "/" and catalog().ansi else DOUBLE
        left, right = (convert(side, to, or_null=True) for side in node.args)
    if op != "/" and all(type(side.type) in BITS for side in (left, right)):
        narrow = common_type((left.type, right.type))
        if narrow is None or narrow in (INT, LONG):
            return node.with_args(left, right)
        return node.with_args(left.cast(INT), right.cast(INT)).cast(narrow, or_null=True)

    def computed(by: Expr) -> Expr:
        if op in ("/", "%") and not by.value:
            if left.is_a(T.DecimalType) and type(by.value) is int:
                by = by.cast(_operand_type(by))
            by = when(call("!=", convert(by, DOUBLE), 0.0), by).typed(by.type or DOUBLE)
        result = arithmetic(call(op, left, by), left, by) or call(op, left, by)
        return result.args[0].cast(result.detail, or_null=True) if result.op == "CAST" else result

    return once(right, computed)


def _null_over_zero(node: Expr) -> Expr:
    """A null divided by zero is null, and no error."""
    left, right = node.args
    is_constant = [all(part.op in ("LITERAL", "CAST") for part in side.walk()) for side in node.args]
    if node.op in "+-*" or any(is_constant) or left.op == "count" or not is_repeatable(left):
        return node
    return node.with_args(left, when(call("isnotnull", left), right))


@rule("LITERAL")
def lowest_int(node: Expr) -> Expr | None:
    """In SQL text, Sail reads the digits before the sign, and takes this one for a bigint."""
    return node.cast(INT) if node.value == -(2**31) and node.type == INT else None

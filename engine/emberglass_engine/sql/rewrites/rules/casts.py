"""Casts: the ones that the user writes, and `convert` for those that Spark adds."""

from decimal import Decimal

import regex
from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import java, names
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import BITS, FLOATING, common_type, is_same
from emberglass_engine.sql.rewrites.inference import parse_type
from emberglass_engine.sql.rewrites.rules.table import in_python, mismatch, rule
from emberglass_engine.sql.rewrites.tree import (
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    STRING,
    TIMESTAMP,
    Expr,
    call,
    element_type,
    for_each,
    lit,
    null,
    once,
    when,
)

_SECONDS_IN = {0: 86400, 1: 3600, 2: 60, 3: 1}  # by an interval's last field
_TRUTHS = ("t", "true", "y", "yes", "1", "f", "false", "n", "no", "0")
_PADDING = r"^[\x00-\x20]+|[\x00-\x20]+$"
# What Spark passes over in a text and Sail does not: Java's suffix in 1.5d, and a time after a T.
_NOT_READ_AS_NUMBER = r"([0-9.])[dDfF]\s*$|^\s*[-+](?:n[aA][nN]|N[aA]n|NAN)\s*$"
_NOT_READ_AS_DATE = rf"(?s)(-[0-9]+-[0-9]+)T.*|{_PADDING}"


def convert(value: Expr, to: T.DataType, *, or_null: bool = False) -> Expr:
    if value.type is None or is_same(value.type, to):
        return value
    if type(value.value) in (int, Decimal) and to == DOUBLE:
        return lit(float(value.value))
    if type(value.value) is int and to == LONG:
        return lit(value.value, LONG)
    plain = value.cast(to, or_null=or_null)
    return cast(plain, value) or plain


def unify(*values: Expr) -> list[Expr]:
    """The values in their common type, or as they are if they have none."""
    common = common_type((value.type for value in values), catalog().ansi)
    return [convert(value, common) if common else value for value in values]


@rule(*names.CAST_FUNCTIONS)
def cast_function(node: Expr, value: Expr) -> Expr | None:
    to = parse_type(node.op)
    return (cast(value.cast(to), value) or value.cast(to)) if to else None


@rule("CAST", "TRY_CAST")
def cast(node: Expr, value: Expr) -> Expr | None:
    to, source, or_null = node.detail, value.type, node.op == "TRY_CAST"
    if to == STRING:
        return _text(value)
    if isinstance(source, FLOATING) and isinstance(to, T.DecimalType):
        return once(convert(value, DOUBLE), lambda x: _decimal_of_double(x, to, or_null)).typed(to)
    if isinstance(source, T.DayTimeIntervalType) and type(to) in BITS:
        seconds = value.cast(T.DayTimeIntervalType()).cast(LONG)
        return call("div", seconds, _SECONDS_IN[source.endField]).cast(to)
    if type(to) in BITS and not or_null and not catalog().ansi and (narrowed := _narrowed(value, to)):
        return narrowed
    if source == TIMESTAMP and isinstance(to, T.TimestampNTZType):
        return call("from_utc_timestamp", value, call("current_timezone")).cast(to)
    if source == STRING and isinstance(to, T.DecimalType):
        return once(value, lambda x: _decimal_of_text(x, to, or_null or not catalog().ansi)).typed(to)
    if source == STRING and isinstance(to, FLOATING) and (or_null or not catalog().ansi):
        return _without(_NOT_READ_AS_NUMBER, value).cast(to, or_null=True)
    if source == STRING and to == DATE:
        return node.with_args(_without(_NOT_READ_AS_DATE, value))
    if source == STRING and to == BOOLEAN and (or_null or not catalog().ansi):
        word = call("lower", _without(f"(){_PADDING}", value)).typed(STRING)
        return once(word, lambda x: when(call("in", x, *_TRUTHS), node.with_args(x)))
    if isinstance(source, T.NumericType) and to == DATE:
        raise mismatch(
            f"A {source.simpleString()} cannot be cast to a date. For 20240131, use "
            "to_date(x.cast('string'), 'yyyyMMdd'); for days since 1970, date_from_unix_date(x)."
        )
    prints_otherwise = isinstance(element_type(value), (*FLOATING, T.ArrayType, T.StructType, T.MapType))
    if isinstance(to, T.ArrayType) and to.elementType == STRING and prints_otherwise:
        return for_each(value, lambda item: convert(item, STRING)).typed(to)
    return None


def _narrowed(value: Expr, to: T.DataType) -> Expr | None:
    """As in Java, a whole number loses its high bits, and a double stops at the ends of an int or a long."""
    bits = BITS[type(to)]
    if value.is_a(*FLOATING):
        whole = LONG if bits == 64 else INT
        end = 2 ** (BITS[type(whole)] - 1)

        def clamped(x: Expr) -> Expr:
            highest = lit(end - 1, whole)
            ends = (x >= float(end), highest, x < float(-end), lit(1 - end, whole) - 1)
            return when(call("isnan", x), lit(0, whole), *ends, x.cast(whole, or_null=True))

        return convert(once(convert(value, DOUBLE), clamped).typed(whole), to)
    if bits == 64 or not (value.is_a(T.DecimalType) or BITS.get(type(value.type), 0) > bits):
        return None
    sign = lit(2 ** (bits - 1), LONG)
    return (call("^", call("&", value.cast(LONG), lit(2**bits - 1, LONG)), sign) - sign).cast(to)


def _without(pattern: str, text: Expr) -> Expr:
    """Of each match, only the first group stays."""
    if isinstance(text.value, str):
        kept = regex.sub(pattern, r"\1", text.value)
        return text if kept == text.value else lit(kept)
    return call("regexp_replace", text, pattern, "${1}").typed(STRING)


def _decimal_of_double(x: Expr, to: T.DecimalType, or_null: bool) -> Expr:
    """Spark rounds a double's printed digits, so 1.005 becomes 1.01."""
    size = call("abs", x)
    prints_plainly = (size >= 1e-5) & (size < 1e16)
    from_text = call("coalesce", x.cast(STRING).cast(to, or_null=True), x.cast(to, or_null=or_null))
    return when(prints_plainly, from_text, size < float("inf"), x.cast(to, or_null=or_null), null(to))


def _decimal_of_text(x: Expr, to: T.DecimalType, or_null: bool) -> Expr:
    """Sail reads 1.0E7 only as a double."""
    number = x.cast(DOUBLE, or_null=or_null).cast(to, or_null=or_null)
    return call("coalesce", x.cast(to, or_null=True), number)


def _text(value: Expr) -> Expr | None:
    source = value.type
    if isinstance(source, FLOATING):
        return once(value, _number_text).typed(STRING)
    if isinstance(source, T.ArrayType):
        return _enclosed("[", call("array_join", for_each(value, _item_text), ", "), "]")
    if isinstance(source, T.MapType):
        entries = for_each(
            call("map_entries", value),
            lambda entry: call("concat", _item_text(entry["key"]), " -> ", _item_text(entry["value"])),
        )
        return _enclosed("{", call("array_join", entries, ", "), "}")
    if isinstance(source, T.StructType):

        def fields(x: Expr) -> Expr:
            joined = call("concat_ws", ", ", *(_item_text(x[name]) for name in source.names))
            return when(call("isnotnull", x), _enclosed("{", joined, "}"))

        return once(value, fields).typed(STRING)
    return None


def _number_text(x: Expr) -> Expr:
    size = call("abs", x)
    is_ordinary = x.is_null() | x.equals(0.0) | ((size >= 1e-3) & (size < 1e7))
    scientific = in_python(java.float_text if x.type == FLOAT else java.double_text, STRING, x)
    return when(is_ordinary, x.cast(STRING), scientific)


def _item_text(item: Expr) -> Expr:
    return call("coalesce", convert(item, STRING), "null")


def _enclosed(opening: str, text: Expr, closing: str) -> Expr:
    return call("concat", opening, text, closing).typed(STRING)

"""Dates, times and intervals."""

from decimal import Decimal

import regex
from pyspark.sql import types as T

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.local_time import MONTHS_IN, by_the_local_clock, instant, micros_of
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import (
    DATE,
    INT,
    LONG,
    STRING,
    TIMESTAMP,
    Expr,
    call,
    lit,
    null,
    once,
    when,
)

_DAYS = T.DayTimeIntervalType(0, 0)
_TRUNCATIONS = {"year", "yyyy", "yy", "quarter", "month", "mm", "mon", "week"}
_MICROS_IN = {"micros": 1, "microsecond": 1, "millis": 1000, "millisecond": 1000, "seconds": 10**6}
_MICROS_IN |= {"second": 10**6, "minute": 60 * 10**6, "hour": 3600 * 10**6, "day": 86400 * 10**6}
_MICROS_IN["week"] = 7 * _MICROS_IN["day"]
_NEXT_UNIT = {"second": "minute", "minute": "hour", "hour": "day"}


@rule("+", "-")
def date_arithmetic(node: Expr, left: Expr, right: Expr) -> Expr | None:
    kinds = [left.type, right.type]
    if node.op == "-" and DATE in kinds and all(kind in (DATE, STRING) for kind in kinds):
        days = call("datediff", convert(left, DATE), convert(right, DATE))
        return call("make_dt_interval", days.cast(INT)).cast(_DAYS)
    if node.op == "-" and TIMESTAMP in kinds and all(kind in (DATE, STRING, TIMESTAMP) for kind in kinds):
        return node.with_args(convert(left, TIMESTAMP), convert(right, TIMESTAMP))
    if left.type == DATE and right.type == INT:
        return call("date_add" if node.op == "+" else "date_sub", left, right).typed(DATE)
    if left.type == STRING and right.is_a(T.AnsiIntervalType):
        moved = node.with_args(convert(left, TIMESTAMP), right)
        return (by_the_local_clock(moved, *moved.args) or moved).cast(STRING)
    if DATE in kinds and any(isinstance(kind, T.DayTimeIntervalType) and kind != _DAYS for kind in kinds):
        return node.with_args(
            *(convert(side, TIMESTAMP) if side.type == DATE else side for side in node.args)
        )
    return None


rule("+", "-")(by_the_local_clock)  # once both sides have their types


@rule("datediff", "date_diff")
def days_between(node: Expr, end: Expr, start: Expr) -> Expr:
    return node.cast(INT)


@rule("timestampdiff", "datediff", "date_diff")
def whole_units_between(node: Expr, unit: Expr, start: Expr, end: Expr) -> Expr | None:
    """Sail counts the boundaries that are crossed. Days and longer units go by the local clock."""
    name = str(unit.value or unit.source).lower()
    ends = [convert(each, TIMESTAMP) for each in (start, end)]
    if name in ("day", "week", *MONTHS_IN):
        ends = [call("from_utc_timestamp", each, call("current_timezone")) for each in ends]
    span = call("unix_micros", ends[1]) - call("unix_micros", ends[0])
    if name not in MONTHS_IN:
        return call("div", span, _MICROS_IN[name]).cast(LONG) if name in _MICROS_IN else None
    first = convert(start, DATE)
    last = call("date_add", first, call("div", span, _MICROS_IN["day"]).cast(INT))
    return call("div", _day_number(last) - _day_number(first), MONTHS_IN[name] * 32).cast(LONG)


def _day_number(day: Expr) -> Expr:
    """In a calendar whose months all have 32 days."""
    return (call("year", day) * 12 + call("month", day)) * 32 + call("dayofmonth", day)


@rule("trunc")
def trunc(node: Expr, day: Expr, unit: Expr) -> Expr | None:
    return null(DATE) if isinstance(unit.value, str) and unit.value.lower() not in _TRUNCATIONS else None


@rule("date_trunc")
def date_trunc(node: Expr, unit: Expr, moment: Expr) -> Expr | None:
    known = {*_TRUNCATIONS, "day", "dd", "hour", "minute", "second", "millisecond", "microsecond"}
    return null(TIMESTAMP) if isinstance(unit.value, str) and unit.value.lower() not in known else None


@rule("to_timestamp", "timestamp_seconds")
def seconds_since_1970(node: Expr, value: Expr) -> Expr | None:
    if value.is_a(T.FractionalType):
        return instant((value * 10**6).cast(LONG))
    return value.cast(TIMESTAMP) if value.is_a(T.NumericType) else None


@rule("try_add", "try_subtract")
def try_timestamp_arithmetic(node: Expr, left: Expr, right: Expr) -> Expr | None:
    is_shift = left.type == TIMESTAMP and right.is_a(T.AnsiIntervalType)
    moved = call("+" if node.op == "try_add" else "-", left, right)
    return (by_the_local_clock(moved, left, right) or moved) if is_shift else None


def _letters_of(pattern: Expr) -> str:
    return regex.sub("'[^']*'", "", pattern.value) if isinstance(pattern.value, str) else ""


@rule("date_format", "from_unixtime")
def name_of_the_zone(node: Expr, moment: Expr, pattern: Expr) -> None:
    if "z" in _letters_of(pattern):
        raise needs_real_spark("The pattern letter z (XXX gives the offset, and VV the zone)")


@rule("to_timestamp", "try_to_timestamp", "to_date", "unix_timestamp", "to_unix_timestamp")
def morning_by_default(node: Expr, text: Expr, pattern: Expr) -> Expr | None:
    letters = _letters_of(pattern)
    if "h" not in letters or "a" in letters or text.type != STRING:
        return None
    return node.with_args(call("concat", text, " AM"), lit(f"{pattern.value} a"))


@rule("date_part", "datepart", "extract")
def date_part(node: Expr, part: Expr, value: Expr) -> Expr | None:
    name = str(part.value).lower()
    if value.is_a(T.DayTimeIntervalType) and (unit := name.removesuffix("s")) in _NEXT_UNIT:
        rest = call("%", micros_of(value), _MICROS_IN[_NEXT_UNIT[unit]])
        if unit == "second":
            return (rest.cast(T.DecimalType(20, 0)) * Decimal("0.000001")).cast(T.DecimalType(8, 6))
        return call("div", rest, _MICROS_IN[unit]).cast(T.ByteType())
    if name in ("dow", "dayofweek"):
        return call("dayofweek", value)
    return call("weekday", value) + 1 if name in ("dow_iso", "dayofweek_iso") else None


@rule("to_date")
def to_date(node: Expr, value: Expr) -> Expr | None:
    return convert(value, DATE) if value.type == STRING else None


@rule("try_to_date")
def try_to_date(node: Expr, value: Expr, pattern: Expr | None = None) -> Expr:
    if pattern is None:
        return convert(value, DATE, or_null=True) if value.type else value.cast(DATE, or_null=True)
    return call("try_to_timestamp", value, pattern).cast(DATE)


@rule("time_to_seconds", "time_to_millis", "time_to_micros")
def time_to_number(node: Expr, time: Expr) -> Expr:
    micros = call("time_diff", "microsecond", call("make_time", 0, 0, 0), time).cast(LONG)
    if node.op == "time_to_seconds":
        return (micros.cast(T.DecimalType(20, 0)) * Decimal("0.000001")).cast(T.DecimalType(14, 6))
    return call("div", micros, _MICROS_IN[node.op.removeprefix("time_to_")]).cast(LONG)


@rule("time_from_seconds", "time_from_millis", "time_from_micros")
def time_from_number(node: Expr, number: Expr) -> Expr:
    def time(micros: Expr) -> Expr:
        hours, minutes = call("div", micros, 3600 * 10**6), call("%", call("div", micros, 60 * 10**6), 60)
        seconds = call("%", micros, 60 * 10**6).cast(T.DecimalType(20, 0)) * Decimal("0.000001")
        return call("make_time", hours.cast(INT), minutes.cast(INT), seconds.cast(T.DecimalType(16, 6)))

    exact = convert(number, T.DecimalType(26, 6))
    return once((exact * _MICROS_IN[node.op.removeprefix("time_from_")]).cast(LONG), time)


@rule("time_bucket")
def time_bucket(node: Expr, size: Expr, moment: Expr, origin: Expr | None = None) -> Expr | None:
    if not size.is_a(T.DayTimeIntervalType) or moment.type != TIMESTAMP:
        return None
    start = call("unix_micros", convert(origin, TIMESTAMP)) if origin else 0
    width = micros_of(size)
    return once(
        call("unix_micros", moment),
        lambda at: when(width > 0, instant(at - call("pmod", at - start, width))),
    )

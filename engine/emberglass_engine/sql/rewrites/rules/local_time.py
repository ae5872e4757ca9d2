"""Where the session's zone shows: Spark counts days by the local clock, and a day may have 23 or 25 hours."""

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import INT, STRING, TIMESTAMP, Expr, call, once, when

_LOCAL = T.TimestampNTZType()
_MICROS_IN_A_DAY = 86400 * 10**6
_DAYS_IN = {"day": 1, "dayofyear": 1, "week": 7}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def instant(micros: Expr) -> Expr:
    """Sail's own is in UTC, and so would be its hour and its text."""
    return call("timestamp_micros", micros).cast(TIMESTAMP)


def micros_of(interval: Expr) -> Expr:
    return call("unix_micros", call("timestamp_micros", 0) + interval)


@rule("timestamp_millis", "timestamp_micros")
def in_the_sessions_zone(node: Expr, number: Expr) -> Expr | None:
    return None if catalog().in_utc else node.cast(TIMESTAMP)


@rule("hour", "minute", "second", "months_between")
def text_may_have_an_offset(node: Expr, *values: Expr) -> Expr:
    return node.with_args(*(convert(each, TIMESTAMP) if each.type == STRING else each for each in values))


@rule("date_part", "datepart", "extract")
def part_of_a_text(node: Expr, part: Expr, value: Expr) -> Expr | None:
    is_of_the_clock = str(part.value).lower().startswith(("h", "min", "s"))
    return (
        node.with_args(part, convert(value, TIMESTAMP)) if is_of_the_clock and value.type == STRING else None
    )


@rule("date_format")
def local_time_is_in_the_sessions_zone(node: Expr, value: Expr, pattern: Expr) -> Expr | None:
    return node.with_args(value.cast(TIMESTAMP), pattern) if value.type == _LOCAL else None


def by_the_local_clock(node: Expr, left: Expr, right: Expr) -> Expr | None:
    if node.op == "+" and right.type == TIMESTAMP:
        left, right = right, left
    if left.type != TIMESTAMP or catalog().in_utc:
        return None
    if node.op == "-" and right.type == TIMESTAMP:
        return node.with_args(convert(left, _LOCAL), convert(right, _LOCAL))

    def moved(moment: Expr, interval: Expr) -> Expr:
        return call(node.op, convert(moment, _LOCAL), interval).cast(TIMESTAMP)

    if right.is_a(T.YearMonthIntervalType):
        return moved(left, right)
    if not right.is_a(T.DayTimeIntervalType):
        return None
    # Only whole days go by the clock, and the rest is time that passes.
    count = call("div", micros_of(right), _MICROS_IN_A_DAY).cast(INT)
    days = call("make_dt_interval", count)
    start = once(left, lambda moment: when(count.equals(0), moment, moved(moment, days)))
    return call(node.op, start, right - days).typed(TIMESTAMP)


@rule("timestampadd", "dateadd", "date_add")
def units_by_the_local_clock(node: Expr, unit: Expr, count: Expr, moment: Expr) -> Expr | None:
    name = str(unit.value or unit.source).lower()
    if moment.type != TIMESTAMP or name not in _DAYS_IN | MONTHS_IN:
        return None
    if name in _DAYS_IN:
        interval = call("make_dt_interval", convert(count, INT) * _DAYS_IN[name])
    else:
        interval = call("make_ym_interval", 0, convert(count, INT) * MONTHS_IN[name])
    return by_the_local_clock(moment + interval, moment, interval)

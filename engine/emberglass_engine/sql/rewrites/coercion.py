"""Spark's rules for the type that two different types meet in."""

from collections.abc import Iterable

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.tree import DOUBLE, LONG, NULL, STRING

BITS: dict[type, int] = {T.ByteType: 8, T.ShortType: 16, T.IntegerType: 32, T.LongType: 64}
FLOATING = (T.FloatType, T.DoubleType)
_DIGITS = {8: 3, 16: 5, 32: 10, 64: 20}
_DAYS_AND_TIMES: list[type] = [T.DateType, T.TimestampNTZType, T.TimestampType]


def as_decimal(kind: T.DataType) -> T.DecimalType:
    return kind if isinstance(kind, T.DecimalType) else T.DecimalType(_DIGITS[BITS[type(kind)]], 0)


def is_same(a: T.DataType | None, b: T.DataType | None) -> bool:
    """The same but for nullability."""
    return a is not None and b is not None and a.simpleString() == b.simpleString()


def common_type(kinds: Iterable[T.DataType | None], ansi: bool = True) -> T.DataType | None:
    common: T.DataType | None = NULL
    for kind in kinds:
        common = _wider(common, kind, ansi) if common is not None and kind is not None else None
    return common


def _wider(a: T.DataType, b: T.DataType, ansi: bool) -> T.DataType | None:
    if b == NULL or is_same(a, b):
        return a
    if a == NULL:
        return b
    if STRING in (a, b):
        other = b if a == STRING else a
        if not isinstance(other, T.AtomicType):
            return None
        if not ansi:
            return STRING
        return LONG if type(other) in BITS else DOUBLE if isinstance(other, T.NumericType) else other
    if isinstance(a, T.NumericType) and isinstance(b, T.NumericType):
        return _wider_number(a, b, ansi)
    if type(a) in _DAYS_AND_TIMES and type(b) in _DAYS_AND_TIMES:
        return max(a, b, key=lambda kind: _DAYS_AND_TIMES.index(type(kind)))
    if isinstance(a, T.ArrayType) and isinstance(b, T.ArrayType):
        element = _wider(a.elementType, b.elementType, ansi)
        return T.ArrayType(element) if element else None
    return None


def _wider_number(a: T.DataType, b: T.DataType, ansi: bool) -> T.DataType:
    if type(a) in BITS and type(b) in BITS:
        return max(a, b, key=lambda kind: BITS[type(kind)])
    if isinstance(a, FLOATING) or isinstance(b, FLOATING):
        stays_float = not ansi and {type(a), type(b)} <= {T.FloatType, *BITS}
        return T.FloatType() if stays_float else DOUBLE
    left, right = as_decimal(a), as_decimal(b)
    whole = max(left.precision - left.scale, right.precision - right.scale)
    scale = min(max(left.scale, right.scale), 38 - whole)
    return T.DecimalType(whole + scale, scale)

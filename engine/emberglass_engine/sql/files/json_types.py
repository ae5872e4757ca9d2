"""The types of JSON values: inferring them, and converting values to a schema."""

import base64
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import pyarrow as pa

from emberglass_engine.sql.files import cells
from emberglass_engine.sql.files.json_syntax import Fraction, Object, Whole
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.time_parsing import TIMESTAMP, TimeFormats

# While inferring, a type is an Arrow type for a scalar, a dict for an object, or a list of one for an array.
Shape = Any

_NULL, _STRING, _LONG, _DOUBLE, _BOOLEAN = pa.null(), pa.string(), pa.int64(), pa.float64(), pa.bool_()
_FLOAT_WORDS = {"NaN": math.nan, "-INF": -math.inf, "-Infinity": -math.inf}
_FLOAT_WORDS |= dict.fromkeys(["+INF", "+Infinity", "Infinity"], math.inf)


def fields_within(kind: pa.DataType) -> Iterator[pa.Field]:
    """At any depth."""
    for field in map(kind.field, range(kind.num_fields)):
        yield field
        yield from fields_within(field.type)


def merge(one: Shape, other: Shape) -> Shape:
    if one is other or other is _NULL:
        return one
    if one is _NULL:
        return other
    if isinstance(one, dict) and isinstance(other, dict):
        return one | {name: merge(one.get(name, _NULL), shape) for name, shape in other.items()}
    if isinstance(one, list) and isinstance(other, list):
        return [merge(one[0], other[0])]
    if pa.null() in (one, other):
        return other if one == _NULL else one
    if isinstance(one, dict | list) or isinstance(other, dict | list):
        return _STRING
    return one if one == other else cells.wider_number(one, other) or _STRING


@dataclass(frozen=True)
class Inference:
    times: TimeFormats
    primitives_as_string: bool
    prefers_decimal: bool
    timestamps: bool
    drop_null_fields: bool

    @classmethod
    def of(cls, options: Options, times: TimeFormats) -> "Inference":
        names = ("primitivesAsString", "prefersDecimal", "inferTimestamp", "dropFieldIfAllNull")
        return cls(times, *map(options.flag, names))

    def shape(self, value: Any) -> Shape:
        kind = type(value)
        if kind is str:
            return self._string_shape(value) if value else _NULL
        if value is None:
            return _NULL
        if kind is Object:
            return {name: self.shape(member) for name, member in value}
        if isinstance(value, list):
            return [reduce(merge, map(self.shape, value), _NULL)]
        if self.primitives_as_string:
            return _STRING
        if kind is bool:
            return _BOOLEAN
        if kind is Whole and len(value) <= 20 and -(2**63) <= int(value) < 2**63:
            return _LONG
        return ((kind is Whole or self.prefers_decimal) and _decimal_type(value)) or _DOUBLE

    def arrow_type(self, shape: Shape) -> pa.DataType | None:
        """Fields are sorted by name. What holds nothing, such as {}, has no type and is left out."""
        if isinstance(shape, list):
            return None if (item := self.arrow_type(shape[0])) is None else pa.list_(item)
        if not isinstance(shape, dict):
            return shape if shape != _NULL else None if self.drop_null_fields else _STRING
        spelled: dict[str, str] = {}
        shapes: dict[str, Shape] = {}
        for name, member in shape.items():
            first = spelled.setdefault(name.lower(), name)
            shapes[first] = merge(shapes.get(first, _NULL), member)
        fields = [(name, self.arrow_type(shapes[name])) for name in sorted(shapes)]
        fields = [(name, kind) for name, kind in fields if kind is not None]
        return pa.struct(fields) if fields else None

    def _string_shape(self, text: str) -> Shape:
        if self.prefers_decimal and (kind := _decimal_type(text.replace(",", ""))):
            return kind
        if self.timestamps and _time(self.times, text, TIMESTAMP) is not None:
            return TIMESTAMP
        return _STRING


class SourceNeededError(Exception):
    """An object or array must become a string, so the record has to be parsed again with its source."""


class Converter:
    """Turns parsed values into what Arrow takes for a type. What does not fit is None, and sets `failed`."""

    def __init__(self, kind: pa.DataType, times: TimeFormats) -> None:
        self.times = times
        self.failed = False
        self.convert = self._for(kind)

    def _for(self, kind: pa.DataType) -> Callable[[Any], Any]:
        fit = self._nested(kind) if pa.types.is_nested(kind) else self._scalar(kind)

        def convert(value: Any) -> Any:
            if value is None:
                return None
            if (result := fit(value)) is None:
                self.failed = True
            return result

        return convert

    def _nested(self, kind: pa.DataType) -> Callable[[Any], Any]:
        if pa.types.is_struct(kind):
            members = {field.name: self._for(field.type) for field in kind}
            return lambda value: (
                {name: members[name](item) for name, item in value if name in members}
                if type(value) is Object
                else None
            )
        is_map = pa.types.is_map(kind)
        convert = self._for(kind.item_type if is_map else kind.value_type)

        def collection(value: Any) -> Any:
            if not isinstance(value, list) or is_map != (type(value) is Object):
                return None
            given = [item for _, item in value] if is_map else value
            items = [convert(item) for item in given]
            # One bad item spoils a whole array or map, where a bad member spoils only itself.
            if items.count(None) > given.count(None):
                return None
            return [(name, item) for (name, _), item in zip(value, items, strict=True)] if is_map else items

        return collection

    def _scalar(self, kind: pa.DataType) -> Callable[[Any], Any]:
        if kind == _STRING:
            return _as_string
        if pa.types.is_integer(kind):
            limit = 1 << (kind.bit_width - 1)
            return lambda value: (
                number
                if type(value) is Whole and len(value) <= 20 and -limit <= (number := int(value)) < limit
                else None
            )
        if pa.types.is_floating(kind):
            return lambda value: (
                float(value)
                if type(value) in (Whole, Fraction)
                else _FLOAT_WORDS.get(value)
                if type(value) is str
                else None
            )
        if pa.types.is_decimal(kind):
            return lambda value: cells.fitted_decimal(value, kind) if isinstance(value, str) else None
        if pa.types.is_temporal(kind):
            return lambda value: _time(self.times, value, kind) if type(value) is str else _epoch(value, kind)
        if pa.types.is_binary(kind):
            return _from_base64
        return lambda value: value if kind == _BOOLEAN and type(value) is bool else None


def _as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if (source := getattr(value, "source", None)) is None:
        raise SourceNeededError
    return str(source)


def _from_base64(value: Any) -> bytes | None:
    try:
        return base64.b64decode(value, validate=True) if type(value) is str else None
    except ValueError:
        return None


def _epoch(value: Any, kind: pa.DataType) -> int | None:
    return int(value) * 10**6 if kind == TIMESTAMP and type(value) is Whole and len(value) <= 12 else None


@lru_cache(1 << 14)
def _time(times: TimeFormats, text: str, kind: pa.DataType) -> int | None:
    value: int | None = times.parse(pa.array([text]), kind)[0].value
    return value


def _decimal_type(text: str) -> pa.DataType | None:
    if (number := cells.exact_number(text)) is None:
        return None
    scale = -int(number.as_tuple().exponent)
    digits = max(len(number.as_tuple().digits), scale)
    return pa.decimal128(digits, scale) if digits <= 38 and scale >= 0 else None

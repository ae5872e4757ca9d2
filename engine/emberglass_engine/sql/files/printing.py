"""Columns become text as Spark writes them in CSV, JSON and folder names. Null stays null."""

import base64
import json
from collections.abc import Callable
from datetime import tzinfo
from functools import cached_property, partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emberglass_engine.sql.files.buffers import contents
from emberglass_engine.sql.files.cells import blank_out, by_value
from emberglass_engine.sql.files.time_parsing import TimeFormats
from emberglass_engine.sql.files.time_patterns import MONTHS, WEEKDAYS, offsets, pieces

# The backslash comes first, since the others bring in more of them.
_JSON_ESCAPES = {"\\": r"\\", '"': r"\""} | {chr(code): rf"\u{code:04X}" for code in range(32)}
_JSON_ESCAPES |= {"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"}


def concat(*parts: Any) -> pa.Array:
    """Of texts and columns of text. Each part costs time in every row, so neighbouring texts are one."""
    runs = groupby(parts, lambda part: isinstance(part, str))
    merged = chain.from_iterable(["".join(run)] if is_text else run for is_text, run in runs)
    return pc.binary_join_element_wise(*merged, "")


def as_text(values: pa.Array, times: TimeFormats) -> pa.Array:
    kind = values.type
    if pa.types.is_floating(kind):
        return _floats(values)
    if pa.types.is_date(kind):
        return _formatted(values, times.date, None) if times.date else values.cast(pa.string())
    if pa.types.is_timestamp(kind) and kind.tz:
        return _formatted(values, times.timestamp or "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", times.zone)
    if pa.types.is_timestamp(kind):
        return _formatted(values, times.wall_clock or "yyyy-MM-dd'T'HH:mm:ss.SSS", None)
    if pa.types.is_binary(kind):
        return by_value(values, lambda data: f"[{data.hex(' ').upper()}]", pa.string())
    return values.cast(pa.string())


def as_json(values: pa.Array, times: TimeFormats, skip_nulls: bool) -> pa.Array:
    return _column(_json_parts(values, times, skip_nulls))


def _json_parts(values: pa.Array, times: TimeFormats, skip_nulls: bool) -> list[Any]:
    """What `concat` makes JSON of. Joining comes as late as it can, since it copies all the text."""
    kind, inner = values.type, partial(_json_parts, times=times, skip_nulls=skip_nulls)
    if pa.types.is_nested(kind):
        parts = (
            _object(values, inner, skip_nulls)
            if pa.types.is_struct(kind)
            else _collection(values, inner, times)
        )
        return [blank_out(concat(*parts), values.is_null())] if values.null_count else parts
    if pa.types.is_binary(kind):
        return ['"', by_value(values, lambda data: base64.b64encode(data).decode(), pa.string()), '"']
    texts = as_text(values, times)
    if pa.types.is_floating(kind) and (finite := pc.is_finite(values)).false_count:
        return [pc.if_else(finite, texts, concat('"', texts, '"'))]
    return _json_string(texts) if kind == pa.string() or pa.types.is_temporal(kind) else [texts]


def _object(values: pa.Array, inner: Callable[[pa.Array], list[Any]], skip_nulls: bool) -> list[Any]:
    members: list[Any] = []
    for field, child in zip(values.type, values.flatten(), strict=True):
        name, parts = f",{json.dumps(field.name, ensure_ascii=False)}:", inner(child)
        if child.null_count and skip_nulls:
            members.append(concat(name, *parts).fill_null(""))
        else:
            members += [name, *_or_null(child, parts)]
    # The first member that is written loses its comma.
    if members and isinstance(members[0], str):
        return ["{", members[0][1:], *members[1:], "}"]
    return ["{", pc.utf8_replace_slice(concat(pa.repeat("", len(values)), *members), 0, 1, ""), "}"]


def _collection(values: pa.Array, inner: Callable[[pa.Array], list[Any]], times: TimeFormats) -> list[Any]:
    ends = values.offsets.to_numpy()
    items, label, brackets = values.values[ends[0] : ends[-1]], [], "[]"
    if pa.types.is_map(values.type):
        keys, items = items.flatten()
        label, brackets = [*_json_string(as_text(keys, times)), ":"], "{}"
    texts = _column([*label, *_or_null(items, inner(items))])
    return [brackets[0], pc.binary_join(pa.ListArray.from_arrays(ends - ends[0], texts), ","), brackets[1]]


def _or_null(values: pa.Array, parts: list[Any]) -> list[Any]:
    return [_column(parts).fill_null("null")] if values.null_count else parts


def _column(parts: list[Any]) -> pa.Array:
    return concat(*parts) if len(parts) > 1 else parts[0]


def _json_string(texts: pa.Array) -> list[Any]:
    data = contents(texts)[0].tobytes()
    for character, escaped in _JSON_ESCAPES.items():
        if character.encode() in data:
            texts = pc.replace_substring(texts, character, escaped)
    return ['"', texts, '"']


def _floats(values: pa.Array) -> pa.Array:
    """Java uses an exponent outside 0.001 to 10 million, and always shows a fraction."""
    texts, size = values.cast(pa.string()), pc.abs(values)
    plain = pc.or_(pc.and_(pc.greater_equal(size, 1e-3), pc.less(size, 1e7)), pc.equal(size, 0))
    usual = texts
    if (whole := pc.and_(plain, pc.equal(pc.floor(size), size))).true_count:
        usual = pc.if_else(whole, concat(texts, ".0"), texts)
    if not plain.false_count:
        return usual
    digits = _scientific(pc.ascii_ltrim(blank_out(texts, pc.or_(plain, pc.invert(pc.is_finite(size)))), "-"))
    other = concat(pc.if_else(pc.less(values, 0), "-", ""), digits.fill_null("Infinity"))
    return pc.if_else(plain, usual, pc.if_else(pc.is_nan(values), "NaN", other))


def _scientific(texts: pa.Array) -> pa.Array:
    """From Arrow's 12345678.9, 0.00012 or 1e+21 to Java's 1.23456789E7, 1.2E-4 or 1.0E21."""
    halves = pc.split_pattern(concat(texts, "e0"), "e")
    mantissa, exponent = pc.list_element(halves, 0), pc.ascii_ltrim(pc.list_element(halves, 1), "+")
    digits = pc.replace_substring(mantissa, ".", "")
    significant = pc.ascii_ltrim(digits, "0")
    zeros = pc.subtract(pc.binary_length(digits), pc.binary_length(significant))
    places = pc.subtract(pc.find_substring(concat(mantissa, "."), "."), pc.add(zeros, 1))
    shown = pc.utf8_replace_slice(pc.ascii_rpad(pc.ascii_rtrim(significant, "0"), 2, "0"), 1, 1, ".")
    return concat(shown, "E", pc.add(exponent.cast(pa.int64()), places).cast(pa.string()))


def _formatted(values: pa.Array, pattern: str, zone: tzinfo | None) -> pa.Array:
    clock = _Clock(values, zone)
    parts = [
        clock.field(kind, len(text)) if kind else text
        for kind, text in pieces(pattern)
        if kind not in ("[", "]")
    ]
    return blank_out(concat(pa.repeat("", len(values)), *parts), values.is_null())


class _Clock:
    """What a clock in the zone shows at each moment."""

    def __init__(self, values: pa.Array, zone: tzinfo | None) -> None:
        exact = values.cast(pa.timestamp("us", getattr(values.type, "tz", None)))
        micros = exact.cast(pa.int64()).fill_null(0).to_numpy()
        self.zone = zone
        self.offsets = offsets(micros // 10**6, zone, local=False) if zone else np.zeros_like(micros)
        self.micros = micros + self.offsets * 10**6
        self.local = pa.array(self.micros, pa.timestamp("us"))

    @cached_property
    def hours(self) -> Any:
        return self.micros // 3_600_000_000 % 24

    def field(self, letter: str, width: int) -> pa.Array:
        if letter in "XxZ":
            return by_value(pa.array(self.offsets), partial(_offset, letter, width), pa.string())
        if letter in "zV":
            return by_value(self.local, lambda time: self._zone_name(letter, time), pa.string())
        if letter == "a":
            return pa.array(["AM", "PM"]).take(self.hours // 12)
        if letter == "E" or (letter == "M" and width > 2):
            names = pa.array(
                [name if width == 4 else name[:3] for name in (WEEKDAYS if letter == "E" else MONTHS)]
            )
            return names.take(
                pc.day_of_week(self.local) if letter == "E" else pc.subtract(pc.month(self.local), 1)
            )
        if letter == "S":
            return _padded(self.micros % 10**6 * 1000 // 10 ** (9 - width), width)
        if letter in "HhkK":
            cycle, lowest = (24 if letter in "Hk" else 12), int(letter in "hk")
            return _padded((self.hours - lowest) % cycle + lowest, width)
        parts = {"y": "year", "M": "month", "d": "day", "D": "day_of_year", "m": "minute", "s": "second"}
        numbers = pc.call_function(parts[letter], [self.local]).to_numpy()
        return _padded(numbers % 100 if (letter, width) == ("y", 2) else numbers, width)

    def _zone_name(self, letter: str, time: Any) -> str:
        zone = self.zone
        return "" if zone is None else str(zone) if letter == "V" else zone.tzname(time) or ""


def _padded(numbers: Any, width: int) -> pa.Array:
    if len(numbers) and numbers.min() >= 0 and (count := numbers.max() + 1) < len(numbers):
        return _padded(np.arange(count), width).take(numbers)
    return pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def _offset(letter: str, width: int, seconds: int) -> str:
    if letter == "X" and not seconds:
        return "Z"
    hours, minutes = divmod(abs(seconds) // 60, 60)
    start = f"{'-' if seconds < 0 else '+'}{hours:02}"
    if letter != "Z" and width == 1 and not minutes:
        return start
    return f"{start}{':' if letter != 'Z' and width == 3 else ''}{minutes:02}"

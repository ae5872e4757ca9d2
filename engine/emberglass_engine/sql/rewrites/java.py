"""What Spark's JVM computes and Sail cannot, a row at a time. These run in the server, as UDFs."""

import math
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import regex

from emberglass_engine.sql.rewrites import java_regex


def double_text(value: float) -> str:
    return _scientific(value, repr(value))


def float_text(value: float) -> str:
    exact = struct.pack("f", value)
    spellings = (f"{value:.{digits}e}" for digits in range(9))
    shortest = next((text for text in spellings if struct.pack("f", float(text)) == exact), "nan")
    return _scientific(value, repr(float(shortest)))


def _scientific(value: float, shortest: str) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return shortest
    number = Decimal(shortest).normalize()
    first, *rest = number.as_tuple().digits
    return f"{'-' * (value < 0)}{first}.{''.join(map(str, rest)) or 0}E{number.adjusted()}"


def rlike(text: str, pattern: str) -> bool:
    return java_regex.compiled(pattern).search(text) is not None


def regexp_replace(text: str, pattern: str, replacement: str, position: int) -> str:
    pieces = java_regex.replacement_pieces(replacement)
    if position > 1 and position > len(text):
        return text
    result, done = [], 0
    for match in java_regex.matches(pattern, text, position - 1):
        result.append(text[done : match.start()])
        result += [(match[piece] or "") if is_group else piece for is_group, piece in pieces]
        done = match.end()
    return "".join([*result, text[done:]])


def regexp_extract_all(text: str, pattern: str, group: int) -> list[str]:
    return [match[group] or "" for match in java_regex.matches(pattern, text)]


def regexp_extract(text: str, pattern: str, group: int) -> str:
    match = java_regex.compiled(pattern).search(text)
    return (match[group] or "") if match else ""


def regexp_instr(text: str, pattern: str) -> int:
    match = java_regex.compiled(pattern).search(text)
    return match.start() + 1 if match else 0


def split(text: str, pattern: str, limit: int) -> list[str]:
    if not pattern and text:
        return list(text) if not 0 < limit < len(text) else [*text[: limit - 1], text[limit - 1 :]]
    parts, done = list[str](), 0
    for match in java_regex.matches(pattern, text):
        if len(parts) == limit - 1:
            break
        if match.end():
            parts.append(text[done : match.start()])
            done = match.end()
    return [*parts, text[done:]]


def conv(text: str, source: int, target: int) -> str | None:
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    text = text.strip(" ").upper()
    if not text or not (2 <= source <= 36 and 2 <= abs(target) <= 36):
        return None
    leading = regex.match(f"(-?)([{digits[:source]}]*)", text)
    assert leading is not None
    negative, number = bool(leading[1]), int(leading[2] or "0", source)
    if number >= 2**64:
        raise OverflowError(f"[ARITHMETIC_OVERFLOW] {text} does not fit 64 bits, in conv().")
    if target > 0 and negative:
        negative, number = False, -number % 2**64 if number < 2**63 else 2**64 - 1
    elif target < 0 and number >= 2**63:
        negative, number = True, 2**64 - number
    result = ""
    while number:
        number, digit = divmod(number, abs(target))
        result = digits[digit] + result
    return "-" * negative + (result or "0")


def reverse_bytes(value: bytes) -> bytes:
    return value[::-1]


def for_batches(function: Callable[..., Any], arrow_type: Any) -> Callable[..., Any]:
    """A function of one row as one of Arrow columns. A null argument gives a null."""

    def apply(*columns: Any) -> Any:
        import pyarrow

        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        return pyarrow.array([None if None in row else function(*row) for row in rows], arrow_type)

    return apply

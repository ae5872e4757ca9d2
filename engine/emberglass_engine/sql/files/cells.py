"""Columns of text become numbers and booleans by Java's rules. A cell that does not fit becomes null.

Arrow converts the cells that both spell alike; Python takes each distinct other cell once.
"""

import decimal
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from emberglass_engine.sql.files.buffers import contents

# What Java's trim() removes.
BLANKS = "".join(map(chr, range(33)))
_INTEGER = re.compile(r"[+-]?\d{1,400}")
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_DOUBLE = re.compile(rf"({_NUMBER})[dDfF]?|([+-]?(?:NaN|Infinity))")
_HEX_DOUBLE = re.compile(r"([+-]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p[+-]?[0-9]{1,3})[df]?", re.I)
_EXACT = decimal.Context(prec=38, rounding=decimal.ROUND_HALF_UP)


def by_value(values: pa.Array, convert: Callable[[Any], Any], kind: pa.DataType) -> pa.Array:
    distinct = values.dictionary_encode()
    return pa.array([convert(value) for value in distinct.dictionary.to_pylist()], kind).take(
        distinct.indices
    )


def blank_out(values: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, pa.scalar(None, values.type), values) if where.true_count else values


def try_cast(texts: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        # A cast that fails is slow, so it is tried on a few cells first.
        if len(texts) > 1 << 12:
            texts[:64].cast(kind)
        return texts.cast(kind)
    except pa.ArrowInvalid:
        return None


def integers(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    no_hex = contents(texts)[0].max(initial=0) <= ord("9")
    if no_hex and (numbers := try_cast(texts, kind)) is not None:
        return numbers
    limit = 1 << (kind.bit_width - 1)

    def convert(text: str) -> int | None:
        return number if _INTEGER.fullmatch(text) and -limit <= (number := int(text)) < limit else None

    return _plain_and_other(texts, f"-?[0-9]{{1,{len(str(limit)) - 1}}}", convert, kind)


def floats(texts: pa.Array, kind: pa.DataType, words: dict[str, float]) -> pa.Array:
    """`words` are further spellings, such as Inf."""
    numbers = try_cast(texts, kind)
    if numbers is not None and not pc.is_finite(numbers).false_count:
        return numbers

    def convert(text: str) -> float | None:
        if found := _DOUBLE.fullmatch(text):
            return float(found[1] or found[2])
        return float.fromhex(found[1]) if (found := _HEX_DOUBLE.fullmatch(text)) else None

    numbers = _plain_and_other(pc.ascii_trim(texts, BLANKS), _NUMBER, convert, kind)
    spelled = pa.array(list(words.values()), kind).take(
        pc.index_in(texts, pa.array(list(words), pa.string()))
    )
    return pc.coalesce(spelled, numbers)


def decimals(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    whole = kind.precision - kind.scale
    fraction = rf"(\.[0-9]{{1,{kind.scale}}})?" if kind.scale else ""
    plain = f"-?[0-9]{{1,{whole}}}{fraction}" if whole else f"0{fraction}"
    return _plain_and_other(texts, plain, partial(fitted_decimal, kind=kind), kind)


def booleans(texts: pa.Array) -> pa.Array:
    return by_value(texts, lambda text: {"true": True, "false": False}.get(text.lower()), pa.bool_())


def exact_number(text: str) -> decimal.Decimal | None:
    try:
        return decimal.Decimal(text) if re.fullmatch(_NUMBER.replace("[0-9]", r"\d"), text) else None
    except decimal.InvalidOperation:
        return None


def fitted_decimal(text: str, kind: pa.DataType) -> decimal.Decimal | None:
    number = exact_number(text.replace(",", ""))
    if number is None:
        return None
    try:
        number = number.quantize(decimal.Decimal(1).scaleb(-kind.scale), context=_EXACT)
    except decimal.InvalidOperation:
        return None
    return number if len(number.as_tuple().digits) <= kind.precision else None


def wider_number(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """The type that Spark infers for a column that holds both, if both are numbers."""
    kinds = (one, other)
    if not all(pa.types.is_integer(k) or pa.types.is_floating(k) or pa.types.is_decimal(k) for k in kinds):
        return None
    if pa.float64() in kinds:
        return pa.float64()
    if all(map(pa.types.is_integer, kinds)):
        return max(kinds, key=lambda kind: kind.bit_width)
    as_decimal = {pa.int32(): pa.decimal128(10), pa.int64(): pa.decimal128(20)}
    exact = [as_decimal.get(kind, kind) for kind in kinds]
    scale = max(kind.scale for kind in exact)
    digits = scale + max(kind.precision - kind.scale for kind in exact)
    return pa.decimal128(digits, scale) if digits <= 38 else pa.float64()


def _plain_and_other(
    texts: pa.Array, plain: str, convert: Callable[[str], Any], kind: pa.DataType
) -> pa.Array:
    is_plain = pc.match_substring_regex(texts, f"^(?:{plain})$")
    numbers = blank_out(texts, pc.invert(is_plain)).cast(kind)
    if not is_plain.false_count:
        return numbers
    return pc.coalesce(numbers, by_value(blank_out(texts, is_plain), convert, kind))

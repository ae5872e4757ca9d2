"""The types of CSV cells: converting to a type, and inferring the narrowest type that fits."""

import math
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from emberglass_engine.sql.files import cells
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.time_parsing import TIMESTAMP, TimeFormats


@dataclass(frozen=True)
class CellTypes:
    times: TimeFormats
    float_words: dict[str, float]
    prefer_date: bool = True

    @classmethod
    def of(cls, options: Options, session_zone: str) -> "CellTypes":
        words = {
            options.text("nanValue", "NaN"): math.nan,
            options.text("positiveInf", "Inf"): math.inf,
            options.text("negativeInf", "-Inf"): -math.inf,
        }
        return cls(TimeFormats.of(options, session_zone), words, options.flag("preferDate", True))

    def convert(self, texts: pa.Array, kind: pa.DataType) -> pa.Array:
        """A cell that does not fit becomes null."""
        if pa.types.is_integer(kind):
            return cells.integers(texts, kind)
        if pa.types.is_floating(kind):
            return cells.floats(texts, kind, self.float_words)
        if pa.types.is_decimal(kind):
            return cells.decimals(texts, kind)
        if pa.types.is_boolean(kind):
            return cells.booleans(texts)
        if pa.types.is_temporal(kind):
            return self.times.parse(texts, kind)
        return pa.nulls(len(texts)) if pa.types.is_null(kind) else texts.cast(kind)

    def widen(self, kind: pa.DataType, texts: pa.Array) -> pa.DataType:
        """The type of a column that has been `kind` so far, once it has also held these cells."""
        while kind != pa.string() and len(texts := self.misfits(texts, kind)):
            kind = self.merge(kind, self.type_of(texts[0].as_py()))
            texts = texts[1:]
        return kind

    def type_of(self, text: str) -> pa.DataType:
        cell = pa.array([text])
        candidates = [pa.int32(), pa.int64()]
        number = cells.exact_number(text)
        if number is not None and number.as_tuple().exponent == 0 and len(number.as_tuple().digits) <= 38:
            whole = (kind for kind in candidates if not len(self.misfits(cell, kind)))
            return next(whole, pa.decimal128(len(number.as_tuple().digits)))
        candidates += [pa.float64(), *([pa.date32()] if self.prefer_date else []), TIMESTAMP, pa.bool_()]
        return next((kind for kind in candidates if not len(self.misfits(cell, kind))), pa.string())

    def merge(self, one: pa.DataType, other: pa.DataType) -> pa.DataType:
        if one == other or pa.types.is_null(other):
            return one
        if pa.types.is_null(one):
            return other
        if {one, other} == {pa.date32(), TIMESTAMP}:
            alike = (self.times.date or "yyyy-MM-dd") == "yyyy-MM-dd" and not self.times.timestamp
            return TIMESTAMP if alike else pa.string()
        return cells.wider_number(one, other) or pa.string()

    def misfits(self, texts: pa.Array, kind: pa.DataType) -> pa.Array:
        """The cells that speak against inferring `kind`."""
        if pa.types.is_decimal(kind):
            whole = rf"^[+-]?0*[0-9]{{1,{kind.precision}}}\.?$"
            return texts.filter(pc.invert(pc.match_substring_regex(texts, whole)))
        if pa.types.is_null(kind):
            return texts.drop_null()
        values = self.times.exact_dates(texts) if kind == pa.date32() else self.convert(texts, kind)
        return (
            texts[:0] if values.null_count == texts.null_count else texts.filter(values.is_null()).drop_null()
        )

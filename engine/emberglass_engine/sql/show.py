"""`show()`: the first rows, as Spark prints them."""

import datetime
import html
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.connect import functions as F

from emberglass_engine.sql.conf_values import TIME_ZONE
from emberglass_engine.sql.rewrites.java import double_text, float_text

_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"}
)
_LEAST_WIDTH = 3


def first_rows(frame: Any, count: int, truncate: int) -> tuple[list[str], list[list[str]], bool]:
    """The header, the cells as text, and whether there are more rows."""
    schema, count = frame.schema, min(max(count, 0), 2**31 - 2)
    writers = [_writer(field.dataType) for field in schema]
    if not all(writers):
        numbered = [F.col(f"_{index}") for index in range(len(schema))]
        frame = frame.toDF(*(f"_{index}" for index in range(len(schema))))
        frame = frame.select(
            *(c if writer else c.cast("string") for c, writer in zip(numbered, writers, strict=True))
        )
    table = frame.limit(count + 1)._to_table()[0]
    zone = frame.sparkSession.conf.get(TIME_ZONE)
    columns = [
        [_clip(_nullable(writer or str)(value), truncate) for value in _values(column[:count], zone)]
        for column, writer in zip(table.columns, writers, strict=True)
    ]
    rows = [[column[row] for column in columns] for row in range(min(count, table.num_rows))]
    return [name.translate(_ESCAPES) for name in schema.names], rows, table.num_rows > count


def as_text(frame: Any, count: int, truncate: int, vertical: bool) -> str:
    header, rows, more = first_rows(frame, count, truncate)
    text = _records(header, rows) if vertical else _table(header, rows, align_right=truncate > 0)
    if vertical and not rows and not more:
        return "(0 rows)"
    return text + (_footer(len(rows)) if more else "")


def as_html(frame: Any, count: int, truncate: int) -> str:
    header, rows, more = first_rows(frame, count, truncate)
    lines = [
        "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"
        for tag, cells in [("th", header), *(("td", row) for row in rows)]
    ]
    return f"<table border='1'>\n{''.join(lines)}</table>\n" + (_footer(len(rows)) + "\n" if more else "")


def _footer(count: int) -> str:
    return f"only showing top {count} row{'' if count == 1 else 's'}"


def _table(header: list[str], rows: list[list[str]], align_right: bool) -> str:
    widths = [max(_LEAST_WIDTH, *map(_width, column)) for column in zip(header, *rows, strict=True)]
    rule = "+" + "+".join("-" * width for width in widths) + "+\n"
    lines = [
        "|"
        + "|".join(_pad(cell, width, align_right) for cell, width in zip(row, widths, strict=True))
        + "|\n"
        for row in (header, *rows)
    ]
    return rule + lines[0] + rule + "".join(lines[1:]) + rule


def _records(header: list[str], rows: list[list[str]]) -> str:
    left = max([_LEAST_WIDTH, *map(_width, header)])
    right = max([_LEAST_WIDTH, *(_width(cell) for row in rows for cell in row)])
    lines = []
    for index, row in enumerate(rows):
        lines.append(f"-RECORD {index}".ljust(left + right + 5, "-") + "\n")
        lines.extend(
            f" {_pad(name, left)} | {_pad(cell, right)} \n" for name, cell in zip(header, row, strict=True)
        )
    return "".join(lines)


def _width(text: str) -> int:
    """Java counts UTF-16 units, and Spark adds one for each full-width character."""
    if text.isascii():
        return len(text)
    return sum(2 if ord(c) > 0xFFFF or _is_full_width(c) else 1 for c in text)


def _is_full_width(character: str) -> bool:
    is_symbol = 0x2000 <= ord(character) < 0x2E80
    return unicodedata.east_asian_width(character) in "WF" and not is_symbol


def _pad(text: str, width: int, align_right: bool = False) -> str:
    space = " " * (width - _width(text))
    return space + text if align_right else text + space


def _clip(text: str, limit: int) -> str:
    text = text.translate(_ESCAPES)
    if limit <= 0 or len(text) <= limit:
        return text
    return text[:limit] if limit < 4 else text[: limit - 3] + "..."


def _values(column: pa.ChunkedArray, zone: str) -> list[Any]:
    def local(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(kind) and kind.tz:
            return pa.timestamp("us", zone)
        if pa.types.is_struct(kind):
            return pa.struct(
                field.with_type(local(field.type)).with_name(str(i)) for i, field in enumerate(kind)
            )
        if pa.types.is_map(kind):
            return pa.map_(local(kind.key_type), kind.item_field.with_type(local(kind.item_type)))
        if pa.types.is_list(kind):
            return pa.list_(kind.value_field.with_type(local(kind.value_type)))
        return kind

    return [value for chunk in column.chunks for value in chunk.view(local(chunk.type)).to_pylist()]


Writer = Callable[[Any], str]


def _nullable(writer: Writer) -> Writer:
    return lambda value: "NULL" if value is None else writer(value)


def _writer(kind: types.DataType) -> Writer | None:
    """None for the rare types, such as intervals, which the server turns into text."""
    if isinstance(kind, types.ArrayType):
        parts = [kind.elementType]
    elif isinstance(kind, types.MapType):
        parts = [kind.keyType, kind.valueType]
    elif isinstance(kind, types.StructType):
        parts = [field.dataType for field in kind]
    else:
        return next((writer for kinds, writer in _WRITERS if isinstance(kind, kinds)), None)
    inner = [_nullable(writer) for writer in map(_writer, parts) if writer]
    if len(inner) < len(parts):
        return None
    if isinstance(kind, types.ArrayType):
        return lambda items: "[" + ", ".join(map(inner[0], items)) + "]"
    if isinstance(kind, types.MapType):
        return lambda pairs: "{" + ", ".join(f"{inner[0](k)} -> {inner[1](v)}" for k, v in pairs) + "}"
    return lambda fields: "{" + ", ".join(w(v) for w, v in zip(inner, fields.values(), strict=True)) + "}"


def _clock(value: datetime.datetime | datetime.time) -> str:
    text = str(value.replace(tzinfo=None))
    return re.sub(r"(\.\d*?)0+$", r"\1", text)


_WRITERS: list[tuple[Any, Writer]] = [
    (
        (
            types.StringType,
            types.CharType,
            types.VarcharType,
            types.IntegralType,
            types.DateType,
            types.NullType,
        ),
        str,
    ),
    (types.BooleanType, lambda value: "true" if value else "false"),
    (types.DoubleType, double_text),
    (types.FloatType, float_text),
    (types.DecimalType, lambda value: format(Decimal(value), "f")),
    ((types.TimestampType, types.TimestampNTZType, types.TimeType), _clock),
    (types.BinaryType, lambda value: f"[{value.hex(' ').upper()}]"),
]

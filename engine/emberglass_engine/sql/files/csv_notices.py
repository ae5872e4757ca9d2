"""Why a CSV file may not have been read as its owner meant, likeliest cause first."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from emberglass_engine.errors import clip
from emberglass_engine.sql.files.csv_format import CsvFormat
from emberglass_engine.sql.files.csv_multiline import is_unclosed
from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.options import Options

Row = list[str | None]

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", "::": "double colons"}
_TRIM = "Add ignoreLeadingWhiteSpace=True, ignoreTrailingWhiteSpace=True."
_MISSING = re.compile(r"\s*(n/?a|#n/a|null|none|nan|nil|\\n|-+|\?|\.)?\s*", re.I)
# What a person takes for a number: with grouped digits, a decimal comma, a currency or accountants' signs.
_NUMBER = re.compile(r"\s*[-+(\u2212]?[$€£¥]?\s?-?\d+([.,'\s]\d{3})*([.,]\d+)?\s?[%$€£¥]?[)-]?\s*")
_DATES = {
    r"(\d\d?)(?P<mark>[/.-])(\d\d?)(?P=mark)\d{4}": "d{0}M{0}yyyy",
    r"(\d\d?)(?P<mark>/)(\d\d?)/\d\d": "d/M/yy",
    r"\d{4}(?P<mark>[/.])\d\d?(?P=mark)\d\d?": "yyyy{0}M{0}d",
    r"\d\d?(?P<mark>[ -])[A-Z][a-z]{2}(?P=mark)\d{4}": "d{0}MMM{0}yyyy",
    r"[A-Z][a-z]{2}(?P<mark> )\d\d?, \d{4}": "MMM d, yyyy",
}
_TIME = r"(?P<time> \d\d?:\d\d(?P<seconds>:\d\d)?(?P<noon> [AP]M)?)?"


def causes(format: CsvFormat, schema: pa.Schema, sample: pa.Array, options: Options) -> Iterator[str]:
    records = sample.to_pylist()
    rows = [format.dialect.fields(record) for record in records]
    if re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', "".join(records[:3])):
        yield "seems to be JSON. Use spark.read.json."
    yield from _separator(format.dialect, records, chosen=options.get("sep", "delimiter") is not None)
    yield from _quotes(format, records, rows)
    yield from _first_line(format, records, rows)
    # Whoever has chosen a mode, or a column for corrupt records, knows that some rows are bad.
    if options.get("mode") is None and format.malformed.column not in schema.names:
        yield from _rows(format, schema, records, rows)
        for field, column in zip(schema, format.texts(sample, max(len(schema), 1))[0], strict=False):
            if not format.header and options.get("header") is None:
                yield from _unasked_header(format, field, column, records[0])
            yield from _cells(format, field, column[format.header :].drop_null())


def _separator(dialect: Dialect, records: list[str], chosen: bool) -> Iterator[str]:
    if hint := re.fullmatch(r'"?sep=(.)"?', records[0]):
        yield (
            f"starts with Excel's line {records[0]!r}, which Spark takes for data. Delete that line, and "
            f"use sep={hint[1]!r}."
        )
    if len(dialect.fields(records[0])) > 1 or (chosen and dialect.usual_width(records) > 1):
        return
    for separator, name in _SEPARATORS.items():
        other = replace(dialect, separator=separator)
        if len(other.fields(records[0])) == other.usual_width(records) > 1:
            yield f"seems to be separated by {name}, and was read as one column. Add sep={separator!r}."


def _quotes(format: CsvFormat, records: list[str], rows: list[Row]) -> Iterator[str]:
    dialect = format.dialect
    if not dialect.quote:
        return
    if not format.multiline and any(is_unclosed(dialect, record) for record in records):
        yield "has a line break inside quotes, so one row was read as several. Add multiLine=True."
    doubling = replace(dialect, escape=dialect.quote)
    for record, row in zip(records, rows, strict=True):
        if dialect.quote * 2 in record and "\\" not in record and doubling.fields(record) != row:
            yield (
                "doubles a quote inside quotes, as spreadsheets do, where Spark expects a backslash. "
                f"Add escape={dialect.quote!r}."
            )


def _first_line(format: CsvFormat, records: list[str], rows: list[Row]) -> Iterator[str]:
    usual = format.dialect.usual_width(records)
    first, *below = [sum(bool(field and field.strip()) for field in row) for row in rows[:6]]
    # With as many fields as a row, only text without numbers under it tells a title from a gappy header.
    names_below = any(
        len(row) > 1 and all(cell and not re.search(r"\d", cell) for cell in row) for row in rows[1:4]
    )
    short = len(rows[0]) < usual and first <= 2
    if len(rows) > 2 and first < max(below) and (short or (first * 2 <= usual > 2 and names_below)):
        remedy = "Delete the lines above the header, or start each with # and add comment='#'."
        yield (
            f"seems to start with a title, {_short(records[0])}, and Spark takes its columns from that line. "
            + (f"Add comment={records[0][0]!r}." if records[0][0] in "#%" else remedy)
        )
    if format.header and (padded := [name for name in rows[0] if name and name != name.strip()]):
        yield f"has spaces in its header, as in {padded[0]!r}, and Spark keeps them. {_TRIM}"


def _rows(format: CsvFormat, schema: pa.Schema, records: list[str], rows: list[Row]) -> Iterator[str]:
    width = max(len(schema), len(rows[0]))
    for record, row in zip(records, rows, strict=True):
        if any(row[width:]):
            yield (
                f"has {len(row)} fields in {_short(record)}, and all after the first {width} are dropped. "
                "Put quotes round a field that holds the separator. mode='FAILFAST' stops at such a row."
            )
    if width > 1 and not any(rows[-1]):
        yield "has rows of nothing but separators, which are rows of NULL. Drop them with dropna('all')."
    if len(rows) > 2 and re.fullmatch(r"(grand )?(totals?|sum):?", (rows[-1][0] or "").strip(), re.I):
        yield f"seems to end with totals, {_short(records[-1])}, which Spark reads as a row. Filter it out."


def _unasked_header(format: CsvFormat, field: pa.Field, column: pa.Array, record: str) -> Iterator[str]:
    first, cells = column[0].as_py() or "", column[1:].drop_null().to_pylist()
    typed = format.infer_types or field.type != pa.string()
    is_name = not (re.search(r"\d", first) or _MISSING.fullmatch(first))
    if typed and is_name and cells and all(map(_NUMBER.fullmatch, cells)):
        yield f"seems to start with a header, {_short(record)}, which was read as a row. Add header=True."


def _cells(format: CsvFormat, field: pa.Field, column: pa.Array) -> Iterator[str]:
    """A column that has stayed text, or cells that have become NULL, for the way that they are spelled."""
    if field.type != pa.string():
        odd = column.filter(format.types.convert(column, field.type).is_null()).to_pylist()
        effect = f"which became NULL in `{field.name}`"
    else:
        cells = column.to_pylist() if format.infer_types else []
        present = [cell for cell in cells if not _MISSING.fullmatch(cell)]
        forms = [_NUMBER.pattern, r"\s*\d{4}-\d\d-\d\d.{0,22}", *(date + _TIME for date in _DATES)]
        if not present or not any(all(re.fullmatch(form, cell) for cell in present) for form in forms):
            yield from _stray_word(field, present)
            return
        odd = [cell for cell in dict.fromkeys(cells) if format.types.type_of(cell) == pa.string()]
        effect = f"so `{field.name}` is a string column"
    if odd:
        yield f"has {_short(odd[0])}, {effect}. {_remedy(odd, field.type)}"


def _stray_word(field: pa.Field, cells: list[str]) -> Iterator[str]:
    """Such as #DIV/0! among numbers. With several different ones, the column may well be meant as text."""
    strays = [cell for cell in cells if not _NUMBER.fullmatch(cell)]
    if len(set(strays)) == 1 and len(strays) * 4 <= len(cells):
        yield (
            f"has {_short(strays[0])} among numbers, so `{field.name}` is a string column. Correct it, or "
            f"add nullValue={_short(strays[0])} if it means a missing value."
        )


def _remedy(cells: list[str], kind: pa.DataType) -> str:
    cell = cells[0]
    if _MISSING.fullmatch(cell):
        return f"If that means a missing value, add nullValue={cell!r}."
    for form, pattern in _DATES.items():
        if found := re.fullmatch(form + _TIME, cell):
            minutes = "mm:ss" if found["seconds"] else "mm"
            time = "" if not found["time"] else f" h:{minutes} a" if found["noon"] else f" H:{minutes}"
            option = "timestampFormat" if found["time"] or pa.types.is_timestamp(kind) else "dateFormat"
            choices = _day_month_orders(pattern.format(found["mark"]), form, cells)
            return "Add " + " or ".join(f"{option}={one + time!r}" for one in choices) + "."
    if cell != cell.strip():
        return _TRIM
    if _NUMBER.fullmatch(cell) and not re.fullmatch(r"[-+.0-9]*[0-9]", cell):
        return "Spark takes only plain numbers such as -1234.5: clean it with regexp_replace, then cast."
    return "Check the schema against the file. mode='FAILFAST' stops at such a row."


def _day_month_orders(pattern: str, form: str, cells: list[str]) -> list[str]:
    """Day first, month first, or both if the cells allow both."""
    if not re.match(r"d.M\W", pattern):
        return [pattern]
    dates = [found for cell in cells if (found := re.match(form, cell))]
    orders = {3: pattern, 1: f"M{pattern[1]}d{pattern[3:]}"}
    return [one for month, one in orders.items() if all(int(date[month]) <= 12 for date in dates)] or [
        pattern
    ]


def _short(text: str) -> str:
    return repr(clip(text, 50))

"""Spark reads almost any file without complaint. Where the result is probably not what was meant, say why.

The answer stays Spark's. A read gives one notice at most, judged from the start of the first file.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from emberglass_engine.host import host
from emberglass_engine.sql.files.csv_format import CsvFormat
from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.formats import TextFormat
from emberglass_engine.sql.files.json_format import JsonFormat
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.scan import FileScan
from emberglass_engine.sql.files.splits import Split
from emberglass_engine.storage.paths import open_binary

_SAMPLE_BYTES = 1 << 22
_SAMPLE_RECORDS = 200
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", "::": "double colons"}
_OTHER_FORMATS = {
    b"PK\x03\x04": "is a zip archive or an Excel workbook, not text. Unpack it, or save the sheet as CSV.",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook, not text. Save the sheet as CSV.",
    b"PAR1": "is a Parquet file. Use spark.read.parquet.",
    b"\x1f\x8b": "is compressed, and Spark knows that only from a name that ends in .gz. Rename it.",
}
_MISSING = re.compile(r"\s*(n/?a|#n/a|null|none|nan|nil|\\n|-+|\?|\.)?\s*", re.I)
_DRESSED_NUMBER = re.compile(r"\s*\(?[-+\u2212]?[$€£¥]?\s?-?\d[\d.,' \xa0\u202f]*\s?[%$€£¥]?\)?-?\s*")
_DATE_PATTERNS = {
    r"\d\d?([/.-])\d\d?\1(\d\d){1,2}": "d{0}M{0}yyyy",
    r"\d{4}([/.])\d\d?\1\d\d?": "yyyy{0}M{0}d",
}


def explain(scan: FileScan, options: Options) -> None:
    if splits := scan.splits:
        split = splits[0]
        if cause := next(_causes(scan, split, options), None):
            host.notice(f"{split.path.name} {cause}")


def _causes(scan: FileScan, split: Split, options: Options) -> Iterator[str]:
    format = scan.format
    if not isinstance(format, CsvFormat | JsonFormat | TextFormat):
        return
    yield from _encoding_causes(format, split)
    if isinstance(format, CsvFormat):
        sample = next(format.records(split, 1 << 16), pa.array([]))[:_SAMPLE_RECORDS]
        if records := sample.to_pylist():
            yield from _layout_causes(format, records, options)
            yield from _cell_causes(format, scan.data, sample, options)
    elif isinstance(format, JsonFormat):
        yield from _json_causes(format, scan.data, split)


def _encoding_causes(format: CsvFormat | JsonFormat | TextFormat, split: Split) -> Iterator[str]:
    with open_binary(split.path) as file:
        start = file.read(_SAMPLE_BYTES)
    yield from (cause for magic, cause in _OTHER_FORMATS.items() if start.startswith(magic))
    encoding = getattr(format, "encoding", None) or "utf-8"
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in start[:2]
    if is_wide and isinstance(format, TextFormat):
        yield "is UTF-16, and read.text knows only UTF-8. Save it as UTF-8."
    elif is_wide and isinstance(format, CsvFormat) and not (format.multiline and encoding != "utf-8"):
        yield "is UTF-16, so its text came out garbled. Add encoding='UTF-16', multiLine=True."
    elif is_wide and isinstance(format, JsonFormat) and not format.multiline:
        yield "is UTF-16, which Spark cannot cut into lines. Save it as UTF-8."
    elif not is_wide and encoding == "utf-8":
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start, final=len(start) < _SAMPLE_BYTES)
        except UnicodeDecodeError as error:
            line = len(start[: error.start + 1].splitlines())
            remedy = "If it was saved on Windows, try encoding='ISO-8859-1'"
            if isinstance(format, TextFormat):
                remedy = "Save it as UTF-8"
            elif isinstance(format, JsonFormat) and not format.multiline:
                remedy += ", lineSep='\\n'"
            yield f"is not UTF-8: line {line} has the byte 0x{start[error.start]:02X}, read as \ufffd. {remedy}."


def _layout_causes(format: CsvFormat, records: list[str], options: Options) -> Iterator[str]:
    dialect = format.dialect
    if hint := re.fullmatch(r'"?sep=(.)"?', records[0]):
        yield f"starts with Excel's line {records[0]!r}, which Spark reads as data. Use sep={hint[1]!r}, comment='s' if no row starts with an s, or delete the line."
    usual = _usual_width(dialect, records)
    if options.get("sep", "delimiter") is None or usual == 1:
        for separator, name in _SEPARATORS.items():
            other = replace(dialect, separator=separator)
            width = _usual_width(other, records)
            in_first = len(other.fields(records[0])) == width and len(dialect.fields(records[0])) < width
            if width > 1 and in_first and (usual == 1 or len(dialect.fields(records[0])) == 1):
                yield f"seems to be separated by {name}, so it was not cut into its columns. Add sep={separator!r}."
    if dialect.quote and not format.multiline and any(map(dialect.is_unclosed, records)):
        yield "has a line break inside quotes, so one row was read as several. Add multiLine=True."
    rows = [dialect.fields(record) for record in records]
    filled = [sum(bool(field and field.strip()) for field in row) for row in rows]
    is_title = (
        len(rows[0]) < usual or filled[0] <= 1 < usual - 1 or (filled[0] <= 1 < usual and format.header)
    )
    if len(rows) > 2 and is_title and filled[0] < max(filled[1:6]) and not (rows[0][0] is None and filled[0]):
        mark = records[0][0]
        remedy = (
            f"Add comment={mark!r}."
            if mark in "#%/;"
            else "Delete the lines above the table, or start each with # and add comment='#'."
        )
        yield f"seems to start with a title, {_short(records[0])}, and Spark takes its columns from that line. {remedy}"
    if dialect.quote and dialect.escape != dialect.quote:
        excel = replace(dialect, escape=dialect.quote)
        for record, row in zip(records, rows, strict=True):
            if dialect.quote * 2 in record and "\\" not in record and excel.fields(record) != row:
                yield f'doubles the quotes inside quotes, as spreadsheets do, and Spark expects \\". Add escape={dialect.quote!r}.'
    if format.malformed.mode == "PERMISSIVE" and options.get("mode") is None:
        for record, row in zip(records, rows, strict=True):
            if any(row[len(rows[0]) :]):
                yield (
                    f"has {len(rows[0])} fields in its first line but {len(row)} in {_short(record)}, and the extra "
                    "ones are dropped. Put quotes round a field that holds the separator; mode='FAILFAST' stops at such rows."
                )
    if format.header and (padded := [name for name in rows[0] if name and name != name.strip()]):
        yield f"has spaces in its header, as in {padded[0]!r}, and they are part of the names and values. Add ignoreLeadingWhiteSpace=True, ignoreTrailingWhiteSpace=True."


def _cell_causes(format: CsvFormat, schema: pa.Schema, sample: pa.Array, options: Options) -> Iterator[str]:
    """A column that is text, or has become NULL, because of the way its cells are spelled."""
    fields = format.malformed.data_fields(schema)
    if len(sample) < 2 or not fields or options.get("mode") or len(fields) < len(schema):
        return
    columns = format.texts(sample, len(fields))[0]
    for field, column in zip(fields, columns, strict=True):
        first, body = column[0].as_py(), column[1:].drop_null()
        inferred_text = format.infer_types and field.type == pa.string()
        if not len(body) or not (inferred_text or field.type != pa.string()):
            continue
        cells = body.to_pylist()
        if not format.header and options.get("header") is None and first and not re.search(r"\d", first):
            if all(map(_DRESSED_NUMBER.fullmatch, cells)) and not _MISSING.fullmatch(first):
                yield f"seems to start with a header, {_short(sample[0].as_py())}, which was read as a row. Add header=True."
        if inferred_text:
            effect, present = (
                f"so `{field.name}` is a string column",
                [c for c in cells if not _MISSING.fullmatch(c)],
            )
            odd = (
                [cell for cell in cells if format.types.type_of(cell) == pa.string()]
                if _is_data(present)
                else []
            )
        else:
            effect = f"which became NULL in `{field.name}`"
            odd = body.filter(format.types.convert(body, field.type).is_null()).to_pylist()
        if odd:
            yield f"has {_short(odd[0])}, {effect}. {_remedy(odd[0], field.type)}"


def _is_data(cells: list[str]) -> bool:
    """Whether a person would call all of these numbers or dates."""
    patterns = [
        _DRESSED_NUMBER.pattern,
        r"\d{4}-\d\d-\d\d.{0,22}",
        *(p + r"( [\d:]+( [AP]M)?)?" for p in _DATE_PATTERNS),
    ]
    return bool(cells) and any(all(re.fullmatch(pattern, cell) for cell in cells) for pattern in patterns)


def _remedy(cell: str, kind: pa.DataType) -> str:
    if _MISSING.fullmatch(cell):
        return f"If that means a missing value, add nullValue={cell!r}."
    for pattern, java in _DATE_PATTERNS.items():
        if found := re.match(pattern + r"\b", cell):
            option = (
                "dateFormat"
                if found.end() == len(cell) and not pa.types.is_timestamp(kind)
                else "timestampFormat"
            )
            example = java.format(found[1]) + ("" if found.end() == len(cell) else " H:mm")
            return f"Say how it is written, with something like {option}={example!r} (d is the day, M the month)."
    if cell != cell.strip():
        return "Add ignoreLeadingWhiteSpace=True, ignoreTrailingWhiteSpace=True."
    if re.search(r"\d[,'\s]\d|[%$€£¥()\u2212]", cell):
        return "Spark takes only plain numbers such as -1234.5: clean the text with regexp_replace, then cast it."
    return "Check the schema and the file; mode='FAILFAST' stops at such a row."


def _json_causes(format: JsonFormat, schema: pa.Schema, split: Split) -> Iterator[str]:
    if format.multiline and split.size > _SAMPLE_BYTES:
        return
    block = next(format.records(split, 1 << 16), None)
    texts = block.texts[:_SAMPLE_RECORDS].to_pylist() if block else []
    for index, text in enumerate(texts):
        try:
            format.objects(text)
            rest = format.syntax.parse(text)[1].strip(" \t\r\n,")
        except ValueError as error:
            if not format.multiline and index == 0 and text.lstrip()[0] in "[{" and text.rstrip()[-1] != "}":
                yield "spreads a record over several lines, and Spark expects one on each. Add multiLine=True."
            elif format.malformed.mode == "PERMISSIVE":
                where = (
                    f"is in {format.malformed.column}"
                    if format.malformed.column in schema.names
                    else "is all NULL"
                )
                option = (
                    " If it has comments, add allowComments=True." if re.search(r"(^|\s)/[/*]", text) else ""
                )
                yield f"has a record that Spark cannot read, {_short(text)} ({error}). Its row {where}.{option}"
            return
        if rest.startswith(("{", "[")):
            remedy = "Remove multiLine=True." if format.multiline else "Put each on a line of its own."
            yield f"has several records in a row, and Spark reads only the first. {remedy}"


def _usual_width(dialect: Dialect, records: list[str]) -> int:
    widths = Counter(len(dialect.fields(record)) for record in records)
    return max(widths, key=lambda width: (widths[width], width))


def _short(text: str) -> str:
    return repr(text if len(text) <= 50 else text[:47] + "...")

"""Spark reads almost any file without complaint. Where the result is probably not what was meant, say why.

The answer stays Spark's. A read gives one notice at most, judged from the start of the largest file.
"""

import codecs
import re
from collections.abc import Iterator

import pyarrow as pa

from emberglass_engine.errors import clip
from emberglass_engine.host import host
from emberglass_engine.sql.files import csv_notices, json_arrow
from emberglass_engine.sql.files.csv_format import CsvFormat
from emberglass_engine.sql.files.formats import TextFormat
from emberglass_engine.sql.files.json_format import JsonFormat
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.scan import FileScan
from emberglass_engine.sql.files.splits import Split, reading
from emberglass_engine.storage.paths import open_binary

_SAMPLE_BYTES = 1 << 22
_SAMPLE_RECORDS = 200
_OTHER_FORMATS = {
    b"PK\x03\x04": "is a zip archive or an Excel workbook, not text. Unpack it, or save the sheet as CSV.",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook, not text. Save the sheet as CSV.",
    b"PAR1": "is a Parquet file. Use spark.read.parquet.",
    b"\x1f\x8b": "is compressed, and Spark knows that only from a name that ends in .gz. Rename it.",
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
        if (block := next(format.records([split], 1 << 16), None)) is not None:
            yield from csv_notices.causes(format, scan.data, block.texts[:_SAMPLE_RECORDS], options)
    elif isinstance(format, JsonFormat):
        yield from _json_causes(format, scan.data, split)


def _encoding_causes(format: CsvFormat | JsonFormat | TextFormat, split: Split) -> Iterator[str]:
    with reading(split), open_binary(split.path) as file:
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
            byte = f"0x{start[error.start]:02X}"
            yield f"is not UTF-8: the byte {byte} in line {line} was read as \ufffd. {remedy}."


def _json_causes(format: JsonFormat, schema: pa.Schema, split: Split) -> Iterator[str]:
    if format.multiline and split.size > _SAMPLE_BYTES:
        return
    if not (block := next(format.records([split], 1 << 16), None)):
        return
    sample = block.texts[:_SAMPLE_RECORDS]
    regular = {
        place for origins, _ in json_arrow.shapes(sample, format.inference) for place in origins.tolist()
    }
    for index in sorted(set(range(len(sample))) - regular):
        text = sample[index].as_py()
        try:
            format.objects(text)
        except ValueError as error:
            opens = text.lstrip().startswith(("[", "{")) and not text.rstrip().endswith(("]", "}"))
            if opens and index == 0 and not format.multiline:
                yield "spreads a record over several lines, and Spark expects one a line. Add multiLine=True."
            elif format.malformed.mode == "PERMISSIVE":
                column = format.malformed.column
                fate = f"It is in the column {column}." if column in schema.names else "Its row is all NULL."
                remedy = " For comments, add allowComments=True." if re.search(r"(^|\s)/[/*]", text) else ""
                yield f"has a record that is not JSON, {clip(text, 50)!r} ({error}). {fate}{remedy}"
            return
        if format.syntax.parse(text)[1].lstrip(" \t\r\n,").startswith(("{", "[")):
            remedy = "Remove multiLine=True." if format.multiline else "Put each on a line of its own."
            yield f"has several records in a row, and Spark reads only the first. {remedy}"

"""CSV records become columns of text.

Arrow's parser takes the records on which it agrees with Spark's. The others, with a stray quote or an
unusual number of fields, are cut one by one. An empty field is null, and "" is the empty text.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray
from pyspark.errors import IllegalArgumentException

from emberglass_engine.sql.files.blocks import BOM
from emberglass_engine.sql.files.buffers import as_lines, contents, may_hold
from emberglass_engine.sql.files.cells import BLANKS, blank_out
from emberglass_engine.sql.files.options import Options

_SPELLED = {"t": "\t", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\", "u0000": "\0"}
_STAND_IN = b"\x1f"


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'
    escape: str = "\\"
    comment: str = ""
    trim_left: bool = False
    trim_right: bool = False

    @classmethod
    def of(cls, options: Options, trim: bool) -> "Dialect":
        separator = options.get("sep", "delimiter")
        if separator == "":
            raise IllegalArgumentException("The option sep cannot be empty.")
        escape = options.character("escape", "\\")
        options.only(charToEscapeQuoteEscaping=escape)
        return cls(
            re.sub(r"\\(u0000|.|$)", _spelled_out, separator or ","),
            options.character("quote", '"'),
            escape,
            options.character("comment", ""),
            options.flag("ignoreLeadingWhiteSpace", trim),
            options.flag("ignoreTrailingWhiteSpace", trim),
        )

    def fields(self, record: str) -> list[str | None]:
        if not self.quote or self.quote not in record:
            return [self._bare(text) for text in record.split(self.separator)]
        fields: list[str | None] = []
        at = 0
        while found := self._field.match(record, at):
            fields.append(self._bare(found["bare"]) if found["body"] is None else self._quoted(found))
            at = found.end() + len(self.separator)
            if not record.startswith(self.separator, found.end()):
                break
        return fields

    def usual_width(self, records: list[str]) -> int:
        widths = Counter(len(self.fields(record)) for record in records)
        return max(widths, key=lambda width: (widths[width], width))

    def columns(self, records: pa.Array, width: int) -> tuple[list[pa.Array], NDArray[np.bool_]]:
        """The first `width` fields of each record, and which records have another number of fields."""
        usual = self.usual_width(records[:: len(records) // 5].to_pylist()) if len(records) > 100 else width
        parsed, columns = self._with_arrow(records, usual)
        columns = columns[:width] + [pa.nulls(len(parsed), pa.string())] * (width - usual)
        ragged = np.full(len(records), usual != width)
        if len(parsed) == len(records):
            return columns, ragged
        others = np.setdiff1d(np.arange(len(records)), parsed, assume_unique=True)
        rows = [self.fields(record) for record in records.take(others).to_pylist()]
        ragged[others] = [len(row) != width for row in rows]
        order = np.argsort(np.concatenate([parsed, others]), kind="stable")
        for index, column in enumerate(columns):
            rest = pa.array([row[index] if index < len(row) else None for row in rows], pa.string())
            columns[index] = pa.concat_arrays([column, rest]).take(order)
        return columns, ragged

    def has_escapes(self, texts: pa.Array) -> bool:
        usable = self.escape.isascii() and self.escape not in ("", self.quote, self.separator)
        sign = self.escape + self.quote
        return usable and may_hold(texts, sign) and sign.encode() in contents(texts)[0].tobytes()

    def _with_arrow(self, records: pa.Array, width: int) -> tuple[NDArray[np.intp], list[pa.Array]]:
        """Which records Arrow could parse, and their columns."""
        rows = np.arange(len(records))
        separator, quote = self.separator.encode(), self.quote.encode()
        nothing = rows[:0], [pa.array([], pa.string())] * width
        if len(quote) > 1 or separator in (b"\n", b"\r", b"\0", quote):
            return nothing
        has_quotes = bool(quote) and may_hold(records, self.quote)
        escapes = has_quotes and self.has_escapes(records)
        if has_quotes or may_hold(records, "\r") or may_hold(records, "\n"):
            plain = pc.match_substring_regex(records, self.plain_record(escapes))
            if plain.false_count:
                rows, records = np.flatnonzero(plain), records.filter(plain)
        # Without the last line's end, Arrow takes an empty field after a quoted one for quoted too.
        data = as_lines(records)
        if len(data) <= 1 or bytes(data[: len(BOM)]) == BOM:
            return nothing
        if has_quotes and self.trim_left:
            data = bytes(data).replace(separator + b" " + quote, separator + quote)
        if len(separator) > 1:
            if _STAND_IN in (data := bytes(data)):
                return nothing
            data, separator = data.replace(separator, _STAND_IN), _STAND_IN
        skipped: list[int] = []

        def skip(row: Any) -> str:
            skipped.append(row.number - 1)
            return "skip"

        names = [str(index) for index in range(width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=separator.decode(),
                quote_char=self.quote if has_quotes else False,
                escape_char=self.escape if escapes else False,
                newlines_in_values=True,
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return np.delete(rows, skipped), [self._trimmed(column.combine_chunks()) for column in table.columns]

    def _trimmed(self, column: pa.Array) -> pa.Array:
        if not (self.trim_left or self.trim_right):
            return column
        column = pc.ascii_ltrim(column, BLANKS) if self.trim_left else column
        column = pc.ascii_rtrim(column, BLANKS) if self.trim_right else column
        return blank_out(column, pc.equal(column, ""))

    def _bare(self, text: str) -> str | None:
        text = text.lstrip(BLANKS) if self.trim_left else text
        return (text.rstrip(BLANKS) if self.trim_right else text) or None

    def _quoted(self, found: re.Match[str]) -> str:
        if found[0].lstrip(BLANKS) == self.quote:
            return self.quote
        body = self._escaped.sub(lambda escaped: escaped[0][1:], found["body"])
        if not found["stray"]:
            return body
        # Text after the closing quote: the quotes were no quotes after all, and stay.
        stray = found["stray"].rstrip(BLANKS) if self.trim_right else found["stray"]
        return f"{self.quote}{body}{self.quote}{stray}"

    @cached_property
    def _escaped(self) -> re.Pattern[str]:
        """What loses its first character inside quotes."""
        quote, escape = re.escape(self.quote), re.escape(self.escape)
        if self.escape == self.quote:
            return re.compile(quote * 2)
        return re.compile(rf"{escape}(?:[{quote}{escape}]|\Z)" if escape else "(?!)")

    @cached_property
    def _field(self) -> re.Pattern[str]:
        quote, escape, separator = map(re.escape, (self.quote, self.escape, self.separator))
        if self.escape == self.quote:
            body = f"(?:[^{quote}]++|{quote}{quote})*+"
        else:
            escaped = f"|{escape}.?" if escape else ""
            body = f"(?:[^{quote}{escape}]++{escaped}|{quote}(?={quote}))*+"
        blanks = rf"(?:(?!{separator})[\x00-\x09\x0b- ])*+"
        rest = rf"[^{separator}\n]*+" if len(self.separator) == 1 else rf"(?:(?!{separator})[^\n])*+"
        end = rf"{quote}{blanks}(?={separator}|\n|\Z)|{quote}(?P<stray>{rest})|\Z"
        lead = blanks if self.trim_left else ""
        return re.compile(f"(?>{lead}{quote}(?P<body>{body})(?:{end})|(?P<bare>{rest}))", re.S)

    @cached_property
    def record(self) -> re.Pattern[str]:
        """A record with its line's end. A quoted field may hold line breaks."""
        field = re.sub(r"\(\?P<\w+>", "(?:", self._field.pattern)
        comment = rf"{re.escape(self.comment)}[^\n]*+\n|" if self.comment else ""
        return re.compile(rf"{comment}{field}(?:{re.escape(self.separator)}{field})*+\n", re.S)

    def plain_record(self, escapes: bool) -> str:
        """Records that Arrow and Spark cut alike, in RE2's syntax.

        If told of `escapes`, Arrow drops the escape character everywhere, and Spark only in some places.
        """
        quote, escape, separator = (
            "".join(rf"\x{{{ord(character):x}}}" for character in text)
            for text in (self.quote, self.escape, self.separator)
        )
        trims, never = self.trim_left or self.trim_right, r"\r\n" + escape * escapes
        if not quote or len(self.separator.encode()) > 1 or (trims and self.separator in BLANKS):
            return rf"^[^{quote}{never}]*$"
        other = f"[^{quote}{escape}]"
        if trims:
            # Every value is trimmed afterwards, so a quoted one must have nothing to trim.
            edge, bare = rf"[^{quote}{escape}\x00- ]", f"[^{quote}{separator}{never}]*"
            quoted = f"{quote}{edge}(?:{other}*{edge})?{quote}"
            return f"^(?:{quoted}|{bare})(?:{separator}(?:{' ?' * self.trim_left}{quoted}|{bare}))*$"
        if escape == quote:
            other += f"|{quote}{quote}"
        elif escape:
            other += f"|{escape}[{quote}{escape}]" if escapes else f"|{escape}{other}"
        field = f"(?:{quote}(?:{other})*{quote}|[^{quote}{separator}{never}][^{separator}{never}]*|)"
        return f"^{field}(?:{separator}{field})*$"


def _spelled_out(found: re.Match[str]) -> str:
    if found[1] not in _SPELLED:
        raise IllegalArgumentException(
            f"sep={found.string!r} is not supported: sep is plain text and no regular expression. "
            r"Write a tab as '\t', and a backslash as two."
        )
    return _SPELLED[found[1]]

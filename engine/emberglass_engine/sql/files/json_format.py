"""Reading JSON as Spark does. Arrow parses blocks of regular lines, and Python any other block."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from emberglass_engine.sql.files.formats import Format, Mapper, unsupported_column
from emberglass_engine.sql.files.json_syntax import Object, Syntax
from emberglass_engine.sql.files.json_types import Converter, Inference, Shape, SourceNeededError, merge
from emberglass_engine.sql.files.malformed import Malformed, MalformedRecordError
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import BLOCK_BYTES, Split, byte_blocks, joined, line_blocks
from emberglass_engine.sql.files.time_parsing import TimeFormats
from emberglass_engine.storage.paths import open_binary

# Arrow may differ on huge integers, on bare NaN and Inf, and on bytes that were not UTF-8.
_UNUSUAL = r"[:\[,]\s*-?(?:\d{19}|NaN|Inf)|\x{fffd}"
_ARROW_READS = (pa.string(), pa.bool_(), pa.float64(), pa.int64(), pa.int32())
_ROWS_PER_BATCH = 20_000


def check_json_schema(schema: pa.Schema) -> None:
    for field in schema:
        if any(pa.types.is_duration(kind) or pa.types.is_time(kind) for kind in _leaves(field.type)):
            raise unsupported_column("JSON", field, "Make it a string, or use Parquet.")


@dataclass(frozen=True)
class JsonFormat(Format):
    syntax: Syntax
    inference: Inference
    malformed: Malformed
    multiline: bool
    encoding: str | None
    line_end: str | None

    @classmethod
    def of(cls, options: Options, session_zone: str) -> "JsonFormat":
        options.accept("useUnsafeRow")
        return cls(
            Syntax.of(options),
            Inference.of(options, TimeFormats.of(options, session_zone)),
            Malformed.of(options),
            options.flag("multiLine"),
            options.encoding() if options.get("encoding", "charset") else None,
            options.line_separator(),
        )

    @property
    def splittable(self) -> bool:
        return not self.multiline

    def check(self, schema: pa.Schema) -> None:
        check_json_schema(schema)
        self.malformed.check(schema)

    def infer(self, splits: Sequence[Split], mapper: Mapper) -> pa.Schema:
        return pa.schema(
            self.inference.arrow_type(reduce(merge, mapper(self._infer_split, splits), {})) or []
        )

    def read(self, split: Split, schema: pa.Schema, needed: Collection[str]) -> Iterator[pa.RecordBatch]:
        fields = self.malformed.data_fields(schema)
        wanted = pa.schema([field for field in fields if field.name in needed])
        for records in self.records(split):
            for found, texts, bad in self._convert(records, wanted):
                columns = [found.get(field.name) or pa.nulls(len(bad), field.type) for field in fields]
                yield self.malformed.apply(split, schema, columns, texts, bad)

    def records(self, split: Split, size: int = BLOCK_BYTES) -> Iterator["Records"]:
        if self.multiline and not split.from_rdd:
            with open_binary(split.path) as file:
                yield self._decode([file.read()])
        elif split.from_rdd or self.encoding or self.line_end:
            for lines in line_blocks(split, self.encoding or "utf-8", self.line_end, size):
                yield Records(lines)
        else:
            for block in byte_blocks(split, None, size):
                lines = pa.array(block.splitlines(), pa.binary())
                try:
                    yield (
                        self._decode(lines.to_pylist())
                        if b"\0" in block
                        else Records(lines.cast(pa.string()))
                    )
                except pa.ArrowInvalid:
                    yield self._decode(lines.to_pylist())

    def objects(self, text: str, keep_source: bool = False) -> list[Object]:
        """The rows that a record stands for. ValueError if it is malformed."""
        value, _ = self.syntax.parse(text, keep_source)
        rows = value if isinstance(value, list) and type(value) is not Object else [value]
        if any(type(row) is not Object for row in rows):
            raise ValueError("it is neither an object nor an array of objects")
        return rows

    def _decode(self, records: list[bytes]) -> "Records":
        """As Spark does, tell UTF-16 from UTF-8 record by record. One that is in neither is malformed."""
        texts, undecodable = [], set()
        for record in records:
            encoding = self.encoding or json.detect_encoding(record)
            try:
                texts.append(record.decode(encoding))
            except UnicodeDecodeError:
                texts.append(text := record.decode(encoding, "replace"))
                if not self.encoding and encoding.startswith("utf-8"):
                    undecodable.add(text)
        return Records(pa.array(texts, pa.string()), undecodable)

    def _infer_split(self, split: Split) -> Shape:
        shape: Shape = {}
        for records in self.records(split):
            table = records.with_arrow(None) if self.inference.is_plain else None
            if table is not None:
                found = {name: _shape(table[name].combine_chunks()) for name in table.column_names}
                shape = merge(shape, found)
                continue
            last: Shape = None
            for text in records.texts.to_pylist():
                try:
                    for row in self.objects(records.checked(text)):
                        if (found := self.inference.shape(row)) != last:
                            shape, last = merge(shape, found), found
                except (ValueError, RecursionError):
                    if self.malformed.mode == "FAILFAST":
                        raise MalformedRecordError(split, text) from None
                    if self.malformed.mode == "PERMISSIVE":
                        shape = merge(shape, {self.malformed.column: pa.string()})
        return shape

    def _convert(
        self, records: "Records", wanted: pa.Schema
    ) -> Iterator[tuple[dict[str, Any], pa.Array, Any]]:
        """Columns by name, each row's text, and which rows are malformed."""
        if (columns := self._arrow_columns(records, wanted)) is not None:
            yield columns, records.texts, np.zeros(len(records.texts), bool)
            return
        converter = Converter(pa.struct(wanted), self.inference.times)
        rows: list[Any] = []
        origins: list[int] = []
        bad: list[bool] = []
        for index, text in enumerate(records.texts.to_pylist()):
            converter.failed = False
            try:
                try:
                    found = [converter.convert(row) for row in self.objects(records.checked(text))]
                except SourceNeededError:
                    found = [converter.convert(row) for row in self.objects(text, keep_source=True)]
            except ValueError:
                found, converter.failed = [{}], True
            rows += found
            origins += [index] * len(found)
            bad += [converter.failed] * len(found)
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            part = slice(start, start + _ROWS_PER_BATCH)
            flags = np.array(bad[part])
            # A whole file can be one record of many rows, so its text is copied only to the malformed ones.
            texts = records.texts.take(pa.array(origins[part], pa.int64(), mask=~flags))
            values = _array(rows[part], pa.struct(wanted))
            yield dict(zip(wanted.names, values.flatten(), strict=True)), texts, flags

    def _arrow_columns(self, records: "Records", wanted: pa.Schema) -> dict[str, pa.Array] | None:
        times = [field for field in wanted if pa.types.is_temporal(field.type)]
        asked = pa.schema([field.with_type(pa.string()) if field in times else field for field in wanted])
        if not all(kind in _ARROW_READS for field in asked for kind in _leaves(field.type)):
            return None
        if (table := records.with_arrow(asked)) is None:
            return None
        columns = {name: table[name].combine_chunks() for name in asked.names}
        for field in times:
            values = self.inference.times.parse(columns[field.name], field.type)
            if values.null_count > columns[field.name].null_count:
                return None
            columns[field.name] = values
        return columns


class Records:
    """A block of records, without the blank ones."""

    def __init__(self, texts: pa.Array, undecodable: Collection[str] = ()) -> None:
        self.texts = texts.filter(pc.not_equal(pc.ascii_ltrim(texts, " \t\r\n"), ""))
        self.undecodable = undecodable

    def checked(self, text: str) -> str:
        if text in self.undecodable:
            raise ValueError("it is not UTF-8")
        return text

    def with_arrow(self, schema: pa.Schema | None) -> pa.Table | None:
        """The block as a table, if each record is one standard object that fits the schema."""
        texts = self.texts
        if not len(texts) or pc.starts_with(texts, "{").false_count or pc.ends_with(texts, "}").false_count:
            return None
        if pc.match_substring_regex(texts, _UNUSUAL).true_count:
            return None
        data = joined(texts)
        # Arrow misplaces the items of a list that starts with null while it is inferring the list's type.
        if schema is None and re.search(rb"\[\s*null", data):
            return None
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pyarrow.json.ParseOptions(
                    schema, unexpected_field_behavior="infer" if schema is None else "ignore"
                ),
            )
        except pa.ArrowException:
            return None
        return table if len(table) == len(texts) else None


def _shape(values: pa.Array) -> Shape:
    if values.null_count == len(values):
        return pa.null()
    if pa.types.is_struct(values.type):
        return {field.name: _shape(child) for field, child in zip(values.type, values.flatten(), strict=True)}
    if pa.types.is_list(values.type):
        return [_shape(values.flatten())]
    if values.type == pa.string() and not pc.not_equal(values, "").true_count:
        return pa.null()
    return pa.string() if pa.types.is_timestamp(values.type) else values.type


def _leaves(kind: pa.DataType) -> Iterator[pa.DataType]:
    if pa.types.is_struct(kind) or pa.types.is_list(kind):
        for index in range(kind.num_fields):
            yield from _leaves(kind.field(index).type)
    else:
        yield kind


def _array(rows: list[Any], kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(rows, kind)
    except UnicodeEncodeError:
        return pa.array(_without_lone_surrogates(rows), kind)


def _without_lone_surrogates(value: Any) -> Any:
    """Half an emoji, as in a text that was cut short, becomes a question mark, as it does in Java."""
    if isinstance(value, dict):
        return {name: _without_lone_surrogates(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_without_lone_surrogates, value))
    return value.encode(errors="replace").decode() if isinstance(value, str) else value

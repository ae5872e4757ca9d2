"""Reading JSON as Spark does. Arrow parses the regular records, and Python the others."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from emberglass_engine.sql.files import json_arrow
from emberglass_engine.sql.files.cells import try_cast
from emberglass_engine.sql.files.formats import Format, Mapper, unsupported_column
from emberglass_engine.sql.files.json_arrow import Origins
from emberglass_engine.sql.files.json_syntax import WHITESPACE, Object, Syntax
from emberglass_engine.sql.files.json_types import (
    Converter,
    Inference,
    Shape,
    SourceNeededError,
    fields_within,
    merge,
)
from emberglass_engine.sql.files.malformed import Malformed, MalformedRecordError
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import (
    BLOCK_BYTES,
    Partition,
    Split,
    byte_blocks,
    line_blocks,
    split_lines,
)
from emberglass_engine.sql.files.time_parsing import TimeFormats
from emberglass_engine.storage.paths import open_binary

# Each row's record, the rows, and which of them are malformed.
Rows = tuple[Origins, pa.StructArray, NDArray[np.bool_]]


def check_json_schema(schema: pa.Schema) -> None:
    for field in schema:
        kinds = [inner.type for inner in (field, *fields_within(field.type))]
        if any(pa.types.is_duration(kind) or pa.types.is_time(kind) for kind in kinds):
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

    def infer(self, partitions: Sequence[Partition], mapper: Mapper) -> pa.Schema:
        shape: Shape = reduce(merge, mapper(self._infer_partition, partitions), {})
        return pa.schema(self.inference.arrow_type(shape) or [])

    def read(self, split: Split, schema: pa.Schema, needed: Collection[str]) -> Iterator[pa.RecordBatch]:
        fields = self.malformed.data_fields(schema)
        wanted = pa.schema([field for field in fields if field.name in needed])
        for records in self.records(split):
            origins, rows, bad = self._convert(records, wanted)
            found = dict(zip(wanted.names, rows.flatten(), strict=True))
            columns = [found[f.name] if f.name in found else pa.nulls(len(bad), f.type) for f in fields]
            yield self.malformed.apply(split, schema, columns, records.texts, bad, origins)

    def records(self, split: Split, size: int = BLOCK_BYTES) -> Iterator["Records"]:
        if self.multiline and not split.from_rdd:
            with open_binary(split.path) as file:
                yield self._decode([file.read()])
        elif split.from_rdd or self.encoding or self.line_end:
            for lines in line_blocks(split, self.encoding or "utf-8", self.line_end, size):
                yield Records(lines)
        else:
            for block in byte_blocks(split, None, size):
                lines = split_lines(pa.array([block], pa.binary()), b"\n")
                texts = None if b"\0" in block else try_cast(lines, pa.string())
                yield self._decode(lines.to_pylist()) if texts is None else Records(texts)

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

    def _infer_partition(self, partition: Partition) -> Shape:
        shapes = (self._shapes(split, records) for split in partition for records in self.records(split))
        return reduce(merge, chain.from_iterable(shapes), {})

    def _shapes(self, split: Split, records: "Records") -> Iterator[Shape]:
        left = np.ones(len(records.texts), bool)
        for origins, shape in json_arrow.shapes(records.texts, self.inference):
            left[origins] = False
            yield shape
        last: Shape = None
        for text in records.texts.filter(left).to_pylist():
            try:
                for row in self.objects(records.checked(text)):
                    if (shape := self.inference.shape(row)) != last:
                        yield (last := shape)
            except (ValueError, RecursionError):
                if self.malformed.mode == "FAILFAST":
                    raise MalformedRecordError(split, text) from None
                if self.malformed.mode == "PERMISSIVE":
                    yield {self.malformed.column: pa.string()}

    def _convert(self, records: "Records", wanted: pa.Schema) -> Rows:
        origins, rows = json_arrow.rows(records.texts, wanted, self.inference.times)
        bad = np.zeros(len(origins), bool)
        left = np.ones(len(records.texts), bool)
        left[origins] = False
        if not left.any():
            return origins, rows, bad
        other_origins, other_rows, other_bad = self._convert_in_python(records, np.flatnonzero(left), wanted)
        origins = np.concatenate([origins, other_origins])
        order = np.argsort(origins, kind="stable")
        rows = pa.concat_arrays([rows, other_rows]).take(order)
        return origins[order], rows, np.concatenate([bad, other_bad])[order]

    def _convert_in_python(self, records: "Records", places: Origins, wanted: pa.Schema) -> Rows:
        converter = Converter(pa.struct(wanted), self.inference.times)
        rows: list[Any] = []
        origins: list[int] = []
        bad: list[bool] = []
        for place, text in zip(places.tolist(), records.texts.take(places).to_pylist(), strict=True):
            converter.failed = False
            try:
                try:
                    found = [converter.convert(row) for row in self.objects(records.checked(text))]
                except SourceNeededError:
                    found = [converter.convert(row) for row in self.objects(text, keep_source=True)]
            except ValueError:
                found, converter.failed = [{}], True
            rows += found
            origins += [place] * len(found)
            bad += [converter.failed] * len(found)
        return np.array(origins, np.intp), _array(rows, pa.struct(wanted)), np.array(bad, bool)


class Records:
    """A block of records, without the blank ones."""

    def __init__(self, texts: pa.Array, undecodable: Collection[str] = ()) -> None:
        self.texts = texts.filter(pc.not_equal(pc.ascii_ltrim(texts, WHITESPACE), ""))
        self.undecodable = undecodable

    def checked(self, text: str) -> str:
        if text in self.undecodable:
            raise ValueError("it is not UTF-8")
        return text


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

"""Reading JSON as Spark does. Arrow parses the regular records, and Python the others."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from emberglass_engine.sql.files import json_arrow
from emberglass_engine.sql.files.blocks import BLOCK_BYTES, BOM, Block, byte_blocks, file_blocks, line_blocks
from emberglass_engine.sql.files.buffers import contents, edges, is_blank
from emberglass_engine.sql.files.cells import try_cast
from emberglass_engine.sql.files.formats import Batches, Format, Mapper, unsupported_column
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
from emberglass_engine.sql.files.splits import Partition
from emberglass_engine.sql.files.time_parsing import TimeFormats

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

    def read(self, partition: Partition, schema: pa.Schema, needed: Collection[str]) -> Batches:
        fields = self.malformed.data_fields(schema)
        wanted = pa.schema([field for field in fields if field.name in needed])
        for records in self.records(partition):
            origins, rows, bad = self._convert(records, wanted)
            found = dict(zip(wanted.names, rows.flatten(), strict=True))
            columns = [found[f.name] if f.name in found else pa.nulls(len(bad), f.type) for f in fields]
            yield from self.malformed.apply(partition, schema, columns, records, bad, origins)

    def records(self, partition: Partition, size: int = BLOCK_BYTES) -> Iterator["Records"]:
        from_rdd = partition[0].from_rdd
        if self.multiline and not from_rdd:
            return map(self._decode, file_blocks(partition, size))
        if from_rdd or self.encoding or self.line_end:
            return map(Records.of, line_blocks(partition, self.encoding or "utf-8", self.line_end, size))
        return (self._decode(block.cut(b"\n")) for block in byte_blocks(partition, None, size))

    def objects(self, text: str, keep_source: bool = False) -> list[Object]:
        """The rows that a record stands for. ValueError if it is malformed."""
        value, _ = self.syntax.parse(text, keep_source)
        rows = value if isinstance(value, list) and type(value) is not Object else [value]
        if any(type(row) is not Object for row in rows):
            raise ValueError("it is neither an object nor an array of objects")
        return rows

    def _decode(self, block: Block) -> "Records":
        """As Spark does, tell UTF-16 from UTF-8 record by record. One that is in neither is malformed."""
        is_utf8 = self.encoding in (None, "utf-8") and not _may_be_wide(block.texts)
        if is_utf8 and (strings := try_cast(block.texts, pa.string())) is not None:
            return Records.of(Block(strings, block.owners))
        texts, undecodable = [], set()
        for record in block.texts.to_pylist():
            encoding = self.encoding or json.detect_encoding(record)
            try:
                texts.append(record.decode(encoding))
            except UnicodeDecodeError:
                texts.append(text := record.decode(encoding, "replace"))
                if not self.encoding and encoding.startswith("utf-8"):
                    undecodable.add(text)
        return Records.of(Block(pa.array(texts, pa.string()), block.owners), undecodable)

    def _infer_partition(self, partition: Partition) -> Shape:
        shapes = (self._shapes(partition, records) for records in self.records(partition))
        return reduce(merge, chain.from_iterable(shapes), {})

    def _shapes(self, partition: Partition, records: "Records") -> Iterator[Shape]:
        left = np.ones(len(records.texts), bool)
        for origins, shape in json_arrow.shapes(records.texts, self.inference):
            left[origins] = False
            yield shape
        last: Shape = None
        for owner, text in zip(records.owners[left], records.texts.filter(left).to_pylist(), strict=True):
            try:
                for row in self.objects(records.checked(text)):
                    if (shape := self.inference.shape(row)) != last:
                        yield (last := shape)
            except (ValueError, RecursionError):
                if self.malformed.mode == "FAILFAST":
                    raise MalformedRecordError(partition[owner], text) from None
                if self.malformed.mode == "PERMISSIVE":
                    yield {self.malformed.column: pa.string()}

    def _convert(self, records: "Records", wanted: pa.Schema) -> Rows:
        origins, rows = json_arrow.rows(records.texts, wanted, self.inference.times)
        bad = np.zeros(len(origins), bool)
        left = np.ones(len(records.texts), bool)
        left[origins] = False
        if left.any():
            more_origins, more_rows, more_bad = self._convert_in_python(records, np.flatnonzero(left), wanted)
            origins, bad = np.concatenate([origins, more_origins]), np.concatenate([bad, more_bad])
            rows = pa.concat_arrays([rows, more_rows])
        if (np.diff(origins) >= 0).all():
            return origins, rows, bad
        order = np.argsort(origins, kind="stable")
        return origins[order], rows.take(order), bad[order]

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


@dataclass(frozen=True)
class Records(Block):
    undecodable: Collection[str]

    @classmethod
    def of(cls, block: Block, undecodable: Collection[str] = ()) -> "Records":
        """Without the blank ones."""
        block = block.without(is_blank(block.texts, WHITESPACE))
        return cls(block.texts, block.owners, undecodable)

    def checked(self, text: str) -> str:
        if text in self.undecodable:
            raise ValueError("it is not UTF-8")
        return text


def _may_be_wide(records: pa.Array) -> bool:
    """Whether any record may be UTF-16 or UTF-32, or has a byte order mark."""
    return bool((edges(records)[0] == BOM[0]).any() or contents(records)[0].min(initial=1) == 0)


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

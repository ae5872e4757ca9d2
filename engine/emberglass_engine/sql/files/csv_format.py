"""Reading CSV as Spark does."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import IllegalArgumentException

from emberglass_engine.sql.files.blocks import BLOCK_BYTES, Block, array_blocks, line_blocks
from emberglass_engine.sql.files.buffers import is_blank
from emberglass_engine.sql.files.cells import BLANKS, blank_out
from emberglass_engine.sql.files.csv_multiline import multiline_records
from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.csv_types import CellTypes
from emberglass_engine.sql.files.formats import Batches, Format, Mapper, unsupported_column
from emberglass_engine.sql.files.malformed import Malformed
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Partition, Split


def check_csv_schema(schema: pa.Schema) -> None:
    for field in schema:
        if pa.types.is_nested(field.type) or pa.types.is_duration(field.type) or pa.types.is_time(field.type):
            raise unsupported_column("CSV", field, "Make it a string, or use Parquet.")


@dataclass(frozen=True)
class CsvFormat(Format):
    dialect: Dialect
    types: CellTypes
    malformed: Malformed
    header: bool
    infer_types: bool
    check_header: bool
    multiline: bool
    encoding: str
    line_end: str | None
    null_value: str
    empty_value: str
    max_columns: int
    max_characters: int
    # The header of an RDD, which Spark drops wherever it stands.
    rdd_header: str | None = None

    @classmethod
    def of(cls, options: Options, session_zone: str) -> "CsvFormat":
        options.only(unescapedQuoteHandling="STOP_AT_DELIMITER")
        options.accept("maxMalformedLogPerPartition", "inputBufferSize", "escapeQuotes", "quoteAll")
        return cls(
            dialect=Dialect.of(options, trim=False),
            types=CellTypes.of(options, session_zone),
            malformed=Malformed.of(options),
            header=options.flag("header"),
            infer_types=options.flag("inferSchema"),
            check_header=not options.flag("enforceSchema", True),
            multiline=options.flag("multiLine"),
            encoding=options.encoding(),
            line_end=options.line_separator(),
            null_value=options.text("nullValue", ""),
            empty_value=options.text("emptyValue", ""),
            max_columns=options.integer("maxColumns", 20480),
            max_characters=options.integer("maxCharsPerColumn", -1),
        )

    @property
    def splittable(self) -> bool:
        return not self.multiline

    def check(self, schema: pa.Schema) -> None:
        check_csv_schema(schema)
        self.malformed.check(schema)

    def infer(self, partitions: Sequence[Partition], mapper: Mapper) -> pa.Schema:
        first = self.first_record(chain(*partitions))
        if first is None:
            return pa.schema([])
        names = self._names(self.dialect.fields(first))
        kinds = [pa.null()] * len(names)
        if self.infer_types:
            found = mapper(partial(self._infer_partition, first, len(names)), partitions)
            kinds = [reduce(self.types.merge, column) for column in zip(*found, strict=True)]
        kinds = [pa.string() if pa.types.is_null(kind) else kind for kind in kinds]
        return pa.schema(zip(names, kinds, strict=True))

    def read(self, partition: Partition, schema: pa.Schema, needed: Collection[str]) -> Batches:
        fields = self.malformed.data_fields(schema)
        every_field = all(field.name in needed for field in fields)
        for records in self._data_records(partition, self.rdd_header, [field.name for field in fields]):
            texts, ragged = self.texts(records.texts, max(len(fields), 1))
            bad = ragged & every_field
            columns = []
            for field, column in zip(fields, texts, strict=False):
                if field.name not in needed:
                    columns.append(pa.nulls(len(records), field.type))
                    continue
                columns.append(values := self.types.convert(column, field.type))
                if values.null_count > column.null_count and not pa.types.is_null(field.type):
                    bad |= np.asarray(pc.and_(values.is_null(), column.is_valid()))
            yield from self.malformed.apply(partition, schema, columns, records, bad)

    def first_record(self, splits: Iterable[Split]) -> str | None:
        blocks = (block for split in splits for block in self.records([split], 1 << 16))
        return next((block.texts[0].as_py() for block in blocks), None)

    def records(self, partition: Partition, size: int = BLOCK_BYTES) -> Iterator[Block]:
        """Without comments and blank lines."""
        if whole_files := self.multiline and not partition[0].from_rdd:
            read = partial(
                multiline_records, self.dialect, encoding=self.encoding, line_end=self.line_end, size=size
            )
            blocks = array_blocks(partition, read, size)
        else:
            blocks = line_blocks(partition, self.encoding, self.line_end, size)
        for block in blocks:
            skipped = is_blank(block.texts, "" if whole_files else BLANKS)
            if self.dialect.comment:
                skipped |= np.asarray(pc.starts_with(block.texts, self.dialect.comment))
            if not skipped.all():
                yield block.without(skipped)

    def texts(self, records: pa.Array, width: int) -> tuple[list[pa.Array], np.typing.NDArray[np.bool_]]:
        """As `Dialect.columns`, with nullValue and emptyValue applied."""
        columns, ragged = self.dialect.columns(records, width)
        for index, column in enumerate(columns):
            if (
                self.max_characters >= 0
                and (pc.max(pc.utf8_length(column)).as_py() or 0) > self.max_characters
            ):
                raise ValueError(f"A CSV field is longer than maxCharsPerColumn, {self.max_characters}.")
            if self.empty_value:
                column = pc.if_else(pc.equal(column, ""), self.empty_value, column)
            columns[index] = blank_out(column, pc.equal(column, self.null_value))
        return columns, ragged

    def _data_records(
        self, partition: Partition, header: str | None, names: list[str] | None
    ) -> Iterator[Block]:
        """Without a file's first record if that is a header, or, given the `header`, any copy of it."""
        has_header = np.array([self.header and split.start == 0 for split in partition])
        last_owner = -1
        for block in self.records(partition):
            if header is None:
                headers = (np.diff(block.owners, prepend=last_owner) != 0) & has_header[block.owners]
                last_owner = block.owners[-1]
            else:
                headers = np.asarray(pc.equal(block.texts, header))
            if self.check_header and names is not None:
                for at in np.flatnonzero(headers):
                    self._compare_header(block.texts[at].as_py(), names, partition[block.owners[at]])
            if not headers.all():
                yield block.without(headers)

    def _infer_partition(self, first: str, width: int, partition: Partition) -> list[pa.DataType]:
        kinds = [pa.null()] * width
        header = first if self.header and not self.multiline else None
        for records in self._data_records(partition, header, None):
            for index, column in enumerate(self.texts(records.texts, width)[0]):
                if kinds[index] != pa.string():
                    filled = blank_out(column, pc.equal(column, "")) if self.null_value else column
                    kinds[index] = self.types.widen(kinds[index], filled)
            if all(kind == pa.string() for kind in kinds):
                break
        return kinds

    def _names(self, fields: list[str | None]) -> list[str]:
        if len(fields) > self.max_columns:
            raise IllegalArgumentException(
                f"The first record has {len(fields):,} fields, and maxColumns is {self.max_columns:,}."
            )
        uses = Counter(field.lower() for field in fields if field)
        return [
            f"_c{index}"
            if not self.header or not field or field == self.null_value
            else f"{field}{index if uses[field.lower()] > 1 else ''}"
            for index, field in enumerate(fields)
        ]

    def _compare_header(self, record: str, names: list[str], split: Split) -> None:
        found = [field or "" for field in self.dialect.fields(record)]
        if [name.lower() for name in found] != [name.lower() for name in names]:
            raise ValueError(
                f"The header of {split.path.name} is {found}, but the schema has {names}, and "
                "enforceSchema is false."
            )

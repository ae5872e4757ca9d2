"""Parquet and ORC through Arrow: their schemas, and their rows where Sail's own scan will not do."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from pyspark.errors import AnalysisException

from emberglass_engine.sql.files.formats import Batches, Format, Mapper
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Partition, Split, reading
from emberglass_engine.sql.files.time_parsing import TIMESTAMP, WALL_CLOCK

_NEAREST = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.date64(): pa.date32(),
}


def spark_type(kind: pa.DataType, always_instant: bool = False) -> pa.DataType:
    """The Arrow type by which Spark knows these values, with every part nullable as a file's are."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, spark_type(field.type, always_instant)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(spark_type(kind.key_type, always_instant), spark_type(kind.item_type, always_instant))
    if pa.types.is_dictionary(kind):
        return spark_type(kind.value_type, always_instant)
    if pa.types.is_nested(kind):
        return pa.list_(spark_type(kind.value_type, always_instant))
    if pa.types.is_timestamp(kind):
        return TIMESTAMP if kind.tz or always_instant else WALL_CLOCK
    return pa.binary() if pa.types.is_fixed_size_binary(kind) else _NEAREST.get(kind, kind)


def spark_schema(schema: pa.Schema, always_instant: bool = False) -> pa.Schema:
    return pa.schema(spark_type(pa.struct(schema), always_instant))


@dataclass(frozen=True)
class ParquetFormat(Format):
    merge: bool
    name = "Parquet"

    @classmethod
    def of(cls, options: Options, session_zone: str) -> "ParquetFormat":
        options.only(datetimeRebaseMode="CORRECTED", int96RebaseMode="CORRECTED")
        setting = f"spark.sql.{cls.name.lower()}.mergeSchema"
        return cls(options.flag("mergeSchema", options.setting(setting, False)))

    @property
    def splittable(self) -> bool:
        return True

    def infer(self, partitions: Sequence[Partition], mapper: Mapper) -> pa.Schema:
        ordered = sorted(
            (split for split in chain(*partitions) if not split.start), key=lambda split: split.path
        )
        schemas = []
        for split in ordered if self.merge else ordered[:1]:
            with reading(split):
                schemas.append(self._schema(split))
        try:
            return pa.unify_schemas(schemas) if schemas else pa.schema([])
        except pa.ArrowException as error:
            raise AnalysisException(
                f"[CANNOT_MERGE_SCHEMAS] The {self.name} files disagree. {error}"
            ) from None

    def check(self, schema: pa.Schema) -> None:
        """Every type can be stored."""

    def read(self, partition: Partition, schema: pa.Schema, needed: Collection[str]) -> Batches:
        wanted = {name.lower() for name in needed}
        for owner, split in enumerate(partition):
            with reading(split):
                for batch in self._batches(split, wanted):
                    yield _conformed(batch, schema), np.full(len(batch), owner)

    def _schema(self, split: Split) -> pa.Schema:
        with pyarrow.parquet.ParquetFile(split.path) as file:
            # Spark's own way to store a timestamp names no zone, but is an instant.
            return spark_schema(file.schema_arrow, any(leaf.physical_type == "INT96" for leaf in file.schema))

    def _batches(self, split: Split, wanted: Collection[str]) -> Iterator[pa.RecordBatch]:
        with pyarrow.parquet.ParquetFile(split.path, coerce_int96_timestamp_unit="us") as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            own = [at for at, group in enumerate(groups) if split.start <= _middle(group) < split.end]
            stored = file.schema_arrow.names
            # At least one, by which to count the rows.
            names = [name for name in stored if name.lower() in wanted] or stored[:1]
            yield from file.iter_batches(row_groups=own, columns=names) if own else ()


class OrcFormat(ParquetFormat):
    name = "ORC"

    @property
    def splittable(self) -> bool:
        return False

    def _schema(self, split: Split) -> pa.Schema:
        import pyarrow.orc

        return spark_schema(pyarrow.orc.ORCFile(str(split.path)).schema, always_instant=True)

    def _batches(self, split: Split, wanted: Collection[str]) -> Iterator[pa.RecordBatch]:
        import pyarrow.orc

        file = pyarrow.orc.ORCFile(str(split.path))
        yield from map(file.read_stripe, range(file.nstripes))


def _middle(group: pyarrow.parquet.RowGroupMetaData) -> int:
    """As in Spark, a row group belongs to the split that has its middle."""
    chunks = [group.column(index) for index in range(group.num_columns)]
    if not chunks:
        return 0
    start = min(filter(None, (chunks[0].dictionary_page_offset, chunks[0].data_page_offset)), default=0)
    return int(start + sum(chunk.total_compressed_size for chunk in chunks) // 2)


def _conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema == schema:
        return batch
    held = dict(zip(map(str.lower, batch.schema.names), batch.columns, strict=True))
    # A cast is unsafe only so that nanoseconds may be cut to microseconds.
    columns = [
        held[field.name.lower()].cast(field.type, safe=not pa.types.is_timestamp(field.type))
        if field.name.lower() in held
        else pa.nulls(len(batch), field.type)
        for field in schema
    ]
    return pa.record_batch(columns, schema=schema)

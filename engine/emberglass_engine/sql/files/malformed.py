"""What becomes of a record that does not fit the schema: Spark's three modes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.errors import AnalysisException

from emberglass_engine.errors import clip
from emberglass_engine.sql.files.blocks import Block, Owners
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Partition, Split


class MalformedRecordError(ValueError):
    def __init__(self, split: Split, record: str) -> None:
        source = "the RDD" if split.from_rdd else split.path.name
        super().__init__(
            f"[MALFORMED_RECORD_IN_PARSING] This record of {source} does not fit the schema, and the mode is "
            f"FAILFAST: {clip(record)!r}. With mode='PERMISSIVE' its bad fields become NULL, and "
            "with mode='DROPMALFORMED' it is left out."
        )


@dataclass(frozen=True)
class Malformed:
    mode: str
    column: str

    @classmethod
    def of(cls, options: Options) -> "Malformed":
        default = options.settings.get("spark.sql.columnNameOfCorruptRecord", "_corrupt_record")
        mode = options.choice("mode", "PERMISSIVE", "DROPMALFORMED", "FAILFAST")
        return cls(mode, options.text("columnNameOfCorruptRecord", default))

    def check(self, schema: pa.Schema) -> None:
        if self.column in schema.names and schema.field(self.column).type != pa.string():
            raise AnalysisException(f"The column for corrupt records, {self.column}, must be a string.")

    def data_fields(self, schema: pa.Schema) -> list[pa.Field]:
        return [field for field in schema if field.name != self.column]

    def shows_in(self, schema: pa.Schema) -> bool:
        """Whether a malformed record does more than leave NULLs."""
        return self.mode != "PERMISSIVE" or self.column in schema.names

    def apply(
        self,
        partition: Partition,
        schema: pa.Schema,
        columns: list[pa.Array],
        records: Block,
        bad: NDArray[np.bool_],
        origins: NDArray[np.intp] | None = None,
    ) -> Iterator[tuple[pa.RecordBatch, Owners]]:
        """`columns` are those of `data_fields`. `origins` is each row's record, if not simply its own."""
        origins = np.arange(len(bad)) if origins is None else origins
        if self.column in schema.names:
            columns = list(columns)
            columns.insert(schema.names.index(self.column), records.texts.take(pa.array(origins, mask=~bad)))
        batch, owners = pa.RecordBatch.from_arrays(columns, schema=schema), records.owners[origins]
        if self.mode == "PERMISSIVE" or not bad.any():
            yield batch, owners
        elif self.mode == "DROPMALFORMED":
            yield batch.filter(~bad), owners[~bad]
        else:
            # The rows before it may be all that the query needs.
            first = int(bad.argmax())
            yield batch[:first], owners[:first]
            raise MalformedRecordError(partition[owners[first]], records.texts[origins[first]].as_py())

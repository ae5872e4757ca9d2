"""What every file format that we parse can do, and plain text, which needs no parsing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql.pandas.types import from_arrow_type

from emberglass_engine.sql.files.blocks import Owners, file_blocks, line_blocks
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Partition

# Applies a function to each partition, side by side, and gives the results in order.
Mapper = Callable[[Callable[[Partition], Any], Sequence[Partition]], Iterable[Any]]
Batches = Iterator[tuple[pa.RecordBatch, Owners]]


class Format(ABC):
    @property
    def splittable(self) -> bool:
        return False

    @abstractmethod
    def infer(self, partitions: Sequence[Partition], mapper: Mapper) -> pa.Schema: ...

    @abstractmethod
    def read(self, partition: Partition, schema: pa.Schema, needed: Collection[str]) -> Batches:
        """Columns that are not `needed` may be left null, and their cells cannot make a record malformed."""

    @abstractmethod
    def check(self, schema: pa.Schema) -> None:
        """Refuse a schema that this format cannot have."""


def unsupported_column(name: str, field: pa.Field, advice: str) -> AnalysisException:
    return AnalysisException(
        f"[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] A {name} file cannot hold the column `{field.name}` of type "
        f"{from_arrow_type(field.type).simpleString()}. {advice}"
    )


def check_text_schema(schema: pa.Schema) -> None:
    if len(schema) != 1:
        raise AnalysisException(
            f"A text file holds one string column, and this has {len(schema)} columns. Use csv, or join "
            "them with concat_ws."
        )
    if schema[0].type != pa.string():
        raise unsupported_column("text", schema[0], "Cast it to a string.")


@dataclass(frozen=True)
class TextFormat(Format):
    whole: bool
    line_end: str | None

    @classmethod
    def of(cls, options: Options, session_zone: str) -> "TextFormat":
        options.only(encoding="UTF-8")
        return cls(options.flag("wholetext"), options.line_separator())

    @property
    def splittable(self) -> bool:
        return not self.whole

    def infer(self, partitions: Sequence[Partition], mapper: Mapper) -> pa.Schema:
        return pa.schema({"value": pa.string()})

    def check(self, schema: pa.Schema) -> None:
        check_text_schema(schema)

    def read(self, partition: Partition, schema: pa.Schema, needed: Collection[str]) -> Batches:
        whole_files = (block.decoded() for block in file_blocks(partition))
        for block in whole_files if self.whole else line_blocks(partition, separator=self.line_end):
            yield pa.record_batch([block.texts], schema=schema), block.owners

"""The server's side of reading from SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException

from emberglass_engine.sql.files.csv_types import CellTypes
from emberglass_engine.sql.files.time_parsing import TimeFormats


@dataclass(frozen=True)
class SqliteScan:
    database: Path
    source: str
    schema: pa.Schema
    # One partition's WHERE clause and the values for its question marks.
    conditions: list[tuple[str, tuple[int, ...]]]
    zone: str

    def partitions(self) -> Sequence[Any]:
        return self.conditions

    def read(self, partition: tuple[str, tuple[int, ...]], needed: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with connected(self.database, "ro") as connection:
            cursor = connection.execute(f"SELECT * FROM {self.source} WHERE {partition[0]}", partition[1])
            while rows := cursor.fetchmany(20_000):
                yield pa.record_batch(
                    list(map(self._column, zip(*rows, strict=True), self.schema)), self.schema
                )

    def _column(self, values: tuple[Any, ...], field: pa.Field) -> pa.Array:
        """SQLite lets any cell hold anything, so what is not plainly of the type goes by way of text."""
        kind, held = field.type, set(map(type, values)) - {type(None)}
        if (kind, held) in ((pa.string(), {str}), (pa.float64(), {float}), (pa.binary(), {bytes})):
            return pa.array(values, kind)
        if held == {int} and (pa.types.is_temporal(kind) or kind == pa.bool_()):
            numbers = pa.array(values, pa.int64() if kind == pa.bool_() else pa.timestamp("ms", self.zone))
            return numbers.cast(kind)
        texts = pa.array([None if value is None else str(value) for value in values], pa.string())
        column = CellTypes(TimeFormats(self.zone), {}).convert(texts, kind)
        if column.null_count > texts.null_count:
            odd = texts.filter(column.is_null()).drop_null()[0].as_py()
            raise ValueError(
                f"The SQLite column {field.name} holds {odd!r}, which does not fit its declared type. "
                f"Choose another type, as in option('customSchema', '{field.name} STRING')."
            )
        return column


@contextmanager
def connected(database: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        address = f"{database.as_uri()}?mode={mode}"
        with closing(
            sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        ) as link:
            link.text_factory = lambda data: data.decode(errors="replace")
            yield link
    except sqlite3.Error as error:
        raise AnalysisException(f"SQLite says of {database.name}: {error}.") from None

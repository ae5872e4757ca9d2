"""A read of files, decided but not yet run: the files, their format and the columns."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException

from emberglass_engine.sql.files.formats import Format, Mapper
from emberglass_engine.sql.files.listing import Selection, folder_types
from emberglass_engine.sql.files.splits import MAX_PARTITION_BYTES, Partition, Split, plan_partitions

FILE_COLUMN = "_input_file_name"


@dataclass(frozen=True)
class Storage:
    """Where and how a table keeps its rows."""

    format: str
    options: Mapping[str, str | None]
    folder: Path
    managed: bool
    partition_by: Sequence[str]
    # Made by a statement that was left to Sail, and so read by Sail.
    by_sail: bool = False


@dataclass(frozen=True)
class FileScan:
    format: Format
    files: list[Split]
    data: pa.Schema
    folders: pa.Schema
    zone: str
    cores: int
    partition_bytes: int = MAX_PARTITION_BYTES
    # A table looks for its files at each query. A DataFrame keeps those that it found when it was made.
    live: Selection | None = None
    storage: Storage | None = None
    with_file_name: bool = False

    @property
    def schema(self) -> pa.Schema:
        file_name = [pa.field(FILE_COLUMN, pa.string())] if self.with_file_name else []
        return pa.schema([*self.data, *self.folders, *file_name])

    @property
    def from_rdd(self) -> bool:
        return any(file.from_rdd for file in self.files[:1])

    @property
    def splits(self) -> list[Split]:
        return [split for partition in self.partitions() for split in partition]

    def partitions(self) -> list[Partition]:
        if self.from_rdd:
            return [[file] for file in self.files]
        files = self.live.list().files if self.live else self.files
        return plan_partitions(files, self.format.splittable, self.cores, self.partition_bytes)

    def read(self, partition: Partition, needed: Sequence[str]) -> Iterator[pa.RecordBatch]:
        types = folder_types(self.zone)
        by_split = [
            types.convert(pa.array([split.folder_values[at] for split in partition], pa.string()), field.type)
            for at, field in enumerate(self.folders)
        ]
        if self.with_file_name:
            by_split.append(pa.array(["" if split.from_rdd else file_url(split) for split in partition]))
        # Arrow cannot count rows that have no columns.
        schema, data = self.schema, self.data or pa.schema({"": pa.null()})
        for batch, owners in self.format.read(partition, data, set(needed)):
            columns = [*batch.columns[: len(self.data)], *(values.take(owners) for values in by_split)]
            yield pa.record_batch(columns, schema=schema) if columns else batch.select([])

    def with_schema(self, given: pa.Schema | None, mapper: Mapper | None = None) -> "FileScan":
        """With the user's schema, or else the one that the files have. Partition columns come last."""
        schema = self.format.infer(self.partitions(), mapper or _in_threads) if given is None else given
        refuse_duplicates(schema.names)
        declared = {field.name.lower(): field for field in given or []}
        folders = pa.schema([declared.get(field.name.lower(), field) for field in self.folders])
        in_folders = {name.lower() for name in folders.names}
        data = pa.schema([field for field in schema if field.name.lower() not in in_folders])
        self.format.check(data)
        return replace(self, data=data, folders=folders)


def file_url(split: Split) -> str:
    return split.path.as_uri().replace("%3D", "=").replace("%2C", ",").replace("%2B", "+")


def refuse_duplicates(names: Sequence[str]) -> None:
    for name, uses in Counter(name.lower() for name in names).items():
        if uses > 1:
            raise AnalysisException(
                f"[COLUMN_ALREADY_EXISTS] The column `{name}` comes twice, and a file or table cannot have "
                "that. Rename or drop one of them."
            )


def _in_threads(function: Callable[[Partition], Any], partitions: Sequence[Partition]) -> list[Any]:
    """Arrow lets go of the interpreter lock while it parses."""
    if len(partitions) < 2:
        return list(map(function, partitions))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(pool.map(function, partitions))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

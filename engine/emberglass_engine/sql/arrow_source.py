"""DataFrames over Arrow files in the scratch folder, which Sail maps into memory.

Caches, large lists and RDDs all reach Sail this way. The server imports this module too.
"""

import json
import shutil
import uuid
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition

from emberglass_engine.sql.zones import ZONE, batches_in, schema_in

FORMAT = "emberglass_arrow"
QUEUED_BATCHES = 15  # and one place for an error
BATCH_GROWTH = 1.6
NOT_READY = "emberglass source is not ready: "


def in_few_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Every Python data source has to yield through this.

    Sail queues 16 batches of a partition, and then waits while holding the interpreter lock, which a UDF
    that should empty the queue never gets. So the batches start small, for show(), and keep growing.
    """
    remaining = iter(batches)
    for index in range(QUEUED_BATCHES):
        group = list(islice(remaining, None if index == QUEUED_BATCHES - 1 else int(BATCH_GROWTH**index)))
        if len(group) > 1:
            yield pa.RecordBatch.from_struct_array(
                pa.concat_arrays([each.to_struct_array() for each in group])
            )
        else:
            yield from group


class Piece(NamedTuple):
    """One partition: some of the batches of a file."""

    path: str | None  # None for an empty partition
    start: int = 0
    stop: int | None = None

    def batches(self) -> Iterator[pa.RecordBatch]:
        if self.path is not None:
            reader = pa.ipc.open_file(pa.memory_map(self.path))
            yield from map(reader.get_batch, range(reader.num_record_batches)[self.start : self.stop])


class ArrowFiles:
    """The driver's handle on a folder of partitions. The folder goes when the handle does."""

    # By folder, which is how a plan names them.
    known: ClassVar["weakref.WeakValueDictionary[str, ArrowFiles]"] = weakref.WeakValueDictionary()

    def __init__(self, parent: Path, label: str) -> None:
        self.folder = parent / uuid.uuid4().hex
        self.folder.mkdir()
        self.label = label
        self.pieces: Sequence[Piece] = ()
        self.known[str(self.folder)] = self
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def path(self, partition: int) -> str:
        return str(self.folder / f"{partition}.arrow")

    def describe(self, schema: pa.Schema, pieces: Sequence[Piece]) -> None:
        self.schema, self.names, self.pieces = schema, list(schema.names), pieces
        (self.folder / "schema").write_bytes(schema.serialize())
        (self.folder / "pieces").write_text(json.dumps(list(pieces) or [Piece(None)]))

    def open(self, rows: int | None) -> None:
        """Called before each query that reads the files. It needs at most the first `rows` rows."""

    def close(self) -> None:
        """Called after each such query."""

    @classmethod
    def read_by(cls, relation: Any) -> "ArrowFiles | None":
        source = relation.read.data_source
        return cls.known.get(source.options["folder"]) if source.format == FORMAT else None

    def put_in(self, relation: Any) -> None:
        relation.read.Clear()
        relation.read.data_source.format = FORMAT
        relation.read.data_source.options["folder"] = str(self.folder)


class ArrowSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return FORMAT

    def schema(self) -> Any:
        stored = pa.ipc.read_schema(pa.py_buffer(Path(self.options["folder"], "schema").read_bytes()))
        return schema_in(self.options[ZONE], stored)

    def reader(self, schema: Any) -> DataSourceReader:
        return _Reader(self.options["folder"], self.options[ZONE])


class _Reader(DataSourceReader):
    def __init__(self, folder: str, zone: str) -> None:
        self._folder, self._zone = folder, zone

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(piece) for piece in json.loads(Path(self._folder, "pieces").read_text())]

    def read(self, partition: InputPartition) -> Iterator[Any]:
        try:
            yield from batches_in(self._zone, in_few_batches(Piece(*partition.value).batches()))
        except FileNotFoundError:
            raise RuntimeError(f"{NOT_READY}{self._folder}\n") from None

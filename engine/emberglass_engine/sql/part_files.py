"""Writes one partition's Arrow file. This runs in a worker, or inside Sail."""

import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.types import StructType

from emberglass_engine.serializer import batches_of
from emberglass_engine.sql import rows

BATCH_ROWS = 8192


def write(path: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> list[int]:
    """Returns the rows of each batch. A reader of an earlier version of the file is not disturbed."""
    unfinished, sizes = f"{path}.{os.getpid()}.{threading.get_ident()}", []
    with pa.OSFile(unfinished, "wb") as file, pa.ipc.new_file(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            sizes.append(batch.num_rows)
    os.replace(unfinished, path)
    return sizes


def write_rows(
    schema: StructType, scalar: bool, verify: bool, folder: str, wanted: int | None, records: Iterable[Any]
) -> list[tuple[int, set[str]]]:
    """An RDD's partition. Returns its number of rows, and the columns in which values became NULL."""
    task, spoiled = TaskContext.get(), set[str]()
    assert task is not None
    with open(os.path.join(folder, "schema"), "rb") as file:
        arrow = pa.ipc.read_schema(pa.py_buffer(file.read()))

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in batches_of(islice(zip(records) if scalar else records, wanted), BATCH_ROWS):
            table, columns = rows.to_table(batch, schema, verify)
            spoiled.update(columns)
            yield from (table.rename_columns(arrow.names) if arrow.names else table).to_batches()

    sizes = write(os.path.join(folder, f"{task.partitionId()}.arrow"), arrow, batches())
    return [(sum(sizes), spoiled)]


def write_partition(folder: str, partition: int, batches: Iterator[pa.RecordBatch]) -> list[int]:
    """A DataFrame's partition."""
    first = next(batches)
    return write(os.path.join(folder, f"{partition}.arrow"), first.schema, chain([first], batches))


def visit_partition(
    function: Callable[[int, Iterator[pa.RecordBatch]], Any],
    names: list[str],
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """The batches end in a column with the partition's index, which an empty partition cannot tell."""
    batches = (batch for batch in batches if batch.num_rows)
    partition = result = None
    if (first := next(batches, None)) is not None:
        partition = first.column(len(names))[0].as_py()
        own = (batch.select(range(len(names))) for batch in chain([first], batches))
        result = pickle.dumps(function(partition, (b.rename_columns(names) if names else b for b in own)))
    yield pa.record_batch(
        {"partition": pa.array([partition], pa.int32()), "result": pa.array([result], pa.binary())}
    )

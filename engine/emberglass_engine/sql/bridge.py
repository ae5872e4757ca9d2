"""DataFrames into Arrow files, one to a partition, and plans that read those files."""

import os
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.connect import functions as F
from pyspark.sql.connect.plan import LogicalPlan

from emberglass_engine.sql import part_files, plans, rows
from emberglass_engine.sql.arrow_source import ArrowFiles, Piece
from emberglass_engine.sql.calls import calling, current_call, new_call

T = TypeVar("T")

ROWS_PER_PARTITION = 50_000  # at least, when one long run of rows is cut into partitions


class FilesPlan(LogicalPlan):
    def __init__(self, files: ArrowFiles, names: list[str]) -> None:
        super().__init__(None)
        self._files, self._names = files, names

    def plan(self, session: Any) -> Any:
        relation = self._create_proto_relation()
        read_files(relation, self._files, self._names)
        return relation


def read_files(relation: plans.Relation, files: ArrowFiles, names: list[str]) -> None:
    """Make the relation a read of the files. It keeps its id, by which `df.column` finds it."""
    common = plans.copy_of(relation.common)
    relation.Clear()
    files.put_in(relation)
    if names != files.names:
        plans.put(relation, "to_df", column_names=names)
    relation.common.CopyFrom(common)


def from_table(session: Any, table: pa.Table, names: list[str]) -> LogicalPlan:
    """A large list or pandas frame, which would otherwise be sent again with every plan."""
    files = ArrowFiles(session.client.server.folder, "list")
    batches = table.rename_columns(unique_names(names)).to_batches(part_files.BATCH_ROWS)
    written = part_files.write(files.path(0), batches[0].schema, batches)
    files.describe(batches[0].schema, _cut(files.path(0), written, session))
    return FilesPlan(files, names)


def unique_names(names: list[str]) -> list[str]:
    return (
        names if len({name.lower() for name in names}) == len(names) else [f"_{i}" for i in range(len(names))]
    )


def _cut(path: str, batch_rows: list[int], session: Any) -> list[Piece]:
    count = min(session.sparkContext.defaultParallelism, sum(batch_rows) // ROWS_PER_PARTITION) or 1
    return [Piece(path, *span) for span in pairwise(len(batch_rows) * i // count for i in range(count + 1))]


def write_partitions(frame: Any, function: Callable[[int, Iterator[pa.RecordBatch]], T]) -> list[T | None]:
    """Call the function inside Sail on each partition's rows, in order. An empty partition gives None.

    The batches' columns are named by position if the DataFrame has a name twice.
    """
    names = frame.columns
    numbered = frame.toDF(*(f"__emberglass_column{index}" for index in range(len(names))))
    numbered = numbered.withColumn("__emberglass_partition", F.spark_partition_id())
    visit = partial(part_files.visit_partition, function, unique_names(names))
    outcome = types.StructType().add("partition", types.IntegerType()).add("result", types.BinaryType())
    with calling((current_call.get() or new_call("rdd"))._replace(rows_stay_away=True)):
        visits = numbered.mapInArrow(lambda batches: visit(batches), outcome).collect()
    results: list[T | None] = [None] * len(visits)
    for partition, result in visits:
        if partition is not None:
            results[partition] = pickle.loads(result)
    return results


class Stored(NamedTuple):
    files: ArrowFiles
    partition_rows: tuple[int, ...]
    size: int


def store(frame: Any, label: str) -> Stored:
    """Compute the DataFrame into files."""
    session = frame.sparkSession
    files = ArrowFiles(session.client.server.folder, label)
    written = write_partitions(frame, partial(part_files.write_partition, str(files.folder)))
    pieces = [Piece(files.path(index) if sizes else None) for index, sizes in enumerate(written)]
    counts = [sum(sizes or ()) for sizes in written]
    if len(written) == 1 and written[0] and not _asks_for_one_partition(frame):
        pieces = _cut(files.path(0), written[0], session)
        counts = [sum(written[0][piece.start : piece.stop]) for piece in pieces]
    paths = {piece.path for piece in pieces if piece.path}
    if paths:
        schema = pa.ipc.open_file(pa.memory_map(min(paths))).schema
    else:
        fields = zip(rows.arrow_schema(frame.schema), unique_names(frame.columns), strict=True)
        schema = pa.schema(field.with_name(name) for field, name in fields)
    files.describe(schema, pieces)
    return Stored(files, tuple(counts), sum(map(os.path.getsize, paths)))


def _asks_for_one_partition(frame: Any) -> bool:
    """Otherwise a sort has merged the partitions, and later steps should have several again."""
    relation = frame._plan.plan(frame.sparkSession.client)
    while len(inputs := plans.inputs_of(relation)) == 1:
        if plans.kind_of(relation) in ("sort", "aggregate", "deduplicate"):
            return False
        if plans.kind_of(relation) in ("repartition", "repartition_by_expression", "limit"):
            return True
        relation = inputs[0]
    return not inputs and plans.kind_of(relation) != "sql"

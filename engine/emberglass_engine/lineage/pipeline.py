"""The RDD behind map, filter, mapPartitions and their kin: a chain of functions over one parent.

The functions are pickled together, once, with the values that their variables have at that moment.
Each task unpickles a copy of its own, so nothing that it changes is seen anywhere else.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from emberglass_engine.lineage.dependency import OneToOneDependency
from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.lineage.templates import TEMPLATES
from emberglass_engine.worker.blame import blame
from emberglass_engine.worker.meter import Meter, Trail, hidden

if TYPE_CHECKING:
    from emberglass_engine.lineage.step import Step
    from emberglass_engine.worker.task import Task

# Functions of a whole partition. The first three say where their records come from: the input that
# was pulled last, all of the input, or nobody knows. "indexed" is hidden, and also takes the index.
PartitionKind = Literal["streaming", "gathering", "partition", "indexed"]


class Operation(NamedTuple):
    step_id: int
    kind: str  # a key of TEMPLATES, or a PartitionKind
    function: Any


class PipelinedRDD(RDD):
    _DRIVER_ONLY = (*RDD._DRIVER_ONLY, "_sized_by")

    def __init__(self, parent: RDD, steps: Sequence[Step], operations: bytes, keeps_keys: bool) -> None:
        super().__init__(steps, [OneToOneDependency(parent)])
        self.operations = operations
        self.closure_bytes = len(operations)
        self.partitioner = parent.partitioner if keeps_keys else None
        self._sized_by: RDD = getattr(parent, "_sized_by", parent)

    @property
    def partitions(self) -> Sequence[Any]:
        return range(len(self._sized_by.partitions))

    def mark_checkpointed(self, saved: RDD) -> None:
        super().mark_checkpointed(saved)
        self._sized_by = saved

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        operations = [Operation(*fields) for fields in task.unpickle(self.operations)]
        for operation in operations:
            task.closures.watch(operation.step_id, operation.function)
        records = self.parent.iterator(partition, task)
        upstream = task.watch.meter_of(self.parent, partition)
        for operation in operations:
            add = _add_to_loop if operation.kind in TEMPLATES else _run_partition
            records, upstream = add(operation, records, upstream, task)
        return records


def _add_to_loop(
    operation: Operation, records: Iterator[Any], upstream: Meter, task: Task
) -> tuple[Iterator[Any], Meter]:
    template = TEMPLATES[operation.kind]
    meter = task.watch.meter(operation.step_id, upstream.partition, upstream.latest)
    if template.keeps_count:
        meter.count_as(upstream)
    variables = operation.function(meter.partition) if template.prepared else {"f": operation.function}
    return task.closing(Loop.over(records).then(template, meter, **variables)), meter


def _run_partition(
    operation: Operation, records: Iterator[Any], upstream: Meter, task: Task
) -> tuple[Iterator[Any], Meter]:
    step_id, kind, function = operation
    trails: dict[str, Trail] = {"streaming": upstream.latest, "gathering": upstream.everything}
    meter = task.watch.meter(step_id, upstream.partition, trails.get(kind, hidden))
    if kind != "gathering":
        records = iter(records)  # only our own routines know what else to do with a Loop
    try:
        result: Iterable[Any] = (
            function(records) if kind in ("partition", "gathering") else function(meter.partition, records)
        )
        return meter.wrap(task.closing(iter(result))), meter
    except Exception as error:
        blame(error, step_id, function=function, kind=kind)
        raise

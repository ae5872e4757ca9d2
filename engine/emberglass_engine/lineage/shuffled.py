"""The RDD that a shuffle produces, or that would need one if its parent were not partitioned already."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from emberglass_engine.lineage.dependency import OneToOneDependency, ShuffleDependency
from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.shuffle.reader import ShuffleReader
from emberglass_engine.worker.blame import blaming

if TYPE_CHECKING:
    from emberglass_engine.lineage.step import Step
    from emberglass_engine.shuffle.plan import ShufflePlan
    from emberglass_engine.worker.task import Task


class ShuffledRDD(RDD):
    """Partition i is the i-th block of every map task's output, finished as the plan says."""

    def __init__(self, step: Step, parent: RDD, plan: bytes, partitions: int) -> None:
        super().__init__([step], [ShuffleDependency(parent, plan, step.id)])
        self.closure_bytes = len(plan)
        self._partitions = range(partitions)

    @property
    def partitions(self) -> Sequence[Any]:
        return self._partitions

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        plan, reader = self._open(partition, task)
        with blaming(self.step_id):
            records, trail = plan.reduce_side(reader.blocks(), reader.marks(), partition, task)
        return self.metered(records, partition, task, trail)

    def _open(self, partition: int, task: Task) -> tuple[ShufflePlan, ShuffleReader]:
        dependency = self.dependencies[0]
        assert isinstance(dependency, ShuffleDependency)
        return task.load_plan(dependency.plan, self.step_id), ShuffleReader(dependency, partition, task)


class RepartitionedRDD(ShuffledRDD):
    """Its blocks hold whole batches, which a second repartition moves on as they are."""

    keeps_batches = True

    def compute_batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        _, reader = self._open(partition, task)
        meter = task.watch.meter(self.step_id, partition, reader.marks().in_arrival_order(partition))
        return meter.wrap_batches(chain.from_iterable(block.values for block in reader.blocks()))


class CoPartitionedRDD(RDD):
    """Both sides of a plan in one task: the keys are already where a shuffle would send them."""

    def __init__(self, step: Step, parent: RDD, plan: bytes) -> None:
        super().__init__([step], [OneToOneDependency(parent)])
        self.plan = plan
        self.closure_bytes = len(plan)
        self.partitioner = parent.partitioner
        self._partitions = range(len(parent.partitions))

    @property
    def partitions(self) -> Sequence[Any]:
        return self._partitions

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        plan = task.load_plan(self.plan, self.step_id)
        with blaming(self.step_id):
            records, trail = plan.in_place(self.parent, partition, task)
        return self.metered(records, partition, task, trail)

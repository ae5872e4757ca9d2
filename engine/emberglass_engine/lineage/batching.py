"""partitionBy, with the batches in which PySpark sends its pairs: a cartesian product's order shows them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from emberglass_engine.lineage.shuffled import ShuffledRDD
from emberglass_engine.serializer import batches_of
from emberglass_engine.shuffle.block import Block
from emberglass_engine.shuffle.plan import PartitionByKey, Placed

if TYPE_CHECKING:
    from emberglass_engine.lineage.rdd import RDD
    from emberglass_engine.worker.task import Task

# Past this we leave PySpark's rhythm, since many small blocks would slow a large shuffle down.
_LARGEST_ROUND = 1000


class PartitionInRounds(PartitionByKey):
    """A map task sends what it has after ten pairs per reducer, and then after half as many again."""

    def map_side(self, rdd: RDD, partition: int, task: Task, marks: list[Any]) -> Iterator[Placed]:
        size: float = min(10 * self.partitioner.numPartitions, _LARGEST_ROUND)
        room = int(size) + 1
        for (keys, values, _), places in super().map_side(rdd, partition, task, marks):
            start = 0
            while start < len(places):
                end = min(start + room, len(places))
                yield Block(keys[start:end], values[start:end]), places[start:end]
                room, start = room - (end - start), end
                if not room:
                    size *= 1.5
                    room = int(size) + 1 if size <= _LARGEST_ROUND else sys.maxsize


class PartitionedRDD(ShuffledRDD):
    """Each block of the shuffle is a batch."""

    serializer, keeps_batches = "blocks", True

    def compute_batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        plan, reader = self._open(partition, task)
        meter = task.watch.meter(self.step_id, partition, reader.marks().in_arrival_order(partition))
        blocks = map(plan.records, reader.blocks())
        return meter.wrap_batches(
            batch for block in blocks for batch in batches_of(block, _LARGEST_ROUND + 1)
        )

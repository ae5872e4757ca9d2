"""RDDs with no parent: where a lineage begins."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from emberglass_engine.lineage.rdd import AUTOMATIC, RDD
from emberglass_engine.serializer import load_records
from emberglass_engine.worker.meter import from_source

if TYPE_CHECKING:
    from emberglass_engine.lineage.step import Step
    from emberglass_engine.worker.task import Task


class SourceRDD(RDD):
    """`find_splits` runs on the driver, when first needed. A task gets one split, and `read`s it."""

    _DRIVER_ONLY = (*RDD._DRIVER_ONLY, "_find_splits", "_splits")

    def __init__(
        self,
        step: Step,
        find_splits: Callable[[], Sequence[Any]],
        read: Callable[[Any], Iterable[Any]],
        batch_size: int = AUTOMATIC,
    ) -> None:
        super().__init__([step])
        self._find_splits = find_splits
        self._splits: Sequence[Any] | None = None
        self.read = read
        self.batch_size = batch_size

    @property
    def partitions(self) -> Sequence[Any]:
        if self._splits is None:
            self._splits = self._find_splits()
        return self._splits

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        records = iter(self.read(task.inputs.splits[self.id, partition]))
        return self.metered(records, partition, task, from_source)


class ParallelCollectionRDD(SourceRDD):
    """A collection of the driver's."""

    def pickled(self, partition: int, task: Task) -> Iterator[bytes]:
        if self.read is not load_records or self.storage or self.is_checkpointed or task.watch.limit:
            return super().pickled(partition, task)
        batches: list[bytes] = task.inputs.splits[self.id, partition]
        if not isinstance(last := pickle.loads(batches[-1]) if batches else [], list):
            return super().pickled(partition, task)  # slices of a NumPy array
        # Nothing has to see the records, so they go back as they came. Only the last batch may be short.
        meter = task.watch.meter(self.step_id, partition, from_source)
        meter.counted = self.batch_size * len(batches[:-1]) + len(last)
        meter.ended = True
        return iter(batches)


class EmptyRDD(SourceRDD):
    """No partitions at all."""


class FileRDD(SourceRDD):
    """The records of some files."""


class PickleFileRDD(SourceRDD):
    """Its `read` gives the batches that were saved."""

    keeps_batches = True

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        batches = self.read(task.inputs.splits[self.id, partition])
        return self.metered(chain.from_iterable(batches), partition, task, from_source)

    def compute_batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        batches = self.read(task.inputs.splits[self.id, partition])
        return task.watch.meter(self.step_id, partition, from_source).wrap_batches(batches)


class CheckpointRDD(SourceRDD):
    """The saved partitions of an RDD that has forgotten its lineage."""


def even_slices(items: Sequence[Any], slices: int) -> list[Any]:
    return [items[i * len(items) // slices : (i + 1) * len(items) // slices] for i in range(slices)]

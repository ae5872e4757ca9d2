"""The RDD: a recipe for a collection that is cut into partitions.

Five members define one: `partitions`, `dependencies`, `compute`, `partitioner` and
`preferred_locations`. PySpark's hundred methods (see `api`) only put such recipes together.

An RDD holds no records. The driver builds it, and a worker gets a pickled copy and calls `iterator`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from emberglass_engine.lineage.dependency import Dependency, NarrowDependency, OneToOneDependency
from emberglass_engine.serializer import batches_of, dump_records, pickled_batches

if TYPE_CHECKING:
    from emberglass_engine.lineage.partitioner import Partitioner
    from emberglass_engine.lineage.step import Step
    from emberglass_engine.worker.meter import Trail
    from emberglass_engine.worker.task import Task

AUTOMATIC = 0  # a batch size: 1, 2, 4 and so on


class Storage(NamedTuple):
    """Where a persisted RDD keeps its partitions."""

    name: str
    memory: bool
    disk: bool
    description: str = ""


class RDD:
    ids = count()  # a new context starts again from zero
    _DRIVER_ONLY: tuple[str, ...] = ("steps", "name", "partitioner")

    # PySpark moves records in batches, which shows in the results of repartition and cartesian.
    batch_size = AUTOMATIC
    serializer: Hashable = None  # names a form other than pickled batches of that size, such as lines of text
    keeps_batches = False  # if its batches follow no rule, and only `compute_batches` knows them
    partitioner: Partitioner | None = None
    storage: Storage | None = None
    name: str | None = None
    twin_of: int | None = None  # the id of an RDD that does the same work, and is never cached
    is_checkpointed = False
    closure_bytes = 0
    largest_variable: str | None = None

    def __init__(self, steps: Sequence[Step], dependencies: Sequence[Dependency] = ()) -> None:
        self.id = next(RDD.ids)
        self.steps = steps
        self.step_id = steps[-1].id
        self.dependencies = dependencies

    @property
    def partitions(self) -> Sequence[Any]:
        """One entry per partition. A source's entries say where its records are."""
        raise NotImplementedError

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        raise NotImplementedError

    def preferred_locations(self, partition: int, holder: Callable[[int, int], str | None]) -> str | None:
        """The worker that holds this partition in its cache, if any: tasks go to the data."""
        return holder(self.id, partition) if self.storage else None

    def iterator(self, partition: int, task: Task) -> Iterator[Any]:
        """The partition's records: from the cache if they are there, or else computed."""
        if self.storage:
            return task.cache.get_or_compute(self, partition)
        return self.compute_or_read_checkpoint(partition, task)

    def compute_or_read_checkpoint(self, partition: int, task: Task) -> Iterator[Any]:
        if self.is_checkpointed:
            records = self.parent.iterator(partition, task)
            return self.metered(records, partition, task, task.watch.in_order([(self.parent, partition)]))
        return self.compute(partition, task)

    def pickled(self, partition: int, task: Task) -> Iterator[bytes]:
        """The records, as batches for the driver."""
        return dump_records(self.iterator(partition, task))

    def metered(self, records: Iterator[Any], partition: int, task: Task, trail: Trail) -> Iterator[Any]:
        """Count the records as they pass. `trail` says where each came from."""
        return task.watch.meter(self.step_id, partition, trail).wrap(records)

    def batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        """The records in the batches that PySpark would have."""
        if not self.keeps_batches:
            return in_batches(self.iterator(partition, task), self.batch_size)
        return task.cache.batches(self, partition) if self.storage else self.compute_batches(partition, task)

    def compute_batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        raise NotImplementedError

    @property
    def parent(self) -> RDD:
        return self.dependencies[0].rdd

    def parent_partitions(self, partition: int) -> list[tuple[RDD, int]]:
        """What a task reads, without a shuffle, to compute this partition."""
        return [
            (dependency.rdd, parent)
            for dependency in self.dependencies
            if isinstance(dependency, NarrowDependency)
            for parent in dependency.get_parents(partition)
        ]

    def mark_checkpointed(self, saved: RDD) -> None:
        """Forget the lineage: from now on the records come from `saved`."""
        self.dependencies = [OneToOneDependency(saved)]
        self.steps = self.steps[-1:]
        self.is_checkpointed, self.keeps_batches = True, False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._DRIVER_ONLY}


def in_batches(records: Iterator[Any], size: int) -> Iterator[list[Any]]:
    if size == AUTOMATIC:
        return (batch for batch, _ in pickled_batches(records))
    return batches_of(records, size)


def ancestry(
    rdd: RDD, stop_at: Callable[[RDD], bool] = lambda rdd: False, through: type[Dependency] = Dependency
) -> list[RDD]:
    """The RDD and its ancestors, parents first. It is a loop because lineages are too long to recurse on."""
    ordered: dict[RDD, None] = {}
    pending = [(rdd, False)]
    while pending:
        current, parents_done = pending.pop()
        if parents_done:
            ordered[current] = None
        elif current not in ordered and not stop_at(current):
            pending.append((current, True))
            pending += [
                (dep.rdd, False) for dep in reversed(current.dependencies) if isinstance(dep, through)
            ]
    return list(ordered)


def narrow_ancestry(rdd: RDD, stop_at: Callable[[RDD], bool] = lambda rdd: False) -> list[RDD]:
    """The RDDs that one task can pipeline into `rdd`."""
    return ancestry(rdd, stop_at, NarrowDependency)

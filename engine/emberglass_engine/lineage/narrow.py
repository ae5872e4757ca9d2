"""RDDs that put whole partitions of their parents together, with no shuffle."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import TYPE_CHECKING, Any, Literal

from emberglass_engine.lineage.dependency import NarrowDependency, OneToOneDependency, RangeDependency
from emberglass_engine.lineage.rdd import AUTOMATIC, RDD
from emberglass_engine.lineage.sources import even_slices
from emberglass_engine.worker.blame import Explained, blame
from emberglass_engine.worker.meter import hidden

if TYPE_CHECKING:
    from emberglass_engine.lineage.step import Step
    from emberglass_engine.worker.task import Task

Sharing = Literal["all", "leading", "none"]


class _Derived(RDD):
    def __init__(self, step: Step, dependencies: Sequence[NarrowDependency], partitions: int) -> None:
        super().__init__([step], dependencies)
        self._partitions = range(partitions)

    @property
    def partitions(self) -> Sequence[Any]:
        return self._partitions


class _Concatenation(_Derived):
    """Each partition is some partitions of the parents, one after the other."""

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        parts = self.parent_partitions(partition)
        records = chain.from_iterable(rdd.iterator(index, task) for rdd, index in parts)
        return self.metered(records, partition, task, task.watch.in_order(parts))

    def batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        parts = self.parent_partitions(partition)
        if self.storage or self.is_checkpointed or any(rdd.batch_size != self.batch_size for rdd, _ in parts):
            return super().batches(partition, task)
        meter = task.watch.meter(self.step_id, partition, task.watch.in_order(parts))
        return meter.wrap_batches(batch for rdd, index in parts for batch in rdd.batches(index, task))


class UnionRDD(_Concatenation):
    """All the partitions of all the parents. Parents with the same partitioner share theirs.

    With `share="leading"`, the first few may, as if each parent were added by a union of its own.
    """

    def __init__(self, step: Step, parents: Sequence[RDD], share: Sharing = "all") -> None:
        filled = [parent for parent in parents if parent.partitions]
        shared = filled[0].partitioner if filled else None
        sharing = next((i for i, parent in enumerate(filled) if parent.partitioner != shared), len(filled))
        if shared is None or share == "none" or (share == "all" and sharing < len(filled)):
            sharing = 0
        dependencies, partitions, position = [], 0, 0
        for parent in parents:
            dependencies.append(RangeDependency(parent, 0 if position < sharing else partitions))
            partitions = max(partitions, dependencies[-1].covered.stop)
            position += bool(parent.partitions)
        super().__init__(step, dependencies, partitions)
        self.partitioner = shared if sharing == len(filled) else None
        sizes = {parent.batch_size for parent in parents}
        self.batch_size = sizes.pop() if len(sizes) == 1 else AUTOMATIC

    def sides(self, partition: int, task: Task) -> Iterator[tuple[int, Iterator[Any]]]:
        """The partition's records, apart by the parent that they come from."""
        trail = task.watch.in_order(self.parent_partitions(partition))
        meter = task.watch.meter(self.step_id, partition, trail)
        for side, dependency in enumerate(self.dependencies):
            assert isinstance(dependency, RangeDependency)
            for index in dependency.get_parents(partition):
                yield side, meter.wrap(dependency.rdd.iterator(index, task))


class _GroupDependency(NarrowDependency):
    def __init__(self, rdd: RDD, groups: Sequence[Sequence[int]]) -> None:
        super().__init__(rdd)
        self.groups = groups

    def get_parents(self, partition: int) -> Sequence[int]:
        return self.groups[partition]


class CoalescedRDD(_Concatenation):
    """Fewer partitions, each made of neighbouring partitions of the parent."""

    def __init__(self, step: Step, parent: RDD, partitions: int) -> None:
        before = range(len(parent.partitions))
        groups = even_slices(before, min(partitions, len(before)))
        super().__init__(step, [_GroupDependency(parent, groups)], len(groups))
        self.batch_size = parent.batch_size


class _GridDependency(NarrowDependency):
    def __init__(self, rdd: RDD, stride: int) -> None:
        super().__init__(rdd)
        self.stride, self.size = stride, len(rdd.partitions)

    def get_parents(self, partition: int) -> Sequence[int]:
        return (partition // self.stride % self.size,)


class CartesianRDD(_Derived):
    """A partition for each pair of partitions. The right one is computed again for each left batch."""

    def __init__(self, step: Step, left: RDD, right: RDD) -> None:
        columns = len(right.partitions)
        dependencies = [_GridDependency(left, columns), _GridDependency(right, 1)]
        super().__init__(step, dependencies, len(left.partitions) * columns)

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        (left, row), (right, column) = self.parent_partitions(partition)
        products = (
            product(left_batch, right_batch)
            for left_batch in left.batches(row, task)
            for right_batch in right.batches(column, task)
        )
        return self.metered(chain.from_iterable(products), partition, task, hidden)


class ZippedRDD(_Derived):
    def __init__(self, step: Step, left: RDD, right: RDD) -> None:
        super().__init__(step, [OneToOneDependency(left), OneToOneDependency(right)], len(left.partitions))

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        parts = self.parent_partitions(partition)
        left, right = (rdd.iterator(index, task) for rdd, index in parts)
        return self.metered(self._pairs(left, right), partition, task, task.watch.side_by_side(parts))

    def _pairs(self, left: Iterator[Any], right: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
        try:
            yield from zip(left, right, strict=True)
        except ValueError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise  # from a step before this one
            unequal = Explained(
                "Can only zip RDDs with same number of elements in each partition. "
                "To pair records by position, use zipWithIndex() on both and join them."
            )
            blame(unequal, self.step_id)
            raise unequal from None

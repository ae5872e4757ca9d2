"""RDDs that put whole partitions of their parents together, with no shuffle.

On Spark these run in Java, which sees only PySpark's batches of records. So each says what becomes of them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product
from typing import TYPE_CHECKING, Any, Literal

from emberglass_engine.lineage.dependency import NarrowDependency, OneToOneDependency, RangeDependency
from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.lineage.rdd import AUTOMATIC, RDD, in_batches
from emberglass_engine.lineage.templates import COUNT
from emberglass_engine.serializer import batches_of
from emberglass_engine.worker.blame import Explained, blame
from emberglass_engine.worker.meter import hidden

if TYPE_CHECKING:
    from emberglass_engine.lineage.coalescer import Grouping
    from emberglass_engine.lineage.step import Step
    from emberglass_engine.worker.task import Task

Sharing = Literal["all", "leading", "none"]

_ZIP_BATCH, _LARGEST_PRODUCT = 100, 1 << 16


def _form(rdd: RDD) -> Hashable:
    return rdd.serializer or rdd.batch_size


def _is_unbatched(rdd: RDD) -> bool:
    return rdd.batch_size == 1 and not rdd.keeps_batches


class _Derived(RDD):
    def __init__(self, step: Step, dependencies: Sequence[NarrowDependency], partitions: int) -> None:
        super().__init__([step], dependencies)
        self._partitions = range(partitions)

    @property
    def partitions(self) -> Sequence[Any]:
        return self._partitions


class _Concatenation(_Derived):
    """Each partition is some partitions of the parents, one after the other."""

    _rebatched: frozenset[int] = frozenset()  # the parents whose batches are not handed on as they are

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        parts = self.parent_partitions(partition)
        records = chain.from_iterable(rdd.iterator(index, task) for rdd, index in parts)
        return self.metered(records, partition, task, task.watch.in_order(parts))

    def compute_batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        def batches(rdd: RDD, index: int) -> Iterator[list[Any]]:
            if rdd.id in self._rebatched:
                return in_batches(rdd.iterator(index, task), self.batch_size)
            return rdd.batches(index, task)

        parts = self.parent_partitions(partition)
        meter = task.watch.meter(self.step_id, partition, task.watch.in_order(parts))
        return meter.wrap_batches(chain.from_iterable(batches(*part) for part in parts))


class UnionRDD(_Concatenation):
    """All the partitions of all the parents. Parents with the same partitioner share theirs.

    With `share="leading"`, the first few may, as if each parent were added by a union of its own.
    """

    def __init__(
        self, step: Step, parents: Sequence[RDD], usual_batch: int = AUTOMATIC, share: Sharing = "all"
    ) -> None:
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
        if len(set(map(_form, parents))) == 1:
            self.batch_size, self.serializer = parents[0].batch_size, parents[0].serializer
        else:
            self.batch_size = usual_batch
            self._rebatched = frozenset(parent.id for parent in parents if _form(parent) != usual_batch)
        self.keeps_batches = sharing > 1 or any(parent.keeps_batches for parent in parents)

    def sides(self, partition: int, task: Task) -> Iterator[tuple[int, Iterator[Any]]]:
        """The partition's records, apart by the parent that they come from."""
        trail = task.watch.in_order(self.parent_partitions(partition))
        meter = task.watch.meter(self.step_id, partition, trail)
        for side, dependency in enumerate(self.dependencies):
            assert isinstance(dependency, RangeDependency)
            for index in dependency.get_parents(partition):
                meter.ended = False
                yield side, task.closing(Loop.over(dependency.rdd.iterator(index, task)).then(COUNT, meter))


class GroupDependency(NarrowDependency):
    """The groups are chosen when they are first needed, and never again."""

    def __init__(self, rdd: RDD, choose: Callable[[], Grouping]) -> None:
        super().__init__(rdd)
        self._choose = choose

    @cached_property
    def grouping(self) -> Grouping:
        return self._choose()

    def get_parents(self, partition: int) -> Sequence[int]:
        return self.grouping.groups[partition]

    def __getstate__(self) -> dict[str, Any]:
        return {"rdd": self.rdd, "grouping": self.grouping}


class CoalescedRDD(_Concatenation):
    """Fewer partitions, each made of a group of the parent's."""

    def __init__(self, step: Step, parent: RDD, choose_groups: Callable[[], Grouping]) -> None:
        super().__init__(step, [GroupDependency(parent, choose_groups)], 0)
        self.batch_size, self.serializer = parent.batch_size, parent.serializer
        self.keeps_batches = not _is_unbatched(parent)

    @property
    def partitions(self) -> Sequence[Any]:
        if isinstance(dependency := self.dependencies[0], GroupDependency):
            self._partitions = range(len(dependency.grouping.groups))
        return self._partitions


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
        self.serializer = "cartesian", _form(left), _form(right)
        self.keeps_batches = not (_is_unbatched(left) and _is_unbatched(right))
        self.batch_size = AUTOMATIC if self.keeps_batches else 1

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        return self.metered(chain.from_iterable(self._products(partition, task)), partition, task, hidden)

    def compute_batches(self, partition: int, task: Task) -> Iterator[list[Any]]:
        products = (batches_of(pairs, _LARGEST_PRODUCT) for pairs in self._products(partition, task))
        return task.watch.meter(self.step_id, partition, hidden).wrap_batches(chain.from_iterable(products))

    def _products(self, partition: int, task: Task) -> Iterator[Iterator[tuple[Any, Any]]]:
        (left, row), (right, column) = self.parent_partitions(partition)
        for left_batch in left.batches(row, task):
            for right_batch in right.batches(column, task):
                yield product(left_batch, right_batch)


class ZippedRDD(_Derived):
    def __init__(self, step: Step, left: RDD, right: RDD) -> None:
        super().__init__(step, [OneToOneDependency(left), OneToOneDependency(right)], len(left.partitions))
        sizes = (rdd.batch_size if rdd.serializer in (None, "blocks") else 1 for rdd in (left, right))
        self.batch_size = min(sizes) or _ZIP_BATCH
        self.serializer = "zip", self.batch_size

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

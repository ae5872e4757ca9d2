"""Narrow transformations: each partition of the result needs only a few of the parent's."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate
from typing import Any, Self

from emberglass_engine.api.calls import operation
from emberglass_engine.api.rdd_persistence import Persistence
from emberglass_engine.lineage.narrow import CartesianRDD, UnionRDD, ZippedRDD
from emberglass_engine.worker import piping, routines

Function = Callable[[Any], Any]
OfPartition = Callable[[Iterable[Any]], Iterable[Any]]
OfIndexedPartition = Callable[[int, Iterable[Any]], Iterable[Any]]


class NarrowTransformations(Persistence):
    @operation
    def map(self, f: Function, preservesPartitioning: bool = False) -> Self:
        """Replace each record with `f(record)`.

        >>> sc.parallelize([1, 2, 3]).map(lambda x: x * 10).collect()
        [10, 20, 30]
        """
        return self._then("map", f, preservesPartitioning)

    @operation
    def flatMap(self, f: Function, preservesPartitioning: bool = False) -> Self:
        """Replace each record with all the items of `f(record)`, which may be none.

        >>> sc.parallelize(["a b", "", "c"]).flatMap(str.split).collect()
        ['a', 'b', 'c']
        """
        return self._then("flatMap", f, preservesPartitioning)

    @operation
    def filter(self, f: Function) -> Self:
        """Keep the records for which `f(record)` is true."""
        return self._then("filter", f, keeps_keys=True)

    @operation
    def keyBy(self, f: Function) -> Self:
        """Replace each record with the pair `(f(record), record)`."""
        return self._then("keyBy", f)

    @operation
    def keys(self) -> Self:
        """The key of each pair."""
        return self._then("keys")

    @operation
    def values(self) -> Self:
        """The value of each pair."""
        return self._then("values")

    @operation
    def mapValues(self, f: Function) -> Self:
        """Replace each pair's value with `f(value)`. Unlike map(), this keeps the partitioner."""
        return self._then("mapValues", f, keeps_keys=True)

    @operation
    def flatMapValues(self, f: Function) -> Self:
        """Replace each pair with one pair for every item of `f(value)`."""
        return self._then("flatMapValues", f, keeps_keys=True)

    @operation
    def mapPartitions(self, f: OfPartition, preservesPartitioning: bool = False) -> Self:
        """Call `f` once per partition, with an iterator over its records. It returns or yields new ones."""
        return self._then("partition", f, preservesPartitioning)

    @operation
    def mapPartitionsWithIndex(self, f: OfIndexedPartition, preservesPartitioning: bool = False) -> Self:
        """Like mapPartitions(), and `f` gets the partition's index first."""
        return self._then("indexed", f, preservesPartitioning)

    @operation
    def mapPartitionsWithSplit(self, f: OfIndexedPartition, preservesPartitioning: bool = False) -> Self:
        """The old name of mapPartitionsWithIndex()."""
        warnings.warn("mapPartitionsWithSplit is now mapPartitionsWithIndex", FutureWarning, stacklevel=3)
        return self.mapPartitionsWithIndex(f, preservesPartitioning)

    @operation
    def glom(self) -> Self:
        """Turn each partition into one record: the list of its records.

        >>> sc.parallelize([1, 2, 3, 4], 2).glom().collect()
        [[1, 2], [3, 4]]
        """
        return self._then("gathering", routines.gather)

    @operation
    def pipe(self, command: str, env: dict[str, str] | None = None, checkCode: bool = False) -> Self:
        """Send each partition's records, a line each, through a program, and keep what it prints."""
        return self._then("partition", partial(piping.pipe, command, env or {}, checkCode))

    @operation
    def union(self, other: Self) -> Self:
        """The records of both RDDs, duplicates included. Their partitions are put side by side."""
        self._require_rdd(other)
        node = UnionRDD(self._new_step(), [self._node, other._node], self.ctx._batch_size)
        aligned = self.partitioner == other.partitioner and len(node.partitions) == self.getNumPartitions()
        return self._wrap(node, self.partitioner if aligned else None)

    def __add__(self, other: Self) -> Self:
        return self.union(other)

    @operation
    def cartesian(self, other: Self) -> Self:
        """Every pair of a record of this RDD and a record of the other."""
        self._require_rdd(other)
        return self._wrap(CartesianRDD(self._new_step(), self._node, other._node))

    @operation
    def zip(self, other: Self) -> Self:
        """Pair the records by position. The two RDDs must be cut into partitions of the same sizes."""
        self._require_rdd(other)
        if (mine := self.getNumPartitions()) != (theirs := other.getNumPartitions()):
            raise ValueError(
                "Can only zip with RDD which has the same number of partitions; "
                f"these have {mine} and {theirs}."
            )
        return self._wrap(ZippedRDD(self._new_step(), self._snapshot(), other._snapshot()))

    @operation
    def zipWithIndex(self) -> Self:
        """Pair each record with its position. With several partitions, this runs a job to count them."""
        sizes = self._act(routines.count_records) if self.getNumPartitions() > 1 else []
        return self._then("streaming", partial(routines.with_index, [0, *accumulate(sizes)]))

    @operation
    def zipWithUniqueId(self) -> Self:
        """Pair each record with a number that no other has. There may be gaps, and no job is needed."""
        return self._then("streaming", partial(routines.with_unique_id, self.getNumPartitions()))

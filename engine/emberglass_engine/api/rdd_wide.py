"""Wide transformations: records move between partitions, so a new stage begins."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import index
from typing import Any, Self

from emberglass_engine.api.calls import current_call, operation
from emberglass_engine.api.locations import located_partitions
from emberglass_engine.api.pickling import largest_variable, pickle_functions
from emberglass_engine.api.rdd_actions import Merge
from emberglass_engine.api.rdd_narrow import Function
from emberglass_engine.api.rdd_sampling import Sampling
from emberglass_engine.lineage.batching import PartitionedRDD, PartitionInRounds
from emberglass_engine.lineage.coalescer import group_partitions
from emberglass_engine.lineage.narrow import CoalescedRDD, Sharing, UnionRDD
from emberglass_engine.lineage.partitioner import KeyRanges, Partitioner, portable_hash
from emberglass_engine.lineage.rdd import RDD as Node
from emberglass_engine.lineage.shuffled import CoPartitionedRDD, RepartitionedRDD, ShuffledRDD
from emberglass_engine.scheduler.stage import shuffles_of
from emberglass_engine.shuffle import aggregator as merging
from emberglass_engine.shuffle.plan import AggregateByKey, RoundRobin, ShufflePlan, SortByKey
from emberglass_engine.worker import routines

Hash = Callable[[Any], int]

_SAMPLES_PER_PARTITION = 20
_REPARTITION_BATCH = 10


def unchanged(x: Any) -> Any:
    return x


class WideTransformations(Sampling):
    @operation
    def partitionBy(self, numPartitions: int | None, partitionFunc: Hash = portable_hash) -> Self:
        """Move each pair to partition `partitionFunc(key) % numPartitions`, and remember that."""
        partitioner = self._partitioner(numPartitions, partitionFunc)
        if self.partitioner == partitioner:
            return self
        node = self._shuffle(self._snapshot(), PartitionInRounds(partitioner), partitioner, PartitionedRDD)
        return self._wrap(node, partitioner)

    @operation
    def repartition(self, numPartitions: int) -> Self:
        """Deal the records out into `numPartitions` partitions, ten at a time, with a shuffle."""
        return self.coalesce(numPartitions, shuffle=True)

    @operation
    def coalesce(self, numPartitions: int, shuffle: bool = False) -> Self:
        """Join partitions to get fewer. To get more, a shuffle is needed."""
        partitions = _positive(numPartitions)
        if not shuffle:
            parent = self._node
            locate = partial(located_partitions, self.ctx._runner.backend, parent)
            return self._wrap(
                CoalescedRDD(self._new_step(), parent, lambda: group_partitions(locate(), partitions))
            )
        plan = RoundRobin(partitions, min(_REPARTITION_BATCH, self.ctx._batch_size or _REPARTITION_BATCH))
        node = RepartitionedRDD(self._new_step(), self._snapshot(), _pickled(plan), partitions)
        node.batch_size = plan.batch_size
        return self._wrap(self._tracked(node))

    @operation
    def reduceByKey(
        self, func: Merge, numPartitions: int | None = None, partitionFunc: Hash = portable_hash
    ) -> Self:
        """Merge the values of each key with `func`, both before and after the shuffle.

        >>> pairs = sc.parallelize([("a", 1), ("b", 1), ("a", 1)])
        >>> sorted(pairs.reduceByKey(lambda x, y: x + y).collect())
        [('a', 2), ('b', 1)]
        """
        return self._by_key(merging.Combine(None, func, func), numPartitions, partitionFunc)

    @operation
    def combineByKey(
        self,
        createCombiner: Function,
        mergeValue: Merge,
        mergeCombiners: Merge,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
    ) -> Self:
        """For each key: make a total from a value, add values to it, and merge totals after the shuffle."""
        combine = merging.Combine(createCombiner, mergeValue, mergeCombiners)
        return self._by_key(combine, numPartitions, partitionFunc)

    @operation
    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Merge,
        combFunc: Merge,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
    ) -> Self:
        """aggregate() for each key, starting from a copy of `zeroValue` in each partition."""
        create = merging.FromZero(zeroValue, seqFunc)
        return self.combineByKey(create, seqFunc, combFunc, numPartitions, partitionFunc)

    @operation
    def foldByKey(
        self,
        zeroValue: Any,
        func: Merge,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
    ) -> Self:
        """fold() for each key."""
        return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)

    @operation
    def groupByKey(self, numPartitions: int | None = None, partitionFunc: Hash = portable_hash) -> Self:
        """Gather the values of each key. All of them cross the shuffle, so for totals use reduceByKey()."""
        return self._by_key(merging.Group(), numPartitions, partitionFunc)

    @operation
    def groupBy(
        self, f: Function, numPartitions: int | None = None, partitionFunc: Hash = portable_hash
    ) -> Self:
        """Gather the records that have the same `f(record)`."""
        return self.keyBy(f).groupByKey(numPartitions, partitionFunc)

    @operation
    def distinct(self, numPartitions: int | None = None) -> Self:
        """Each record once."""
        partitioner = self._partitioner(numPartitions, portable_hash)
        node = self._shuffle(self._snapshot(), AggregateByKey(partitioner, merging.Distinct()), partitioner)
        node.partitioner = None  # its records are not pairs
        return self._wrap(node, pipelined=True)

    @operation
    def join(self, other: Self, numPartitions: int | None = None) -> Self:
        """`(key, (mine, theirs))` for each two pairs that share a key.

        >>> sc.parallelize([("a", 1), ("b", 2)]).join(sc.parallelize([("a", "x")])).collect()
        [('a', (1, 'x'))]
        """
        return self._together([other], merging.Join(keep_left=False, keep_right=False), numPartitions)

    @operation
    def leftOuterJoin(self, other: Self, numPartitions: int | None = None) -> Self:
        """Like join(), and a key that the other RDD lacks stays, with None."""
        return self._together([other], merging.Join(keep_left=True, keep_right=False), numPartitions)

    @operation
    def rightOuterJoin(self, other: Self, numPartitions: int | None = None) -> Self:
        """Like join(), and a key that this RDD lacks stays, with None."""
        return self._together([other], merging.Join(keep_left=False, keep_right=True), numPartitions)

    @operation
    def fullOuterJoin(self, other: Self, numPartitions: int | None = None) -> Self:
        """Like join(), and a key that either RDD lacks stays, with None."""
        return self._together([other], merging.Join(keep_left=True, keep_right=True), numPartitions)

    @operation
    def cogroup(self, other: Self, numPartitions: int | None = None) -> Self:
        """`(key, (my values, their values))` for each key of either RDD."""
        return self._together([other], merging.CoGroup(2), numPartitions)

    @operation
    def groupWith(self, other: Self, *others: Self) -> Self:
        """cogroup() for any number of RDDs."""
        return self._together([other, *others], merging.CoGroup(2 + len(others)), None)

    @operation
    def subtractByKey(self, other: Self, numPartitions: int | None = None) -> Self:
        """The pairs whose key the other RDD does not have."""
        return self._together([other], merging.Subtract(), numPartitions)

    @operation
    def subtract(self, other: Self, numPartitions: int | None = None) -> Self:
        """The records that the other RDD does not have."""
        self._require_rdd(other)
        return self._then("asKey").subtractByKey(other._then("asKey"), numPartitions).keys()

    @operation
    def intersection(self, other: Self) -> Self:
        """The records that both RDDs have, once each."""
        both = self._together([other], merging.Intersect(), None, share="none")
        both.partitioner = both._base.partitioner = None  # its records are not pairs
        return both

    @operation
    def sortByKey(
        self, ascending: bool = True, numPartitions: int | None = None, keyfunc: Function = unchanged
    ) -> Self:
        """Sort the pairs by key. Two jobs run at once, to count and to sample, and so choose the ranges."""
        key = None if keyfunc is unchanged else keyfunc
        partitions = self._partitioner(numPartitions, portable_hash).numPartitions
        if partitions == 1:
            whole = self.coalesce(1) if self.getNumPartitions() > 1 else self
            return whole._sort_in_place(SortByKey(Partitioner(1, portable_hash), ascending, key))
        if (total := self.count()) == 0:
            return self
        fraction = min(partitions * _SAMPLES_PER_PARTITION / total, 1.0)
        keys = sorted(self.sample(False, fraction, 1).keys().collect(), key=key)
        bounds = [keys[len(keys) * i // partitions] for i in range(1, partitions)]
        return self.repartitionAndSortWithinPartitions(
            partitions, KeyRanges(bounds, ascending, key), ascending, keyfunc
        )

    @operation
    def sortBy(self, keyfunc: Function, ascending: bool = True, numPartitions: int | None = None) -> Self:
        """Sort the records by `keyfunc(record)`.

        >>> sc.parallelize(["ccc", "a", "bb"]).sortBy(len).collect()
        ['a', 'bb', 'ccc']
        """
        return self.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()

    @operation
    def repartitionAndSortWithinPartitions(
        self,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
        ascending: bool = True,
        keyfunc: Function = unchanged,
    ) -> Self:
        """partitionBy(), and then sort each partition by key."""
        partitioner = self._partitioner(numPartitions, partitionFunc)
        plan = SortByKey(partitioner, ascending, None if keyfunc is unchanged else keyfunc)
        if self.partitioner == partitioner:
            return self._sort_in_place(plan)
        return self._wrap(self._shuffle(self._snapshot(), plan, partitioner), partitioner, pipelined=True)

    @operation
    def treeAggregate(self, zeroValue: Any, seqOp: Merge, combOp: Merge, depth: int = 2) -> Any:
        """Like aggregate(). With many partitions, workers merge the totals in up to `depth` rounds."""
        _check_depth(depth)
        if self.getNumPartitions() == 0:
            return zeroValue
        return self._then("gathering", partial(routines.fold, seqOp, zeroValue))._merge_in_rounds(
            combOp, depth
        )

    @operation
    def treeReduce(self, f: Merge, depth: int = 2) -> Any:
        """Like reduce(). With many partitions, workers merge the results in up to `depth` rounds."""
        _check_depth(depth)
        if self.getNumPartitions() == 0:
            raise ValueError("Cannot reduce empty RDD.")
        return self._then("gathering", partial(routines.reduce, f))._merge_in_rounds(f, depth)

    def _merge_in_rounds(self, merge: Merge, depth: int) -> Any:
        partitions: float = self.getNumPartitions()
        fan_in = max(math.ceil(partitions ** (1 / depth)), 2)
        totals = self
        while partitions > fan_in + partitions / fan_in:
            partitions /= fan_in
            keyed = totals._then("streaming", partial(routines.key_by_partition, int(partitions)))
            totals = keyed.reduceByKey(merge, int(partitions)).values()
        return totals.reduce(merge)

    def _partitioner(self, partitions: int | None, function: Hash, default: int | None = None) -> Partitioner:
        if partitions is not None:
            return Partitioner(_positive(partitions), function)
        if self.ctx._conf.contains("spark.default.parallelism"):
            return Partitioner(self.ctx.defaultParallelism, function)
        return Partitioner(self.getNumPartitions() if default is None else default, function)

    def _by_key(self, aggregator: merging.Aggregator, partitions: int | None, function: Hash) -> Self:
        return self._aggregate(
            self._snapshot(), self.partitioner, aggregator, self._partitioner(partitions, function)
        )

    def _together(
        self,
        others: Sequence[Self],
        aggregator: merging.Aggregator,
        partitions: int | None,
        share: Sharing = "leading",
    ) -> Self:
        """Several RDDs are merged by key as their union."""
        for other in others:
            self._require_rdd(other)
        union = UnionRDD(
            self._new_step(), [rdd._snapshot() for rdd in (self, *others)], self.ctx._batch_size, share
        )
        aligned = union.partitioner and all(other.partitioner == self.partitioner for other in others)
        wanted = self._partitioner(partitions, portable_hash, default=len(union.partitions))
        return self._aggregate(union, self.partitioner if aligned else None, aggregator, wanted)

    def _aggregate(
        self, parent: Node, present: Partitioner | None, aggregator: merging.Aggregator, wanted: Partitioner
    ) -> Self:
        plan = AggregateByKey(wanted, aggregator)
        if present == wanted:
            return self._wrap(
                CoPartitionedRDD(self._new_step(), parent, _pickled(plan)), wanted, pipelined=True
            )
        return self._wrap(self._shuffle(parent, plan, wanted), wanted, pipelined=True)

    def _sort_in_place(self, plan: SortByKey) -> Self:
        node = CoPartitionedRDD(self._new_step(), self._snapshot(), _pickled(plan))
        return self._wrap(node, self.partitioner, pipelined=True)

    def _shuffle(
        self, parent: Node, plan: ShufflePlan, partitioner: Partitioner, kind: type[ShuffledRDD] = ShuffledRDD
    ) -> Node:
        pickled = _pickled(plan)
        node = kind(self._new_step(), parent, pickled, partitioner.numPartitions)
        node.partitioner = partitioner
        node.largest_variable = largest_variable(plan.functions(), pickled)
        return self._tracked(node)

    def _tracked(self, node: Node) -> Node:
        self.ctx._kept.track_shuffle(*shuffles_of([node]))
        return node


def _pickled(plan: ShufflePlan) -> bytes:
    return pickle_functions(plan, ((current_call(), function) for function in plan.functions()))


def _positive(partitions: int) -> int:
    if not hasattr(partitions, "__index__") or partitions <= 0:
        raise ValueError(f"Number of partitions must be positive and whole, not {partitions!r}.")
    return index(partitions)


def _check_depth(depth: int) -> None:
    if depth < 1:
        raise ValueError(f"Depth cannot be smaller than 1 but got {depth}.")

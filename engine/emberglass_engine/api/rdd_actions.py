"""Actions: each runs a job, and brings a result to the driver."""

import functools
import heapq
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.util import fail_on_stopiteration

from emberglass_engine.api.calls import current_call, operation
from emberglass_engine.api.rdd_narrow import Function, NarrowTransformations
from emberglass_engine.worker import routines
from emberglass_engine.worker.record_text import record_text

Merge = Callable[[Any, Any], Any]


def merge_results(merge: Merge, results: list[Any]) -> Any:
    if not results:
        raise ValueError("Can not reduce() empty RDD")
    return functools.reduce(fail_on_stopiteration(merge), results)


class Actions(NarrowTransformations):
    @operation
    def collect(self) -> list[Any]:
        """All the records, as a list on the driver. For a large RDD, use take()."""
        return self._collect()

    @operation
    def collectAsMap(self) -> dict[Any, Any]:
        """All the pairs, as a dict. Of the values of a repeated key, the last one stays."""
        records = self._collect()
        unread = iter(records)
        try:
            return dict(unread)
        except (TypeError, ValueError) as error:
            record = record_text(records[-1 - operator.length_hint(unread)])
            needs = (
                "keys that can be hashed, such as tuples"
                if "unhashable" in str(error)
                else "(key, value) pairs"
            )
            kind = PySparkTypeError if isinstance(error, TypeError) else PySparkValueError
            raise kind(f"collectAsMap() needs {needs}.\n  The record: {record}") from None

    @operation
    def collectWithJobGroup(
        self, groupId: str, description: str, interruptOnCancel: bool = False
    ) -> list[Any]:
        """collect() in a job group. Deprecated: call sc.setJobGroup() first."""
        warnings.warn("collectWithJobGroup is deprecated; use sc.setJobGroup", FutureWarning, stacklevel=3)
        self.ctx.setJobGroup(groupId, description, interruptOnCancel)
        return self._collect()

    @operation
    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        """The records one by one, with a job for each partition, so the driver holds only one at a time.

        With `prefetchPartitions`, the next partition is computed while this one is read.
        """
        self._node  # noqa: B018 - the functions take their values now
        partitions = range(self.getNumPartitions())

        @operation
        def toLocalIterator(partition: int) -> list[Any]:
            return self._collect([partition])

        if not prefetchPartitions:
            return chain.from_iterable(map(toLocalIterator, partitions))
        from emberglass_engine.api.threads import one_ahead

        return chain.from_iterable(one_ahead(toLocalIterator, partitions, current_call()))

    @operation
    def take(self, num: int) -> list[Any]:
        """The first `num` records. It tries one partition, then more in further jobs until it has enough."""
        records: list[Any] = []
        partitions, scanned = self.getNumPartitions(), 0
        while len(records) < num and scanned < partitions:
            batch = 4 * scanned or 1
            if records:
                # Half as many again as the partitions so far suggest.
                batch = min(max(int(1.5 * num * scanned / len(records)) - scanned, 1), batch)
            first = partial(routines.first_records, num - len(records))
            taking = self._then("streaming", first, action=True)
            records += taking._collect(range(scanned, min(scanned + batch, partitions)))
            scanned += batch
        return records[:num]

    @operation
    def first(self) -> Any:
        """The first record."""
        for record in self.take(1):
            return record
        raise ValueError("RDD is empty")

    @operation
    def isEmpty(self) -> bool:
        """Whether there are no records at all."""
        return not self.take(1)

    @operation
    def count(self) -> int:
        """The number of records."""
        return sum(self._act(routines.count_records))

    @operation
    def sum(self) -> Any:
        """The sum of the records."""
        return functools.reduce(operator.add, self._act(routines.add_up), 0)

    @operation
    def reduce(self, f: Merge) -> Any:
        """Merge all records with `f`: within each partition, then on the driver.

        `f` must be associative and commutative, or the result depends on the partitioning.

        >>> sc.parallelize([1, 2, 3, 4], 2).reduce(lambda a, b: a + b)
        10
        """
        return merge_results(f, self._act(partial(routines.reduce, f)))

    @operation
    def fold(self, zeroValue: Any, op: Merge) -> Any:
        """Like reduce(), starting from `zeroValue` in every partition and once more on the driver."""
        return self.aggregate(zeroValue, op, op)

    @operation
    def aggregate(self, zeroValue: Any, seqOp: Merge, combOp: Merge) -> Any:
        """Like fold(), with `seqOp` to add a record to a total, and `combOp` to merge two totals."""
        return merge_results(combOp, [zeroValue, *self._act(partial(routines.fold, seqOp, zeroValue))])

    @operation
    def max(self, key: Function | None = None) -> Any:
        """The largest record, by `key` if one is given."""
        return merge_results(partial(max, key=key), self._act(partial(routines.extreme, max, key)))

    @operation
    def min(self, key: Function | None = None) -> Any:
        """The smallest record, by `key` if one is given."""
        return merge_results(partial(min, key=key), self._act(partial(routines.extreme, min, key)))

    @operation
    def top(self, num: int, key: Function | None = None) -> list[Any]:
        """The `num` largest records, largest first."""
        best = self._act(partial(routines.best_records, True, num, key))
        return list(merge_results(lambda a, b: heapq.nlargest(num, a + b, key=key), best))

    @operation
    def takeOrdered(self, num: int, key: Function | None = None) -> list[Any]:
        """The `num` smallest records, smallest first."""
        if num < 0:
            raise ValueError("top N cannot be negative.")
        if num == 0 or self.getNumPartitions() == 0:
            return []
        best = self._act(partial(routines.best_records, False, int(num), key))
        return list(merge_results(lambda a, b: heapq.nsmallest(int(num), a + b, key=key), best))

    @operation
    def countByValue(self) -> dict[Any, int]:
        """How often each record occurs, as a dict on the driver."""
        return _merge_tables(operator.add, self._act(routines.count_values))

    @operation
    def countByKey(self) -> dict[Any, int]:
        """How many pairs each key has, as a dict on the driver."""
        return self.keys().countByValue()

    @operation
    def reduceByKeyLocally(self, func: Merge) -> dict[Any, Any]:
        """Like reduceByKey(), with no shuffle: the driver does the last merging, into a dict."""
        return _merge_tables(func, self._act(partial(routines.reduce_by_key, func)))

    @operation
    def lookup(self, key: Any) -> list[Any]:
        """The values of one key. With a partitioner, only that key's partition is read."""
        values = self.filter(partial(routines.has_key, key)).values()
        values._step.action, values._step.internal = True, False
        if self.partitioner is None:
            return values._collect()
        return values._collect([self.ctx._runner.ask_worker(self.partitioner, key)])

    @operation
    def foreach(self, f: Function) -> None:
        """Call `f` on each record, in the workers, for what it does rather than what it returns."""
        self.map(f)._act(routines.discard)

    @operation
    def foreachPartition(self, f: Callable[[Iterable[Any]], Any]) -> None:
        """Call `f` once per partition, in the workers, with an iterator over its records."""
        self._act(partial(routines.visit_partition, f))


def _merge_tables(merge: Merge, tables: list[dict[Any, Any]]) -> dict[Any, Any]:
    def merge_into(total: dict[Any, Any], table: dict[Any, Any]) -> dict[Any, Any]:
        for key, value in table.items():
            total[key] = merge(total[key], value) if key in total else value
        return total

    merged: dict[Any, Any] = merge_results(merge_into, tables)
    return merged

"""The three kinds of shuffle, each as a map side and a reduce side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.lineage.narrow import UnionRDD
from emberglass_engine.lineage.templates import WATCH, Template
from emberglass_engine.serializer import batches_of
from emberglass_engine.shuffle.aggregator import Aggregator, Table
from emberglass_engine.shuffle.block import Block
from emberglass_engine.shuffle.columns import Column, as_list, items
from emberglass_engine.shuffle.marks import Marks
from emberglass_engine.shuffle.sort import sort_blocks
from emberglass_engine.shuffle.spill import drain, merge_blocks
from emberglass_engine.worker.blame import blame
from emberglass_engine.worker.meter import Spy, Trail

if TYPE_CHECKING:
    from emberglass_engine.lineage.partitioner import Partitioner
    from emberglass_engine.lineage.rdd import RDD
    from emberglass_engine.worker.task import Task

Placed = tuple[Block, Column]  # with the reducer of each entry
Finished = tuple[Iterator[Any], Trail]

# A reducer loads a block whole, on top of what it holds, so a map task writes before memory is full.
_MAP_SHARE = 0.33
_BLOCK_RECORDS = 1 << 17  # how many a map task gathers before it writes, if it has nothing to merge
_SPLIT_PAIR = Template("byKey", "key, value = {x}\n{keys}.append(key)\n{values}.append(value)")


class ShufflePlan:
    combines = False

    def map_side(self, rdd: RDD, partition: int, task: Task, marks: list[Any]) -> Iterator[Placed]:
        """Also adds a mark to `marks` for each record that the task captures."""
        raise NotImplementedError

    def reduce_side(self, blocks: Iterator[Block], marks: Marks, partition: int, task: Task) -> Finished:
        raise NotImplementedError

    def in_place(self, rdd: RDD, partition: int, task: Task) -> Finished:
        """Both sides at once, for a partition that has the right keys already."""
        raise NotImplementedError

    def size(self, block: Block) -> int:
        return len(block.values)

    def records(self, block: Block) -> Iterable[Any]:
        """The block as the user would write it."""
        return zip(items(block.keys), items(block.values), strict=True)

    def functions(self) -> tuple[Any, ...]:
        return ()


class AggregateByKey(ShufflePlan):
    """reduceByKey, groupByKey, distinct, joins: merge on the map side, and again after the shuffle."""

    def __init__(self, partitioner: Partitioner, aggregator: Aggregator) -> None:
        self.partitioner, self.aggregator = partitioner, aggregator
        self.combines = aggregator.combines

    def map_side(self, rdd: RDD, partition: int, task: Task, marks: list[Any]) -> Iterator[Placed]:
        blocks = chain.from_iterable(
            map(self.aggregator.pieces, self._aggregate(rdd, partition, task, marks))
        )
        for block in map(Block.packed, blocks):
            yield block, self.partitioner.place(block.keys)

    def reduce_side(self, blocks: Iterator[Block], marks: Marks, partition: int, task: Task) -> Finished:
        return merge_blocks(map(Block.as_lists, blocks), self.aggregator, task), marks.by_key(self.aggregator)

    def in_place(self, rdd: RDD, partition: int, task: Task) -> Finished:
        keys: list[Any] = []
        records = merge_blocks(self._aggregate(rdd, partition, task, keys), self.aggregator, task)
        marks = Marks(
            [(rdd.step_id, partition, keys)] if task.watch.meter_of(rdd, partition).saw_all else None
        )
        return records, marks.by_key(self.aggregator)

    def _aggregate(self, rdd: RDD, partition: int, task: Task, keys: list[Any]) -> Iterator[Block]:
        def note_key(side: int, record: Any) -> None:
            if not self.aggregator.takes_pairs:
                keys.append((side, record))
            elif isinstance(record, tuple | list | str) and record:
                keys.append((side, record[0]))
            else:
                keys.append(None)  # looking into it might use it up

        sides: Iterable[tuple[int, Iterator[Any]]]
        if self.aggregator.sides > 1:
            assert isinstance(rdd, UnionRDD)
            sides = rdd.sides(partition, task)
        else:
            sides = [(0, rdd.iterator(partition, task))]
        for side, records in sides:
            table: Table = {}
            gauge = task.memory.gauge(_MAP_SHARE)
            loop = Loop.over(records).then(WATCH, Spy(partial(note_key, side), task.watch.limit))
            for size in self.aggregator.add(table, loop).in_stretches(gauge.stretches()):
                if gauge.is_full(size):
                    yield from drain(table, side, sliced=True)
            yield from drain(table, side, sliced=gauge.is_large)

    def size(self, block: Block) -> int:
        return self.aggregator.size(block)

    def records(self, block: Block) -> Iterable[Any]:
        return super().records(block) if self.aggregator.takes_pairs else items(block.keys)

    def functions(self) -> tuple[Any, ...]:
        return self.aggregator.functions()


class PartitionByKey(ShufflePlan):
    """partitionBy: every pair moves to its key's partition."""

    def __init__(self, partitioner: Partitioner) -> None:
        self.partitioner = partitioner

    def map_side(self, rdd: RDD, partition: int, task: Task, marks: list[Any]) -> Iterator[Placed]:
        for block in map(Block.packed, _columns(rdd.iterator(partition, task), task)):
            places = self.partitioner.place(block.keys)
            marks += as_list(places[: task.watch.limit])
            yield block, places

    def reduce_side(self, blocks: Iterator[Block], marks: Marks, partition: int, task: Task) -> Finished:
        return chain.from_iterable(map(self.records, blocks)), marks.in_arrival_order(partition)


def _columns(records: Iterator[Any], task: Task) -> Iterator[Block]:
    keys: list[Any] = []
    values: list[Any] = []
    gauge = task.memory.gauge(_MAP_SHARE)
    loop = Loop.over(records).then(_SPLIT_PAIR, keys=keys, values=values)
    for size in loop.in_stretches(gauge.stretches()):
        if len(keys) >= _BLOCK_RECORDS or gauge.is_full(size):
            yield Block(keys.copy(), values.copy())
            del keys[:], values[:]
    if keys:
        yield Block(keys, values)


class SortByKey(PartitionByKey):
    """The same, and then each partition is sorted."""

    def __init__(
        self, partitioner: Partitioner, ascending: bool, keyfunc: Callable[[Any], Any] | None
    ) -> None:
        super().__init__(partitioner)
        self.ascending, self.keyfunc = ascending, keyfunc

    def reduce_side(self, blocks: Iterator[Block], marks: Marks, partition: int, task: Task) -> Finished:
        pairs, order = sort_blocks(blocks, self.keyfunc, self.ascending, task)
        return pairs, marks.reordered(partition, order)

    def in_place(self, rdd: RDD, partition: int, task: Task) -> Finished:
        # With no shuffle to cross, a record stays as it is, even if it is a list or has three items.
        blocks = _columns(map(_keyed, rdd.iterator(partition, task)), task)
        pairs, order = sort_blocks(blocks, self.keyfunc, self.ascending, task)
        meter = task.watch.meter_of(rdd, partition)
        marks = Marks([(meter.step, partition, [partition] * meter.count)] if meter.saw_all else None)
        return map(itemgetter(1), pairs), marks.reordered(partition, order)

    def functions(self) -> tuple[Any, ...]:
        return (self.keyfunc,)


def _keyed(record: Any) -> tuple[Any, Any]:
    try:
        return record[0], record
    except Exception as error:
        blame(error, record=record, kind="byKey")
        raise


class RoundRobin(ShufflePlan):
    """repartition: batches are dealt out in turn, from a first partition that depends on the map task."""

    def __init__(self, partitions: int, batch_size: int) -> None:
        self.partitions, self.batch_size = partitions, batch_size

    def map_side(self, rdd: RDD, partition: int, task: Task, marks: list[Any]) -> Iterator[Placed]:
        from emberglass_engine.shuffle.xorshift import XORShiftRandom

        if rdd.batch_size == self.batch_size and not rdd.serializer:
            batches = rdd.batches(partition, task)
        else:
            batches = batches_of(rdd.iterator(partition, task), self.batch_size)
        dealt = XORShiftRandom(partition).next_int(self.partitions) + 1
        for size in task.memory.gauge().stretches():
            if not (hand := list(islice(batches, size))):
                break
            places = [turn % self.partitions for turn in range(dealt, dealt + len(hand))]
            dealt += len(hand)
            per_record = (place for place, batch in zip(places, hand, strict=True) for _ in batch)
            marks += islice(per_record, task.watch.limit)
            yield Block([None] * len(hand), hand), places

    def reduce_side(self, blocks: Iterator[Block], marks: Marks, partition: int, task: Task) -> Finished:
        return chain.from_iterable(map(self.records, blocks)), marks.in_arrival_order(partition)

    def size(self, block: Block) -> int:
        return sum(map(len, block.values))

    def records(self, block: Block) -> Iterable[Any]:
        return chain.from_iterable(block.values)

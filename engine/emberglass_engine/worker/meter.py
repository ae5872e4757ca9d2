"""Counts the records that each step puts out, and captures the first of them when asked to.

Counting costs no Python call per record: a C iterator is used up in step with the records.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, islice, repeat
from operator import length_hint
from typing import TYPE_CHECKING, Any

from emberglass_engine.events import CapturedRecord, RecordId, StepRun
from emberglass_engine.worker.record_text import record_text

if TYPE_CHECKING:
    from emberglass_engine.lineage.rdd import RDD

Origins = tuple[RecordId, ...] | None
# Given a record and its position in the step's output, says which records it came from.
Trail = Callable[[int, Any], Origins]

_RANGE_ITERATOR = type(iter(range(0)))


def hidden(position: int, record: Any) -> Origins:
    return None


def from_source(position: int, record: Any) -> Origins:
    return ()


class WatchedRange(chain[int]):
    """A loop can do the watching itself, and then take the numbers with nothing in between."""

    meter: Meter
    numbers: Iterator[int]


class Meter:
    """On one step's output, for one partition."""

    def __init__(self, step: int, partition: int, trail: Trail, limit: int) -> None:
        self.step, self.partition = step, partition
        self.counted = 0  # by a loop that does its own counting
        self.ended = False  # whether the step was read to its end
        self.captured: list[CapturedRecord] = []
        self.open = limit > 0  # until a record passes that it has no room for
        self._trail, self._limit = trail, limit
        self._ticks = repeat(True, sys.maxsize)
        self._unread: Iterable[Any] = ()
        self._same = self

    def wrap(self, records: Iterator[Any]) -> Iterator[Any]:
        first = self._watch_first(records) if self.open else ()
        if type(records) is _RANGE_ITERATOR and not self.count:
            self.counted, self._unread = length_hint(records), records
            self.ended = True  # if nothing is left unread
            if not self.open:
                return records
            watched = WatchedRange(first, records)
            watched.meter, watched.numbers = self, records
            return watched
        self.ended = False
        return compress(chain(first, records, self._end()), self._ticks)

    def _watch_first(self, records: Iterator[Any]) -> Iterator[Any]:
        for record in islice(records, self._limit + 1):
            self.see(record)
            yield record

    def _end(self) -> Iterator[Any]:
        self.ended = True
        yield from ()

    def wrap_lists(self, lists: Iterable[Sequence[Any]]) -> Iterator[Any]:
        """The records of lists or ranges, whose own iterators know how many are left."""
        if self.open:
            return self.wrap(chain.from_iterable(lists))

        def begin(records: Sequence[Any]) -> Iterator[Any]:
            self.counted += len(records)
            self._unread = iter(records)
            return self._unread

        return chain.from_iterable(map(begin, chain(lists, self._end())))

    def wrap_batches(self, batches: Iterable[list[Any]]) -> Iterator[list[Any]]:
        for batch in batches:
            counted = list(self.wrap(iter(batch)))
            self.ended = False
            yield counted
        self.ended = True

    def count_as(self, other: Meter) -> None:
        """For a step that puts out one record for each that it takes in."""
        self._same = other._same

    def see(self, record: Any) -> None:
        position = len(self.captured)
        if position < self._limit:
            self.captured.append(CapturedRecord(record_text(record), self._trail(position, record)))
        else:
            self.open = False

    @property
    def count(self) -> int:
        meter = self._same
        return meter.counted - length_hint(meter._unread) + sys.maxsize - length_hint(meter._ticks)

    @property
    def is_complete(self) -> bool:
        return self.ended and not length_hint(self._unread)

    @property
    def saw_all(self) -> bool:
        return self.open

    def latest(self, position: int, record: Any) -> Origins:
        """The trail of a step that is working on the record that passed here last."""
        return (RecordId(self.step, self.partition, len(self.captured) - 1),) if self.open else None

    def everything(self, position: int, record: Any) -> Origins:
        ids = (RecordId(self.step, self.partition, i) for i in range(len(self.captured)))
        return tuple(ids) if self.open else None


class Spy(Meter):
    """Shows the first records to a function, and belongs to no step."""

    def __init__(self, see: Callable[[Any], None] = lambda record: None, limit: int = 0) -> None:
        super().__init__(-1, -1, hidden, limit)
        self._show = see

    def see(self, record: Any) -> None:
        self._show(record)
        self._limit -= 1
        self.open = self._limit > 0


class Watch:
    """All the meters of one task. Up to `limit` records of a step are captured, if that is all of them."""

    def __init__(self, first: int, limit: int) -> None:
        self.first, self.limit = first, limit
        self._newest: dict[tuple[int, int], Meter] = {}
        self._first: dict[tuple[int, int], Meter] = {}

    def meter(self, step: int, partition: int, trail: Trail) -> Meter:
        meter = self._newest[step, partition] = Meter(step, partition, trail, self.limit)
        # A cartesian reads one partition many times over. The first time is the one to report.
        self._first.setdefault((step, partition), meter)
        return meter

    def meter_of(self, rdd: RDD, partition: int) -> Meter:
        return self._newest[rdd.step_id, partition]

    def in_order(self, parts: Sequence[tuple[RDD, int]]) -> Trail:
        """The trail of a step that hands on these partitions, one after the other."""

        def trail(position: int, record: Any) -> Origins:
            for rdd, partition in parts:
                meter = self._first[rdd.step_id, partition]  # a self-join reads it twice
                if position < len(meter.captured):
                    return (RecordId(meter.step, partition, position),)
                if not meter.saw_all:
                    break
                position -= len(meter.captured)
            return None

        return trail

    def side_by_side(self, parts: Sequence[tuple[RDD, int]]) -> Trail:
        return lambda position, _: tuple(RecordId(rdd.step_id, index, position) for rdd, index in parts)

    def runs(self) -> tuple[StepRun, ...]:
        return tuple(
            StepRun(
                *key,
                meter.count,
                tuple(meter.captured[: None if meter.saw_all else self.first]),
                meter.is_complete,
            )
            for key, meter in self._first.items()
        )

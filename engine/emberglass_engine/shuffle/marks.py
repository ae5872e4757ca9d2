"""Follows captured records across a shuffle.

A map task that captured all of its input leaves a mark for each record: its side and key if the shuffle
merges by key, or else the reducer that it went to. From those a reducer can say where its records came from.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from emberglass_engine.events import RecordId
from emberglass_engine.shuffle.aggregator import Aggregator
from emberglass_engine.worker.meter import Origins, Trail, hidden

MapMarks = tuple[int, int, list[Any]]  # step, partition, and a mark per record


class Marks:
    def __init__(self, maps: Iterable[MapMarks] | None) -> None:
        self.known = maps is not None
        self._marked = [
            (RecordId(step, partition, position), mark)
            for step, partition, marks in maps or ()
            for position, mark in enumerate(marks)
        ]

    def by_key(self, aggregator: Aggregator) -> Trail:
        """A result comes from records with its key; the aggregator knows which of them."""
        if not self.known or any(mark is None for _, mark in self._marked):
            return hidden
        origins: dict[Any, list[list[RecordId]]] = defaultdict(lambda: [[] for _ in range(aggregator.sides)])
        for record_id, (side, key) in self._marked:
            origins[key][side].append(record_id)
        turns: dict[Any, Iterator[int]] = defaultdict(count)

        def trail(position: int, record: Any) -> Origins:
            key = record[0] if aggregator.takes_pairs else record
            return tuple(aggregator.sources(origins[key], next(turns[key]))) or None

        return trail

    def in_arrival_order(self, reducer: int) -> Trail:
        if not self.known:
            return hidden
        arrivals = self._arrivals(reducer)
        return lambda position, _: (arrivals[position],)

    def reordered(self, reducer: int, order: Sequence[int] | None) -> Trail:
        """For a sort: `order` says at which position each result arrived."""
        if not self.known or order is None:
            return hidden
        arrivals = self._arrivals(reducer)
        return lambda position, _: (arrivals[order[position]],)

    def _arrivals(self, reducer: int) -> list[RecordId]:
        return [record_id for record_id, target in self._marked if target == reducer]

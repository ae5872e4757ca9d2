"""Folds the query events into one frozen record for each query."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from emberglass_engine.bus import ListenerBus, bus
from emberglass_engine.events import ContextStarted, ContextStopped, Event
from emberglass_engine.sql import events

RETAINED_QUERIES = 1000


@dataclass(frozen=True, slots=True)
class QueryRecord:
    start: events.QueryStart
    end: events.QueryEnd | None = None
    plans: events.QueryPlans | None = None
    runs: tuple[events.OperatorRun, ...] | None = None
    complete: bool = False  # nothing more will be learned

    @property
    def id(self) -> int:
        return self.start.query

    @property
    def seconds(self) -> float | None:
        return None if self.end is None else self.end.time - self.start.time


class QueryHistory:
    def __init__(self) -> None:
        self.queries: dict[int, QueryRecord] = {}  # by id, oldest first
        self.cached: dict[int, events.CachedFrame] = {}
        self.updated: ListenerBus[QueryRecord] = ListenerBus()  # each new version of a record
        self._changed = threading.Condition()

    @contextmanager
    def recording(self) -> Iterator[list[int]]:
        """Collect the id of every query that starts inside the block."""
        ids: list[int] = []

        def note(event: Event) -> None:
            if isinstance(event, events.QueryStart):
                ids.append(event.query)

        bus.subscribe(note)
        try:
            yield ids
        finally:
            bus.unsubscribe(note)

    def wait(self, query: int, timeout: float | None = None) -> QueryRecord:
        """The record, once it is complete or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self.queries[query].complete, timeout)
            return self.queries[query]

    def __call__(self, event: Event) -> None:
        match event:
            case events.QueryStart() | events.QueryEnd() | events.QueryPlanned() | events.QueryMeasured():
                with self._changed:
                    record = self._fold(event)
                    self._changed.notify_all()
                if record:
                    self.updated.post(record)
            case events.FrameCached():
                self.cached[event.frame.id] = event.frame
            case events.FrameUncached():
                self.cached.pop(event.frame, None)
            case ContextStarted() | ContextStopped():
                self.cached = {}

    def _fold(
        self, event: events.QueryStart | events.QueryEnd | events.QueryPlanned | events.QueryMeasured
    ) -> QueryRecord | None:
        if isinstance(event, events.QueryStart):
            record = QueryRecord(event)
            if len(self.queries) >= RETAINED_QUERIES:
                del self.queries[next(iter(self.queries))]
        elif (earlier := self.queries.get(event.query)) is None:
            return None
        elif isinstance(event, events.QueryEnd):
            record = replace(earlier, end=event, complete=not earlier.start.detailed)
        elif isinstance(event, events.QueryPlanned):
            record = replace(earlier, plans=event.plans)
        else:
            record = replace(earlier, runs=event.runs, complete=True)
        self.queries[event.query] = record
        return record


query_history = QueryHistory()
bus.subscribe(query_history)

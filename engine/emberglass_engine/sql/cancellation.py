"""Lets one thread cancel the queries that others wait for, as `sc.cancelAllJobs()` does.

Only the waiting thread's stream is cut here. That thread then stops the server's work, as after an interrupt.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyspark.errors import PySparkException

from emberglass_engine.api.failures import SparkException


class Cancelled(SparkException):
    """Tells a cancelled query from one that failed."""


@dataclass(eq=False)
class RunningQuery:
    request: Any
    properties: dict[str, str]  # of its thread, with the job group and tags
    stream: Any = None
    why_cancelled: str | None = None


class RunningQueries:
    def __init__(self) -> None:
        self._by_operation: dict[str, RunningQuery] = {}
        self._lock = threading.Lock()

    @contextmanager
    def cancellable(self, request: Any, properties: dict[str, str]) -> Iterator[None]:
        operation = request.operation_id
        with self._lock:
            query = self._by_operation[operation] = RunningQuery(request, properties)
        try:
            yield
        except PySparkException:
            if query.why_cancelled is None:
                raise
            raise Cancelled(f"The query was cancelled {query.why_cancelled}.") from None
        finally:
            with self._lock:
                del self._by_operation[operation]

    def note_stream(self, operation: str, stream: Any) -> None:
        with self._lock:
            if query := self._by_operation.get(operation):
                query.stream = stream
                if query.why_cancelled:
                    stream.cancel()

    def cancel(self, which: Callable[[RunningQuery], bool], why: str) -> list[str]:
        """Returns the ids of the operations."""
        with self._lock:
            queries = list(filter(which, self._by_operation.values()))
            for query in queries:
                query.why_cancelled = why
                if query.stream is not None:
                    query.stream.cancel()
        return [query.request.operation_id for query in queries]

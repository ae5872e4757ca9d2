"""What `TaskContext.get()` gives to the Python code that Sail runs. `sql/task_context.py` sends the facts."""

import itertools
import pickle
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pyspark import TaskContext

from emberglass_engine.errors import needs_real_spark

PARTITION = "__emberglass_partition0"
_PARTITION_BITS = 20  # a task's id has its query's number above these


@dataclass
class Command:
    """Unpickles as the UDF's own command does, but with the function inside `caller`."""

    pickled: bytes
    caller: Callable[..., Any]
    query: int
    properties: dict[str, str]

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.pickled, self.caller, self.query, self.properties)


class _Task(threading.local):
    query: int | None = None
    partition: int | None = None
    properties: dict[str, str] | None = None


_task = _Task()


def _load(pickled: bytes, caller: Callable[..., Any], query: int, properties: dict[str, str]) -> Any:
    function, kind = pickle.loads(pickled)

    def called(*args: Any, **kwargs: Any) -> Any:
        _task.query, _task.properties = query, properties
        return caller(function, *args, **kwargs)

    return called, kind


def by_arguments(function: Callable[..., Any], partitions: Any, /, *args: Any, **kwargs: Any) -> Any:
    _task.partition = partitions if isinstance(partitions, int) else _first(partitions)
    try:
        return function(*args, **kwargs)
    finally:
        vars(_task).clear()


def by_batches(function: Callable[..., Any], batches: Iterator[Any]) -> Iterator[Any]:
    """Of pandas or of Arrow. Sail gives each such call a thread of its own."""
    first = next((batch for batch in batches if len(batch)), None)
    if first is not None:
        _task.partition = _first(first[PARTITION])
        batches = map(_without_partition, itertools.chain([first], batches))
    yield from function(batches)


def _without_partition(batch: Any) -> Any:
    return batch.drop(columns=PARTITION) if hasattr(batch, "iloc") else batch.drop_columns(PARTITION)


def _first(column: Any) -> int | None:
    return int(column.to_numpy()[0]) if len(column) else None


def _known(value: Any, method: str) -> Any:
    if value is None:
        raise needs_real_spark(f"TaskContext.{method}() in this place")
    return value


class _UdfContext(TaskContext):
    """Sail has no stages of Spark's kind, so a whole query counts as one."""

    _attemptNumber, _cpus = 0, 1

    def partitionId(self) -> int:
        return int(_known(_task.partition, "partitionId"))

    def stageId(self) -> int:
        return int(_known(_task.query, "stageId"))

    def taskAttemptId(self) -> int:
        return self.stageId() << _PARTITION_BITS | self.partitionId()

    def getLocalProperty(self, key: str) -> str | None:
        properties: dict[str, str] = _known(_task.properties, "getLocalProperty")
        return properties.get(key)

    def resources(self) -> dict[str, Any]:
        return {}


def install() -> None:
    TaskContext._setTaskContext(object.__new__(_UdfContext))

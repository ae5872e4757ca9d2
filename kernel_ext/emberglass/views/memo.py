"""A live card is rebuilt many times a second, but a finished job never changes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from emberglass_engine.record import JobRecord

T = TypeVar("T")


class JobMemo(Generic[T]):
    """Remembers what was worked out about finished jobs, without keeping their records alive."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, job: JobRecord, compute: Callable[[JobRecord], T], options: Hashable = None) -> T:
        if job.status == "running":
            return compute(job)
        key = (id(job), job.id, job.start, job.end, options)
        value = self._values.get(key)
        if value is None:
            value = self._values[key] = compute(job)
            if len(self._values) > self._capacity:
                self._values.popitem(last=False)
        return value

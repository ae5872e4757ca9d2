"""Tells a task when the worker's memory is full and it has to spill."""

from collections.abc import Iterator
from functools import cache
from typing import Any

_FIRST_CHECK = 128  # records; a classroom job ends before memory is ever measured
_LONGEST_CHUNK = 8192


@cache
def _process() -> Any:
    import psutil

    return psutil.Process()


def resident_bytes() -> int:
    return int(_process().memory_info().rss)


class Memory:
    def __init__(self, limit: int) -> None:
        self.limit = limit

    def gauge(self, share: float = 1.0) -> "Gauge":
        return Gauge(self.limit, share)


class Gauge:
    """For one growing table or list, which may take `share` of the room that is left."""

    def __init__(self, limit: int, share: float) -> None:
        self._limit, self._share = limit, share
        self._start = self._last = self._ceiling = 0
        self._held = 0  # records since the last spill
        self._unmeasured = 0
        self._capacity = 0  # how many it took to fill the memory the first time
        self._chunk = _FIRST_CHECK

    def stretches(self) -> Iterator[int]:
        """How many records to take before asking `is_full` again."""
        while True:
            size = self._chunk
            self._chunk = min(2 * size, _LONGEST_CHUNK)
            yield size

    @property
    def is_large(self) -> bool:
        return self._last - self._start > self._limit // 8

    def is_full(self, added: int) -> bool:
        """If it says so, the caller must let go of what it holds."""
        if not added:
            return False
        self._held += added
        self._unmeasured += added
        if self._unmeasured <= _FIRST_CHECK and not self._ceiling:
            return False
        used = resident_bytes()
        if not self._ceiling:
            # Whatever fills the worker already, a task needs some room to make progress.
            room = max(self._limit - used, self._limit // 8)
            self._start, self._last, self._ceiling = used, used, used + int(room * self._share)
        if (growth := used - self._last) > self._limit // 32:
            self._chunk = max(min(self._chunk, self._unmeasured * self._limit // 32 // growth), 1)
        self._last, self._unmeasured = used, 0
        # Python does not always give freed memory back, so after a spill the records are counted too.
        if used < self._ceiling or (self._held < self._capacity // 2 and used < self._ceiling * 1.25):
            return False
        self._capacity = self._capacity or self._held
        self._held = 0
        return True

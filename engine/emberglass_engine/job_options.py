"""How closely the jobs that start in a block of code are watched."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# A step with at most this many records is captured whole, so that its records can be traced.
TRAIL_RECORDS = 1000
TRAIL_PARTITIONS = 16  # no card has room to trace more


class JobOptions(NamedTuple):
    records: int = 0  # how many of each partition's first records to capture, at every step
    label: str | None = None


_current = ContextVar("job_options", default=JobOptions())  # noqa: B039 - it is immutable


def current_options() -> JobOptions:
    return _current.get()


def capturing(records: int) -> AbstractContextManager[None]:
    """Capture records as text as they pass. Otherwise a job's record holds only counts and times."""
    return _using(_current.get()._replace(records=records))


def inspecting(label: str) -> AbstractContextManager[None]:
    """Mark jobs as a look that the program did not ask for.

    They leave nothing that it could notice: no accumulator update, cached block or shuffle output.
    """
    return _using(_current.get()._replace(label=label))


@contextmanager
def _using(options: JobOptions) -> Iterator[None]:
    token = _current.set(options)
    try:
        yield
    finally:
        _current.reset(token)

"""As an exception leaves a step, the step notes on it which record it was working on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from emberglass_engine.worker import state

NO_RECORD: Any = object()


@dataclass(slots=True)
class Blame:
    step: int | None = None
    record: Any = NO_RECORD
    function: Any = None
    kind: str | None = None


class Explained(Exception):
    """A task's failure, already in the user's words."""


class TaskKilled(BaseException):
    """The task's job has ended. Not an Exception, so that the user's `except` lets it pass."""


class FetchFailed(BaseException):
    """Something that the task was told to read has gone, and has to be computed again."""

    def __init__(
        self, map_output: tuple[int, str] | None = None, block: tuple[int, int] | None = None
    ) -> None:
        self.map_output, self.block = map_output, block
        # A bare `except` may swallow it, and the task would seem to have read all of its input.
        if state.task:
            state.task.lost_input = state.task.lost_input or self


def blame_of(error: BaseException) -> Blame:
    found: Blame = vars(error).setdefault("_emberglass_blame", Blame())
    return found


def blame(
    error: Exception,
    step: int | None = None,
    record: Any = NO_RECORD,
    function: Any = None,
    kind: str | None = None,
) -> None:
    """The innermost step is the one at fault: those that the error passes later change nothing."""
    noted = blame_of(error)
    if noted.step is None:
        noted.step = step
        if noted.kind is None:
            noted.record, noted.function, noted.kind = record, function, kind
    if isinstance(error, StopIteration):
        # Left as it is, it would look like the end of the partition.
        stopped = RuntimeError("your function raised StopIteration, as next() does on an empty iterator")
        vars(stopped)["_emberglass_blame"] = noted
        raise stopped.with_traceback(error.__traceback__) from None


@contextmanager
def blaming(step: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        blame(error, step)
        raise

"""The public method that the user is in. One call may make several queries, and other calls."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Call(NamedTuple):
    id: int
    action: str
    fills_cache: int | None = None
    rows_stay_away: bool = False  # the query's own result only says where the rows went


_ids = itertools.count()
current_call: ContextVar[Call | None] = ContextVar("call", default=None)


def new_call(action: str) -> Call:
    return Call(next(_ids), action)


@contextmanager
def calling(call: Call) -> Iterator[None]:
    token = current_call.set(call)
    try:
        yield
    finally:
        current_call.reset(token)

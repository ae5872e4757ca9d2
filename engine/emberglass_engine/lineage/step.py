"""A step ties a piece of the lineage to the user's own words: their operation, line and variable."""

from itertools import count
from typing import NamedTuple

from emberglass_engine.events import CallSite

_step_ids = count()


class Call(NamedTuple):
    """One call of the public API."""

    id: int
    operation: str
    site: CallSite | None


class Step:
    __slots__ = ("action", "call", "id", "internal", "variable")

    def __init__(self, call: Call, action: bool = False) -> None:
        self.id = next(_step_ids)
        self.call = call
        self.action = action
        self.internal = not action  # until the call hands this step's RDD to the user
        self.variable: str | None = None

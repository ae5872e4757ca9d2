"""The listener bus: engines post events, and whoever cares subscribes."""

import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from emberglass_engine.events import Event

T = TypeVar("T")


class ListenerBus(Generic[T]):
    """Listeners run on the poster's thread, which is the scheduler's, so they must return at once."""

    def __init__(self) -> None:
        self._listeners: tuple[Callable[[T], None], ...] = ()

    def subscribe(self, listener: Callable[[T], None]) -> None:
        self._listeners = (*self._listeners, listener)

    def unsubscribe(self, listener: Callable[[T], None]) -> None:
        self._listeners = tuple(other for other in self._listeners if other != listener)

    def post(self, item: T) -> None:
        for listener in self._listeners:
            try:
                listener(item)
            except Exception:
                # A broken view must not take the job down with it.
                logging.getLogger("emberglass").exception("A listener failed; the job goes on.")


# One for the process, so that a listener outlives the contexts that come and go.
bus: ListenerBus[Event] = ListenerBus()

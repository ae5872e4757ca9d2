"""A broadcast variable: a value that each worker loads once, and not once for every task."""

from __future__ import annotations

import os
import pickle
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from emberglass_engine import serializer
from emberglass_engine.worker import state

T = TypeVar("T")

_in_use: ContextVar[list[Any] | None] = ContextVar("broadcasts_in_use", default=None)


@contextmanager
def broadcasts_in_use() -> Iterator[list[Any]]:
    """Collect the variables that get pickled. The caller holds on to them while the pickle may be used."""
    found: list[Any] = []
    token = _in_use.set(found)
    try:
        yield found
    finally:
        _in_use.reset(token)


class Broadcast(Generic[T]):
    """Made by sc.broadcast(). It travels as the path of a file that holds the pickled value."""

    def __init__(self, path: str, unload: Callable[[], None] | None = None) -> None:
        self._path, self._unload = path, unload
        self._destroyed = False
        self._release: weakref.finalize[Any, Any] | None = None

    @property
    def value(self) -> T:
        """The value, as it was when it was broadcast."""
        # In a worker, all copies of a variable share the value; on the driver it goes with the variable.
        holder = vars(self) if self._unload else state.broadcasts
        if self._path not in holder:
            if not os.path.exists(self._path):
                raise _destroyed()
            holder[self._path] = self.load_from_path(self._path)
        loaded: T = holder[self._path]
        return loaded

    def unpersist(self, blocking: bool = False) -> None:
        """Drop the workers' copies. A task that needs the value loads it again."""
        if self._unload is None:
            raise RuntimeError("Only the driver can unpersist or destroy a broadcast variable.")
        self._unload()

    def destroy(self, blocking: bool = False) -> None:
        """Drop the value everywhere, for good."""
        self.unpersist()
        self._destroyed = True
        _remove(self._path)

    def dump(self, value: T, f: Any) -> None:
        """Pickle a value into an open file, and close it."""
        from emberglass_engine.api.pickling import pickling

        with f, pickling("The value to broadcast"):
            serializer.dump(value, f)

    def load(self, file: Any) -> T:
        """Read a value that dump() wrote."""
        with serializer.no_garbage_collection():
            loaded: T = pickle.load(file)
            return loaded

    def load_from_path(self, path: str) -> T:
        """Read a value from the file that dump() wrote."""
        with open(path, "rb") as file:
            return self.load(file)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._destroyed:
            from emberglass_engine.api.pickling import DriverOnly

            raise DriverOnly(str(_destroyed()))
        if (in_use := _in_use.get()) is not None:
            in_use.append(self)
        elif self._release:
            # Nobody can say for how long this pickle will need the file, so it stays until the context stops.
            self._release.detach()
        return Broadcast, (self._path,)


def create(path: str, value: T, unload: Callable[[], None]) -> Broadcast[T]:
    variable: Broadcast[T] = Broadcast(path, unload)
    variable._release = weakref.finalize(variable, _release, path, unload, os.getpid())
    variable.dump(value, open(path, "wb"))  # noqa: SIM115
    return variable


def _release(path: str, unload: Callable[[], None], owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        unload()
        _remove(path)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)


def _destroyed() -> Exception:
    return RuntimeError("This broadcast variable was destroyed, or its SparkContext was stopped.")

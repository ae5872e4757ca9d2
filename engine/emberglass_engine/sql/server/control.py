"""What the driver can ask of the child besides queries: the chores that go with running UDFs there."""

import ctypes
import importlib
import io
import sys
import threading
import time
from typing import Any

PRINTED_CHARACTERS = 20_000


class Printed(io.TextIOBase):
    """Stands for stdout and stderr, and keeps the start of what UDFs print until the driver asks."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0

    def write(self, text: str) -> int:
        if self._size < PRINTED_CHARACTERS:
            self._parts.append(text[: PRINTED_CHARACTERS - self._size])
        self._size += len(text)
        return len(text)

    def take(self) -> str:
        text, left_out = "".join(self._parts), self._size - PRINTED_CHARACTERS
        self._parts, self._size = [], 0
        return f"{text}\n... and {left_out:,} more characters\n" if left_out > 0 else text


printed = Printed()


def follow(path: list[str]) -> None:
    """Make UDFs find the modules that the driver would."""
    sys.path[:] = path
    importlib.invalidate_caches()
    # Sail's threads would all import these at once, and meet each other's half-made modules.
    for name in ("pandas", "pyspark.worker", "emberglass_engine.sql.part_files"):
        importlib.import_module(name)
    importlib.import_module("emberglass_engine.sql.server.task_context").install()


def drain() -> tuple[str, dict[int, Any]]:
    """What UDFs printed, and added to accumulators, since the last time."""
    updates = {}
    for key, accumulator in list(_accumulators().items()):
        updates[key], accumulator._value = (
            accumulator._value,
            accumulator.accum_param.zero(accumulator._value),
        )
    return printed.take(), updates


def _accumulators() -> dict[int, Any]:
    return getattr(sys.modules.get("pyspark.accumulators"), "_accumulatorRegistry", {})


def stop_udfs(patience: float) -> bool:
    """Interrupt the Python code that Sail's threads are in. False if some of it does not stop."""
    deadline = time.monotonic() + patience
    while True:
        ours = {
            thread.ident for thread in threading.enumerate() if not isinstance(thread, threading._DummyThread)
        }
        busy = sys._current_frames().keys() - ours
        if not busy or time.monotonic() > deadline:
            return not busy
        for thread in busy:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(InterruptedError)
            )
        time.sleep(0.02)

"""Stops the running task when the driver signals, but never in the middle of the worker's own bookkeeping.

The driver repeats the signal, and kills a worker that does not answer, so one may safely be ignored.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from emberglass_engine.worker.blame import TaskKilled

KILL_SIGNAL: signal.Signals | None = getattr(signal, "SIGUSR1", None)  # Windows has none

allowed = False


def listen() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if KILL_SIGNAL:
        signal.signal(KILL_SIGNAL, _on_signal)


def _on_signal(number: int, frame: FrameType | None) -> None:
    # A library whose import was cut short cannot always be imported again.
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    if allowed and frame is None:
        raise TaskKilled


@contextmanager
def uninterrupted() -> Iterator[None]:
    global allowed
    before, allowed = allowed, False
    try:
        yield
    finally:
        allowed = before

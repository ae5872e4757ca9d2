"""Runs a repaint on a thread of its own, so that no view makes the scheduler wait."""

import logging
import threading
import time
from collections.abc import Callable


class Pacer:
    """After a poke, calls `action` every `interval` seconds for as long as it returns True."""

    def __init__(self, name: str, interval: float, action: Callable[[], bool]) -> None:
        self._interval, self._action = interval, action
        self._poked = threading.Event()
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def poke(self, _cause: object = None) -> None:
        if not self._poked.is_set():
            self._poked.set()

    def _run(self) -> None:
        while self._poked.wait():
            # Waiting first lets a job of a few milliseconds finish undisturbed.
            time.sleep(self._interval)
            self._poked.clear()
            try:
                if self._action():
                    self._poked.set()
            except Exception:
                logging.getLogger("emberglass").exception("A view failed; the job goes on.")

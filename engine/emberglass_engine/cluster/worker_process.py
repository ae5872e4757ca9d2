"""The driver's handle on one worker process."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from emberglass_engine.cluster.janitor import kill_process_group
from emberglass_engine.cluster.processes import close_pipes, start_python
from emberglass_engine.serializer import read_frame, write_frame
from emberglass_engine.worker.interrupts import KILL_SIGNAL
from emberglass_engine.worker.protocol import WorkerSetup

_START = "import sys; sys.path[:] = sys.argv[1:]; from emberglass_engine.worker.executor import main; main()"


class FromWorker(NamedTuple):
    worker: str
    message: Any  # None when the process has ended


class WorkerProcess:
    def __init__(
        self, setup: WorkerSetup, environment: Mapping[str, str], post: Callable[[FromWorker], None]
    ) -> None:
        self.setup = setup
        self.ready = False
        self.stage_sent: object = None
        self.kill_deadline: float | None = None  # set while its task is being asked to stop
        self.killed_because: str | None = None
        self._waiting: list[object] = [setup]
        os.makedirs(setup.folder, mode=0o700, exist_ok=True)
        self._process = start_python(["-P", "-c", _START, *search_path()], environment)
        self.pid = self._process.pid
        self.send()
        self._reader = threading.Thread(
            target=self._read, args=[post], name=f"worker-{setup.name}", daemon=True
        )
        self._reader.start()

    def send(self, *messages: object) -> None:
        """Only for an idle worker: a busy one is not reading, and its pipe could fill."""
        pipe = self._process.stdin
        assert pipe
        waiting, self._waiting = self._waiting, []
        # If it has died, the reader thread is about to say so.
        with suppress(OSError):
            for message in (*waiting, *messages):
                write_frame(pipe, pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            pipe.flush()

    def send_later(self, message: object) -> None:
        self._waiting.append(message)

    def interrupt(self) -> None:
        if KILL_SIGNAL:
            with suppress(OSError):
                os.kill(self.pid, KILL_SIGNAL)

    def kill(self, because: str | None = None) -> None:
        self.killed_because = self.killed_because or because
        kill_process_group(self.pid)

    def bury(self) -> str:
        """Make sure that it is gone, and say how it ended."""
        self.kill()
        code = self._process.wait()
        self._reader.join(1)
        if not self._reader.is_alive():
            close_pipes(self._process)
        if code >= 0:
            return self.killed_because or f"exited with code {code}"
        return self.killed_because or f"was ended by signal {-code} ({signal.strsignal(-code)})"

    def _read(self, post: Callable[[FromWorker], None]) -> None:
        pipe = self._process.stdout
        assert pipe
        try:
            with suppress(EOFError):
                while True:
                    post(FromWorker(self.setup.name, pickle.loads(read_frame(pipe))))
        finally:
            post(FromWorker(self.setup.name, None))


def search_path() -> tuple[str, ...]:
    return tuple(entry for entry in sys.path if isinstance(entry, str))

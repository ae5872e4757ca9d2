"""Keeps the right number of workers alive, each with a private folder."""

import os
import secrets
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

from emberglass_engine.cluster.janitor import remove_folder
from emberglass_engine.cluster.processes import Janitor
from emberglass_engine.cluster.worker_process import FromWorker, WorkerProcess
from emberglass_engine.settings import Settings
from emberglass_engine.worker.protocol import WorkerSetup


def _can_hold_sockets(folder: Path) -> bool:
    """A socket's whole path is limited to about 100 bytes."""
    return len(os.fsencode(folder)) <= 68


class WorkerPool:
    def __init__(self, settings: Settings, post: Callable[[FromWorker], None]) -> None:
        self._settings, self._post = settings, post
        self.workers: dict[str, WorkerProcess] = {}
        self._numbers = count(1)
        if settings.local_dir:
            os.makedirs(settings.local_dir, exist_ok=True)
        self.scratch = Path(tempfile.mkdtemp(prefix="emberglass-", dir=settings.local_dir)).absolute()
        self._sockets = self.scratch
        if sys.platform != "win32" and (settings.local_dir or not _can_hold_sockets(self.scratch.parent)):
            parent = None if _can_hold_sockets(Path(tempfile.gettempdir())) else "/tmp"
            self._sockets = Path(tempfile.mkdtemp(prefix="emberglass-", dir=parent))
        self.files = self.scratch / "files"
        self.files.mkdir()
        self.janitor = Janitor()
        self.janitor.watch(self.scratch)
        self.janitor.watch(self._sockets)
        self._environment = {
            "OMP_NUM_THREADS": "1",  # the workers are the parallelism
            **os.environ,
            **settings.environment,
            "PYTHONHASHSEED": "0",
            "EMBERGLASS_SECRET": secrets.token_hex(16),
        }

    def fill(self) -> None:
        while len(self.workers) < self._settings.workers:
            name = str(next(self._numbers))
            pipe = rf"\\.\pipe\{self.scratch.name}-{name}"
            setup = WorkerSetup(
                name,
                str(self.scratch / f"worker-{name}"),
                pipe if sys.platform == "win32" else str(self._sockets / f"blocks-{name}"),
                self._settings.worker_memory,
                self._settings.cache_budget,
                str(self.files),
            )
            self.workers[name] = WorkerProcess(setup, self._environment, self._post)
            self.janitor.watch(self.workers[name].pid)

    def remove(self, name: str) -> str:
        """What the worker held goes with it, as it would with a machine. Returns how it ended."""
        worker = self.workers.pop(name)
        ending = worker.bury()
        self.janitor.forget(worker.pid)
        remove_folder(worker.setup.folder)
        return ending

    def close(self) -> None:
        for worker in self.workers.values():
            worker.kill()
        for name in list(self.workers):
            self.remove(name)
        for folder in (self.scratch, self._sockets):
            remove_folder(str(folder))
        self.janitor.dismiss()

"""The caller's side of a running job. Printing and unpickling happen on the caller's own thread."""

import pickle
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from emberglass_engine.cluster.worker_process import search_path
from emberglass_engine.host import host
from emberglass_engine.scheduler.job import JobFailure
from emberglass_engine.scheduler.messages import AcceptReport, FinishJob
from emberglass_engine.serializer import no_garbage_collection
from emberglass_engine.worker.protocol import Environment

MAX_PRINTED_LINES = 200  # per job


class TaskLine(NamedTuple):
    partition: int
    text: str
    notice: bool


class Unprinted(NamedTuple):
    lines: int


class JobWaiter:
    def __init__(self, working_folder: str, noticed: set[str]) -> None:
        self.environment = Environment(search_path(), working_folder)
        self.inbox: SimpleQueue[AcceptReport | FinishJob | TaskLine | Unprinted] = SimpleQueue()
        self.results: dict[int, list[Any]] = {}
        self.profiles: list[tuple[int, bytes]] = []
        self.final_updates: dict[int, bytes] = {}  # of accumulators, by partition
        self.spoiled: JobFailure | None = None  # by something that the scheduler knows nothing of
        self.finished = False
        self._noticed = noticed
        self._printed = self._unprinted = 0

    def wait(self) -> JobFailure | None:
        while True:
            match self._next():
                case AcceptReport(_, rdd_id, partition, report):
                    if report.result is not None:
                        self.results[partition] = _unpickle(report.result)
                    if report.profile:
                        self.profiles.append((rdd_id, report.profile))
                case TaskLine() as line:
                    self._show(line)
                case Unprinted(lines):
                    self._unprinted += lines
                case FinishJob(_, failure):
                    self.finished = True
                    if self._unprinted:
                        host.notice(f"the tasks printed {self._unprinted:,} more lines, which are not shown.")
                    return failure

    def wait_for_end(self, seconds: float) -> None:
        """After a cancellation, so that the job's record is whole by the time that the caller goes on."""
        with suppress(Empty):
            while not self.finished:
                self.finished = isinstance(self.inbox.get(timeout=seconds), FinishJob)

    def _next(self) -> object:
        while True:
            # On Windows, Ctrl-C does not end a wait that has no timeout.
            with suppress(Empty):
                return self.inbox.get(timeout=0.1)

    def _show(self, line: TaskLine) -> None:
        if line.notice:
            if line.text not in self._noticed:
                self._noticed.add(line.text)
                host.notice(line.text)
        elif self._printed < MAX_PRINTED_LINES:
            self._printed += 1
            host.show(f"[partition {line.partition}] {line.text}")
        else:
            self._unprinted += 1


def _unpickle(batches: list[bytes]) -> list[Any]:
    records: list[Any] = []
    batches.reverse()
    with no_garbage_collection():
        while batches:
            records += pickle.loads(batches.pop())
    return records

"""Matches waiting tasks with idle workers: first come, first served, and near their data if possible."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from emberglass_engine.scheduler.stage import Stage


class RunningTask(NamedTuple):
    id: int
    stage: Stage
    partition: int


class TaskScheduler:
    def __init__(self) -> None:
        self.addresses: dict[str, str] = {}  # of the live workers, oldest first
        # A worker whose task was killed is still busy, with None, until it says that it has stopped.
        self.busy: dict[str, RunningTask | None] = {}
        self._queues: dict[str | None, deque[tuple[Stage, int]]] = defaultdict(deque)  # by preferred worker

    def enqueue(self, stage: Stage, partition: int, preferred: str | None) -> None:
        self._queues[preferred].append((stage, partition))

    def withdraw(self, stage: Stage) -> None:
        for worker, queue in list(self._queues.items()):
            self._queues[worker] = deque(entry for entry in queue if entry[0] is not stage)

    def remove_worker(self, worker: str) -> RunningTask | None:
        self.addresses.pop(worker, None)
        self._queues[None] += self._queues.pop(worker, ())
        return self.busy.pop(worker, None)

    def assignments(self) -> Iterator[tuple[str, Stage, int]]:
        """The caller marks each worker busy. One with nothing of its own takes a busy worker's task."""
        for worker in self.addresses:
            if worker not in self.busy and (queue := self._queues[worker] or self._queues[None]):
                yield worker, *queue.popleft()
        for worker in self.addresses:
            if worker not in self.busy and (queue := max(self._queues.values(), key=len)):
                yield worker, *queue.pop()

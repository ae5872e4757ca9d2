"""Breaks things on purpose, so that a lesson can show how Spark recovers. For the embedded engine only."""

import time
from typing import Any

from pyspark.errors import PySparkRuntimeError, PySparkValueError

from emberglass_engine import attach
from emberglass_engine.errors import user_facing
from emberglass_engine.history import history
from emberglass_engine.worker.protocol import Fault, PlannedFault

_PATIENCE = 30.0


@user_facing
def kill_worker(worker: str | int | None = None) -> str:
    """Kill a worker process, with its cached blocks and shuffle files. A new one takes its place.

    With no name, it is the one that holds the most cached blocks. Returns the name.
    """
    backend = _context()._runner.backend
    _wait_until(lambda: bool(history.workers))
    holders = [block.worker for rdd in list(history.cached.values()) for block in list(rdd.blocks.values())]
    alive = list(history.workers)
    name = max(alive, key=holders.count, default="") if worker is None else str(worker)
    if name not in alive:
        raise PySparkValueError(f"There is no worker {name}. The workers are {', '.join(alive)}.")

    def kill() -> None:
        if process := backend.pool.workers.get(name):
            process.kill("was killed by kill_worker()")

    backend.call(kill)
    _wait_until(lambda: name not in history.workers)
    backend.call(lambda: None)
    return name


@user_facing
def drop_block(rdd: Any, partition: int) -> None:
    """Drop one cached partition of an RDD, as if it had been evicted."""
    context = _context()
    cached = history.cached.get(rdd.id())
    if cached is None or partition not in cached.blocks:
        raise PySparkValueError(
            f"Partition {partition} is not in the cache. Call cache() and run an action first."
        )
    context._kept.drop_block(rdd._node, partition)


@user_facing
def fail_task(partition: int, times: int = 1, last_stage: bool = False) -> None:
    """Make the next `times` attempts at a partition fail. It is tried again, up to four times in all."""
    _plan(PlannedFault(Fault("fail"), partition, times, last_stage))


@user_facing
def crash_task(partition: int, times: int = 1, last_stage: bool = False) -> None:
    """Make the worker die as it starts each of the next `times` attempts at a partition."""
    _plan(PlannedFault(Fault("crash"), partition, times, last_stage))


@user_facing
def slow_task(partition: int, seconds: float, last_stage: bool = False) -> None:
    """Make the next task for a partition wait before it begins, as a straggler does."""
    if not seconds >= 0:
        raise PySparkValueError(f"seconds cannot be {seconds}.")
    _plan(PlannedFault(Fault("slow", seconds), partition, 1, last_stage))


def _plan(planned: PlannedFault) -> None:
    if planned.partition < 0 or planned.times < 1:
        raise PySparkValueError("The partition must be 0 or more, and times 1 or more.")
    backend = _context()._runner.backend
    backend.call(lambda: backend.faults.append(planned))


def _context() -> Any:
    if attach.chosen_engine() != "embedded":
        raise PySparkRuntimeError("Only the embedded engine can be broken on purpose; this is real Spark.")
    from emberglass_engine.api.context import SparkContext

    if SparkContext._active_spark_context is None:
        raise PySparkRuntimeError("There is no running SparkContext.")
    return SparkContext._active_spark_context


def _wait_until(condition: Any) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not condition() and history.context and time.monotonic() < deadline:
        time.sleep(0.002)

"""A task: one stage's work on one partition.

A map task writes its records into a shuffle. A result task sends them to the driver.
"""

from __future__ import annotations

import gc
import os
import pickle
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from emberglass_engine.events import AccumulatorUpdate, ShuffleWrite, TaskMetrics
from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.serializer import dumps
from emberglass_engine.shuffle.writer import write_shuffle
from emberglass_engine.worker import interrupts
from emberglass_engine.worker.blame import Explained, FetchFailed, TaskKilled, blaming
from emberglass_engine.worker.cache import Cache
from emberglass_engine.worker.closures import Closures
from emberglass_engine.worker.meter import Watch
from emberglass_engine.worker.protocol import Failure, StageSetup, TaskReport, TaskSpec

if TYPE_CHECKING:
    from emberglass_engine.lineage.dependency import ShuffleDependency
    from emberglass_engine.lineage.rdd import RDD
    from emberglass_engine.shuffle.block import MapStatus
    from emberglass_engine.shuffle.plan import ShufflePlan
    from emberglass_engine.worker.executor import Executor


class Task:
    def __init__(self, spec: TaskSpec, stage: StageSetup, executor: Executor) -> None:
        self.spec, self.inputs, self.stage, self.executor = spec, spec.inputs, stage, executor
        self.worker, self.memory = executor.setup.name, executor.memory
        self.watch = Watch(stage.first_records, stage.record_limit)
        self.cache = Cache(self)
        self.closures = Closures()
        self.startup_seconds = self.shuffle_read_seconds = self.shuffle_write_seconds = 0.0
        self.shuffle_read_bytes = self.spilled_bytes = self._unpickled_bytes = 0
        self.lost_input: FetchFailed | None = None
        self._iterators: list[Generator[Any, Any, Any] | Loop] = []
        self._files: list[str] = []
        self._result: list[bytes] | None = None
        self._map_status: MapStatus | None = None
        self._shuffle_write: ShuffleWrite | None = None
        self._accumulator_updates: bytes | None = None

    def run(self, rdd: RDD, shuffle: ShuffleDependency | None) -> TaskReport:
        started, cpu_started = time.perf_counter(), time.process_time()
        _accumulators().clear()
        try:
            try:
                interrupts.allowed = True
                if not (failure := self._suffer_fault()):
                    self._compute(rdd, shuffle)
            finally:
                interrupts.allowed = False
        except (TaskKilled, FetchFailed):
            failure = Failure("killed")
        except BaseException as error:
            from emberglass_engine.worker.diagnosis import diagnose

            failure = diagnose(error, self.closures)
        interrupts.allowed = False  # again, in case the signal cut the `finally` short
        if gone := self.lost_input:
            failure = Failure("fetch", missing_map_output=gone.map_output, missing_block=gone.block)
        self._clean_up()
        metrics = self._metrics(time.perf_counter() - started, time.process_time() - cpu_started)
        report = TaskReport(self.spec.id, metrics, self.executor.blocks.take_reports(), failure)
        if failure:
            return report
        return report._replace(
            result=self._result, map_status=self._map_status, accumulator_updates=self._accumulator_updates
        )

    def _compute(self, rdd: RDD, shuffle: ShuffleDependency | None) -> None:
        if shuffle:
            self._map_status, self._shuffle_write = write_shuffle(rdd, shuffle, self)
        else:
            with blaming(rdd.step_id):
                self._result = self._collect(rdd.pickled(self.spec.partition, self))
            self.close_iterators()
        if accumulators := _accumulators():
            self._accumulator_updates = dumps({key: each._value for key, each in accumulators.items()})

    def _collect(self, pickled: Iterator[bytes]) -> list[bytes]:
        batches, size = [], 0
        for batch in pickled:
            batches.append(batch)
            if 0 < self.stage.max_result_size < (size := size + len(batch)):
                raise Explained(result_too_large(self.stage.max_result_size))
        return batches

    def _suffer_fault(self) -> Failure | None:
        match self.spec.fault:
            case ("slow", seconds):
                time.sleep(seconds)
            case ("crash", _):
                os._exit(1)
            case ("fail", _):
                return Failure("injected", "This task was made to fail, by fail_task().")
        return None

    def unpickle(self, functions: bytes) -> Any:
        started = time.perf_counter()
        # A coalesce or a cartesian loads a copy for each partition, and cycles keep the old ones.
        if self._unpickled_bytes > self.memory.limit // 8:
            self._unpickled_bytes = 0
            gc.collect()
        self._unpickled_bytes += len(functions)
        try:
            return pickle.loads(functions)
        finally:
            self.startup_seconds += time.perf_counter() - started

    def load_plan(self, pickled: bytes, step_id: int) -> ShufflePlan:
        plan: ShufflePlan = self.unpickle(pickled)
        self.closures.watch(step_id, *plan.functions())
        return plan

    def closing(self, records: Iterator[Any]) -> Iterator[Any]:
        """A loop hands in its counts as it ends, so one that take() leaves halfway has to be closed."""
        if isinstance(records, GeneratorType | Loop):
            self._iterators.append(records)
        return records

    def close_iterators(self) -> None:
        while self._iterators:
            # One that a thread of the user's is still running cannot be closed.
            with suppress(Exception):
                self._iterators.pop().close()

    def temporary_file(self) -> str:
        """A path that is deleted when the task ends, unless it is kept."""
        # A cleaner of old temporary files may have taken the folder during a long break.
        os.makedirs(self.executor.setup.folder, mode=0o700, exist_ok=True)
        self._files.append(os.path.join(self.executor.setup.folder, f"{self.spec.id}-{len(self._files)}"))
        return self._files[-1]

    def keep(self, path: str) -> None:
        self._files.remove(path)

    def _clean_up(self) -> None:
        self.close_iterators()
        for path in self._files:
            with suppress(OSError):
                os.remove(path)

    def _metrics(self, seconds: float, cpu_seconds: float) -> TaskMetrics:
        return TaskMetrics(
            seconds,
            self.startup_seconds,
            self.shuffle_read_seconds,
            self.shuffle_write_seconds,
            cpu_seconds,
            sum(map(len, self._result or ())),
            self.spilled_bytes,
            self.shuffle_read_bytes,
            self.watch.runs(),
            self._shuffle_write,
            tuple(self.cache.accesses),
            tuple(
                AccumulatorUpdate(key, self.closures.variable_holding(accumulator))
                for key, accumulator in _accumulators().items()
                if _was_added_to(accumulator)
            ),
            self.closures.changed(),
        )


def result_too_large(limit: int) -> str:
    return (
        f"The result is bigger than spark.driver.maxResultSize ({limit / 2**20:,.1f} MiB), so it was not "
        "sent to the driver. Look at part of it with take(), write it with saveAsTextFile(), "
        "or raise that limit."
    )


def _accumulators() -> dict[int, Any]:
    """Those that this task's functions brought along. With none, pyspark need not be imported."""
    return getattr(sys.modules.get("pyspark.accumulators"), "_accumulatorRegistry", {})


def _was_added_to(accumulator: Any) -> bool:
    try:
        return dumps(accumulator._value) != dumps(accumulator.accum_param.zero(accumulator._value))
    except Exception:
        return True

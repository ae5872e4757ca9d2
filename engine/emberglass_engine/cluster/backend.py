"""The event loop: one thread that feeds the scheduler and carries out what it decides.

Every other thread only puts messages on its queue, so an interrupt can never leave it half updated.
"""

import logging
import os
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from pyspark.accumulators import _accumulatorRegistry

from emberglass_engine import events
from emberglass_engine.bus import bus
from emberglass_engine.cluster.job_waiter import JobWaiter, TaskLine, Unprinted
from emberglass_engine.cluster.worker_pool import WorkerPool
from emberglass_engine.cluster.worker_process import FromWorker, WorkerProcess
from emberglass_engine.job_options import TRAIL_PARTITIONS, TRAIL_RECORDS
from emberglass_engine.scheduler import messages as m
from emberglass_engine.scheduler.dag_scheduler import DAGScheduler
from emberglass_engine.scheduler.job import Job, JobFailure
from emberglass_engine.scheduler.stage import Stage
from emberglass_engine.settings import Settings
from emberglass_engine.worker.protocol import Fault, PlannedFault, Printed, Ready, StageSetup, TaskReport

# How long a task may take to stop before its worker is killed, and its cache with it.
_GRACE_AFTER_CANCEL, _GRACE_AFTER_FAILURE = 0.5, 3.0
_SIGNAL_INTERVAL = 0.05
_MAX_FAILED_STARTS = 10
_CAPTURED_PER_STEP = 8 * TRAIL_RECORDS  # over all of a stage's tasks


class Backend:
    def __init__(self, settings: Settings, profile: bool = False) -> None:
        self._settings, self._profile = settings, profile
        self._queue: SimpleQueue[m.Message | FromWorker | Callable[[], None]] = SimpleQueue()
        self.post = self._queue.put
        self.scheduler = DAGScheduler(settings.max_failures, settings.max_result_size)
        self.pool = WorkerPool(settings, self.post)
        self.faults: list[PlannedFault] = []
        self._waiters: dict[Job, JobWaiter] = {}
        self._setups: dict[Stage, StageSetup] = {}
        self._failed_starts = 0
        self._announced = self._stopped = False
        self._broken: JobFailure | None = None
        self._pid = os.getpid()
        self._thread = threading.Thread(target=self._loop, name="emberglass-scheduler", daemon=True)

    def start(self) -> None:
        self.post(self.pool.fill)
        self._thread.start()

    def submit(self, job: Job, waiter: JobWaiter) -> None:
        def accept() -> None:
            self._waiters[job] = waiter
            self._decide(m.JobSubmitted(job))
            if self._broken:
                self._abort_all(self._broken)

        self._ask(accept, otherwise=lambda: waiter.inbox.put(m.FinishJob(job, _STOPPED)))

    def call(self, function: Callable[[], None]) -> None:
        """Run a function on the loop, and wait for it and for everything that was posted before it."""
        done = threading.Event()

        def run() -> None:
            try:
                function()
            finally:
                done.set()

        self._ask(run, otherwise=done.set)
        if threading.current_thread() is not self._thread:
            done.wait()

    def stop(self) -> None:
        def shut_down() -> None:
            try:
                self._abort_all(_STOPPED)
            finally:
                self._stopped = True
                self.pool.close()

        self.call(shut_down)

    def change_lineage(self, change: Callable[[], None]) -> None:
        """Running stages are sent to the workers again, to match the inputs of their later tasks."""

        def apply() -> None:
            change()
            self._setups.clear()
            for worker in self.pool.workers.values():
                worker.stage_sent = None

        self.call(apply)

    def tell_workers(self, message: object) -> None:
        for worker in self.pool.workers.values():
            self._tell(worker, message)

    def _ask(self, function: Callable[[], None], otherwise: Callable[[], None]) -> None:
        self.post(lambda: otherwise() if self._stopped else function())
        if self._stopped or os.getpid() != self._pid:  # a fork has no loop to answer it
            otherwise()

    def _loop(self) -> None:
        while not (self._stopped and self._queue.empty()):
            try:
                self._step()
            except Exception as error:
                logging.getLogger("emberglass").debug("The scheduler failed.", exc_info=True)
                self._broken = JobFailure("engine", f"{type(error).__name__}: {error}")
                for job, waiter in self._waiters.items():
                    waiter.inbox.put(m.FinishJob(job, self._broken))

    def _step(self) -> None:
        """A method of its own, so that the last message is not kept alive while waiting for the next."""
        try:
            item = self._queue.get(timeout=_SIGNAL_INTERVAL if self._press_doomed_tasks() else None)
        except Empty:
            return
        if callable(item):
            item()
        elif self._stopped:
            return
        elif isinstance(item, FromWorker):
            self._on_worker_message(self.pool.workers[item.worker], item.message)
        else:
            self._decide(item)

    def _on_worker_message(self, worker: WorkerProcess, message: object) -> None:
        name = worker.setup.name
        task = self.scheduler.tasks.busy.get(name)
        waiter = self._waiters[task.stage.jobs[0]] if task else None
        match message:
            case TaskReport():
                worker.kill_deadline = None
                if waiter and message.unprinted_lines:
                    waiter.inbox.put(Unprinted(message.unprinted_lines))
                self._decide(m.TaskFinished(name, message))
                if name not in self.scheduler.tasks.busy:
                    worker.send()
            case Printed(_, text, notice) if task and waiter:
                waiter.inbox.put(TaskLine(task.partition, text, notice))
            case Ready():
                worker.ready, self._failed_starts = True, 0
                self._announce_workers()
            case None:
                self._replace(worker)

    def _announce_workers(self) -> None:
        """The first job waits for all of them, or the quickest to start would get all of its tasks."""
        workers = self.pool.workers.values()
        self._announced = self._announced or all(worker.ready for worker in workers)
        for worker in workers if self._announced else ():
            if worker.ready and worker.setup.name not in self.scheduler.tasks.addresses:
                self._decide(m.WorkerReady(worker.setup.name, worker.setup.address, worker.pid))

    def _replace(self, worker: WorkerProcess) -> None:
        name = worker.setup.name
        ending = self.pool.remove(name)
        if name in self.scheduler.tasks.addresses:
            self._decide(m.WorkerLost(name, ending, on_purpose=worker.killed_because is not None))
        self._failed_starts += not worker.ready and not worker.killed_because
        if self._failed_starts < _MAX_FAILED_STARTS:
            self.pool.fill()
        else:
            self._broken = JobFailure("engine", f"worker processes cannot start (the last one {ending})")
            self._abort_all(self._broken)

    def _abort_all(self, failure: JobFailure) -> None:
        self._decide(m.JobsAborted(lambda job: True, failure))

    def _decide(self, message: m.Message) -> None:
        for instruction in self.scheduler.handle(message, time.time()):
            match instruction:
                case events.Event():
                    bus.post(instruction)
                case m.LaunchTask():
                    self._launch(instruction)
                case m.AcceptReport():
                    self._accept(instruction)
                case m.FinishJob(job, _):
                    self._setups = {stage: setup for stage, setup in self._setups.items() if stage.jobs}
                    self._finish(job, instruction)
                case m.KillTask(name, urgent):
                    grace = _GRACE_AFTER_CANCEL if urgent else _GRACE_AFTER_FAILURE
                    self.pool.workers[name].kill_deadline = time.monotonic() + grace
                case m.TellWorker(name, order):
                    self._tell(self.pool.workers[name], order)
                case m.RemoveFiles(paths):
                    for path in paths:
                        with suppress(OSError):
                            os.remove(path)

    def _finish(self, job: Job, finish: m.FinishJob) -> None:
        waiter = self._waiters.pop(job)
        for _, updates in sorted(waiter.final_updates.items()):
            _add_to_accumulators(updates, waiter)
        waiter.inbox.put(finish._replace(failure=finish.failure or waiter.spoiled))

    def _launch(self, launch: m.LaunchTask) -> None:
        worker, stage, spec = self.pool.workers[launch.worker], launch.stage, launch.spec
        if self.faults and not launch.job.silent and not launch.job.options.label:
            spec = spec._replace(fault=self._take_fault(stage, spec.partition))
        if stage not in self._setups:
            self._setups[stage] = self._stage_setup(stage, launch.job)
        # Silent stages share an id, so they are never taken for the one before.
        if worker.stage_sent != stage.id or launch.job.silent:
            worker.stage_sent = stage.id
            worker.send_later(self._setups[stage])
        worker.send(spec)

    def _stage_setup(self, stage: Stage, job: Job) -> StageSetup:
        first = job.options.records
        tasks = stage.info.partitions if stage.shuffle else len(job.partitions)
        whole = min(TRAIL_RECORDS, _CAPTURED_PER_STEP // tasks) if tasks <= TRAIL_PARTITIONS else 0
        return StageSetup(
            # Parents come first, so pickle never has to recurse along the lineage.
            pickle.dumps((stage.rdds, stage.shuffle), pickle.HIGHEST_PROTOCOL),
            len(stage.info.steps),
            self._waiters[job].environment,
            job.properties,
            first,
            max(first, whole) if first else 0,
            may_cache=job.options.label is None,
            max_result_size=self._settings.max_result_size,
            profile=self._profile,
        )

    def _take_fault(self, stage: Stage, partition: int) -> Fault | None:
        for i, planned in enumerate(self.faults):
            if planned.partition == partition and not (planned.last_stage and stage.shuffle):
                self.faults[i : i + 1] = [planned._replace(times=planned.times - 1)] * (planned.times > 1)
                return planned.fault
        return None

    def _accept(self, accepted: m.AcceptReport) -> None:
        waiter, updates = self._waiters[accepted.job], accepted.report.accumulator_updates
        waiter.inbox.put(accepted)
        if updates is None or accepted.job.options.label:
            return
        if accepted.report.map_status:
            _add_to_accumulators(updates, waiter)
        else:
            # An action's own updates wait for the end of the job, in case a partition has to run again.
            waiter.final_updates[accepted.partition] = updates

    def _tell(self, worker: WorkerProcess, message: object) -> None:
        worker.send_later(message)
        if worker.ready and worker.setup.name not in self.scheduler.tasks.busy:
            worker.send()

    def _press_doomed_tasks(self) -> bool:
        doomed = False
        for worker in self.pool.workers.values():
            if worker.kill_deadline is None:
                continue
            if time.monotonic() < worker.kill_deadline:
                worker.interrupt()
                doomed = True
            else:
                worker.kill("was killed, because its task would not stop")
                worker.kill_deadline = None
        return doomed


def _add_to_accumulators(updates: bytes, waiter: JobWaiter) -> None:
    try:
        for key, update in pickle.loads(updates).items():
            if key in _accumulatorRegistry:
                _accumulatorRegistry[key].add(update)
    except Exception as error:
        detail = f"adding a task's total to an accumulator raised {type(error).__name__}: {error}"
        waiter.spoiled = JobFailure("accumulator", detail)


_STOPPED = JobFailure("cancelled", "because the SparkContext was stopped")

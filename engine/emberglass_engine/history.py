"""Folds the event stream into job records, and into the present state of the workers and the cache."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from emberglass_engine import events
from emberglass_engine.bus import ListenerBus, bus
from emberglass_engine.record import JobRecord, StageRecord, TaskRecord

RETAINED_JOBS = 1000
RETAINED_ITEMS = 50_000  # tasks, steps and captured records, over all retained jobs


@dataclass(slots=True)
class CachedRDD:
    step: events.StepInfo | None
    blocks: dict[int, events.BlockUpdated] = field(default_factory=dict)  # by partition


class History:
    """A listener. With `bounded=False` it forgets nothing, which suits a saved event log."""

    def __init__(self, bounded: bool = True) -> None:
        self.context: events.ContextStarted | None = None
        self.workers: dict[str, events.WorkerAdded] = {}
        self.cached: dict[int, CachedRDD] = {}
        self.job_started: ListenerBus[JobRecord] = ListenerBus()
        self.job_ended: ListenerBus[JobRecord] = ListenerBus()
        self._bounded = bounded
        self._running: dict[int, JobRecord] = {}
        self._finished: deque[tuple[JobRecord, int]] = deque()
        self._retained_items = 0
        # Jobs that run at the same time may share a stage.
        self._stages: dict[int, list[StageRecord]] = {}

    @property
    def jobs(self) -> list[JobRecord]:
        """The recent jobs of the latest context, oldest first."""
        by_id = dict(self._running) | {job.id: job for job, _ in list(self._finished)}
        return [by_id[job_id] for job_id in sorted(by_id)]

    @contextmanager
    def recording(self) -> Iterator[list[JobRecord]]:
        """Collect the record of every job that starts inside the block."""
        jobs: list[JobRecord] = []
        self.job_started.subscribe(jobs.append)
        try:
            yield jobs
        finally:
            self.job_started.unsubscribe(jobs.append)

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.TaskStart():
                self._on_task_start(event)
            case events.TaskEnd():
                self._on_task_end(event)
            case events.StageSubmitted():
                self._on_stage_submitted(event)
            case events.StageCompleted():
                for stage in self._stages.get(event.stage, ()):
                    stage.status, stage.end = "failed" if event.error else "succeeded", event.time
            case events.StageSkipped():
                for stage in self._running[event.job].stages:
                    if stage.info.id == event.stage:
                        stage.status, stage.skip_reason = "skipped", event.reason
            case events.JobStart():
                self._on_job_start(event)
            case events.JobEnd():
                self._on_job_end(event)
            case events.BlockUpdated():
                self._on_block_updated(event)
            case events.WorkerAdded():
                self.workers[event.worker] = event
            case events.WorkerRemoved():
                self.workers.pop(event.worker, None)
                for job in self._running.values():
                    job.lost_workers.append(event)
            case events.ContextStarted():
                self.context = event
                self._finished.clear()
                self._retained_items = 0
            case events.ContextStopped():
                self.context, self.workers, self.cached = None, {}, {}

    def _on_job_start(self, event: events.JobStart) -> None:
        job = JobRecord(
            event.job,
            event.action,
            event.site,
            event.time,
            [StageRecord(info) for info in event.stages],
            engine=self.context.engine if self.context else "unknown",
            cores=sum(worker.cores for worker in self.workers.values()) or None,
            call=event.call,
            group=event.group,
            description=event.description,
            label=event.label,
            thread=event.thread,
        )
        if self.context and self.context.cores:
            job.cores = self.context.cores
        for stage in job.stages:
            self._stages.setdefault(stage.info.id, []).append(stage)
        self._running[job.id] = job
        self.job_started.post(job)

    def _on_job_end(self, event: events.JobEnd) -> None:
        job = self._running.get(event.job)
        if job is None:
            return
        for stage in job.stages:
            if stage.status == "waiting" and event.outcome == "succeeded":
                stage.status, stage.skip_reason = "skipped", "unknown"
            sharers = [other for other in self._stages.pop(stage.info.id, ()) if other is not stage]
            if sharers:
                self._stages[stage.info.id] = sharers
        job.end, job.error, job.status = event.time, event.error, event.outcome
        self._retain(job)
        del self._running[job.id]
        self.job_ended.post(job)

    def _retain(self, job: JobRecord) -> None:
        items = sum(len(stage.info.steps) + len(stage.tasks_by_id) for stage in job.stages)
        for stage in job.stages:
            for metrics in stage.metrics:
                items += sum(1 + len(run.captured) for run in metrics.steps)
                items += len(metrics.shuffle_write.blocks or ()) if metrics.shuffle_write else 0
        self._finished.append((job, items))
        self._retained_items += items
        while self._bounded and len(self._finished) > 1:
            if len(self._finished) <= RETAINED_JOBS and self._retained_items <= RETAINED_ITEMS:
                break
            self._retained_items -= self._finished.popleft()[1]

    def _on_stage_submitted(self, event: events.StageSubmitted) -> None:
        for stage in self._stages.get(event.stage, ()):
            stage.status, stage.skip_reason, stage.end = "running", None, None
            stage.attempts += 1
            stage.planned_tasks += event.tasks
            stage.start = stage.start or event.time

    def _on_task_start(self, event: events.TaskStart) -> None:
        task = TaskRecord(event.task, event.stage, event.partition, event.attempt, event.worker, event.time)
        for stage in self._stages.get(event.stage, ()):
            stage.tasks_by_id[task.id] = task

    def _on_task_end(self, event: events.TaskEnd) -> None:
        for stage in self._stages.get(event.stage, ()):
            if task := stage.tasks_by_id.get(event.task):
                stage.tasks_by_id[task.id] = TaskRecord(
                    *task[:6], event.time, event.outcome, event.metrics, event.error
                )

    def _on_block_updated(self, event: events.BlockUpdated) -> None:
        for job in self._running.values():
            job.block_updates.append(event)
        if event.change in ("stored", "moved_to_disk"):
            if event.rdd_id not in self.cached:
                steps = (step for job in self._running.values() for step in job.steps.values())
                self.cached[event.rdd_id] = CachedRDD(
                    next((s for s in steps if s.rdd_id == event.rdd_id), None)
                )
            self.cached[event.rdd_id].blocks[event.partition] = event
        elif rdd := self.cached.get(event.rdd_id):
            rdd.blocks.pop(event.partition, None)
            if not rdd.blocks:
                del self.cached[event.rdd_id]


history = History()
bus.subscribe(history)

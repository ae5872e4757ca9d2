"""The DAG scheduler turns jobs into stages, and stages into tasks.

A stage runs once its parents' output is there, and runs only the partitions whose own output is not.
That one rule skips the stages that an earlier job finished, and rebuilds what a dead worker took with it.

An *attempt* is one launch of a task. Invariants: a partition of a stage has at most one attempt in
flight, and counts (result and accumulators) only when that attempt succeeds.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from emberglass_engine import events
from emberglass_engine.lineage.rdd import ancestry, narrow_ancestry
from emberglass_engine.scheduler import messages as m
from emberglass_engine.scheduler.block_tracker import BlockTracker
from emberglass_engine.scheduler.job import DESCRIPTION, GROUP, Job, JobFailure
from emberglass_engine.scheduler.map_output_tracker import MapOutputTracker
from emberglass_engine.scheduler.revisions import Revisions
from emberglass_engine.scheduler.stage import Stage, cut_into_stages, shuffles_of
from emberglass_engine.scheduler.task_inputs import preferred_worker, task_inputs
from emberglass_engine.scheduler.task_scheduler import RunningTask, TaskScheduler
from emberglass_engine.worker.protocol import BlockId, BlockReport, DropBlocks, Failure, TaskReport, TaskSpec

MAX_ATTEMPTS = 4  # for a task whose worker dies, as on a cluster
MAX_FETCH_FAILURES = 100  # never the task's fault, but it must end somewhere


class DAGScheduler:
    def __init__(self, max_failures: int = 1, max_result_size: int = 0) -> None:
        self._max_failures, self._max_result_size = max_failures, max_result_size
        self.outputs, self.blocks, self.tasks = MapOutputTracker(), BlockTracker(), TaskScheduler()
        self._revisions = Revisions()
        self.jobs: dict[Job, tuple[int, list[Stage]]] = {}  # id and stages
        self._held: list[Job] = []  # until they can start
        self._map_stages: dict[int, Stage] = {}  # of those jobs, by shuffle id
        self._job_ids, self._stage_ids, self._task_ids = count(), count(), count()
        self._now = 0.0
        self._out: list[m.Instruction] = []
        self._handlers: dict[type, Callable[..., None]] = {
            m.JobSubmitted: self._on_job_submitted,
            m.JobsAborted: self._on_jobs_aborted,
            m.TaskFinished: self._on_task_finished,
            m.WorkerReady: self._on_worker_ready,
            m.WorkerLost: self._on_worker_lost,
            m.BlocksRemoved: self._on_blocks_removed,
            m.ShuffleUnreachable: self._on_shuffle_unreachable,
        }

    def handle(self, message: m.Message, now: float) -> list[m.Instruction]:
        self._now = now
        self._handlers[type(message)](*message)
        while self._held and (job := next(filter(self._can_start, self._held), None)):
            self._held.remove(job)
            self._start(job)
        for worker, stage, partition in self.tasks.assignments():
            self._launch(worker, stage, partition)
        instructions, self._out = self._out, []
        return instructions

    # Jobs

    def _on_job_submitted(self, job: Job) -> None:
        self._held.append(job)

    def _can_start(self, job: Job) -> bool:
        """A look such as %glom keeps nothing of its stages, so it shares none with a job of the program's."""
        taken = {
            shuffle_id
            for shuffle_id, stage in self._map_stages.items()
            if bool(stage.jobs[0].options.label) != bool(job.options.label)
        }
        return not taken or taken.isdisjoint(each.shuffle_id for each in shuffles_of(ancestry(job.rdd)))

    def _start(self, job: Job) -> None:
        ids: Iterator[int] = count(-1, -1) if job.silent else self._stage_ids
        stages = cut_into_stages(job.rdd, ids, self._map_stages) if job.partitions else []
        job_id = -1 if job.silent else next(self._job_ids)
        self.jobs[job] = job_id, stages
        for stage in stages:
            stage.jobs.append(job)
            self.blocks.expect(stage.persisted)
        call, properties = job.call, job.properties
        self._post(
            job_id,
            events.JobStart,
            *(job_id, call.operation, call.site, tuple(stage.info for stage in stages), call.id),
            *(properties.get(GROUP), properties.get(DESCRIPTION), job.options.label, job.thread),
        )
        if not stages:
            self._end_job(job, None)
            return
        stages[-1].outstanding = set(job.partitions)
        self._drop_stale(job)
        self._announce_skipped(job_id, stages)
        self._submit(stages[-1])

    def _announce_skipped(self, job_id: int, stages: list[Stage]) -> None:
        needed = {stages[-1]}
        reasons: dict[Stage, events.SkipReason] = {}
        for stage in reversed(stages):
            if stage in needed:
                needed.update(self._missing_parents(stage))
                read = self._parents_read(stage)
                reasons |= {p: "shuffle_reused" if p in read else "cached" for p in stage.parents.values()}
            else:
                reasons = dict.fromkeys(stage.parents.values(), reasons[stage]) | reasons
                self._post(stage.id, events.StageSkipped, job_id, stage.id, reasons[stage])

    def _on_jobs_aborted(self, which: Callable[[Job], bool], failure: JobFailure) -> None:
        for job in [job for job in self.jobs if which(job)]:
            self._end_job(job, failure)
        for job in list(filter(which, self._held)):
            self._held.remove(job)
            self._out.append(m.FinishJob(job, failure))

    def _end_job(self, job: Job, failure: JobFailure | None) -> None:
        job_id, stages = self.jobs.pop(job)
        cancelled = failure is not None and failure.reason == "cancelled"
        for stage in stages:
            stage.jobs.remove(job)
            if not stage.jobs:
                self._retire(stage, failure, urgent=cancelled)
                if job.options.label and stage.shuffle and stage.submissions:
                    self._on_shuffle_unreachable(stage.shuffle.shuffle_id)
        outcome = "cancelled" if cancelled else "failed" if failure else "succeeded"
        self._post(job_id, events.JobEnd, job_id, outcome, failure and failure.summary)
        self._out.append(m.FinishJob(job, failure))

    # Stages

    def _parents_read(self, stage: Stage) -> list[Stage]:
        """Those that are not hidden behind a cached RDD."""
        if not stage.persisted:
            return list(stage.parents.values())
        rdds = narrow_ancestry(
            stage.rdd, lambda rdd: rdd.id in stage.persisted and self.blocks.is_fully_cached(rdd)
        )
        return [stage.parents[shuffle.shuffle_id] for shuffle in shuffles_of(rdds)]

    def _missing_parents(self, stage: Stage) -> list[Stage]:
        parents = self._parents_read(stage)
        return [
            parent for parent in parents if parent.shuffle and not self.outputs.is_complete(parent.shuffle)
        ]

    def _submit(self, first: Stage) -> None:
        """Run the stage or, if it has to wait, the nearest ancestors that need not."""
        pending = [first]
        while pending:
            stage = pending.pop()
            if stage.shuffle:
                stage.outstanding = self.outputs.missing(stage.shuffle)
            if stage.state == "running":
                self.tasks.withdraw(stage)
            missing = self._missing_parents(stage) if stage.outstanding else []
            if not missing:
                self._run(stage)
                continue
            stage.state = "waiting"
            for parent in reversed(missing):
                parent.waiting_children[stage] = None
                if parent.state == "idle":
                    parent.state = "waiting"
                    pending.append(parent)

    def _run(self, stage: Stage) -> None:
        partitions = sorted(stage.outstanding - stage.in_flight)
        if stage.state != "running" and partitions:
            self._post(stage.id, events.StageSubmitted, stage.id, stage.submissions, len(partitions))
            stage.submissions += 1
        stage.state = "running"
        for partition in partitions:
            self._enqueue(stage, partition)
        if not stage.outstanding:
            self._complete(stage)

    def _complete(self, stage: Stage) -> None:
        stage.state = "idle"
        if stage.submissions:
            self._post(stage.id, events.StageCompleted, stage.id)
        if stage.shuffle is None:
            self._end_job(stage.jobs[0], None)
        children, stage.waiting_children = stage.waiting_children, {}
        for child in children:
            if child.state == "waiting":
                self._submit(child)

    def _retire(self, stage: Stage, failure: JobFailure | None, urgent: bool) -> None:
        """No job needs the stage any more."""
        if stage.state != "idle":
            self._kill_tasks(stage, urgent)
            if stage.submissions:
                self._post(stage.id, events.StageCompleted, stage.id, failure and failure.summary)
        stage.state = "idle"
        stage.waiting_children.clear()
        if stage.shuffle:
            del self._map_stages[stage.shuffle.shuffle_id]

    def _drop_stale(self, job: Job) -> None:
        rdds, stages = self._revisions.take_stale(self.jobs[job][1])
        for block in [block for rdd in rdds for block in self.blocks.blocks_of(rdd.id)]:
            self._remove_block(block, "lost")
        for stage in stages:
            self._kill_tasks(stage, urgent=False)
            if stage.shuffle:
                self._on_shuffle_unreachable(stage.shuffle.shuffle_id)
            else:
                stage.outstanding, stage.result_bytes = set(job.partitions), 0

    def _abort(self, stage: Stage, failure: JobFailure) -> None:
        for job in list(stage.jobs):
            self._end_job(job, failure)

    # Tasks

    def _enqueue(self, stage: Stage, partition: int) -> None:
        self.tasks.enqueue(stage, partition, preferred_worker(stage, partition, self.blocks))

    def _launch(self, worker: str, stage: Stage, partition: int) -> None:
        task_id, attempt = next(self._task_ids), stage.launches[partition]
        stage.launches[partition] += 1
        stage.in_flight.add(partition)
        self.tasks.busy[worker] = RunningTask(task_id, stage, partition)
        inputs = task_inputs(stage, partition, self.blocks, self.outputs, self.tasks.addresses)
        spec = TaskSpec(task_id, stage.id, partition, attempt, inputs)
        self._out.append(m.LaunchTask(worker, stage, stage.jobs[0], spec))
        self._post(stage.id, events.TaskStart, task_id, stage.id, partition, attempt, worker)

    def _kill_tasks(self, stage: Stage, urgent: bool) -> None:
        self.tasks.withdraw(stage)
        for worker, task in self.tasks.busy.items():
            if task and task.stage is stage:
                self.tasks.busy[worker] = None
                self._out.append(m.KillTask(worker, urgent))
                self._end_task(task, "killed", None)

    def _on_task_finished(self, worker: str, report: TaskReport) -> None:
        task = self.tasks.busy.pop(worker)
        # A task that was stopped, or lost its input, may have cached only part of a partition.
        cut_short = task is None or (report.failure is not None and report.failure.kind == "fetch")
        for block in report.blocks:
            self._on_block_report(worker, block, cut_short)
        if task is None:
            if report.map_status:
                self._out.append(m.RemoveFiles([report.map_status.path]))
        elif report.failure is None:
            self._end_task(task, "succeeded", report.metrics)
            self._on_success(task, report)
        elif report.failure.kind in ("fetch", "killed"):
            self._end_task(task, "fetch_failed", report.metrics, "its input was lost")
            self._on_fetch_failure(task, report.failure)
        else:
            self._end_task(task, "failed", report.metrics, report.failure.exception)
            allowed = max(MAX_ATTEMPTS if report.failure.kind == "injected" else 1, self._max_failures)
            self._retry(task, allowed, JobFailure("task_failed", failure=report.failure))

    def _end_task(
        self, task: RunningTask, outcome: str, metrics: events.TaskMetrics | None, error: str | None = None
    ) -> None:
        task.stage.in_flight.remove(task.partition)
        self._post(task.stage.id, events.TaskEnd, task.id, task.stage.id, outcome, metrics, error)

    def _on_success(self, task: RunningTask, report: TaskReport) -> None:
        stage = task.stage
        stage.outstanding.discard(task.partition)
        if stage.shuffle and report.map_status:
            self.outputs.register(stage.shuffle.shuffle_id, task.partition, report.map_status)
            if self._revisions.has_changed(stage.shuffle, task.partition, report.map_status.checksum):
                for job in self.jobs:
                    self._drop_stale(job)
                self._reconsider()
        stage.result_bytes += sum(map(len, report.result or ()))
        if 0 < self._max_result_size < stage.result_bytes:
            self._abort(stage, JobFailure("result_too_large", "the result is too large", stage.info))
            return
        self._out.append(m.AcceptReport(stage.jobs[0], stage.rdd.id, task.partition, report))
        if not stage.outstanding and stage.state != "idle":
            self._complete(stage)

    def _retry(self, task: RunningTask, allowed: int, failure: JobFailure) -> None:
        stage, partition = task.stage, task.partition
        stage.failures[partition] += 1
        if stage.failures[partition] >= allowed:
            steps = (step for other in self.jobs[stage.jobs[0]][1] for step in other.info.steps)
            fed = next((step for step in steps if step.id == stage.info.feeds_step), None)
            self._abort(
                stage,
                failure._replace(stage=stage.info, partition=partition, attempts=allowed, next_step=fed),
            )
        elif stage.state == "running":
            self._enqueue(stage, partition)

    def _on_fetch_failure(self, task: RunningTask, failure: Failure) -> None:
        if failure.missing_map_output:
            shuffle_id, path = failure.missing_map_output
            self.outputs.forget(shuffle_id, lambda status: status.path == path)
        if failure.missing_block:
            self._remove_block(failure.missing_block, "lost")
        task.stage.fetch_failures[task.partition] += 1
        if task.stage.fetch_failures[task.partition] >= MAX_FETCH_FAILURES:
            self._abort(task.stage, JobFailure("engine", "its shuffle files keep disappearing"))
        self._reconsider()

    def _reconsider(self) -> None:
        """Something was lost: plan the unfinished stages again."""
        for stage in dict.fromkeys(stage for _, stages in self.jobs.values() for stage in stages):
            if stage.state != "idle":
                self._submit(stage)

    # Workers, and what they hold

    def _on_worker_ready(self, worker: str, address: str, pid: int | None) -> None:
        self.tasks.addresses[worker] = address
        self._out.append(events.WorkerAdded(self._now, worker, pid))

    def _on_worker_lost(self, worker: str, reason: str, on_purpose: bool) -> None:
        self._out.append(events.WorkerRemoved(self._now, worker, reason))
        task = self.tasks.remove_worker(worker)
        self.outputs.forget_worker(worker)
        for block in self.blocks.blocks_on(worker):
            self._update_block(worker, BlockReport(block, "lost"))
        if task:
            self._end_task(task, "lost", None, f"worker {worker} {reason}")
            if not on_purpose:
                self._retry(task, max(MAX_ATTEMPTS, self._max_failures), JobFailure("worker_died", reason))
        self._reconsider()

    def _on_block_report(self, worker: str, report: BlockReport, cut_short: bool) -> None:
        holder = self.blocks.holder(*report.block)
        wanted = self.blocks.is_expected(report.block[0]) and holder in (None, worker)
        if wanted and not (cut_short and holder is None):
            self._update_block(worker, report)
        elif report.change == "stored":
            # It was unpersisted meanwhile, another worker was first, or its task no longer counts.
            self._out.append(m.TellWorker(worker, DropBlocks(*report.block)))

    def _on_blocks_removed(self, rdd_id: int, partition: int | None, why: str) -> None:
        for block in self.blocks.blocks_of(rdd_id):
            if partition in (None, block[1]):
                self._remove_block(block, "dropped" if why == "dropped" else "unpersisted")
        if why != "dropped":
            self.blocks.unpersist(rdd_id, forget=why == "unreachable")

    def _remove_block(self, block: BlockId, change: events.BlockChange) -> None:
        if worker := self.blocks.holder(*block):
            self._update_block(worker, BlockReport(block, change))
            self._out.append(m.TellWorker(worker, DropBlocks(*block)))

    def _update_block(self, worker: str, report: BlockReport) -> None:
        block, change, in_memory, on_disk = report
        self.blocks.update(block, worker, change)
        self._out.append(events.BlockUpdated(self._now, *block, worker, change, in_memory, on_disk))

    def _on_shuffle_unreachable(self, shuffle_id: int) -> None:
        self._out.append(m.RemoveFiles(self.outputs.forget(shuffle_id)))

    def _post(self, about: int, event: Callable[..., events.Event], *fields: Any) -> None:
        """`about` is the id of a job or a stage. Those of a silent job are negative."""
        if about >= 0:
            self._out.append(event(self._now, *fields))

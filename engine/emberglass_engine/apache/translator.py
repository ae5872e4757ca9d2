"""Turns Spark's listener events, as the JSON of its event log, into ours. It does no I/O."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from emberglass_engine import events
from emberglass_engine.apache.cache import CacheTracker, TaskFacts
from emberglass_engine.apache.lineage import Json, Origin, SparkStage, read_origin, read_stage
from emberglass_engine.apache.queries import Queries
from emberglass_engine.apache.steps import StepNames, is_exchange
from emberglass_engine.apache.tasks import read_metrics, read_outcome, short_error

_RDD_BLOCK = re.compile(r"rdd_(\d+)_(\d+)")


@dataclass(slots=True)
class _Stage:
    spark: SparkStage
    persisted: dict[int, int]  # step ids, by RDD id
    python: bool
    counts_rows: bool
    execution: int | None  # the SQL query that it serves


@dataclass(slots=True)
class _Job:
    stages: dict[int, _Stage]
    origin: Origin
    settled: set[int] = field(default_factory=set)  # stages that were submitted or skipped
    running: dict[int, int] = field(default_factory=dict)  # the stage of each task that has not ended


class Translator:
    """`locate` adds the source line to a site. A saved log's paths are another machine's, so it has none."""

    def __init__(
        self,
        post: Callable[[events.Event], None],
        locate: Callable[[events.CallSite], events.CallSite] | None = None,
    ) -> None:
        self.names, self.cache = StepNames(), CacheTracker(post)
        self.jobs: dict[int, _Job] = {}  # that are running
        self.time = 0.0  # of the latest event that has one
        self._post, self._locate = post, locate
        self._queries = Queries(post, self._origin)
        self._executors: set[str] = set()
        self._master = "unknown"
        self._handlers: dict[str, Callable[[Json], None]] = {
            "EnvironmentUpdate": self._on_environment,
            "ApplicationStart": self._on_application_start,
            "ExecutorAdded": self._on_executor_added,
            "ExecutorRemoved": self._on_executor_removed,
            "JobStart": self._on_job_start,
            "JobEnd": self._on_job_end,
            "StageSubmitted": self._on_stage_submitted,
            "StageCompleted": self._on_stage_completed,
            "TaskStart": self._on_task_start,
            "TaskEnd": self._on_task_end,
            "BlockUpdated": self._on_block_updated,
            "UnpersistRDD": lambda event: self.cache.unpersisted(self.time, event["RDD ID"]),
            "SQLExecutionStart": self._queries.on_start,
            "SQLAdaptiveExecutionUpdate": self._queries.on_new_plan,
            "SQLExecutionEnd": self._queries.on_end,
        }

    def __call__(self, event: Json) -> None:
        if handler := self._handlers.get(event["Event"].rpartition("SparkListener")[2]):
            handler(event)

    def add_executor(self, executor: str, cores: int) -> None:
        if executor not in self._executors:
            self._executors.add(executor)
            self._post(events.WorkerAdded(self.time, executor, None, cores))

    def abandon(self, reason: str) -> None:
        """End whatever is running: no more events will come."""
        for job_id in list(self.jobs):
            self._end_job(job_id, "failed", reason)
        self._queries.abandon(self.time, reason)

    def _at(self, milliseconds: int | None) -> float:
        if not milliseconds:
            return self.time
        self.time = max(self.time, milliseconds / 1e3)
        return milliseconds / 1e3

    def _origin(self, *texts: str | None) -> Origin | None:
        origin = next(filter(None, map(read_origin, filter(None, texts))), None)
        if origin and origin.site and self._locate:
            return origin._replace(site=self._locate(origin.site))
        return origin

    def _on_environment(self, event: Json) -> None:
        properties = event["Spark Properties"]
        self._master = properties.get("spark.master", self._master)
        self.cache.sees_blocks |= properties.get("spark.eventLog.logBlockUpdates.enabled") == "true"

    def _on_application_start(self, event: Json) -> None:
        time = self._at(event["Timestamp"])
        self._post(events.ContextStarted(time, "spark", self._master, event["App Name"], None, None))

    def _on_executor_added(self, event: Json) -> None:
        self._at(event["Timestamp"])
        self.add_executor(event["Executor ID"], event["Executor Info"]["Total Cores"])

    def _on_executor_removed(self, event: Json) -> None:
        time, executor = self._at(event["Timestamp"]), event["Executor ID"]
        self.cache.executor_lost(time, executor)
        if executor in self._executors:
            self._executors.remove(executor)
            self._post(events.WorkerRemoved(time, executor, short_error(event.get("Removed Reason") or "")))

    def _on_job_start(self, event: Json) -> None:
        properties = event.get("Properties") or {}
        infos = sorted(event["Stage Infos"], key=lambda info: info["Stage ID"])
        stages = [read_stage(info) for info in infos]
        execution = (
            int(properties["spark.sql.execution.id"]) if "spark.sql.execution.id" in properties else None
        )
        origin = (
            self._origin(properties.get("callSite.long"))
            or self._queries.origin(execution)
            or self._origin(properties.get("callSite.short"), infos[-1]["Stage Name"] if infos else None)
            or Origin("job", None)
        )
        if "sql.streaming.queryId" in properties and origin.call is None:
            origin = Origin("micro-batch", None)
        described = self.names.describe(stages, origin.call, self._queries.fused(execution)) if stages else ()
        pickled = any(rdd.is_python for stage in stages for rdd in stage.rdds.values())
        job = self.jobs[event["Job ID"]] = _Job({}, origin)
        for stage, info in zip(stages, described, strict=True):
            persisted = {step.rdd_id: step.id for step in info.steps if step.rdd_id is not None}
            python = any(rdd.is_python or self.names.is_python(rdd.id) for rdd in stage.rdds.values())
            rows = is_exchange(stage) or not (pickled or python)
            job.stages[stage.id] = _Stage(stage, persisted, python, rows, execution)
        self._post(
            events.JobStart(
                self._at(event.get("Submission Time")),
                event["Job ID"],
                origin.action,
                origin.site,
                described,
                origin.call,
                properties.get("spark.jobGroup.id"),
                properties.get("spark.job.description"),
                origin.label,
                origin.thread,
            )
        )

    def _on_job_end(self, event: Json) -> None:
        self._at(event.get("Completion Time"))
        if event["Job ID"] not in self.jobs:
            return
        if event["Job Result"]["Result"] == "JobSucceeded":
            return self._end_job(event["Job ID"], "succeeded", None)
        message = event["Job Result"].get("Exception", {}).get("Message") or "The job failed."
        cancelled = re.match(r"(\[\w+\] )?Job \d+ cancelled", message)
        self._end_job(event["Job ID"], "cancelled" if cancelled else "failed", short_error(message))

    def _end_job(self, job_id: int, outcome: events.JobOutcome, error: str | None) -> None:
        job = self.jobs.pop(job_id)
        # Spark reports the tasks that it kills only after the job's end.
        for task, stage in job.running.items():
            if not self._jobs_with(stage):
                self._post(events.TaskEnd(self.time, task, stage, "killed"))
        if outcome == "succeeded" and job.stages and not job.settled:
            last = next(reversed(job.stages))
            self._post(events.StageSkipped(self.time, job_id, last, "shuffle_reused"))
            self._skip_ancestors(job_id, job, job.stages[last].spark)
        self._post(events.JobEnd(self.time, job_id, outcome, error))

    def _jobs_with(self, stage: int) -> dict[int, _Job]:
        return {job_id: job for job_id, job in self.jobs.items() if stage in job.stages}

    def _on_stage_submitted(self, event: Json) -> None:
        info = event["Stage Info"]
        time, stage = self._at(info.get("Submission Time")), info["Stage ID"]
        for job_id, job in self._jobs_with(stage).items():
            job.settled.add(stage)
            self._skip_ancestors(job_id, job, job.stages[stage].spark)
        self._post(events.StageSubmitted(time, stage, info["Stage Attempt ID"], info["Number of Tasks"]))

    def _skip_ancestors(self, job_id: int, job: _Job, submitted: SparkStage) -> None:
        """Spark submits a stage only when it needs nothing more from those before it."""
        read, pending = set[int](), {submitted.last.id}
        for rdd in reversed(submitted.rdds.values()):
            if rdd.id in pending and not self.cache.holds(rdd):
                read.update(submitted.shuffled_parents(rdd))
                pending.update(parent.id for parent in submitted.narrow_parents(rdd))
        reasons: dict[int, events.SkipReason] = {}
        for stage_id, stage in reversed(job.stages.items()):
            if stage_id in submitted.parents:
                reasons[stage_id] = "shuffle_reused" if stage.spark.last.id in read else "cached"
            if stage_id in reasons and stage_id not in job.settled:
                job.settled.add(stage_id)
                reasons = dict.fromkeys(stage.spark.parents, reasons[stage_id]) | reasons
                self._post(events.StageSkipped(self.time, job_id, stage_id, reasons[stage_id]))

    def _on_stage_completed(self, event: Json) -> None:
        info = event["Stage Info"]
        for job in self._jobs_with(info["Stage ID"]).values():
            job.settled.add(info["Stage ID"])
        error = short_error(info["Failure Reason"]) if info.get("Failure Reason") else None
        self._post(events.StageCompleted(self._at(info.get("Completion Time")), info["Stage ID"], error))

    def _on_task_start(self, event: Json) -> None:
        info, stage = event["Task Info"], event["Stage ID"]
        time, task = self._at(info["Launch Time"]), info["Task ID"]
        for job in self._jobs_with(stage).values():
            job.running[task] = stage
        self._post(
            events.TaskStart(time, task, stage, _partition(info), info["Attempt"], info["Executor ID"])
        )

    def _on_task_end(self, event: Json) -> None:
        info, stage_id = event["Task Info"], event["Stage ID"]
        time, task = self._at(info["Finish Time"]), info["Task ID"]
        # "Resubmitted" comes for a task that ended long ago, when its output is lost.
        jobs = [job for job in self._jobs_with(stage_id).values() if job.running.pop(task, None) is not None]
        if not jobs:
            return
        stage, partition = jobs[0].stages[stage_id], _partition(info)
        outcome, error = read_outcome(event["Task End Reason"])
        metrics = None
        if event.get("Task Metrics"):
            bytes_read = event["Task Metrics"]["Input Metrics"]["Bytes Read"]
            facts = TaskFacts(
                info["Executor ID"], info["Launch Time"] / 1e3, outcome == "succeeded", bytes_read
            )
            cache = tuple(self.cache.accesses(stage.spark, partition, stage.persisted, facts))
            metrics = read_metrics(event, stage.python, stage.counts_rows, cache)
        if outcome == "succeeded":
            self._queries.on_task_end(stage.execution, stage_id, partition, info["Accumulables"])
        self._post(events.TaskEnd(time, task, stage_id, outcome, metrics, error))

    def _on_block_updated(self, event: Json) -> None:
        info = event["Block Updated Info"]
        if found := _RDD_BLOCK.fullmatch(info["Block ID"]):
            level = info["Storage Level"]
            # When a block leaves memory, Spark still gives the size that it had there.
            sizes = info["Memory Size"] * level["Use Memory"], info["Disk Size"] * level["Use Disk"]
            kept = (level["Use Memory"] or level["Use Disk"]) and level["Replication"]
            look = bool(self._locate and self.jobs) and all(job.origin.label for job in self.jobs.values())
            block, executor = (int(found[1]), int(found[2])), info["Block Manager ID"]["Executor ID"]
            self.cache.updated(self.time, block, executor, sizes if kept else None, look)


def _partition(task_info: Json) -> int:
    partition: int = task_info.get("Partition ID", -1)
    return partition if partition >= 0 else task_info["Index"]

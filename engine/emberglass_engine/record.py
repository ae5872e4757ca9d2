"""The job record: plain objects that say what one job did. `history.History` builds them from events.

They fill in while the job runs. Reading them from another thread is safe.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from emberglass_engine.events import (
    BlockUpdated,
    CacheAccess,
    CallSite,
    JobOutcome,
    ShuffleWrite,
    SkipReason,
    StageInfo,
    StepInfo,
    StepRun,
    TaskMetrics,
    TaskOutcome,
    WorkerRemoved,
)


class TaskRecord(NamedTuple):
    id: int
    stage: int
    partition: int
    attempt: int
    worker: str
    start: float
    end: float | None = None
    status: TaskOutcome | Literal["running"] = "running"
    metrics: TaskMetrics | None = None
    error: str | None = None


@dataclass(slots=True)
class StageRecord:
    info: StageInfo
    status: Literal["waiting", "running", "succeeded", "failed", "skipped"] = "waiting"
    skip_reason: SkipReason | None = None
    attempts: int = 0
    planned_tasks: int = 0  # over all attempts
    start: float | None = None
    end: float | None = None
    tasks_by_id: dict[int, TaskRecord] = field(default_factory=dict, repr=False)

    @property
    def tasks(self) -> list[TaskRecord]:
        """Every attempt at a task, in the order of launch."""
        return list(self.tasks_by_id.values())

    @property
    def metrics(self) -> list[TaskMetrics]:
        """Of the tasks that succeeded."""
        return [task.metrics for task in self.tasks if task.status == "succeeded" and task.metrics]

    @property
    def step_runs(self) -> dict[tuple[int, int], StepRun]:
        """By step id and partition. A rerun replaces the run before it."""
        return {(run.step, run.partition): run for metrics in self.metrics for run in metrics.steps}

    @property
    def shuffle_writes(self) -> dict[int, ShuffleWrite]:
        """By map partition. A rerun replaces the run before it."""
        return {
            task.partition: task.metrics.shuffle_write
            for task in self.tasks
            if task.status == "succeeded" and task.metrics and task.metrics.shuffle_write
        }


@dataclass(slots=True)
class JobRecord:
    id: int
    action: str
    site: CallSite | None
    start: float
    stages: list[StageRecord] = field(repr=False)
    engine: str = "embedded"
    cores: int | None = None
    call: int | None = None
    group: str | None = None
    description: str | None = None
    label: str | None = None
    thread: int | None = field(default=None, repr=False)
    status: JobOutcome | Literal["running"] = "running"
    end: float | None = None
    error: str | None = None
    block_updates: list[BlockUpdated] = field(default_factory=list, repr=False)
    lost_workers: list[WorkerRemoved] = field(default_factory=list, repr=False)

    @property
    def seconds(self) -> float | None:
        return None if self.end is None else self.end - self.start

    @property
    def stages_run(self) -> list[StageRecord]:
        return [stage for stage in self.stages if stage.attempts]

    @property
    def tasks(self) -> list[TaskRecord]:
        return [task for stage in self.stages for task in stage.tasks]

    @property
    def steps(self) -> dict[int, StepInfo]:
        return {step.id: step for stage in self.stages for step in stage.info.steps}

    @property
    def cache_accesses(self) -> list[CacheAccess]:
        return [access for stage in self.stages for metrics in stage.metrics for access in metrics.cache]

    @property
    def cache_hits(self) -> int:
        return sum(access.hit for access in self.cache_accesses)

    @property
    def cache_misses(self) -> int:
        return sum(not access.hit for access in self.cache_accesses)

    @property
    def shuffles(self) -> int:
        """How many shuffles this job wrote. One that it reused does not count."""
        return sum(stage.info.shuffle_id is not None for stage in self.stages_run)

    @property
    def shuffled_records(self) -> int | None:
        """How many records this job sent across shuffles, or None if the engine does not say."""
        counts = [write.records for stage in self.stages for write in stage.shuffle_writes.values()]
        return None if None in counts else sum(count or 0 for count in counts)

    @property
    def cpu_seconds(self) -> float | None:
        """Spent by workers, or None if the engine does not say."""
        spent = [task.metrics.cpu_seconds for task in self.tasks if task.metrics]
        return None if None in spent else sum(seconds or 0.0 for seconds in spent)

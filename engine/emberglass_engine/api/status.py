"""PySpark's way to ask how jobs are getting on, answered from the job history."""

from typing import NamedTuple

from emberglass_engine.history import history
from emberglass_engine.record import JobRecord, StageRecord

_STATUS = {"running": "RUNNING", "succeeded": "SUCCEEDED", "failed": "FAILED", "cancelled": "FAILED"}


class SparkJobInfo(NamedTuple):
    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class SparkExecutorInfo(NamedTuple):
    host: str
    port: int
    cacheSize: int
    numRunningTasks: int
    usedOnHeapStorageMemory: int
    usedOffHeapStorageMemory: int
    totalOnHeapStorageMemory: int
    totalOffHeapStorageMemory: int


class StatusTracker:
    """From sc.statusTracker(). It knows the recent jobs only."""

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The jobs of a group, or those with no group, newest first."""
        return [job.id for job in reversed(history.jobs) if job.group == jobGroup]

    def getActiveStageIds(self) -> list[int]:
        """The stages that are running."""
        return sorted({stage.info.id for _, stage in _stages() if stage.status == "running"})

    def getActiveJobsIds(self) -> list[int]:
        """The jobs that are running."""
        return [job.id for job in history.jobs if job.status == "running"]

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        """A job's stages and status, or None if it is not known."""
        for job in history.jobs:
            if job.id == jobId:
                return SparkJobInfo(jobId, [stage.info.id for stage in job.stages], _STATUS[job.status])
        return None

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        """A stage's task counts, or None if it is not known."""
        for job, stage in _stages():
            if stage.info.id == stageId:
                statuses = [task.status for task in stage.tasks]
                return SparkStageInfo(
                    stageId,
                    max(stage.attempts - 1, 0),
                    f"{job.action} at {job.site.file}:{job.site.line}" if job.site else job.action,
                    min(stage.planned_tasks, stage.info.partitions) or stage.info.partitions,
                    statuses.count("running"),
                    statuses.count("succeeded"),
                    sum(status in ("failed", "lost", "fetch_failed") for status in statuses),
                )
        return None

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        """An entry for each worker. None of them has a port."""
        blocks = [block for rdd in list(history.cached.values()) for block in list(rdd.blocks.values())]
        running = [task.worker for _, stage in _stages() for task in stage.tasks if task.status == "running"]
        budget = (history.context and history.context.cache_budget) or 0
        infos = []
        for worker in list(history.workers):
            used = sum(block.memory_bytes for block in blocks if block.worker == worker)
            infos.append(SparkExecutorInfo("localhost", 0, used, running.count(worker), used, 0, budget, 0))
        return infos


def _stages() -> list[tuple[JobRecord, StageRecord]]:
    return [(job, stage) for job in history.jobs for stage in job.stages]

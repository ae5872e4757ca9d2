"""A job is a request for some partitions of one RDD."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from emberglass_engine.events import StageInfo, StepInfo
from emberglass_engine.job_options import JobOptions
from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.lineage.step import Call
from emberglass_engine.worker.protocol import Failure

GROUP, DESCRIPTION, TAGS = "spark.jobGroup.id", "spark.job.description", "spark.job.tags"


@dataclass(eq=False, slots=True)
class Job:
    rdd: RDD
    partitions: Sequence[int]
    call: Call
    options: JobOptions = field(default_factory=JobOptions)
    properties: dict[str, str] = field(default_factory=dict)
    thread: int | None = None
    # A question that the driver puts to a worker. Spark would run no job for it, so none is announced.
    silent: bool = False


class JobFailure(NamedTuple):
    reason: Literal["task_failed", "worker_died", "result_too_large", "cancelled", "accumulator", "engine"]
    detail: str = ""
    stage: StageInfo | None = None
    partition: int = 0
    attempts: int = 1
    failure: Failure | None = None
    next_step: StepInfo | None = None  # the wide step whose map side the stage was running

    @property
    def summary(self) -> str:
        return self.failure.exception if self.failure else self.detail

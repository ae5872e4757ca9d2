"""What the scheduler is told, and what it asks for. Besides these it asks for `events` to be posted."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from emberglass_engine.events import Event
from emberglass_engine.scheduler.job import Job, JobFailure
from emberglass_engine.scheduler.stage import Stage
from emberglass_engine.worker.protocol import DropBlocks, TaskReport, TaskSpec


class JobSubmitted(NamedTuple):
    job: Job


class JobsAborted(NamedTuple):
    which: Callable[[Job], bool]
    failure: JobFailure


class TaskFinished(NamedTuple):
    worker: str
    report: TaskReport


class WorkerReady(NamedTuple):
    worker: str
    address: str
    pid: int | None = None


class WorkerLost(NamedTuple):
    worker: str
    reason: str
    on_purpose: bool = False  # so its task is not under suspicion


class BlocksRemoved(NamedTuple):
    rdd_id: int
    partition: int | None
    why: Literal["dropped", "unpersisted", "unreachable"]


class ShuffleUnreachable(NamedTuple):
    shuffle_id: int


Message = (
    JobSubmitted | JobsAborted | TaskFinished | WorkerReady | WorkerLost | BlocksRemoved | ShuffleUnreachable
)


class LaunchTask(NamedTuple):
    worker: str
    stage: Stage
    job: Job
    spec: TaskSpec


class KillTask(NamedTuple):
    worker: str
    urgent: bool


class AcceptReport(NamedTuple):
    """A task has succeeded, and counts: hand its result and its accumulator updates to the job."""

    job: Job
    rdd_id: int
    partition: int
    report: TaskReport


class FinishJob(NamedTuple):
    job: Job
    failure: JobFailure | None


class TellWorker(NamedTuple):
    worker: str
    message: DropBlocks


class RemoveFiles(NamedTuple):
    paths: list[str]


Instruction = LaunchTask | KillTask | AcceptReport | FinishJob | TellWorker | RemoveFiles | Event

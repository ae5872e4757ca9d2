"""One job, read once and in the student's terms, for the views to lay out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from emberglass_engine.events import ShuffleWrite, StageInfo, StepInfo, StepRun
from emberglass_engine.record import JobRecord, StageRecord, TaskRecord

from .totals import end_of

# These stop reading a partition as soon as they have enough, so their counts are not its size.
STOPS_EARLY = frozenset({"take", "first", "isEmpty"})


class Options(NamedTuple):
    cell_file: str | None = None
    records: int = 5
    live: bool = False
    private: bool = False  # an automatic card: it does not quote error messages, which may quote records


@dataclass(slots=True)
class Stage:
    record: StageRecord
    tasks: list[TaskRecord]
    runs: dict[int, dict[int, StepRun]] = field(default_factory=dict)  # by step, then partition
    writes: dict[int, ShuffleWrite] = field(default_factory=dict)
    hits: dict[int, set[int]] = field(default_factory=dict)  # partitions that the cache had, by step
    misses: dict[int, set[int]] = field(default_factory=dict)
    inferred: bool = False  # the engine deduced the hits and misses
    written_by: int | None = None  # for a skipped stage, the earlier job that `runs` and `writes` are from

    @property
    def info(self) -> StageInfo:
        return self.record.info

    def absorb(self, tasks: Iterable[TaskRecord]) -> None:
        for task in tasks:
            if task.status == "succeeded" and task.metrics:
                for run in task.metrics.steps:
                    self.runs.setdefault(run.step, {})[run.partition] = run
                if task.metrics.shuffle_write:
                    self.writes[task.partition] = task.metrics.shuffle_write
                for access in task.metrics.cache:
                    found = self.hits if access.hit else self.misses
                    found.setdefault(access.step, set()).add(access.partition)
                    self.inferred |= access.inferred

    def from_cache(self, step: int) -> set[int]:
        """The step's partitions that this stage never had to compute."""
        return self.hits.get(step, set()) - self.misses.get(step, set())

    def spared(self) -> set[int]:
        """The steps that did not have to run, because the cache had all of a later one."""
        if not self.hits:
            return set()
        served = self.hits.keys() - self.misses.keys()
        return {step.id for step in self.info.steps} - upstream(self.info, served)


def call_of(step: StepInfo) -> tuple[bool, int]:
    """The same for all the steps of one of the student's calls."""
    return (False, step.id) if step.call is None else (True, step.call)


def returns_nothing(step: StepInfo) -> bool:
    return step.action and step.operation.startswith(("save", "foreach"))


def upstream(stage: StageInfo, stop_at: Iterable[int]) -> set[int]:
    """The stage's steps that its last one depends on, looking no further back than `stop_at`."""
    needed, stops = {step.id for step in stage.steps[-1:]}, set(stop_at)
    for step in reversed(stage.steps):
        if step.id in needed and step.id not in stops and not step.wide:
            needed.update(step.parents)
    return needed


class Run:
    """`before` are the cell's earlier jobs. They supply what this one reused, or began in the same call."""

    def __init__(self, job: JobRecord, options: Options, before: Sequence[JobRecord] = ()) -> None:
        self.job, self.options = job, options
        self.stages = [Stage(record, record.tasks) for record in job.stages]
        self.steps = job.steps
        self._calls = {step.call: step for step in reversed(self.steps.values()) if not step.internal}
        self.tasks = [task for stage in self.stages for task in stage.tasks]
        self.seconds = max([end_of(job), *(task.end or task.start for task in self.tasks)]) - job.start
        self.stops_early = job.action in STOPS_EARLY
        # Ids start again in a new context, so look back only as far as they keep falling.
        newest = job.id
        for other in reversed(before):
            if other.id >= newest:
                break
            newest = other.id
            self._borrow_from(other)
        for stage in self.stages:
            stage.absorb(stage.tasks)

    def _borrow_from(self, other: JobRecord) -> None:
        if (
            self.stops_early
            and self.stages
            and other.stages
            and self.job.call is not None
            and other.call == self.job.call
        ):
            result, earlier = self.stages[-1], other.stages[-1]
            result.absorb(earlier.tasks)
            # Each job of a take() has an action step of its own.
            for theirs, ours in zip(earlier.info.steps, result.info.steps, strict=False):
                if theirs.id != ours.id and theirs.id in result.runs:
                    result.runs.setdefault(ours.id, {}).update(result.runs.pop(theirs.id))
        wanted = {s.info.shuffle_id: s for s in self.stages if s.record.skip_reason and s.written_by is None}
        for record in other.stages_run if wanted else ():
            stage = wanted.get(record.info.shuffle_id)
            if stage and stage.info.shuffle_id is not None and stage.record.skip_reason != "cached":
                stage.absorb(record.tasks)
                stage.written_by = other.id

    def since_start(self, moment: float | None) -> float:
        return self.seconds if moment is None else max(0.0, moment - self.job.start)

    def feeders(self, step: int) -> list[Stage]:
        """The stages whose shuffle output this wide step reads."""
        return [stage for stage in self.stages if stage.info.feeds_step == step]

    def shown_as(self, step: StepInfo) -> StepInfo:
        """The student's own call that an internal step is a part of."""
        return self._calls.get(step.call, step) if step.internal and step.call is not None else step


def planned(stages: Sequence[StageInfo], options: Options) -> Run:
    """A job that has not started."""
    return Run(JobRecord(-1, "", None, 0.0, [StageRecord(info) for info in stages], end=0.0), options)


def skew(sizes: Sequence[int], at_least: int) -> float | None:
    """How many times the average of the others the largest partition is, if that is lopsided."""
    largest = max(sizes, default=0)
    if len(sizes) < 2 or largest < at_least:
        return None
    others = (sum(sizes) - largest) / (len(sizes) - 1)
    ratio = largest / others if others else float("inf")
    return ratio if ratio >= 3 else None

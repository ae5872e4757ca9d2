"""A stage is the part of a lineage that tasks can run with no shuffle in between.

Walking back from the job's RDD, a new stage begins at every shuffle dependency.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, MutableMapping
from typing import Literal

from emberglass_engine.events import StageInfo, StepInfo
from emberglass_engine.lineage.dependency import ShuffleDependency
from emberglass_engine.lineage.rdd import RDD, narrow_ancestry
from emberglass_engine.scheduler.job import Job


class Stage:
    """A map stage computes `rdd` to write `shuffle`. The result stage, with no shuffle, ends its job."""

    def __init__(
        self, stage_id: int, rdds: list[RDD], shuffle: ShuffleDependency | None, parents: dict[int, Stage]
    ) -> None:
        self.id, self.rdds, self.rdd, self.shuffle = stage_id, rdds, rdds[-1], shuffle
        self.parents = parents  # by shuffle id
        self.persisted = {rdd.id for rdd in rdds if rdd.storage}
        self.jobs: list[Job] = []  # that need it; the first decides its settings
        self.state: Literal["idle", "waiting", "running"] = "idle"
        self.waiting_children: dict[Stage, None] = {}
        self.outstanding: set[int] = set()  # partitions that have no output yet
        self.in_flight: set[int] = set()
        self.submissions = 0
        self.launches: Counter[int] = Counter()  # by partition, as are the failures
        self.failures: Counter[int] = Counter()
        self.fetch_failures: Counter[int] = Counter()
        self.result_bytes = 0
        self.info = self._describe()

    def _describe(self) -> StageInfo:
        steps: dict[int, StepInfo] = {}
        for rdd in self.rdds:
            for info in _describe_steps(rdd):
                if info.id not in steps or info.storage_level:
                    steps[info.id] = info
        largest = max(self.rdds, key=lambda rdd: rdd.closure_bytes)
        return StageInfo(
            self.id,
            tuple(steps.values()),
            tuple(parent.id for parent in self.parents.values()),
            len(self.rdd.partitions),
            self.shuffle.shuffle_id if self.shuffle else None,
            self.shuffle.step_id if self.shuffle else None,
            sum(rdd.closure_bytes for rdd in self.rdds),
            largest.largest_variable,
        )


def _describe_steps(rdd: RDD) -> Iterator[StepInfo]:
    parents = tuple(dependency.rdd.step_id for dependency in rdd.dependencies)
    wide = bool(shuffles_of([rdd]))
    partitions = len(rdd.partitions)
    for step in rdd.steps:
        call = step.call
        storage = rdd.storage if step.id == rdd.step_id else None
        yield StepInfo(
            step.id,
            call.operation,
            call.site,
            parents,
            partitions,
            wide,
            step.variable,
            call.id,
            step.internal,
            step.action,
            rdd.id if storage else None,
            storage.name if storage else None,
        )
        parents = (step.id,)


def shuffles_of(rdds: list[RDD]) -> list[ShuffleDependency]:
    return [dep for rdd in rdds for dep in rdd.dependencies if isinstance(dep, ShuffleDependency)]


def cut_into_stages(rdd: RDD, ids: Iterator[int], known: MutableMapping[int, Stage]) -> list[Stage]:
    """All the stages that `rdd` may need, parents first. Map stages are shared through `known`."""
    stages: dict[int | None, Stage] = {}
    pending: list[tuple[ShuffleDependency | None, list[RDD] | None]] = [(None, None)]
    while pending:
        shuffle, rdds = pending.pop()
        key = shuffle.shuffle_id if shuffle else None
        if key in stages:
            continue
        shared = None if key is None else known.get(key)
        if rdds is None:
            rdds = shared.rdds if shared else narrow_ancestry(shuffle.rdd if shuffle else rdd)
            pending.append((shuffle, rdds))
            pending.extend((parent, None) for parent in reversed(shuffles_of(rdds)))
        elif shared:
            stages[key] = shared
        else:
            parents = {parent.shuffle_id: stages[parent.shuffle_id] for parent in shuffles_of(rdds)}
            stages[key] = Stage(next(ids), rdds, shuffle, parents)
            if key is not None:
                known[key] = stages[key]
    return list(stages.values())

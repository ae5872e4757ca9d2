"""What jobs add up to: the facts on a card's one line."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from emberglass_engine.record import JobRecord, TaskRecord

from .memo import JobMemo
from .wording import clip, count, duration, size, total


class Totals(NamedTuple):
    stages: int
    skipped: int
    tasks: int  # that succeeded
    planned: int
    failures: int
    hits: int
    misses: int
    inferred: int
    shuffled_records: int | None
    shuffled_bytes: int
    lost_workers: int
    waited: float  # seconds before the first task started


_memo: JobMemo[Totals] = JobMemo(20_000)


def has_failed(task: TaskRecord) -> bool:
    return task.status in ("failed", "lost", "fetch_failed")


def _totals_of(job: JobRecord) -> Totals:
    tasks, accesses = job.tasks, job.cache_accesses
    writes = [write for stage in job.stages for write in stage.shuffle_writes.values()]
    stages = [stage for stage in job.stages if stage.status != "skipped"]
    hits = sum(access.hit for access in accesses)
    return Totals(
        stages=len(stages),
        skipped=len(job.stages) - len(stages),
        tasks=sum(task.status == "succeeded" for task in tasks),
        planned=sum(stage.planned_tasks if stage.attempts else stage.info.partitions for stage in stages),
        failures=sum(map(has_failed, tasks)),
        hits=hits,
        misses=len(accesses) - hits,
        inferred=sum(access.inferred for access in accesses),
        shuffled_records=total(write.records for write in writes),
        shuffled_bytes=sum(write.size for write in writes),
        lost_workers=len(job.lost_workers),
        waited=min((task.start for task in tasks), default=job.start) - job.start,
    )


def totals(jobs: Sequence[JobRecord]) -> Totals:
    each = [_memo.get(job, _totals_of) for job in jobs] or [Totals._make([0] * len(Totals._fields))]
    return Totals._make(map(total, zip(*each, strict=True)))


def end_of(job: JobRecord) -> float:
    return max(time.time(), job.start) if job.end is None else job.end


def seconds(jobs: Sequence[JobRecord]) -> float:
    """How long at least one of the jobs was running: the driver's time between them does not count."""
    busy, reached = 0.0, float("-inf")
    for start, end in sorted((job.start, end_of(job)) for job in jobs):
        busy += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return busy


def title_of(job: JobRecord) -> str:
    return clip(job.label or (f"{job.action}()" if job.action.isidentifier() else job.action), 40)


def facts(jobs: Sequence[JobRecord]) -> list[str]:
    sums = totals(jobs)
    finished = all(job.status == "succeeded" for job in jobs)
    shuffled = size(sums.shuffled_bytes)
    if sums.shuffled_records is not None:
        shuffled = count(sums.shuffled_records, "record")
    inferred = " (inferred)" if sums.inferred else ""
    parts = [
        len(jobs) > 1 and count(len(jobs), "job"),
        count(sums.stages, "stage") + (f" + {sums.skipped:,} skipped" if sums.skipped else ""),
        count(sums.tasks, "task") if finished else f"{sums.tasks:,} of {count(sums.planned, 'task')}",
        duration(seconds(jobs)),
        sums.shuffled_bytes and f"{shuffled} shuffled",
        sums.hits and count(sums.hits, "cache hit") + inferred,
        sums.misses and count(sums.misses, "cache miss", "cache misses") + inferred,
        sums.failures and count(sums.failures, "failed attempt"),
        sums.lost_workers and f"{count(sums.lost_workers, 'worker')} lost",
    ]
    return [part for part in parts if isinstance(part, str)]

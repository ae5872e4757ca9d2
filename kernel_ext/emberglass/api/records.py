"""What jobs did, as plain objects: see `emberglass_engine.record.JobRecord`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from emberglass import views
from emberglass.tracebacks import UsageMistake
from emberglass.views import totals
from emberglass_engine.attach import chosen_engine
from emberglass_engine.history import history
from emberglass_engine.job_options import TRAIL_RECORDS, capturing
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import QueryRecord, query_history

# A record, a job's number or several of either. None is the latest action.
Jobs = JobRecord | int | Iterable[JobRecord | int] | None


class Timing(NamedTuple):
    jobs: int
    tasks: int
    seconds: float  # during which a job was running
    task_seconds: float  # summed over the tasks
    cpu_seconds: float | None
    speedup: float | None  # task_seconds / seconds
    cores: int | None
    cache_hits: int
    cache_misses: int


def jobs() -> list[JobRecord]:
    """The program's recent jobs, oldest first. Those that `%glom` and the explorer ran are left out."""
    return [job for job in history.jobs if not job.label]


def jobless_queries() -> list[QueryRecord]:
    """The recent DataFrame queries of the embedded engine, oldest first. Real Spark runs a query as jobs."""
    queries = list(query_history.queries.values())
    return queries if queries and chosen_engine() == "embedded" else []


def last_job() -> JobRecord:
    """The record of the latest job."""
    return actions()[-1][-1]


def actions() -> list[list[JobRecord]]:
    """The recent jobs by the call that ran them: one take() may need several."""
    grouped: list[list[JobRecord]] = []
    for job in jobs():
        if grouped and job.call is not None and grouped[-1][-1].call == job.call:
            grouped[-1].append(job)
        else:
            grouped.append([job])
    if not grouped and jobless_queries():
        raise UsageMistake(
            "This needs a job on an RDD, and none has run. On the embedded engine a DataFrame query is not "
            "a job: start its cell with %%spark to see how it ran."
        )
    if not grouped:
        raise UsageMistake("No job has run yet. Run an action, such as count() or collect(), first.")
    return grouped


def records_of(wanted: Jobs) -> list[JobRecord]:
    if wanted is None:
        return actions()[-1]
    if isinstance(wanted, JobRecord):
        return [wanted]
    if isinstance(wanted, int):
        if found := [job for job in history.jobs if job.id == wanted]:
            return found
        raise UsageMistake(f"There is no job {wanted}. `%spark jobs` lists the recent ones.")
    items = list(wanted) if isinstance(wanted, Iterable) else [wanted]
    if not items or not all(isinstance(item, JobRecord | int) for item in items):
        got = f"a {type(wanted).__name__}" if items else "no job"
        raise UsageMistake(
            f"Expected a job's number or record, such as emberglass.last_job(), and got {got}."
        )
    return [job for item in items for job in records_of(item)]


def jobs_before(later: Sequence[JobRecord]) -> list[JobRecord]:
    return [job for job in jobs() if job.id < later[0].id]


@contextmanager
def recording(records: int = 0) -> Iterator[list[JobRecord]]:
    """Collect the record of every job that starts in the block, with each partition's first `records`.

    >>> with emberglass.recording() as jobs:
    ...     pairs.reduceByKey(add).collect()
    >>> jobs[0].shuffles
    1
    """
    check_record_count(records)
    with capturing(records), history.recording() as recorded:
        yield recorded


def check_record_count(records: int) -> None:
    if not 0 <= records <= TRAIL_RECORDS:
        raise UsageMistake(f"The number of records must be from 0 to {TRAIL_RECORDS}, not {records}.")


def hints(jobs: Jobs = None) -> list[views.Hint]:
    """What could be better about these jobs, each with its fix."""
    chosen = records_of(jobs)
    return views.hints(chosen, jobs_before(chosen))


def timing(jobs: Jobs = None) -> Timing:
    """The figures that `%time` adds. Jobs that are still running are left out."""
    ended = [job for job in records_of(jobs) if job.end is not None]
    seconds = totals.seconds(ended)
    # Jobs that overlap may share tasks.
    tasks = {(task.id, task.start): task for job in ended for task in job.tasks}.values()
    measured = [task.metrics for task in tasks if task.metrics]
    task_seconds = sum(metrics.run_seconds for metrics in measured)
    cpu = [metrics.cpu_seconds for metrics in measured]
    return Timing(
        jobs=len(ended),
        tasks=len(tasks),
        seconds=seconds,
        task_seconds=task_seconds,
        cpu_seconds=None if None in cpu or (tasks and not cpu) else sum(spent or 0.0 for spent in cpu),
        speedup=task_seconds / seconds if seconds and measured else None,
        cores=max((job.cores or 0 for job in ended), default=0) or None,
        cache_hits=sum(access.hit for metrics in measured for access in metrics.cache),
        cache_misses=sum(not access.hit for metrics in measured for access in metrics.cache),
    )

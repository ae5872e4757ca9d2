"""Checks of how jobs ran. Each takes a `Run`, a job record or the list that `emberglass.recording()` gives.

One that needs a figure which the engine did not report raises CannotCheck.
"""

import io
import re
from collections.abc import Iterable
from contextlib import redirect_stdout
from typing import Any

from emberglass.checks.outcomes import CannotCheck, CheckFailed, expect
from emberglass.checks.running import Run
from emberglass.views.wording import count, listing, size, total
from emberglass_engine import attach
from emberglass_engine.record import JobRecord

Jobs = Run | JobRecord | Iterable[JobRecord]

_FETCH_EVERYTHING = frozenset({"collect", "collectAsMap", "toLocalIterator", "toPandas", "toArrow"})
_FETCH_SOME = frozenset({"take", "takeSample", "top", "takeOrdered"})
# Transformations that look at the data in a job of their own.
_LOOK_FIRST = frozenset({"sortBy", "sortByKey", "zipWithIndex"})
_MOST_FETCHED_BYTES = 10_000
_MOST_CLOSURE_BYTES = 50_000
# Spark's operators that hand rows to Python, such as BatchEvalPython and FlatMapGroupsInPandas.
_PYTHON_OPERATOR = re.compile(r"(Eval|Aggregate|Window)Python|In(Pandas|Arrow)\b")


def expect_jobs(jobs: Jobs, number: int, *, hint: str = "") -> None:
    """No more than this many jobs ran. For a `Run`, those that the function itself started."""
    _refuse_queries(jobs)
    ran = _own(jobs)
    actions = listing([f"`{action}`" for action in dict.fromkeys(job.action for job in ran)])
    enough = f"{number} is enough" if number else "it needs none"
    expect(len(ran) <= number, f"Your code ran {count(len(ran), 'job')}, for {actions}, and {enough}.", hint)


def expect_shuffles(jobs: Jobs, number: int, *, hint: str = "") -> None:
    """No more than this many shuffles were written. One that was reused does not count."""
    ran = _some(jobs)
    shuffles = sum(job.shuffles for job in ran)
    enough = f"{number} is enough" if number else "it needs none"
    expect(
        shuffles <= number,
        f"Your code made {count(shuffles, 'shuffle')}{_culprits(ran)}, and {enough}.",
        hint,
    )


def expect_shuffled_records(jobs: Jobs, under: int, *, hint: str = "") -> None:
    """Fewer than this many records crossed shuffles."""
    ran = _some(jobs)
    crossed = total(job.shuffled_records for job in ran)
    if crossed is None:
        raise CannotCheck("Real Spark does not report how many Python records cross a shuffle.")
    expect(
        crossed < under,
        f"{count(crossed, 'record')} crossed the shuffle{_culprits(ran)}. It should be under {under:,}.",
        hint or "`reduceByKey` combines the values of a key before they move. `groupByKey` moves them all.",
    )


def expect_cache_hits(jobs: Jobs, at_least: int = 1, *, hint: str = "") -> None:
    """At least this many partitions were read from the cache. On real Spark, hits are inferred."""
    ran = _some(jobs)
    hits, misses = sum(job.cache_hits for job in ran), sum(job.cache_misses for job in ran)
    if hits < at_least and any(
        task.metrics is None for job in ran for task in job.tasks if task.status == "succeeded"
    ):
        raise CannotCheck("This engine did not report what its tasks read from the cache.")
    saw = f"Your code had {count(hits, 'cache hit')}, and it should have at least {at_least}."
    if misses and not hits:
        saw += " It stored an RDD in the cache, but never read it again."
    expect(
        hits >= at_least,
        saw,
        hint or "Call `cache()` on the RDD that is used twice, before its first action.",
    )


def expect_nothing_collected(jobs: Jobs, *, hint: str = "") -> None:
    """The data stayed on the workers: no `collect()`, and no `take()` or `top()` of more than a few records.

    A function that returns an RDD may run no action at all.
    """
    returns_rdd = isinstance(jobs, Run) and jobs.kind == "RDD"
    queries = jobs.own_queries if isinstance(jobs, Run) else []
    fetching = [action for action in queries if action in _FETCH_EVERYTHING] + [
        job.action
        for job in _own(jobs)
        if job.action in _FETCH_EVERYTHING
        or (job.action in _FETCH_SOME and _result_bytes(job) > _MOST_FETCHED_BYTES)
        or (returns_rdd and job.action not in _LOOK_FIRST)
    ]
    if fetching:
        raise CheckFailed(
            f"Your code calls `{fetching[0]}()`, which brings data to the driver.",
            hint or "With large data the driver would run out of memory. Leave the work to the workers.",
        )


def expect_balanced(run: Run, largest_share: float, *, hint: str = "") -> None:
    """No partition of the returned RDD holds more than this fraction of its records."""
    sizes = run.returned.mapPartitions(lambda records: [sum(1 for _ in records)]).collect()
    expect(
        max(sizes, default=0) <= largest_share * sum(sizes),
        f"The partitions hold {listing(sizes, 8)} records. None should have over {largest_share:.0%}.",
        hint,
    )


def expect_broadcast(jobs: Jobs, *, hint: str = "") -> None:
    """No function carried a large variable with it. Give the student's code a table of 100 kB or more."""
    sizes = [stage.info.closure_bytes for job in _some(jobs) for stage in job.stages_run]
    largest = max(filter(None, sizes), default=0)
    expect(
        largest <= _MOST_CLOSURE_BYTES,
        f"Your functions carry {size(largest)} of data with them to the workers.",
        hint or "Wrap the table in `sc.broadcast()`, and use only its `.value` inside the function.",
    )
    if None in sizes:
        raise CannotCheck("Real Spark does not report how much data a function carries with it.")


def expect_no_udf(run: Run, *, hint: str = "") -> None:
    """The plan of the returned DataFrame calls no Python function."""
    expect(
        not _calls_python(run.returned),
        "Your query calls a Python function, which Spark can neither look into nor speed up.",
        hint or "Use the built-in functions of `pyspark.sql.functions`.",
    )


def _calls_python(frame: Any) -> bool:
    with redirect_stdout(io.StringIO()) as printed:
        frame.explain()
    if attach.chosen_engine() == "spark":
        return bool(_PYTHON_OPERATOR.search(printed.getvalue()))
    # Sail's plan shows a UDF like any other function, so look at what was sent to it.
    client = frame.sparkSession.client
    registered = (name for kind, name in client._registered if kind == "register_function")
    return "python_udf {" in str(frame._plan.to_proto(client)) or any(
        re.search(rf"\b{re.escape(name)}\(", printed.getvalue(), re.IGNORECASE)
        for name in registered
        if not name.startswith("emberglass_")
    )


def _records(jobs: Jobs) -> list[JobRecord]:
    if isinstance(jobs, Run):
        return jobs.jobs
    return [job for job in ([jobs] if isinstance(jobs, JobRecord) else jobs) if not job.label]


def _own(jobs: Jobs) -> list[JobRecord]:
    return jobs.own_jobs if isinstance(jobs, Run) else _records(jobs)


def _some(jobs: Jobs) -> list[JobRecord]:
    """With no job, every limit would hold."""
    _refuse_queries(jobs)
    ran = _records(jobs)
    expect(ran, "No Spark job ran.", "Do the work with RDD operations, and finish with an action.")
    return ran


def _refuse_queries(jobs: Jobs) -> None:
    if isinstance(jobs, Run) and (jobs.kind == "DataFrame" or jobs.own_queries):
        raise CannotCheck("The jobs and stages of a DataFrame depend on the engine, so they are not checked.")


def _result_bytes(job: JobRecord) -> int:
    return sum(metrics.result_bytes for stage in job.stages[-1:] for metrics in stage.metrics)


def _culprits(jobs: list[JobRecord]) -> str:
    steps = (
        job.steps.get(stage.info.feeds_step)
        for job in jobs
        for stage in job.stages_run
        if stage.info.feeds_step is not None
    )
    names = dict.fromkeys(f"`{step.operation}`" for step in steps if step)
    return f" (for {listing(list(names))})" if names else ""

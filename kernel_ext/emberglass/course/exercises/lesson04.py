"""Laziness and caching."""

from typing import Any

from emberglass import checks
from emberglass_engine.history import history

exercises = checks.Exercises()


@exercises.add
def calibrated_range(answer: Any) -> None:
    """The first action filled the cache, and the second read from it."""
    for readings in ([4, 9, 2, 7], [30, 10, 20]):
        calibrate, calls = checks.counted(lambda reading: reading * 10 + 1)
        run = checks.run(answer, checks.rdd(readings), calibrate)
        low, high = min(readings), max(readings)
        checks.expect_value(
            run,
            (low * 10 + 1, high * 10 + 1),
            hint="Return the smallest and then the largest of `readings.map(calibrate)`.",
            mistakes=[((low, high), "Those are the raw readings. Use the new RDD that `map` returns.")],
        )
        checks.expect_nothing_collected(run)
        checks.expect(
            calls.value <= len(readings),
            f"`calibrate` was called {calls.value} times, for {len(readings)} readings.",
            "Call `cache()` on the RDD that comes out of `map`, before the first action on it.",
        )
        checks.expect_cache_hits(run, 2, hint="Use both `min()` and `max()` on one cached RDD.")


@exercises.add
def first_good(answer: Any) -> None:
    """Spark stopped early, and never started on the other partitions."""
    for start in (1, 100):
        is_good, calls = checks.counted(lambda candidate: candidate % 17 == 0)
        candidates = range(start, start + 8000)
        run = checks.run(answer, checks.rdd(candidates, 4), is_good)
        good = next(candidate for candidate in candidates if candidate % 17 == 0)
        checks.expect_value(
            run,
            good,
            hint="`filter` with `is_good`, then ask for one record.",
            mistakes=[([good], "`take(1)` returns a list. `first()` returns the record itself.")],
        )
        checks.expect(
            calls.value <= len(candidates) / 4,
            f"`is_good` was called {calls.value:,} times, although a good candidate comes early.",
            "`collect()`, `count()` and `min()` need every record. `first()` stops as soon as it can.",
        )
        checks.expect_nothing_collected(run)


@exercises.add
def counts_above(answer: Any) -> None:
    """One job filled the cache, the others read from it, and the memory is free again."""
    for values, limits in (([5, 12, 8, 20, 1, 15], [0, 8, 14]), ([3, 30, 300], [100, 2])):
        parse, calls = checks.counted(int)
        run = checks.run(answer, checks.rdd(map(str, values)), parse, limits)
        checks.expect_value(
            run,
            [sum(value > limit for value in values) for limit in limits],
            hint="For each limit, `filter` and `count`.",
            mistakes=[
                ([sum(v >= limit for v in values) for limit in limits], "Above means `>`, and not `>=`.")
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect(
            calls.value <= len(values),
            f"`parse` was called {calls.value} times, for {len(values)} lines.",
            "Cache the parsed RDD once, before the loop, and unpersist it only after the last `count()`.",
        )
        persisted = {step.rdd_id for job in run.jobs for step in job.steps.values() if step.storage_level}
        checks.expect(
            persisted.isdisjoint(history.cached),
            "The counts are right, but your RDD is still in the cache.",
            "Call `unpersist()` on it after the loop, before you return.",
        )

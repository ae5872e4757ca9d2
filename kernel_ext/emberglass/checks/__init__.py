"""Checks for exercises: of the answer, and of how the jobs ran. docs/teaching.md is the guide.

An exercise is a function that the student writes. `run` calls it and records its jobs, and each `expect_`
function raises an AssertionError that says what it saw:

    def test_count_words(answer):
        result = checks.run(answer, checks.rdd(["a b", "a"]))
        checks.expect_records(result, [("a", 2), ("b", 1)])
        checks.expect_shuffles(result, 1)
"""

from emberglass.checks.answers import expect_kind, expect_records, expect_rows, expect_value
from emberglass.checks.counting import counted
from emberglass.checks.exercises import Exercises, Verdict
from emberglass.checks.jobs import (
    expect_balanced,
    expect_broadcast,
    expect_cache_hits,
    expect_jobs,
    expect_no_udf,
    expect_nothing_collected,
    expect_shuffled_records,
    expect_shuffles,
)
from emberglass.checks.outcomes import CannotCheck, CheckFailed, NotAttempted, expect
from emberglass.checks.predictions import predict, reveal
from emberglass.checks.running import Run, dataframe, rdd, run

__all__ = [
    "CannotCheck",
    "CheckFailed",
    "Exercises",
    "NotAttempted",
    "Run",
    "Verdict",
    "counted",
    "dataframe",
    "expect",
    "expect_balanced",
    "expect_broadcast",
    "expect_cache_hits",
    "expect_jobs",
    "expect_kind",
    "expect_no_udf",
    "expect_nothing_collected",
    "expect_records",
    "expect_rows",
    "expect_shuffled_records",
    "expect_shuffles",
    "expect_value",
    "predict",
    "rdd",
    "reveal",
    "run",
]

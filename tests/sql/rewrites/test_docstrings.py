"""Apache's own examples. Each passes, is refused in words, or differs for a reason that is given here."""

import pytest

from support import docstrings

REASONS = {
    "the plan is Sail's": "DataFrame.cache DataFrame.persist DataFrame.explain DataFrame.hint",
    "a double's last digit": "DataFrame.describe DataFrame.summary corr cosh exp log2",
    "an order that Spark does not promise": "DataFrame.distinct DataFrame.join max median min",
    "a seeded draw": "DataFrame.randomSplit DataFrame.sampleBy DataFrameStatFunctions.sampleBy shuffle uuid",
    "a seeded draw with replacement": "DataFrame.sample",
    "exact, where Spark estimates": "approx_count_distinct",
    "nullable": "inline_outer window",
}
MAY_DIFFER = {name for names in REASONS.values() for name in names.split()}
READS_SPARKS_TEST_DATA = {"input_file_block_length", "input_file_block_start"}


def outcome(name, test, spark, folder):
    problems = docstrings.problems_of(test, spark, folder)
    if not problems:
        return "passes"
    short, kinds = name.partition(".")[2], {kind for kind, _ in problems}
    if kinds == {"raises"} and ("needs real" in problems[0][1] or short in READS_SPARKS_TEST_DATA):
        return "refused"
    if kinds == {"differs"} and short in MAY_DIFFER:
        return "cosmetic"
    return "\n".join(text for _, text in problems)


def outcomes(spark, folder, every):
    chosen = sorted(docstrings.find().items())[::every]
    found = {name: outcome(name, test, spark, folder) for name, test in chosen}
    wrong = [
        f"{name}: {text}" for name, text in found.items() if text not in ("passes", "refused", "cosmetic")
    ]
    assert not wrong, "\n".join(wrong)
    return list(found.values())


@pytest.fixture
def own_spark(new_context):
    """The examples leave views, tables and functions behind."""
    from pyspark.sql import SparkSession

    return SparkSession(new_context(conf={"spark.sql.session.timeZone": "UTC"}))


def test_a_sample(own_spark, tmp_path):
    assert outcomes(own_spark, tmp_path, every=12).count("passes") >= 48


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_every_docstring(own_spark, tmp_path):
    found = outcomes(own_spark, tmp_path, every=1)
    print({kind: found.count(kind) for kind in ("passes", "refused", "cosmetic")})
    assert found.count("passes") >= 620

"""Random programs agree with a plain Python model, and with real Spark down to partitions and tasks."""

import pytest
from hypothesis import HealthCheck, given, seed, settings

from support import pipelines, programs
from support.rdd_model import ModelContext, evaluate


@seed(0)
@settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(program=pipelines.programs(exact=False))
def test_as_a_plain_list_would(sc, program):
    assert evaluate(program, sc) == evaluate(program, ModelContext())


def differences(drawn, answers):
    compared = [
        (program, programs.run(program), theirs) for program, theirs in zip(drawn, answers, strict=True)
    ]
    assert not [theirs for _, _, theirs in compared if "error" in theirs]
    return [f"{code}\n ours: {ours}\nSpark: {theirs}" for code, ours, theirs in compared if ours != theirs]


@pytest.mark.slow
@pytest.mark.spark
@pytest.mark.timeout(3600)
def test_500_as_on_spark():
    drawn = pipelines.distinct_programs(500, exact=True)
    assert len(drawn) == 500
    assert not differences(drawn, programs.ask_spark(drawn))


@pytest.mark.spark
def test_a_few_as_on_spark_and_each_reads_the_pickle_files_of_the_other(tmp_path):
    """Two checks in one test, since they share the start of a JVM."""
    save = """
from pyspark.sql import Row
rows = sc.range(30000, numSlices=1).map(lambda n: (n % 9000, Row(n=n)))
rows.groupByKey().saveAsPickleFile({path!r})"""
    load = """
groups = sc.pickleFile({path!r}, 3)
first = [(key, type(rows).__name__, list(rows)) for key, rows in groups.take(2)]
groups.glom().map(len).collect()[0] < 9000, groups.count(), first"""
    ours, theirs = str(tmp_path / "ours"), str(tmp_path / "theirs")
    assert "error" not in programs.run(save.format(path=ours))
    drawn = pipelines.distinct_programs(5, exact=True, start=1)
    _, loaded_by_spark, *answers = programs.ask_spark(
        [save.format(path=theirs), load.format(path=ours), *drawn]
    )
    assert loaded_by_spark["value"].startswith("(True, 9000, [(0, 'ResultIterable', [Row(n=0), Row(n=9000),")
    assert programs.run(load.format(path=theirs)) == loaded_by_spark
    assert not differences(drawn, answers)

"""The record of a query comes from its one real run."""

import pytest
from pyspark import SparkContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from emberglass_engine.sql.inspection import peek, unpersist
from emberglass_engine.sql.plan_names import inputs_first
from emberglass_engine.sql.query_history import query_history


@pytest.fixture(scope="module")
def spark():
    if SparkContext._active_spark_context:
        SparkContext._active_spark_context.stop()
    builder = SparkSession.builder.master("local[2]").config("spark.emberglass.sql.recordQueries", True)
    with builder.getOrCreate() as session:
        yield session


def records_of(action):
    with query_history.recording() as ids:
        action()
    return [query_history.wait(query, timeout=120) for query in ids]


def rows_of(record, name):
    operator = next(each for each in record.plans.physical if each.name == name)
    return [run.rows for run in record.runs if run.operator == operator.id]


def test_plans_stages_and_rows(spark):
    numbers = spark.range(0, 1000, 1, 2).withColumn("parity", F.col("id") % 2).withColumnRenamed("id", "n")
    totals = numbers.filter("n >= 100").groupBy("parity").agg(F.count("*").alias("total")).orderBy("total")

    (record,) = records_of(lambda: totals.collect())

    assert (record.start.action, record.start.site.file, record.end.rows) == ("collect", __file__, 2)
    plans = record.plans
    texts = [node.detail for plan in plans[:3] for node in inputs_first(plan)] + [
        o.detail for o in plans.physical
    ]
    assert not [text for text in texts if "#" in text or "?table?" in text or "column " in text]
    written, optimised = (list(inputs_first(plan)) for plan in (plans.logical, plans.optimised))
    assert [node.detail for node in written if node.name == "Filter"] == ["n >= 100"]
    assert (written[1].name, optimised[1].name) == ("Projection", "Filter")
    assert "push_down_filter" in [step.rule for step in plans.steps]
    own = [each for each in plans.physical if not each.keeps_order and not each.only_renames]
    assert [each.name for each in own if each.name != "Projection"] == [
        *("Range", "Filter", "Aggregate", "Repartition", "Aggregate", "Sort")
    ]
    assert own[4].exchange == ("hash", 2, ("parity",))
    assert [stage.parents for stage in plans.stages] == [(), (0,), (1,)]
    assert rows_of(record, "Filter") == [400, 500]
    assert all(run.seconds is not None for run in record.runs if run.operator == own[1].id)


def test_like_queries_get_their_own_numbers_whatever_comes_between(spark):
    def program():
        for size in (10, 20, 30, 40):
            spark.range(0, size, 1, 1).createOrReplaceTempView("numbers")
            spark.sql("select * from numbers where id > 0").collect()
            spark.range(0, size + 5, 1, 1).filter("id > 0").collect()
            if size == 20:
                with pytest.raises(Exception, match="zero"):
                    spark.range(3).selectExpr("1 / (id - 1)").collect()

    records = records_of(program)
    assert [record.end.outcome for record in records].count("failed") == 1
    succeeded = [record for record in records if record.end.outcome == "succeeded"]
    assert [rows_of(record, "Filter") for record in succeeded] == [
        [n] for n in (9, 14, 19, 24, 29, 34, 39, 44)
    ]


def test_cache_use_is_recorded_and_nothing_runs_twice(spark):
    seen = spark.sparkContext.accumulator(0)
    slow = spark.range(0, 6, 1, 2).select(F.udf(lambda i: seen.add(1) or i, "long")("id").alias("n")).cache()

    fill, miss, hit = records_of(lambda: (slow.count(), slow.collect()))

    ((frame, _),) = hit.start.caches
    assert (fill.start.fills_cache, fill.start.call, fill.start.action) == (
        frame.id,
        miss.start.call,
        "count",
    )
    assert [use.hit for record in (miss, hit) for use in record.start.caches] == [False, True]
    assert (frame.name, frame.partition_rows, frame.storage_level) == (
        "slow",
        (3, 3),
        "MEMORY_AND_DISK_DESER",
    )
    assert next(inputs_first(hit.plans.logical)).detail == "cache of slow"
    assert [each.keeps_order for each in fill.plans.physical if each.name == "MapPartitions"] == [True]
    assert seen.value == 6
    assert frame.id in query_history.cached
    slow.unpersist()
    assert frame.id not in query_history.cached


def test_a_cache_of_any_session_is_dropped_by_its_id(spark):
    frame = spark.newSession().range(3).cache()
    frame.count()
    unpersist(max(query_history.cached))
    assert (frame.is_cached, query_history.cached) == (False, {})


def test_a_look_at_the_partitions_leaves_no_trace(spark):
    seen = spark.sparkContext.accumulator(0)
    frame = spark.range(0, 7, 1, 3).select(F.udf(lambda i: seen.add(1) or i, "long")("id").alias("n")).cache()

    with query_history.recording() as ids:
        pages = peek(frame.filter("n > 2"), "%glom", start=0, count=1)

    assert [(page.total, [row.n for row in page.rows]) for page in pages] == [
        (len(part), [row.n for row in part[:1]]) for part in peek_by_rdd(spark)
    ]
    assert [query_history.queries[query].start.label for query in ids] == ["%glom"]
    assert (seen.value, query_history.cached) == (0, {})


def peek_by_rdd(spark):
    return spark.range(0, 7, 1, 3).toDF("n").filter("n > 2").rdd.glom().collect()


def test_explain_uses_the_users_names(spark, capsys):
    spark.range(5).withColumn("twice", F.col("id") * 2.0).filter("twice > 2").explain(True)
    text = capsys.readouterr().out
    assert "Filter: twice > " in text
    assert text.count(" Plan ==") == 4
    assert "#" not in text


def test_the_column_of_a_range_keeps_its_name_in_a_join_or_a_union(spark, capsys):
    spark.range(5).join(spark.range(3), "id").join(spark.range(4), "id").explain(True)
    text = capsys.readouterr().out
    assert "Inner Join: id = id" in text
    assert "column " not in text
    spark.range(3).union(spark.range(4)).filter("id > 0").explain(True)
    assert "Filter: id > 0" in capsys.readouterr().out

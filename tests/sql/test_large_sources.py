"""Python code that reads from a source of many batches must not wait for ever on that source."""

import pytest
from pyspark.sql import functions as F

ROWS = 300_000


@pytest.mark.parametrize("source", ["cache", "file"])
def test_a_udf_over_many_batches(spark, source, tmp_path):
    if source == "cache":
        frame = spark.range(ROWS).coalesce(1).cache()
    else:
        (tmp_path / "ids.csv").write_text("".join(f"{i}\n" for i in range(ROWS)))
        frame = spark.read.csv(str(tmp_path / "ids.csv"), "id long")
    same = F.pandas_udf(lambda ids: ids, "long")
    assert frame.select(F.sum(same("id"))).first()[0] == sum(range(ROWS))
    assert frame.select().count() == frame.mapInArrow(lambda batches: batches, "id long").count() == ROWS
    frame.unpersist()


def test_a_view_is_dropped_in_any_case(spark):
    spark.range(1).createOrReplaceTempView("Gone")
    assert spark.catalog.dropTempView("gone")
    assert not spark.catalog.tableExists("Gone")


def test_a_bad_record_is_reported_without_the_readers_frames(spark, tmp_path):
    (tmp_path / "bad.csv").write_text("x\n")
    with pytest.raises(Exception, match="MALFORMED") as raised:
        spark.read.csv(str(tmp_path / "bad.csv"), "a int", mode="FAILFAST").show()
    assert "Traceback" not in str(raised.value)
    assert "emberglass" not in str(raised.value)

"""Python code that reads from a source of many batches must not wait for ever on that source."""

import pyarrow as pa
import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F
from pyspark.sql.datasource import DataSource, DataSourceReader

from emberglass_engine.sql import user_sources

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


def register(spark, rows):
    class Reader(DataSourceReader):
        def read(self, partition):
            return rows()

    class Numbers(DataSource):
        def schema(self):
            return "id long"

        def reader(self, schema):
            return Reader()

    spark.dataSource.register(Numbers)
    return spark.read.format("Numbers").load()


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (lambda: zip(range(ROWS)), ROWS),
        (lambda: (pa.record_batch({"id": [i]}) for i in range(2000)), 2000),
    ],
)
def test_a_udf_over_a_data_source_of_the_users(spark, rows, count):
    frame = register(spark.newSession(), rows)
    same = F.pandas_udf(lambda ids: ids, "long")
    assert frame.select(F.sum(same("id"))).first()[0] == sum(range(count))
    assert frame.rdd.count() == count


@pytest.mark.parametrize(
    "ddl",
    [
        "a int not null, `b, c d` long comment 'x, y z', c short, d byte, e float, f double",
        "a: string, b binary, c boolean, d date, e timestamp_ntz, f timestamp_ltz, g decimal, h decimal(5)",
        "STRUCT<m: map<string, interval day to second>, s: array<struct<select: varchar(3)>>>",
        "value string, end timestamp, from string, select int, group int",
    ],
)
def test_a_data_sources_schema_is_read_as_any_other(spark, ddl):
    assert user_sources._parse_ddl(ddl) == spark._parse_ddl(ddl)


def test_a_failing_data_source_shows_the_users_line(spark):
    with pytest.raises(PythonException) as raised:
        register(spark.newSession(), lambda: ((1 // i,) for i in range(2))).collect()
    _, line, cause = str(raised.value).splitlines()
    assert "1 // i" in line
    assert cause.startswith("ZeroDivisionError: ")

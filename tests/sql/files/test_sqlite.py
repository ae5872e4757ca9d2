import datetime
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from pyspark.errors import PySparkException

# What Spark 4.2 gives with sqlite-jdbc 3.40: declared type, stored value, Spark's type, Spark's value.
COLUMNS = [
    ("INTEGER", 1, "int", 1),
    ("INT", 1, "bigint", 1),
    ("BIGINT", 1, "decimal(20,0)", Decimal(1)),
    ("SMALLINT", 1, "int", 1),
    ("VARCHAR(10)", "b", "string", "b"),
    ("REAL", 1.1, "double", 1.1),
    ("FLOAT", 1.1, "float", 1.100000023841858),
    ("NUMERIC", 1.5, "decimal(38,18)", Decimal("1.5")),
    ("DECIMAL(10,2)", 1.5, "decimal(10,2)", Decimal("1.5")),
    ("BOOLEAN", 1, "boolean", True),
    ("DATE", "2020-01-02 00:00:00.000", "date", datetime.date(2020, 1, 2)),
    ("TIMESTAMP", "2020-01-02 03:04:05.000", "timestamp", datetime.datetime(2020, 1, 2, 3, 4, 5)),
    ("BLOB", b"a", "binary", b"a"),
]


@pytest.fixture
def url(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my shop.db")) as database, database:
        declared = ", ".join(f"c{index} {column[0]}" for index, column in enumerate(COLUMNS))
        database.execute(f"create table kinds ({declared})")
        database.execute(
            f"insert into kinds values ({','.join('?' * len(COLUMNS))})", [c[1] for c in COLUMNS]
        )
        database.execute("create table numbers (n integer)")
        database.executemany("insert into numbers values (?)", [(n,) for n in (*range(10), None)])
    return f"jdbc:sqlite:{tmp_path / 'my shop.db'}"


def test_types_and_values(spark, url):
    df = spark.read.format("jdbc").options(url=url, dbtable="kinds", driver="org.sqlite.JDBC").load()
    assert [kind for _, kind in df.dtypes] == [column[2] for column in COLUMNS]
    assert list(df.first()) == [column[3] for column in COLUMNS]


def test_queries_and_partitions(spark, url):
    query = spark.read.format("jdbc").options(
        url=url, query="select max(n) m from numbers;", customSchema="m long"
    )
    assert query.load().first().m == 9
    parts = spark.read.jdbc(url, "numbers", "n", 0, 9, 3)
    assert [row.n for row in parts.collect()] == [0, 1, 2, None, *range(3, 10)]
    assert [row.n for row in spark.read.jdbc(url, "numbers", predicates=["n = 7", "n < 1"]).collect()] == [
        7,
        0,
    ]


def test_names_and_values_stay_text(spark, url):
    text = "O'Neil\"); drop table numbers; --"
    spark.createDataFrame([(text,)], [text]).write.jdbc(url, text)
    df = spark.read.jdbc(url, text)
    assert df.filter(df[0] == text).collect() == [(text,)]
    assert spark.read.jdbc(url, "numbers").count() == 11


def test_modes_and_a_failed_overwrite(spark, url):
    more = spark.createDataFrame([(10,)], "n int")
    with pytest.raises(PySparkException, match="already exists"):
        more.write.jdbc(url, "numbers")
    more.write.jdbc(url, "numbers", "append")
    with pytest.raises(PySparkException, match="duplicate column"):
        more.select("n", "n").write.jdbc(url, "numbers", "overwrite")
    assert spark.read.jdbc(url, "numbers").count() == 12
    spark.read.jdbc(url, "numbers").where("n > 8").write.jdbc(url, "numbers", "overwrite")
    assert spark.read.jdbc(url, "numbers").count() == 2


def test_mistakes_are_named(spark, url, tmp_path):
    with pytest.raises(PySparkException, match="It has: kinds, numbers"):
        spark.read.jdbc(url, "number")
    with pytest.raises(PySparkException, match="no SQLite database"):
        spark.read.jdbc(url + "x", "numbers")
    with pytest.raises(PySparkException, match="needs real Apache Spark"):
        spark.read.jdbc("jdbc:postgresql:shop", "numbers")
    assert [path.name for path in tmp_path.iterdir()] == ["my shop.db"]

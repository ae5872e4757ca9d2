"""DataFrame queries, for Emberglass and PySpark."""

import random
from pathlib import Path
from typing import Any

from benchmarks.workload import Workload

ROWS = 1_000_000


def write_sales(folder: Path) -> None:
    rng = random.Random(2)
    with (folder / "sales.csv").open("w") as file:
        file.write("id,shop,day,price,units\n")
        for i in range(ROWS):
            day = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            file.write(
                f"{i},shop {rng.randrange(200)},{day},{rng.randrange(10_000) / 100},{rng.randrange(9)}\n"
            )


def rows(frame: Any) -> Any:
    return sorted(map(tuple, frame.collect()))


def table(spark: Any, size: int = ROWS) -> Any:
    return spark.range(size).selectExpr("id", "id * 7919 % 50000 AS key", "id % 1009 AS value")


def small_query(spark: Any) -> Any:
    people = spark.createDataFrame([(f"name {i}", i % 3, 20 + i) for i in range(20)], ["name", "team", "age"])
    return rows(people.filter(people.age > 24).groupBy("team").avg("age"))


def csv(spark: Any) -> Any:
    return rows(spark.read.csv("sales.csv", header=True, inferSchema=True).groupBy("shop").sum("units"))


def join(spark: Any) -> Any:
    names = spark.range(50_000).selectExpr("id AS key", "concat('name ', id % 100) AS name")
    return rows(table(spark, 3 * ROWS).join(names, "key").groupBy("name").sum("value"))


def window(spark: Any) -> Any:
    from pyspark.sql import Window, functions

    place = functions.row_number().over(Window.partitionBy("key").orderBy("value", "id"))
    return rows(table(spark).withColumn("place", place).filter("place <= 2").groupBy("place").sum("value"))


def python_udf(spark: Any) -> Any:
    from pyspark.sql import functions

    digits = functions.udf(lambda value: len(str(value)), "int")
    return rows(table(spark).groupBy(digits("value").alias("digits")).count())


WORKLOADS = [
    Workload("small query", small_query, frames=True, repeats=5),
    Workload("CSV with inferSchema, 1M", csv, frames=True, inputs=write_sales),
    Workload("join, 3M with 50k", join, frames=True),
    Workload("window, 1M", window, frames=True),
    Workload("Python UDF, 1M", python_udf, frames=True),
    Workload("df.rdd, 1M", lambda spark: table(spark).rdd.map(lambda row: row.value).sum(), frames=True),
]

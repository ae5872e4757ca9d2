"""Records the event logs in logs/ again, from plain PySpark with no Emberglass:

    python tests/apache/record_logs.py                        # logs/spark-4.jsonl.zstd and logs/codec.*
    PYTHONPATH=PYSPARK35 python tests/apache/record_logs.py   # logs/spark-3.jsonl.zstd

Spark 4 logs its block updates and Spark 3 does not, so that both ways of inferring cache hits are covered.
"""

import json
import os
import re
import sys
import tempfile
from operator import add
from pathlib import Path

LOGS = Path(__file__).parent / "logs"
KEPT_PROPERTIES = re.compile(
    r"spark\.master|spark\.eventLog\.logBlock.*|callSite.*|spark\.sql\.execution\.id"
)


def fail_once(number):
    from pyspark import TaskContext

    if number == 3 and TaskContext.get().attemptNumber() == 0:
        raise ValueError("the first try fails")
    return number


def program(spark):
    sc = spark.sparkContext
    pairs = sc.parallelize(["a", "b", "a", "c"], 2).map(lambda word: (word, 1))
    counts = pairs.reduceByKey(add, 3)
    counts.collect()  # job 0
    counts.cache().count()  # 1: reuses the shuffle, and fills the cache
    counts.count()  # 2: reads the cache
    counts.union(counts).count()  # 3: reads each block twice
    counts.unpersist(blocking=True)
    counts.count()  # 4
    sc.parallelize(range(4), 2).map(fail_once).sum()  # 5
    try:
        sc.parallelize([0], 1).map(lambda number: 1 / number).collect()  # 6
    except Exception as error:
        assert "ZeroDivisionError" in str(error)
    spark.range(0, 100, 1, 2).selectExpr("id % 3 AS k").groupBy("k").count().collect()  # 7 and 8


def scrubbed(value, key=""):
    """With nothing that names the machine or its user."""
    if key in (
        "Details",
        "details",
        "Full Stack Trace",
        "Stack Trace",
        "Task Executor Metrics",
        "modifiedConfigs",
    ):
        return type(value)()
    if isinstance(value, dict):
        settings = key.endswith(("Properties", "Information", "Entries"))
        return {k: scrubbed(v, k) for k, v in value.items() if not settings or KEPT_PROPERTIES.fullmatch(k)}
    if isinstance(value, list):
        return [
            scrubbed(each)
            for each in value
            if not (isinstance(each, dict) and each.get("Internal") and "Metadata" not in each)
        ]
    if isinstance(value, str):
        value = re.sub(
            r"[^\s\"]*/pyspark(\.zip)?/", "/spark/pyspark/", value.replace(__file__, "/jobs/job.py")
        )
        return "student" if key == "User" else value
    return value


def main():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    import zstandard
    from pyspark import __version__
    from pyspark.sql import SparkSession

    major = __version__[0]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"enabled": True, "dir": folder, "compress": False, "rolling.enabled": False}
        settings["logBlockUpdates.enabled"] = major == "4"
        builder = (
            SparkSession.builder.master("local[2,2]").appName("Word count").config("spark.ui.enabled", False)
        )
        spark = builder.config(
            map={f"spark.eventLog.{key}": value for key, value in settings.items()}
        ).getOrCreate()
        jvm = spark._jvm
        program(spark)
        spark.stop()
        (log,) = Path(folder).glob("local-*")
        lines = [json.dumps(scrubbed(json.loads(line)), separators=(",", ":")) for line in log.open()]
    text = "".join(f"{line}\n" for line in lines).encode()
    (LOGS / f"spark-{major}.jsonl.zstd").write_bytes(zstandard.compress(text, 19))
    for codec in ("lz4", "lzf", "snappy", "zstd") if major == "4" else ():
        compression = getattr(getattr(jvm.org.apache.spark.io, "CompressionCodec$"), "MODULE$").createCodec(
            jvm.SparkConf(), codec
        )
        stream = compression.compressedOutputStream(
            jvm.java.io.FileOutputStream(str(LOGS / f"codec.{codec}"))
        )
        stream.write(text)
        stream.close()


if __name__ == "__main__":
    main()

"""On Apache Spark a wrong answer still fails, or the check says that it cannot tell."""

import json
import os
import subprocess
import sys

import pytest

PROGRAM = """
import json, emberglass
emberglass.activate(engine="spark")
from pyspark.sql import SparkSession, functions as F
from emberglass.course.exercises import all_exercises

spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
label = F.udf(lambda boat, text: boat.upper() + ": " + text)
answers = {
    "labelled": lambda messages: messages.select(label("boat", "text").alias("label")),
    "in_two_parts": lambda rdd: rdd.repartition(2),
    "total_length": lambda lines: sum(map(len, lines.collect())),
    "prepare_links": lambda pages, parse: pages.mapValues(parse).partitionBy(2),
    "heaviest_catch": lambda catches: catches.groupByKey().mapValues(max),
}
print(json.dumps({name: all_exercises().grade(name, answer) for name, answer in answers.items()}))
"""


@pytest.mark.slow
@pytest.mark.spark
def test_no_wrong_answer_passes(tmp_path):
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    verdicts = json.loads(ran.stdout.splitlines()[-1])
    for name, status, words in [
        ("labelled", "failed", "calls a Python function"),
        ("in_two_parts", "failed", "1 shuffle"),
        ("total_length", "failed", "calls `collect()`"),
        ("prepare_links", "failed", "0 cache hits"),
        ("heaviest_catch", "not checked", "does not report"),
    ]:
        assert verdicts[name][0] == status, verdicts[name]
        assert words in verdicts[name][1]

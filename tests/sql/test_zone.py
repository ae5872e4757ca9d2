import os
import subprocess
import sys

PROGRAM = """
import datetime, emberglass
emberglass.activate()
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[1]").getOrCreate()
frame = spark.sparkContext.parallelize([(datetime.datetime(2024, 7, 1, 23),)]).toDF(["t"])
print(*frame.selectExpr("current_timezone()", "hour(t)").first())
"""


def test_the_session_starts_in_the_zone_of_tz():
    environment = os.environ | {"TZ": "America/New_York"}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert done.stdout == "America/New_York 23\n", done.stderr

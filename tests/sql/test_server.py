"""The Sail child: when it starts, what it exposes, and how it ends."""

import _thread
import json
import os
import subprocess
import sys
import threading
from functools import partial

import psutil
import pytest
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from emberglass_engine.api.failures import SparkException
from emberglass_engine.sql.query_history import query_history
from emberglass_engine.sql.server import process
from support import waiting

ACTIVATE = "from emberglass_engine import attach; attach.activate()\n"


wait_until = partial(waiting.wait_until, seconds=120)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_rdds_from_a_session_load_nothing_of_dataframes():
    program = """
import json, sys
from pyspark import *
from pyspark.sql import SparkSession, SQLContext, Row, functions, types
spark = SparkSession.builder.master("local[1]").appName("a").config("spark.executor.cores", 4).getOrCreate()
spark.conf.set("my.key", 1)
sc = SQLContext(spark.sparkContext).sparkSession.sparkContext
answers = [sc.parallelize([1, 2]).sum(), spark.conf.get("my.key"), spark.version, SparkSession(sc) is spark]
answers += [sorted({"pandas", "pyarrow", "grpc", "pysail"} & set(sys.modules)), hasattr(sc, "_sql_server")]
spark.stop()
print(json.dumps([*answers, SparkSession.getActiveSession()]))
"""
    output = subprocess.run([sys.executable, "-c", ACTIVATE + program], capture_output=True, check=True)
    assert json.loads(output.stdout) == [3, "1", "4.2.0", True, [], False, None]


def test_the_server_is_quiet_and_dies_with_a_killed_driver(tmp_path):
    """The UDF's type is parsed before any DataFrame exists, and its code never lets go of the interpreter."""
    program = f"""
import pathlib
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[1]").getOrCreate()
stuck = F.udf(lambda x: pathlib.Path({str(tmp_path / "began")!r}).touch() or sum(range(10**14)), "long")
print(spark.client.server.process.pid, flush=True)
spark.range(1).select(stuck("id")).collect()
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ACTIVATE + program], **pipes) as driver:
        try:
            server = int(driver.stdout.readline())
            wait_until((tmp_path / "began").exists)
        finally:
            driver.kill()
        wait_until(lambda: is_gone(server))
        assert driver.communicate() == (b"", b"")


def test_nothing_listens_and_the_only_connection_is_ours(spark):
    spark.range(1).count()
    server = psutil.Process(spark.client.server.process.pid)
    (link,) = server.net_connections("inet")
    assert (link.status, link.raddr.ip) == (psutil.CONN_ESTABLISHED, "127.0.0.1")
    assert link.raddr in [own.laddr for own in psutil.Process().net_connections("tcp")]
    assert os.getpgid(server.pid) != os.getpgid(0)
    assert int(server.environ()["SAIL_SPARK__SESSION_TIMEOUT_SECS"]) > 30 * 24 * 3600


def test_an_interrupt_stops_a_udf_and_the_same_server_goes_on(spark, tmp_path):
    def forever(value):
        (tmp_path / "began").touch()
        while True:
            pass

    frame, server = spark.range(2).select(F.udf(forever)("id")), spark.client.server.process
    interrupter = threading.Thread(
        target=lambda: (wait_until((tmp_path / "began").exists), _thread.interrupt_main())
    )
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        frame.collect()
    interrupter.join()
    assert spark.range(3).count() == 3
    assert spark.client.server.process is server


@pytest.mark.parametrize(
    "cancel", ["sc.cancelAllJobs()", "sc.cancelJobGroup('mine')", "spark.interruptAll()"]
)
def test_another_thread_cancels_a_query_that_has_sent_rows(spark, sc, tmp_path, cancel):
    def stuck_later(value):
        while value > 20_000:
            (tmp_path / "began").touch()

    def cancel_when_stuck():
        wait_until((tmp_path / "began").exists)
        eval(cancel, {"spark": spark, "sc": sc})

    frame = spark.range(0, 30_000, 1, 1).select(F.udf(stuck_later)("id"))
    (canceller := threading.Thread(target=cancel_when_stuck)).start()
    sc.setLocalProperty("spark.jobGroup.id", "mine")
    try:
        with query_history.recording() as ids, pytest.raises(SparkException, match="query was cancelled"):
            frame.collect()
    finally:
        sc.setLocalProperty("spark.jobGroup.id", None)
    canceller.join()
    assert query_history.queries[ids[0]].end.outcome == "cancelled"
    assert spark.range(3).count() == 3


def test_cancelling_another_group_leaves_a_query_alone(spark, sc, tmp_path):
    def waits(value):
        (tmp_path / "began").touch()
        while not (tmp_path / "cancelled").exists():
            pass
        return "done"

    def cancel():
        wait_until((tmp_path / "began").exists)
        sc.cancelJobGroup("other")
        (tmp_path / "cancelled").touch()

    threading.Thread(target=cancel).start()
    assert spark.range(1).select(F.udf(waits)("id")).collect() == [("done",)]


def test_after_a_crash_it_starts_again_and_says_what_was_lost(new_context, tmp_path, capfd):
    spark = SparkSession(new_context())
    seen = spark.sparkContext.accumulator(0)
    spark.udf.register("counted", lambda i: seen.add(1) or i, "long")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    cached = spark.range(4).selectExpr("counted(id) n").cache()
    cached.createOrReplaceTempView("kept")
    cached.count()

    with pytest.raises(process.ServerError, match=r"during this query \(exit status 7.*nothing is lost"):
        spark.range(1).select(F.udf(lambda x: os._exit(7))("id")).collect()
    assert spark.sql("select sum(n), hour(timestamp_seconds(0)) from kept").first() == (6, 9)
    assert seen.value == 4

    spark.sql(f"create table t (a int) using parquet location '{tmp_path}'")
    spark.client.server.process.kill()
    spark.client.server.process.wait()
    assert spark.sql("select counted(1)").first() == (1,)
    assert "Tables and databases made with saveAsTable or CREATE are lost" in capfd.readouterr().err

    server = spark.client.server.process
    spark.stop()
    assert server.poll() is not None
    with pytest.raises(PySparkRuntimeError, match="was stopped"):
        cached.count()


def test_a_sort_larger_than_memory_spills(new_context):
    settings = {process.MEMORY: "64m", process.RECORD: "true"}
    spark = SparkSession(new_context(conf=settings))
    wide = spark.range(1_000_000).select(
        (F.col("id") % 1000).alias("k"), F.repeat(F.col("id").cast("string"), 20)
    )
    with query_history.recording() as ids:
        assert wide.orderBy("k").offset(999_999).first().k == 999
    assert sum(run.spilled_bytes for run in query_history.wait(ids[0], 120).runs) > 0


def test_where_the_port_cannot_be_closed_it_stays_shut_unless_asked(new_context, monkeypatch):
    monkeypatch.setattr(process, "CAN_CLOSE_PORT", False)
    with pytest.raises(process.ServerError, match=process.OPEN_PORT):
        SparkSession(new_context()).range(1)
    assert SparkSession(new_context(conf={process.OPEN_PORT: "true"})).range(3).count() == 3


def test_a_table_goes_to_the_folder_that_the_driver_is_in_now(spark, tmp_path, monkeypatch):
    spark.range(1).count()
    monkeypatch.chdir(tmp_path)
    try:
        spark.range(2).writeTo("moved").using("parquet").create()
        assert list(tmp_path.glob("spark-warehouse/moved*/*.parquet"))
    finally:
        spark.sql("drop table if exists moved")

"""A standalone master and two workers on loopback. The executors' Python has no Emberglass."""

import os
import subprocess
import sys

import psutil
import pytest

from emberglass_engine.apache.event_log import read_event_log
from support.kernel import running_kernel
from support.real_spark import FRUGAL_JVM, standalone_cluster

pytestmark = [pytest.mark.spark, pytest.mark.timeout(600)]


def test_cards_cache_and_a_lost_executor(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (tmp_path / "logs").mkdir()
    (tmp_path / "notebook").mkdir()
    settings = {
        "spark.executor.memory": "500m",
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": tmp_path / "logs",
    }
    options = " ".join(f"--conf {key}={value}" for key, value in settings.items())
    variables = FRUGAL_JVM | {"PYSPARK_PYTHON": str(tmp_path / "bare/bin/python")}
    with standalone_cluster(tmp_path) as master, running_kernel(tmp_path / "notebook", **variables) as kernel:
        kernel.run(f"%spark start --master {master} {options}")
        kernel.run(
            "import emberglass, time\n"
            "from importlib.util import find_spec\n"
            "while len(emberglass.info().workers) < 2:\n    time.sleep(0.1)"
        )
        assert kernel.evaluate("emberglass.info().engine") == "spark"

        ran = kernel.run(
            "%%spark\n"
            "seen = sc.accumulator(0)\n"
            "pairs = sc.parallelize(range(100), 4).map(lambda n: seen.add(1) or (n % 4, n))\n"
            "sums = pairs.reduceByKey(lambda a, b: a + b)\n"
            "sorted(sums.cache().collect())"
        )
        answer = "[(0, 1200), (1, 1225), (2, 1250), (3, 1275)]"
        assert (ran.value, [card["status"] for card in ran.cards]) == (answer, ["succeeded"])
        assert kernel.evaluate("sorted({task.worker for task in emberglass.last_job().tasks})") == ["0", "1"]
        assert "4 cache hits (inferred)" in kernel.run("sums.count()").cards[0]["facts"]

        assert (
            kernel.evaluate("sc.range(1, numSlices=1).map(lambda n: find_spec('emberglass_engine')).first()")
            is None
        )
        assert "(3, 75)" in kernel.evaluate("repr(emberglass.glom(pairs))")
        assert kernel.evaluate("seen.value") == 100

        kernel.run("from emberglass_engine.history import history")
        holders = kernel.evaluate("[block.worker for block in history.cached[sums.id()].blocks.values()]")
        victim, lost = holders[0], holders.count(holders[0])
        ours = psutil.Process(os.getpid()).children(recursive=True)
        (executor,) = [each for each in ours if f"--executor-id {victim} " in command_line(each)]
        executor.kill()
        kernel.run(f"while '{victim}' in history.workers:\n    time.sleep(0.1)")
        assert (
            kernel.evaluate("emberglass.cached()[0].cached_partitions if emberglass.cached() else 0")
            == 4 - lost
        )

        assert kernel.run("sorted(sums.collect())").value == answer
        kernel.run("job = emberglass.last_job()")
        assert kernel.evaluate("[a.after for a in job.cache_accesses if not a.hit]") == ["lost"] * lost
        assert 0 < kernel.evaluate("job.stages[0].planned_tasks") < 4  # only the lost map output is rebuilt
        live = kernel.evaluate(
            "[(j.action, len(j.tasks), j.cache_hits, j.cache_misses) for j in history.jobs]"
        )
        kernel.run("%spark stop")

    replayed = read_event_log(tmp_path / "logs")
    assert replayed.finished
    assert [(job.action, len(job.tasks), job.cache_hits, job.cache_misses) for job in replayed.jobs] == live


def command_line(process):
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""

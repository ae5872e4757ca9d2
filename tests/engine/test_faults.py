"""Real processes are killed, interrupted and starved here."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from operator import add
from pathlib import Path

import psutil
import pytest
from pyspark.errors import PySparkException, PythonException

from emberglass_engine.api import faults
from emberglass_engine.history import history
from support.waiting import wait_until

posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")


def last_job():
    return history.jobs[-1]


def test_tasks_run_in_as_many_other_processes_as_the_master_says(new_context):
    sc = new_context("local[3]")
    pids = set(sc.range(3, numSlices=3).map(lambda _: os.getpid()).collect())
    assert len(pids) == 3
    assert os.getpid() not in pids
    assert all(not psutil.Process(pid).net_connections("inet") for pid in pids)
    assert os.name != "posix" or sc._scratch.stat().st_mode & 0o777 == 0o700


def test_a_killed_worker_costs_only_its_own_blocks_and_shuffle_output(new_context):
    sc = new_context()
    mapped = sc.accumulator(0)
    sums = sc.range(100).map(lambda x: (mapped.add(1), (x % 4, x))[1]).reduceByKey(add).cache()
    expected = sums.collect()
    faults.kill_worker()
    assert sums.collect() == expected
    assert [len(stage.tasks) for stage in last_job().stages] == [1, 2]
    assert Counter((each.hit, each.after) for each in last_job().cache_accesses) == {
        (True, None): 1,
        (False, "lost"): 1,
    }
    assert mapped.value == 150, "a transformation that runs again counts again, as in Spark"


def test_an_actions_accumulator_counts_once_when_its_worker_dies_halfway(new_context, tmp_path):
    sc = new_context()
    seen, flag = sc.accumulator(0), tmp_path / "died"

    def visit(x):
        seen.add(1)
        if x == 30 and not flag.exists():
            flag.touch()
            os._exit(1)

    sc.range(100).foreach(visit)
    assert seen.value == 100
    assert Counter(task.status for task in last_job().tasks) == {"succeeded": 2, "lost": 1}


def test_a_task_that_always_kills_its_worker_stops_after_four_attempts(new_context):
    sc = new_context()
    with pytest.raises(PySparkException, match=r"(?s)partition 1 .* killed its worker 4 times.*code 7"):
        sc.range(2).map(lambda x: x and os._exit(7)).collect()
    assert sc.range(5).count() == 5


def test_random_keys_lose_no_record_when_part_of_their_shuffle_is_made_again(new_context):
    sc = new_context()
    seen = sc.accumulator(0)
    scattered = sc.range(1000).map(lambda x: (random.getrandbits(30), x)).partitionBy(6).values()
    faults.crash_task(5, last_stage=True)
    assert sorted(scattered.map(lambda x: (seen.add(1), x)[1]).collect()) == list(range(1000))
    assert seen.value == 1000


def test_what_earlier_jobs_kept_is_not_mixed_with_a_shuffle_that_came_out_differently(new_context):
    sc = new_context()
    scattered = sc.range(1000).map(lambda x: (random.getrandbits(30), x)).partitionBy(2).values()
    kept, shuffled = scattered.map(abs).cache(), scattered.repartition(2)
    assert kept.count() == shuffled.count() == 1000
    faults.kill_worker()
    for rdd in (scattered, kept, shuffled):
        assert sorted(rdd.collect()) == list(range(1000))


def test_the_calls_for_lessons(new_context):
    sc = new_context()
    rdd = sc.range(10).cache()
    faults.fail_task(1, times=2)
    faults.slow_task(0, 0.2)
    assert rdd.count() == 10
    assert [task.status for task in last_job().tasks if task.partition == 1] == [
        "failed",
        "failed",
        "succeeded",
    ]
    assert last_job().tasks[0].metrics.run_seconds >= 0.2
    faults.drop_block(rdd, 1)
    faults.crash_task(0, last_stage=True)
    assert rdd.distinct().count() == 10
    assert [task.stage for task in last_job().tasks if task.status == "lost"] == [
        last_job().stages[1].info.id
    ]
    assert "dropped" in {each.after for each in last_job().cache_accesses}
    faults.fail_task(0, times=4)
    with pytest.raises(PythonException, match="4 times"):
        rdd.count()
    with pytest.raises(ValueError, match="no worker 99"):
        faults.kill_worker(99)


def soak(sc, kills):
    """Kills come from outside, at any moment: while a worker starts, computes, writes or idles."""
    rng, done = random.Random(1), threading.Event()

    def killer():
        for _ in range(kills):
            finished = sum(len(stage.metrics) for job in history.jobs[-2:] for stage in job.stages)
            wait_until(lambda: sum(len(s.metrics) for j in history.jobs[-2:] for s in j.stages) != finished)  # noqa: B023
            time.sleep(rng.random() * 0.15)
            with suppress(ProcessLookupError, IndexError):
                os.kill(rng.choice(list(sc._runner.backend.pool.workers.values())).pid, signal.SIGKILL)
        done.set()

    pairs = sc.range(20_000, numSlices=6).map(lambda x: (x % 97, x)).cache()
    expected = sorted((key, sum(range(key, 20_000, 97)) * len(range(key, 20_000, 97))) for key in range(97))
    thread = threading.Thread(target=killer, daemon=True)
    thread.start()
    rounds = 0
    while thread.is_alive():
        seen = sc.accumulator(0)
        joined = pairs.repartition(5).join(pairs.reduceByKey(add)).mapValues(lambda both: both[1])
        totals = joined.reduceByKey(add, 4).sortByKey()
        assert totals.collect() == expected
        totals.foreach(lambda _, seen=seen: seen.add(1))
        assert seen.value == 97
        rounds += 1
    assert done.is_set()
    return rounds


@posix
@pytest.mark.timeout(3000)
@pytest.mark.parametrize("kills", [8, pytest.param(200, marks=pytest.mark.slow)])
def test_random_kills_give_no_wrong_answer(new_context, kills):
    # With more tries than usual, since chance alone may strike one task four times.
    assert soak(new_context("local[3, 20]"), kills) >= 1


def sleeping():
    time.sleep(3600)


def native():
    sum(range(10**15))


def swallowing():
    while True:
        with suppress(BaseException):
            time.sleep(3600)


@posix
@pytest.mark.parametrize("stuck", [sleeping, native, swallowing])
def test_an_interrupt_ends_any_task_and_the_next_job_runs(new_context, tmp_path, stuck):
    sc = new_context()
    code = stuck.__code__

    def interrupt():
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        os.kill(os.getpid(), signal.SIGINT)

    def task(x):
        (tmp_path / str(x)).touch()
        exec(code, {"time": time, "suppress": suppress})

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        sc.range(2).foreach(task)
    wait_until(lambda: last_job().status == "cancelled")
    assert [task.status for task in last_job().tasks] == ["killed", "killed"]
    assert sc.range(10).sum() == 45


DOOMED_DRIVER = """
import emberglass_engine.attach as attach, os, subprocess, sys
attach.activate()
from pyspark import SparkContext
sc = SparkContext("local[2]")
print(sc._scratch, flush=True)
def stuck(x):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3600)"])
    open(f"started-{x}", "w").close()
    sum(range(10**15))
sc.range(2).map(stuck).saveAsTextFile("out")
"""


@posix
def test_a_killed_driver_leaves_no_process_and_no_file(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", DOOMED_DRIVER], cwd=tmp_path, stdout=subprocess.PIPE
    ) as driver:
        scratch = Path(driver.stdout.readline().decode().strip())
        wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
        children = psutil.Process(driver.pid).children(recursive=True)
        assert len(children) == 5
        assert scratch.is_dir()
        driver.kill()

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(gone, children)))
    assert not scratch.exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["started-0", "started-1"]


def test_stop_leaves_no_process_and_no_file(new_context):
    before = set(psutil.Process().children())
    sc = new_context()
    sc.range(10).distinct().count()
    assert set(psutil.Process().children()) - before
    sc.stop()
    assert not set(psutil.Process().children()) - before
    assert not sc._scratch.exists()


def test_a_failed_save_leaves_nothing(sc, tmp_path):
    with pytest.raises(PythonException):
        sc.range(10, numSlices=4).map(lambda x: 1 / (x - 9)).saveAsTextFile(str(tmp_path / "out"))
    assert not list(tmp_path.iterdir())


@posix
def test_a_full_disk_is_a_clear_error(new_context, tmp_path):
    def fill_the_disk(_):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    sc = new_context("local")
    sc.range(1).foreach(fill_the_disk)
    with pytest.raises(PythonException, match="The disk is full"):
        sc.range(10_000).distinct().count()
    with pytest.raises(PythonException, match="The disk is full"):
        sc.range(10_000).saveAsTextFile(str(tmp_path / "out"))
    assert not list(tmp_path.iterdir())
    assert sc.range(10).count() == 10


def test_scratch_files_that_a_cleaner_removed_are_made_again(new_context):
    sc = new_context()
    rdd = sc.range(10).distinct()
    rdd.count()
    for folder in sc._scratch.glob("worker-*"):
        for file in folder.iterdir():
            file.unlink()
        folder.rmdir()
    assert sorted(rdd.collect()) == list(range(10))


def test_workers_that_cannot_start_are_an_error_and_not_a_hang(new_context, capfd):
    sc = new_context(conf={"spark.executorEnv.PYTHONHOME": "/nowhere"})
    with pytest.raises(PySparkException, match="worker processes cannot start"):
        sc.range(2).count()

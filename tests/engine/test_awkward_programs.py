"""Programs that fork, start threads, swallow errors, or hold records and variables of unusual kinds."""

import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import add

import pytest
from pyspark import SparkContext, TaskContext
from pyspark.errors import PySparkRuntimeError, PythonException

from emberglass_engine.history import history
from emberglass_engine.job_options import capturing
from support.waiting import wait_until

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="uses fork")
pytestmark = pytest.mark.timeout(120)


@forks
def test_a_worker_is_seen_to_die_while_its_forked_child_lives(new_context, tmp_path):
    def die_once(x):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            if os.fork() == 0:
                time.sleep(3600)
            os._exit(1)
        return x

    assert new_context("local").range(2).map(die_once).collect() == [0, 1]


@forks
def test_a_forked_child_of_a_task_does_not_report_in_its_place(new_context):
    def fork_and_exit(x):
        if (child := os.fork()) == 0:
            sys.exit()
        os.waitpid(child, 0)
        return x

    assert new_context("local").range(2).map(fork_and_exit).collect() == [0, 1]


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_the_driver_is_refused_and_harms_nothing(sc):
    shared, rdd = sc.broadcast(5), sc.range(3).cache()
    if (child := os.fork()) == 0:
        try:
            del shared
            rdd.unpersist()
            with pytest.raises(PySparkRuntimeError, match="process that made it"):
                rdd.count()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert shared.value == 5
    assert rdd.count() == 3


@pytest.mark.parametrize("cached", [False, True])
def test_a_bare_except_cannot_hide_lost_input(new_context, cached):
    def forgiving(records):
        with suppress(BaseException):
            yield from records

    sc = new_context()
    pairs = sc.range(100).keyBy(abs).partitionBy(2)
    pairs.count()
    for file in sc._scratch.glob("worker-*/*"):
        file.unlink()
    rdd = pairs.mapPartitions(forgiving)
    assert (rdd.cache() if cached else rdd).count() == 100


def test_an_error_is_reported_while_another_thread_reads_the_records(sc):
    def read_in_a_thread(records):
        next(records)
        threading.Thread(target=list, args=[records], daemon=True).start()
        while not hasattr(sys, "inside_the_loop"):
            time.sleep(0.01)
        del sys.inside_the_loop
        raise ValueError("my own")

    def stall(x):
        if x:
            sys.inside_the_loop = True
            time.sleep(3600)

    with pytest.raises(PythonException, match="my own"):
        sc.range(2, numSlices=1).map(stall).mapPartitions(read_in_a_thread).collect()


@forks
def test_a_failure_after_pipe_is_reported_and_ends_the_command(sc):
    import psutil

    slow = sc.range(10**6, numSlices=1).map(lambda x: time.sleep(0.01) or "x" * 9000)
    with pytest.raises(PythonException, match="invalid literal"):
        slow.pipe("cat").map(int).collect()
    workers = sc._runner.backend.pool.workers.values()
    assert not [child for worker in workers for child in psutil.Process(worker.pid).children()]


def test_a_record_that_cannot_be_examined_does_not_hide_the_error(sc):
    class Sparse:
        def __len__(self):
            raise TypeError("length is ambiguous")

    with pytest.raises(PythonException, match="cannot unpack"):
        sc.range(1).map(lambda _: Sparse()).reduceByKey(add).collect()


@pytest.mark.parametrize("pair", [lambda x: (each for each in (x % 2, x)), lambda x: bytearray([x % 2, x])])
def test_capturing_does_not_break_pairs_that_are_not_tuples(sc, pair):
    with capturing(5):
        assert sorted(sc.range(4).map(pair).reduceByKey(add).collect()) == [(0, 2), (1, 4)]


def test_a_variable_is_said_to_change_only_if_it_did(sc):
    wanted, seen = [1, 2], []
    rdd = sc.range(8, numSlices=4).filter(lambda x: x in wanted).map(lambda x: seen.append(x))
    rdd.coalesce(1).collect()
    assert [each.name for each in history.jobs[-1].tasks[0].metrics.changed_variables] == ["seen"]


@pytest.mark.parametrize(("tasks", "size"), [(20, 0), (1, 0), (1, 5_000_000)])
def test_a_worker_does_not_pile_up_copies_of_a_captured_variable(new_context, tasks, size):
    class Table:
        pass

    def copies(_):
        import gc

        return sum(isinstance(each, Table) for each in gc.get_objects()) if table else 0

    table = Table()
    table.payload = bytes(size)
    if tasks > 1 or size:
        table.itself = table  # a cycle, as a function that calls another also makes
    rdd = new_context("local", {"spark.executor.memory": "64m"}).range(20, numSlices=20).map(copies)
    assert max(rdd.coalesce(tasks).collect()) <= 3


def test_a_broadcast_keeps_its_class_when_the_search_path_changes(new_context, tmp_path, monkeypatch):
    (tmp_path / "harbours.py").write_text(
        "import dataclasses\n@dataclasses.dataclass\nclass Port:\n  n: int\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from harbours import Port

    sc = new_context("local")
    known = sc.broadcast([Port(1)])
    found = sc.parallelize([Port(1), Port(2)]).filter(lambda port: port in known.value)
    assert found.count() == 1
    monkeypatch.syspath_prepend(tmp_path / "more")
    assert found.count() == 1


@forks
def test_a_working_folder_may_be_deleted_and_made_again(new_context, tmp_path, monkeypatch):
    folder = tmp_path / "week"
    folder.mkdir()
    monkeypatch.chdir(folder)
    rdd = new_context("local").range(1).map(lambda _: os.path.exists("data"))
    assert rdd.collect() == [False]
    folder.rmdir()
    assert rdd.collect() == [False]
    (folder / "data").mkdir(parents=True)
    os.chdir(folder)
    assert rdd.collect() == [True]


def test_the_cache_works_in_a_temporary_folder_with_a_long_name(new_context, tmp_path, monkeypatch):
    folder = tmp_path / ("long" * 25)
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    rdd = new_context().range(10).cache()
    assert rdd.count() == rdd.coalesce(1).count() == 10
    assert history.jobs[-1].cache_hits == 2


def test_an_interrupted_stop_does_not_leave_a_dead_context_active(new_context, monkeypatch):
    sc = new_context("local")
    stop = sc._runner.backend.stop

    def interrupted():
        stop()
        raise KeyboardInterrupt

    monkeypatch.setattr(sc._runner.backend, "stop", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sc.stop()
    assert SparkContext._active_spark_context is None


def test_endless_recursion_is_an_error_and_not_a_crash(new_context):
    class Lazy:
        def __getattr__(self, name):
            return self.misspelt

    with pytest.raises(PythonException, match=r"(?s)RecursionError.*calls itself"):
        new_context("local").range(1).map(lambda _: Lazy().size).collect()


def test_a_task_may_treat_stdout_as_a_script_does(new_context, capfd):
    def speak(_):
        sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.buffer.write(b"as bytes\n")

    new_context("local").range(1).foreach(speak)
    assert "as bytes" in capfd.readouterr().err


def test_a_result_that_cannot_be_loaded_is_not_recorded_as_an_interrupt(sc):
    class Broken:
        def __reduce__(self):
            return int, ("x",)

    with pytest.raises(ValueError, match="invalid literal"):
        sc.range(2).map(lambda x: time.sleep(3600 * x) or Broken()).collect()
    wait_until(lambda: history.jobs[-1].error)
    assert "invalid literal" in history.jobs[-1].error


def test_what_a_generator_adds_as_it_is_closed_counts(sc):
    closed = sc.accumulator(0)

    def tidy(records):
        try:
            yield from records
        finally:
            closed.add(1)

    assert sc.range(9, numSlices=1).mapPartitions(tidy).take(1) == [0]
    assert closed.value == 1


def test_a_job_survives_a_checkpoint_that_another_thread_completes(new_context, tmp_path):
    sc = new_context("local[2]")
    sc.setCheckpointDir(str(tmp_path / "saved"))
    saving, other_began, saved = (tmp_path / name for name in ("saving", "other began", "done"))

    def wait_for(path):
        while not path.exists():
            time.sleep(0.01)

    def hold_up_the_save(index, records):
        if index == 3 and TaskContext.get().getLocalProperty("who") == "saver":
            saving.touch()
            wait_for(other_began)
        return records

    def outlast_the_save(x):
        other_began.touch()
        wait_for(saved)
        return x

    def save():
        sc.setLocalProperty("who", "saver")
        rdd.first()
        saved.touch()

    rdd = sc.range(4, numSlices=4).mapPartitionsWithIndex(hold_up_the_save)
    rdd.checkpoint()
    with ThreadPoolExecutor() as pool:
        saver = pool.submit(save)
        wait_until(saving.exists)
        assert rdd.map(outlast_the_save).collect() == [0, 1, 2, 3]
        saver.result()
    assert rdd.isCheckpointed()

"""Job groups, cancelling, and jobs from several threads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from operator import add

import pytest
from py4j.protocol import Py4JJavaError
from pyspark import InheritableThread, TaskContext, inheritable_thread_target

from support.waiting import wait_until


@pytest.fixture
def held_job(new_context, tmp_path):
    """Starts a job in a thread, after `label(sc)` there. Its one task goes on until the file `go` exists."""
    sc = new_context()

    def hold(started):
        started.touch()
        while not started.with_name("go").exists():
            time.sleep(0.01)
        return started.name

    def start(name, label):
        def run():
            label(sc)
            return sc.parallelize([tmp_path / name], 1).map(hold).collect()

        job = threads.submit(run)
        wait_until(lambda: (tmp_path / name).exists() or job.done())
        return job

    with ThreadPoolExecutor(2) as threads:
        yield sc, start, (tmp_path / "go").touch
        (tmp_path / "go").touch()


@pytest.mark.parametrize(
    ("label", "cancel"),
    [
        (lambda sc, name: sc.setJobGroup(name, "held"), lambda sc: sc.cancelJobGroup("a")),
        (lambda sc, name: sc.addJobTag(name), lambda sc: sc.cancelJobsWithTag("a")),
    ],
    ids=["group", "tag"],
)
def test_cancelling_spares_the_other_jobs(held_job, label, cancel):
    sc, start, release = held_job
    first, second = start("a", lambda sc: label(sc, "a")), start("b", lambda sc: label(sc, "b"))
    cancel(sc)
    with pytest.raises(Py4JJavaError, match="cancelled"):
        first.result(120)
    release()
    assert second.result(120) == ["b"]
    assert [sc.statusTracker().getJobInfo(job).status for job in (0, 1)] == ["FAILED", "SUCCEEDED"]


def test_the_tracker_sees_running_jobs_and_all_can_be_cancelled(held_job):
    sc, start, _ = held_job
    jobs = [start(name, lambda sc: sc.setJobGroup("held", "")) for name in "ab"]
    tracker = sc.statusTracker()
    assert (tracker.getActiveJobsIds(), tracker.getActiveStageIds()) == ([0, 1], [0, 1])
    assert (tracker.getJobIdsForGroup("held"), tracker.getJobIdsForGroup()) == ([1, 0], [])
    assert tracker.getStageInfo(0)[3:] == (1, 1, 0, 0)
    assert sum(worker.numRunningTasks for worker in tracker.getExecutorInfos()) == 2
    sc.cancelAllJobs()
    assert all("cancelled" in str(job.exception(120)) for job in jobs)
    assert sc.range(4).sum() == 6
    assert tracker.getActiveJobsIds() == []


def test_stopping_the_context_ends_a_waiting_job(held_job):
    sc, start, _ = held_job
    job = start("a", lambda sc: None)
    sc.stop()
    assert "stop" in str(job.exception(120))


def test_threads_share_a_shuffle_a_cache_and_an_accumulator(sc):
    mapped, seen = sc.accumulator(0), sc.accumulator(0)
    totals = sc.range(600, numSlices=6).map(lambda n: mapped.add(1) or (n % 10, n)).reduceByKey(add).cache()

    def total_of(key):
        totals.foreach(lambda _: seen.add(1))
        return totals.lookup(key)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(total_of, range(10))) == [[sum(range(key, 600, 10))] for key in range(10)]
    assert (mapped.value, seen.value) == (600, 100)


def test_only_an_inheritable_thread_gets_the_properties(new_context):
    sc = new_context()
    seen = []

    def look():
        seen.append(
            sc.range(1, numSlices=1).map(lambda _: TaskContext.get().getLocalProperty("colour")).first()
        )
        sc.setLocalProperty("colour", "changed")

    sc.setLocalProperty("colour", "red")
    wrapped = inheritable_thread_target(look)
    for thread in (threading.Thread(target=look), InheritableThread(look), threading.Thread(target=wrapped)):
        thread.start()
        thread.join()
    assert (seen, sc.getLocalProperty("colour")) == ([None, "red", "red"], "red")

"""The cache's budget, spilling, and what is freed."""

import gc
import random
import sys
from itertools import pairwise
from operator import add

import psutil
import pytest
from pyspark import StorageLevel
from pyspark.errors import PySparkException

from emberglass_engine import history as history_module
from emberglass_engine.api import faults
from emberglass_engine.history import history
from support.waiting import wait_until

MB = 1 << 20


def megabytes(sc, size, partitions=1):
    return sc.range(size * 16, numSlices=partitions).map(lambda x: bytes([x % 256]) * (MB // 16))


def accesses():
    return [(each.hit, each.after) for each in history.jobs[-1].cache_accesses]


def spilled(jobs):
    return sum(task.metrics.spilled_bytes for job in jobs for task in job.tasks if task.metrics)


def test_the_least_recently_used_block_makes_room(new_context):
    sc = new_context("local", {"spark.executor.memory": "20m"})
    first, second, third = (megabytes(sc, 4).cache() for _ in range(3))
    for rdd in (first, second, first, third, first):
        assert rdd.count() == 64
    assert accesses() == [(True, None)]
    second.count()
    assert accesses() == [(False, "evicted")]


def test_an_rdd_larger_than_the_cache_keeps_the_partitions_that_fit(new_context):
    sc = new_context("local", {"spark.executor.memory": "20m"})
    rdd = megabytes(sc, 12, partitions=3).cache()
    assert rdd.count() == rdd.count() == 192
    assert accesses() == [(True, None), (True, None), (False, "too_large")]


@pytest.mark.parametrize("level", [StorageLevel.MEMORY_AND_DISK, StorageLevel.DISK_ONLY])
def test_disk_levels_lose_nothing(new_context, level):
    sc = new_context("local", {"spark.executor.memory": "20m"})
    rdds = [megabytes(sc, 12, partitions=3).persist(level) for _ in range(2)]
    expected = [rdd.map(lambda data: data[0]).collect() for rdd in rdds]
    for rdd, firsts in zip(rdds, expected, strict=True):
        assert rdd.map(lambda data: data[0]).collect() == firsts == list(range(192))
        assert accesses() == [(True, None)] * 3
    blocks = [block for rdd in history.cached.values() for block in rdd.blocks.values()]
    assert sum(block.memory_bytes for block in blocks) <= (10 * MB if level.useMemory else 0)


@pytest.mark.parametrize("level", [StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY])
def test_one_task_reads_blocks_from_several_workers(sc, level):
    computed = sc.accumulator(0)
    rdd = sc.range(10).map(lambda x: (computed.add(1), x)[1]).persist(level)
    rdd.count()
    assert rdd.zip(rdd).count() == 10
    assert rdd.coalesce(1).collect() == list(range(10))
    assert accesses() == [(True, None)] * 2
    assert computed.value == 10


def test_spilling_gives_the_same_answers(new_context):
    sc = new_context("local[2]", {"spark.executor.memory": "16m"})
    size, keys = 120_000, 50_021
    pairs = sc.range(size).map(lambda x: (f"{x * 7919 % keys:060}", x))
    groups = {}
    for x in range(size):
        groups.setdefault(f"{x * 7919 % keys:060}", []).append(x)
    programs = [
        (pairs.reduceByKey(add, 1), sorted, sorted((key, sum(values)) for key, values in groups.items())),
        (pairs.groupByKey(1).mapValues(list), dict, groups),
        (pairs.keys().distinct(1), sorted, sorted(groups)),
        (pairs.join(pairs, 1).map(lambda kv: kv[1][0]), sum, sum(len(v) * sum(v) for v in groups.values())),
        (pairs.sortByKey(False, 1), list, [(k, x) for k in sorted(groups, reverse=True) for x in groups[k]]),
    ]
    for rdd, arrange, expected in programs:
        # Memory that a worker has freed may be used again without the worker growing, and so without a spill.
        for worker in list(history.workers):
            faults.kill_worker(worker)
        assert arrange(rdd.collect()) == expected
        assert spilled(history.jobs[-1:])


def test_one_key_may_have_more_values_than_fit_in_memory(new_context):
    sc = new_context("local", {"spark.executor.memory": "32m"})
    size = 1_500_000
    groups = sc.range(size, numSlices=4).map(lambda x: (x if x % 1000 == 0 else -1, f"{x:040}")).groupByKey(1)

    def check(values):
        return len(values), all(a < b for a, b in pairwise(values))

    found = groups.mapValues(check).collectAsMap()
    assert found.pop(-1) == (size - 1500, True)
    assert set(found.values()) == {(1, True)}
    assert peak_worker_memory(sc) < 64 * MB


def peak_worker_memory(sc):
    def peak(_):
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) << 10

    if sys.platform != "linux":
        pytest.skip("reads the peak from /proc")
    return max(sc.range(sc.defaultParallelism).map(peak).collect())


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("size", "memory"), [(24, 48), pytest.param(2048, 256, marks=pytest.mark.slow)])
def test_large_inputs_stay_under_twice_the_workers_memory(new_context, tmp_path, size, memory):
    """Lines of ten words: one is unique, so the keys outgrow the memory, and the rest follow Zipf's law."""
    rng = random.Random(0)
    words = [f"w{rank}" for rank in range(50_000)]
    picks = rng.choices(words, [1 / (rank + 1) for rank in range(50_000)], k=9 * 20_000)
    tails = [" ".join(picks[i : i + 9]) for i in range(0, len(picks), 9)]
    path, lines, hot = tmp_path / "words.txt", 0, 0
    with path.open("w") as file:
        while file.tell() < size * MB:
            file.writelines(
                f"{(lines + i) * 2654435761 % 2**32:x}-id {tail}\n" for i, tail in enumerate(tails)
            )
            lines += len(tails)
            hot += picks.count("w0")
    sc = new_context("local[2]", {"spark.executor.memory": f"{memory}m"})
    text = sc.textFile(str(path))
    with history.recording() as jobs:
        counts = text.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add, 2)
        assert counts.map(lambda kv: kv[1]).aggregate(
            (0, 0), lambda a, n: (a[0] + n, max(a[1], n)), lambda a, b: (a[0] + b[0], max(a[1], b[1]))
        ) == (10 * lines, hot)

        def in_order(pairs):
            steps = [a[0] <= b[0] for a, b in pairwise(pairs)]
            yield len(steps) + 1 if all(steps) else 0

        by_id = text.map(lambda line: tuple(line.split(" ", 1)))
        assert by_id.sortByKey(numPartitions=4).mapPartitions(in_order).sum() == lines
        by_word = text.keyBy(lambda line: line.split()[1]).groupByKey(2)
        assert by_word.map(lambda kv: sum(1 for _ in kv[1])).sum() == lines
    path.unlink()
    assert spilled(jobs)
    peak = peak_worker_memory(sc)
    print(f"peak {peak / MB:.0f} MB; spilled {spilled(jobs) / MB:.0f} MB")
    assert peak < 2 * memory * MB


@pytest.mark.parametrize("partitions", [1, 16])
def test_an_oversized_collect_is_refused_and_the_context_lives(new_context, partitions):
    sc = new_context(conf={"spark.driver.maxResultSize": "2m"})
    with pytest.raises(PySparkException, match=r"spark.driver.maxResultSize \(2.0 MiB\)"):
        megabytes(sc, 16, partitions).collect()
    assert megabytes(sc, 16, partitions).count() == 256


def test_what_no_program_can_reach_is_freed(new_context):
    sc = new_context()
    factor = sc.broadcast(2)
    rdd = (
        sc.range(10).map(lambda x, factor=factor: x * factor.value).distinct().persist(StorageLevel.DISK_ONLY)
    )
    del factor
    gc.collect()
    assert rdd.sum() == 90

    def files():
        return [path for path in sc._scratch.rglob("*") if path.is_file()]

    assert len(files()) == 5, "two map outputs, two blocks and the broadcast"
    del rdd
    wait_until(lambda: not files() and not history.cached)


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("jobs", [400, pytest.param(10_000, marks=pytest.mark.slow)])
def test_many_jobs_leave_memory_flat(new_context, monkeypatch, jobs):
    monkeypatch.setattr(history_module, "RETAINED_JOBS", jobs // 10)
    sc = new_context()

    def run(times):
        for i in range(times):
            rdd = sc.parallelize([(i, 1), (i, 2)]).reduceByKey(lambda a, b: a + b).cache()
            assert rdd.collect() == [(i, 3)]
        gc.collect()
        return len(gc.get_objects()), [
            psutil.Process(w.pid).memory_info().rss for w in history.workers.values()
        ]

    objects, workers = run(jobs // 5)
    objects_after, workers_after = run(jobs - jobs // 5)
    assert len(history.jobs) == jobs // 10
    assert objects_after - objects < 300
    assert all(after - before < 4 * MB for before, after in zip(workers, workers_after, strict=True))


LINKS = {
    "map": lambda rdd, empty: rdd.map(lambda x: x + 1),
    "flatMap": lambda rdd, empty: rdd.flatMap(lambda x: [x + 1]),
    "mapPartitions": lambda rdd, empty: rdd.mapPartitions(lambda records: (x + 1 for x in records)),
    "cache": lambda rdd, empty: rdd.map(lambda x: x + 1).cache(),
    "union": lambda rdd, empty: rdd.map(lambda x: x + 1).union(empty),
    "shuffle": lambda rdd, empty: rdd.map(lambda x: x + 1).distinct(),
}


@pytest.mark.parametrize("link", LINKS)
def test_a_lineage_of_two_thousand_steps(new_context, link):
    sc = new_context()
    rdd, empty = sc.parallelize([0], 1), sc.emptyRDD()
    for _ in range(2000):
        rdd = LINKS[link](rdd, empty)
    assert rdd.collect() == rdd.collect() == [2000]


@pytest.mark.parametrize("partitions", [1000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_a_job_of_very_many_partitions(sc, partitions):
    sums = sc.range(3 * partitions, numSlices=partitions).map(lambda x: (x % partitions, 1)).reduceByKey(add)
    assert sums.collect() == [(key, 3) for key in range(partitions)]
    assert len(history.jobs[-1].tasks) == 2 * partitions

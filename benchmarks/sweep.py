"""Every RDD operation, and awkward shapes of data, each at one size and at ten times that."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from operator import add
from pathlib import Path
from typing import Any

from benchmarks.workload import Workload

Program = Callable[[Any, int], Any]


def ints(sc: Any, n: int, partitions: int = 2) -> Any:
    return sc.range(n, numSlices=partitions)


def pairs(sc: Any, n: int) -> Any:
    return ints(sc, n).map(lambda i: (i * 7919 % (n // 5), i))


def saved(sc: Any, n: int, save: str, load: str, codec: str = "") -> Any:
    folder = tempfile.mkdtemp(dir=".")
    getattr(pairs(sc, n), save)(folder + "/out", *[f"org.apache.hadoop.io.compress.{codec}"] * bool(codec))
    count = getattr(sc, load)(folder + "/out").count()
    shutil.rmtree(folder)
    return count


def checkpointed(sc: Any, n: int) -> Any:
    sc.setCheckpointDir("checkpoints")
    rdd = pairs(sc, n)
    rdd.checkpoint()
    return rdd.count() + rdd.count()


def checkpointed_locally(sc: Any, n: int) -> Any:
    rdd = pairs(sc, n)
    rdd.localCheckpoint()
    return rdd.count() + rdd.count()


def shared_file(sc: Any, n: int) -> Any:
    from pyspark import SparkFiles

    sc.addFile(f"fixed-{n}")
    return ints(sc, 8, 8).map(lambda _: len(Path(SparkFiles.get(f"fixed-{n}")).read_bytes())).sum()


def long_lineage(sc: Any, n: int) -> Any:
    rdd = ints(sc, 1000)
    for _ in range(n // 20_000):
        rdd = rdd.map(lambda x: (x + 1, x)).reduceByKey(add).keys()
    return rdd.sum(), bool(rdd.toDebugString())


def on_disk(sc: Any, n: int) -> Any:
    from pyspark import StorageLevel

    rdd = pairs(sc, n).persist(StorageLevel.DISK_ONLY)
    return rdd.count() + rdd.count() + rdd.unpersist().getNumPartitions()


def vectors(sc: Any, n: int) -> Any:
    import numpy as np

    points = sc.parallelize(np.arange(n, dtype=float).reshape(-1, 10), 2)
    return points.map(lambda point: (int(point[0]) % 7, point)).reduceByKey(add).values().sum().tolist()


def objects(sc: Any, n: int) -> Any:
    class Point:
        def __init__(self, x: int) -> None:
            self.x = x

    return ints(sc, n // 5).map(lambda i: (i % 1000, Point(i))).groupByKey().mapValues(len).values().sum()


def broadcast(sc: Any, n: int) -> Any:
    """100 MB at the larger size."""
    table = sc.broadcast([f"{i:0200}" for i in range(n // 2)])
    total = ints(sc, 1000, 8).map(lambda i: len(table.value[i])).sum()
    table.destroy()
    return total


def accumulated(sc: Any, n: int) -> Any:
    total = sc.accumulator(0)
    ints(sc, n).foreach(total.add)
    return total.value


def write_small_files(folder: Path) -> None:
    for n in SIZES:
        (folder / f"small-{n}").mkdir(exist_ok=True)
        for i in range(n // 100):
            (folder / f"small-{n}" / f"{i}.txt").write_text(f"file {i}\n" * 5)
        (folder / f"fixed-{n}").write_bytes(bytes(16 * n))


PROGRAMS: dict[str, Program] = {
    "parallelize a list, collect": lambda sc, n: len(
        sc.parallelize([(i, str(i)) for i in range(n)], 2).collect()
    ),
    "toLocalIterator": lambda sc, n: sum(ints(sc, n, 4).toLocalIterator()),
    "flatMapValues, keys": lambda sc, n: pairs(sc, n).flatMapValues(lambda v: (v, v)).keys().sum(),
    "mapPartitions, glom": lambda sc, n: (
        ints(sc, n).mapPartitions(lambda it: (-x for x in it)).glom().count()
    ),
    "reduce, fold, aggregate": lambda sc, n: [
        ints(sc, n).reduce(add),
        ints(sc, n).fold(0, add),
        ints(sc, n).aggregate(0, add, add),
    ],
    "treeReduce, treeAggregate": lambda sc, n: (
        ints(sc, n, 16).treeReduce(add) + ints(sc, n).treeAggregate(0, add, add)
    ),
    "min, max, top, takeOrdered": lambda sc, n: [
        (r := pairs(sc, n)).min(),
        r.max(),
        r.top(5),
        r.takeOrdered(5),
    ],
    "stats": lambda sc, n: str(ints(sc, n).stats()),
    "histogram": lambda sc, n: ints(sc, n).histogram(10),
    "countByValue, countByKey": lambda sc, n: (
        len(ints(sc, n).countByValue()) + len(pairs(sc, n).countByKey())
    ),
    "collectAsMap, reduceByKeyLocally": lambda sc, n: len(
        (r := pairs(sc, n)).collectAsMap() | r.reduceByKeyLocally(add)
    ),
    "countApproxDistinct": lambda sc, n: ints(sc, n).countApproxDistinct() > n // 2,
    "sample": lambda sc, n: [ints(sc, n).sample(again, 0.5, 1).count() for again in (False, True)],
    "sampleByKey": lambda sc, n: ints(sc, n).keyBy(bool).sampleByKey(False, {False: 1, True: 0.5}, 1).count(),
    "takeSample, randomSplit": lambda sc, n: [
        (r := ints(sc, n)).takeSample(False, 5, 1),
        r.randomSplit([1, 2], 1)[0].count(),
    ],
    "union, coalesce": lambda sc, n: (ints(sc, n) + ints(sc, n)).coalesce(2).sum(),
    "repartition": lambda sc, n: pairs(sc, n).repartition(4).glom().map(len).collect(),
    "cartesian": lambda sc, n: ints(sc, n // 100).cartesian(ints(sc, 100)).count(),
    "zip, zipWithIndex, zipWithUniqueId": lambda sc, n: (
        ints(sc, n).zip(ints(sc, n)).zipWithIndex().zipWithUniqueId().count()
    ),
    "partitionBy, lookup": lambda sc, n: pairs(sc, n).partitionBy(4).lookup(7),
    "aggregateByKey": lambda sc, n: pairs(sc, n).aggregateByKey([], lambda a, v: [*a, v], add).count(),
    "foldByKey, combineByKey": lambda sc, n: (
        pairs(sc, n).foldByKey(0, add).combineByKey(abs, add, add).count()
    ),
    "groupBy": lambda sc, n: ints(sc, n).groupBy(lambda x: x // 2).count(),
    "cogroup": lambda sc, n: pairs(sc, n).cogroup(pairs(sc, n)).count(),
    "fullOuterJoin": lambda sc, n: pairs(sc, n).fullOuterJoin(ints(sc, n).keyBy(abs)).count(),
    "leftOuterJoin, rightOuterJoin": lambda sc, n: (
        pairs(sc, n).leftOuterJoin(pairs(sc, n // 10)).count()
        + pairs(sc, n // 10).rightOuterJoin(pairs(sc, n)).count()
    ),
    "groupWith, subtractByKey": lambda sc, n: (
        (r := pairs(sc, n // 2)).groupWith(r, r).subtractByKey(pairs(sc, n // 10)).count()
    ),
    "distinct strings": lambda sc, n: ints(sc, n).map(lambda i: f"user {i % (n // 3)}").distinct().count(),
    "repartitionAndSortWithinPartitions": lambda sc, n: (
        pairs(sc, n).repartitionAndSortWithinPartitions(4).glom().map(lambda part: part[-1]).collect()
    ),
    "sortByKey, tuple keys": lambda sc, n: (
        pairs(sc, n).map(lambda kv: (kv, str(kv[0]))).sortByKey(False).first()
    ),
    "first, take, isEmpty": lambda sc, n: [(r := pairs(sc, n)).first(), r.take(n // 10)[-1], r.isEmpty()],
    "mean, stdev, sumApprox": lambda sc, n: [
        round((r := ints(sc, n)).mean(), 3),
        round(r.stdev(), 3),
        float(r.sumApprox(60_000)),
    ],
    "foreachPartition, runJob": lambda sc, n: (
        pairs(sc, n).foreachPartition(list) or sc.runJob(pairs(sc, n), lambda it: [sum(1 for _ in it)])
    ),
    "subtract": lambda sc, n: ints(sc, n).subtract(ints(sc, n // 2)).count(),
    "intersection": lambda sc, n: ints(sc, n).intersection(ints(sc, n // 2)).count(),
    "sortBy": lambda sc, n: ints(sc, n).sortBy(lambda x: str(x)[::-1]).take(3),
    "pipe": lambda sc, n: ints(sc, n).pipe("cat").count(),
    "foreach with an accumulator": accumulated,
    "saveAsTextFile, textFile": partial(saved, save="saveAsTextFile", load="textFile"),
    "saveAsPickleFile, pickleFile": partial(saved, save="saveAsPickleFile", load="pickleFile"),
    "text through gzip": partial(saved, save="saveAsTextFile", load="textFile", codec="GzipCodec"),
    "text through bzip2": partial(saved, save="saveAsTextFile", load="textFile", codec="BZip2Codec"),
    "addFile": shared_file,
    "binaryRecords": lambda sc, n: sc.binaryRecords(f"fixed-{n}", 16).count(),
    "checkpoint": checkpointed,
    "localCheckpoint": checkpointed_locally,
    "a long lineage": long_lineage,
    "persist on disk": on_disk,
    "long strings": lambda sc, n: (
        ints(sc, n // 100).map(lambda i: (f"{i % 999:020000}", 1)).groupByKey().count()
    ),
    "tuple keys": lambda sc, n: (
        ints(sc, n).map(lambda i: ((str(i % 999), i % 1001), 1)).reduceByKey(add).count()
    ),
    "NumPy records": vectors,
    "objects of a local class": objects,
    "one hot key": lambda sc, n: (
        ints(sc, n).keyBy(lambda i: i % 100 == 0 and i).groupByKey().mapValues(len).count()
    ),
    "small files: wholeTextFiles": lambda sc, n: sc.wholeTextFiles(f"small-{n}").count(),
    "small files: binaryFiles": lambda sc, n: sc.binaryFiles(f"small-{n}").values().map(len).sum(),
    "small files: textFile": lambda sc, n: sc.textFile(f"small-{n}").coalesce(8).count(),
    "broadcast": broadcast,
    "many partitions": lambda sc, n: (
        ints(sc, n // 10, n // 1000).keyBy(lambda i: i % 99).reduceByKey(add, 8).count()
    ),
}
SIZES = (100_000, 1_000_000)

WORKLOADS = [
    Workload(f"{name} @{n:,}", partial(program, n=n), inputs=write_small_files)  # type: ignore[call-arg]
    for name, program in PROGRAMS.items()
    for n in SIZES
]

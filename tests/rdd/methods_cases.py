"""Each method, at its edges."""

SETUP = r"""
numbers = sc.parallelize([5, 3, 8, 3, 1, 9, 2, 8, 8, 7, 0], 3)
pairs = numbers.map(lambda n: ("abc"[n % 3], n))
blank, none = sc.parallelize([], 2), sc.emptyRDD()
def attempt(*calls):
    results = []
    for call in calls:
        try:
            results.append(call())
        except (ValueError, TypeError) as error:
            results.append(ValueError if isinstance(error, ValueError) else TypeError)
    return results
def outline(rdd):
    import re
    found = (
        re.match(r"[ |+-]*\(\d+\)|[ |]*CachedPartitions: \d+", line)
        for line in rdd.toDebugString().decode().splitlines()
    )
    return [match[0] for match in found if match]
"""

_ON_NOTHING = """
attempt(
    rdd.collect,
    rdd.count,
    rdd.sum,
    rdd.first,
    rdd.isEmpty,
    rdd.max,
    rdd.mean,
    rdd.stats,
    rdd.stdev,
    rdd.countByValue,
    rdd.countByKey,
    rdd.collectAsMap,
    rdd.getNumPartitions,
    rdd.countApproxDistinct,
    lambda: rdd.take(2),
    lambda: rdd.top(2),
    lambda: rdd.takeOrdered(2),
    lambda: rdd.takeSample(False, 2),
    lambda: rdd.reduce(add),
    lambda: rdd.treeReduce(add),
    lambda: rdd.fold(1, add),
    lambda: rdd.treeAggregate(1, add, add),
    lambda: rdd.histogram(2),
    lambda: rdd.histogram([0, 1]),
    lambda: rdd.reduceByKeyLocally(add),
    lambda: list(rdd.toLocalIterator()),
    lambda: rdd.lookup(1),
)
"""
_FROM_NOTHING = """
[
    parts(each)
    for each in (
        rdd.distinct(),
        rdd.groupByKey(),
        rdd.reduceByKey(add, 2),
        rdd.sortByKey(),
        rdd.repartition(2),
        rdd.coalesce(1),
        rdd.zipWithIndex(),
        rdd.zip(rdd),
        rdd.cartesian(numbers),
        numbers.cartesian(rdd),
        rdd.union(numbers),
        pairs.leftOuterJoin(rdd),
        rdd.join(rdd),
        rdd.subtract(numbers),
        rdd.sortByKey(numPartitions=1),
    )
]
"""

CASES = {
    "actions on empty partitions": f"rdd = blank{_ON_NOTHING}",
    "actions on no partitions": f"rdd = none{_ON_NOTHING}",
    "transformations of empty partitions": f"rdd = blank{_FROM_NOTHING}",
    "transformations of no partitions": f"rdd = none{_FROM_NOTHING}",
    "statistics": """
(
    (
        numbers.stats(),
        numbers.stats().asDict(),
        numbers.mean(),
        numbers.variance(),
        numbers.stdev(),
        numbers.sampleStdev(),
        numbers.sampleVariance(),
        numbers.min(),
        numbers.max(lambda n: n % 4),
        numbers.min(key=lambda n: n % 3),
    )
)
""",
    "statistics of arrays": """
import numpy as np
rdd = numbers.map(lambda n: np.array([n, -n]))
rdd.sum(), rdd.mean(), rdd.stats().max()
""",
    "float sums": """
rdd = sc.parallelize([0.1] * 31, 3)
rdd.sum(), rdd.mean(), rdd.fold(0.1, add), rdd.treeReduce(add)
""",
    "histograms": """
odd = sc.parallelize([1.5, None, float("nan"), 4, 2.25])
attempt(
    *(
        lambda b=b: numbers.histogram(b)
        for b in (1, 2, 3, 4, (0, 3, 9), [0, 4.5, 9], [2, 1], [1, 1], [1], 0, 2.0, range(3))
    ),
    lambda: odd.histogram(2),
    lambda: odd.histogram([0, 2, float("inf")]),
    lambda: pairs.keys().histogram(["a", "b", "z"]),
    lambda: pairs.keys().histogram(2),
    lambda: pairs.keys().histogram(1),
)
""",
    "counting": """
numbers.countByValue(), pairs.countByKey(), pairs.collectAsMap(), pairs.reduceByKeyLocally(add)
""",
    "ties at the top": """
pairs.top(4, key=lambda p: p[0]), pairs.takeOrdered(4, lambda p: p[0]), numbers.top(0), numbers.top(99)
""",
    "take": """
(
    [numbers.take(n) for n in (0, -1, 1, 4, 99)],
    sc.range(40, numSlices=20).filter(lambda n: n % 7 == 6).take(4),
)
""",
    "trees": """
many = sc.parallelize("abcdefghijklmnopqrstuvwxyz", 13)
[(many.treeReduce(add, depth), many.treeAggregate("-", add, add, depth)) for depth in (1, 2, 3)]
""",
    "samples": """
big = sc.range(200, numSlices=3)
(
    (
        parts(big.sample(False, 0.1, 7)),
        parts(big.sample(True, 0.1, 7)),
        big.takeSample(False, 5, 1),
        big.takeSample(True, 15, 2),
        numbers.takeSample(False, 50, 3),
        [parts(each) for each in numbers.randomSplit([1, 2, 1], 4)],
        [parts(pairs.sampleByKey(flag, {"a": 0.5, "b": 1, "c": 0.2}, 9)) for flag in (False, True)],
    )
)
""",
    "bad arguments": """
attempt(
    lambda: numbers.sample(False, -1),
    lambda: numbers.randomSplit([0]),
    lambda: numbers.takeSample(False, -1),
    lambda: numbers.coalesce(0),
    lambda: numbers.repartition(-1),
    lambda: numbers.treeReduce(add, 0),
    lambda: numbers.takeOrdered(-1),
    lambda: numbers.persist("disk"),
    lambda: numbers + [1],
    lambda: numbers.zip(blank),
    lambda: sc.accumulator("text"),
    lambda: numbers.countApproxDistinct(1e-9),
    lambda: sc.parallelize(5),
    lambda: sc.range(1, 5, 0),
    lambda: len(numbers),
)
""",
    "a negative fraction for a key": 'pairs.sampleByKey(False, {"a": -1})',
    "zip of unequal partitions": "sc.parallelize([1, 2, 3], 1).zip(sc.parallelize([1, 2], 1)).collect()",
    "a second storage level": "numbers.cache().persist(StorageLevel.DISK_ONLY)",
    "no checkpoint folder": 'sc.stop()\nSparkContext("local", "fresh").range(3).checkpoint()',
    "a second context": 'SparkContext("local", "second")',
    "a partition that is not there": "sc.runJob(numbers, list, [7])",
    "runJob": """
sc.runJob(numbers, lambda it: [sum(it)]), sc.runJob(numbers, list, [2, 0]), sc.runJob(numbers, list, [])
""",
    "estimates": """
total, mean = numbers.sumApprox(1000), numbers.meanApprox(1000)
numbers.countApprox(1000), total, total.low, total.high, total.confidence, round(mean, 9), mean.confidence
""",
    "countApproxDistinct": """
(
    (
        [sc.range(n).countApproxDistinct() for n in (1, 30, 390, 450, 900, 2000, 2700, 20000)],
        [sc.range(5000).map(str).countApproxDistinct(sd) for sd in (0.9, 0.2, 0.03, 0.01, 0.001)],
        pairs.countApproxDistinct(),
    )
)
""",
    "sorting with a key function": """
words = sc.parallelize([(word, 1) for word in "the Lamp and The sea And a Ship".split()], 3)
(
    parts(words.sortByKey(keyfunc=str.lower)),
    parts(words.sortByKey(False, 2)),
    parts(sc.range(300, numSlices=3).sortBy(lambda n: -n % 17)),
)
""",
    "who keeps a partitioner": """
placed = pairs.partitionBy(2)
[
    rdd.partitioner and rdd.partitioner.numPartitions
    for rdd in (
        placed,
        placed.map(tuple),
        placed.map(tuple, True),
        placed.mapValues(str),
        placed.filter(bool),
        placed.flatMapValues(str),
        placed.distinct(),
        placed.union(placed),
        sc.union([placed, placed]),
        placed.coalesce(2),
        placed.sample(False, 1),
        placed.glom(),
        placed.join(pairs),
        placed.subtractByKey(pairs),
        placed.subtract(pairs),
        placed.intersection(placed),
        pairs.groupBy(len),
        pairs.sortByKey(),
        pairs.sortBy(len),
        placed.sortByKey(numPartitions=1),
        placed.zipWithUniqueId(),
        placed.cogroup(placed),
    )
]
""",
    "classes": """
[
    type(rdd).__name__
    for rdd in (
        numbers,
        pairs,
        sc.range(3),
        pairs.partitionBy(2),
        pairs.reduceByKey(add),
        numbers.distinct(),
        numbers + numbers,
        numbers.repartition(2),
        numbers.coalesce(1),
        pairs.join(pairs),
        numbers.zip(numbers),
        pairs.sortByKey(),
        none,
    )
]
""",
    "storage levels": """
names = [name for name in vars(StorageLevel) if name.isupper()]
[(name, rdd.getStorageLevel(), rdd.is_cached, rdd.sum()) for name in names if name != "OFF_HEAP"
 for rdd in [numbers.map(abs).persist(getattr(StorageLevel, name))]]
""",
    "names": """
(
    numbers.name(),
    numbers.setName("digits").name(),
    pairs.name(),
    repr(numbers).split("[")[0],
    repr(pairs).split("[")[0],
)
""",
    "the stages in toDebugString": """
totals = pairs.reduceByKey(add, 12)
cached = totals.mapValues(str).cache()
cached.count()
[
    outline(rdd)
    for rdd in (
        numbers,
        totals,
        totals.groupByKey(2),
        totals.join(pairs.groupByKey(2)),
        totals + totals,
        cached.keys(),
    )
]
""",
    "functions of a partition": """
def tagged(index, records):
    yield index, list(records)
(
    (
        numbers.mapPartitionsWithIndex(tagged).collect(),
        numbers.mapPartitions(lambda it: {len(list(it))}).collect(),
        numbers.mapPartitions(lambda it: "ab").collect(),
        numbers.foreachPartition(lambda it: 5),
        list(numbers.toLocalIterator()),
    )
)
""",
    "collections from other libraries": """
import numpy as np, pandas as pd
frame = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]})
[
    parts(sc.parallelize(c))
    for c in (frame, frame.a, frame.values, np.arange(5.0), {1: 2}.items(), zip("ab", "cd"))
]
""",
    "NumPy keys and counts": """
import numpy as np
rdd = sc.parallelize(np.arange(9), np.int64(3))
(
    parts(rdd.keyBy(lambda n: n % 4).reduceByKey(add)),
    parts(rdd.sortBy(lambda n: -n)),
    rdd.take(np.int64(2)),
    rdd.histogram(2),
)
""",
    "a partition function that returns anything whole": """
(
    [parts(pairs.partitionBy(3, f)) for f in (lambda k: -ord(k), lambda k: k == "a", ord)],
    parts(pairs.groupByKey(2, ord).mapValues(list)),
)
""",
    "pipe": """
import shlex, sys
shout = shlex.join(
    [sys.executable, "-c", "import os, sys; [print(line.strip() + os.environ['END']) for line in sys.stdin]"]
)
parts(numbers.pipe(shout, {"END": "!"}))
""",
    "accumulators of other kinds": """
from pyspark import AccumulatorParam
class Union(AccumulatorParam):
    def zero(self, value): return set()
    def addInPlace(self, a, b): return a | b
seen, total = sc.accumulator({-1}, Union()), sc.accumulator(0.5)
def note(n):
    global total
    seen.add({n})
    total += n
numbers.foreach(note)
total.add(1)
sorted(seen.value), total.value, str(total)
""",
    "reading an accumulator in a task": """
total = sc.accumulator(0)
numbers.map(lambda n: total.value).collect()
""",
    "TaskContext": """
from pyspark import TaskContext
def about(records):
    task = TaskContext.get()
    yield (
        task.partitionId(),
        TaskContext().partitionId(),
        task.attemptNumber(),
        task.cpus(),
        task.resources(),
        task.getLocalProperty("colour"),
        task.getLocalProperty("size"),
    )
sc.setLocalProperty("colour", "red")
seen = numbers.mapPartitions(about).collect()
sc.setLocalProperty("colour", None)
TaskContext.get(), seen
""",
    "the context's settings": """
sc.stop()
conf = (
    SparkConf()
    .set("spark.default.parallelism", 5)
    .set("spark.executor.cores", "4")
    .setExecutorEnv("TIDE", "low")
)
sc = SparkContext("local[3]", "tuned", conf=conf, environment={"MOON": "full"})
import os
rdd = sc.parallelize([(1, 2)], 2)
(
    (
        sc.master,
        sc.appName,
        sc.version,
        sc.defaultParallelism,
        sc.defaultMinPartitions,
        sc.getConf().get("spark.executor.cores"),
        sc.getCheckpointDir(),
        sc.resources,
        sc.listFiles,
        SparkContext.getOrCreate() is sc,
        sc.range(3).getNumPartitions(),
        rdd.map(lambda _: (os.environ["TIDE"], os.environ["MOON"])).collect(),
        parts(rdd.join(rdd)),
        parts(rdd.distinct()),
    )
)
""",
    "a fixed batch size": """
sc.stop()
sc = SparkContext("local[2]", "batches", batchSize=3)
rdd = sc.parallelize(list(range(20)), 3)
(
    parts(rdd),
    parts(rdd.map(str).repartition(4)),
    sc.range(7, numSlices=1).cartesian(sc.range(4, numSlices=1)).collect(),
)
""",
    "job groups and tags": """
sc.stop()
sc = SparkContext("local[2]", "labels")
sc.setJobGroup("sums", "adding up")
sc.addJobTag("x"), sc.addJobTag("y"), sc.removeJobTag("x")
sc.range(4).sum(), sc.range(4).sum()
tracker = sc.statusTracker()
if hasattr(sc, "_jsc"):
    sc._jsc.sc().listenerBus().waitUntilEmpty()
job = tracker.getJobInfo(1)
(
    (
        sorted(tracker.getJobIdsForGroup("sums")),
        job.status,
        list(job.stageIds),
        tracker.getJobInfo(9),
        tracker.getStageInfo(9),
        list(tracker.getActiveJobsIds()),
        set(sc.getJobTags()),
        sc.getLocalProperty("spark.job.description"),
        sc.getLocalProperty("spark.jobGroup.id"),
    )
)
""",
}

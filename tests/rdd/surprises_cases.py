"""What Spark does that a simple imitation would get wrong."""

SETUP = """
calls = sc.accumulator(0)
def counted(x):
    calls.add(1)
    return x
def after(*actions):
    return [(action(), calls.value) for action in actions]
five = sc.parallelize([(i % 2, i) for i in range(5)], 2)
"""

CASES = {
    "lists are cut in batches, ranges evenly": """
parts(sc.parallelize(list(range(10)), 4)), parts(sc.parallelize(range(10), 4))
""",
    "other collections": """
[
    parts(sc.parallelize(c, 3))
    for c in (
        "abcdefg",
        (1, 2, 3, 4),
        {1: 2, 3: 4},
        {1, 2, 3, 4},
        iter(range(7)),
        [],
        range(9, -9, -4),
        range(0),
        range(1),
        b"xyz",
    )
]
""",
    "a long list": "[len(part) for part in parts(sc.parallelize(list(range(5000)), 3))]",
    "repartition moves ten records at a time": """
(
    parts(sc.parallelize(range(8), 2).repartition(4)),
    parts(sc.parallelize(range(70), 3).repartition(5).repartition(3)),
)
""",
    "a join is a union and one shuffle": "parts(five.join(five.mapValues(str)))",
    "a join of partitioned RDDs needs no shuffle": """
placed = five.partitionBy(3)
parts(placed.join(placed.mapValues(str))), parts(placed.reduceByKey(add)), placed.lookup(1), five.lookup(1)
""",
    "each action computes again, until there is a cache": """
rdd = five.map(counted)
after(rdd.count, rdd.count, lambda: rdd.cache().count(), rdd.count, lambda: rdd.unpersist().count())
""",
    "shuffle output is reused": "rdd = five.map(counted).reduceByKey(add)\nafter(rdd.count, rdd.count)",
    "sorting counts and samples first": "after(lambda: five.map(counted).sortByKey().collect())",
    "take computes no more than it needs": """
rdd = sc.parallelize(range(100), 10).map(counted)
after(rdd.first, lambda: rdd.take(25), rdd.filter(lambda x: x > 90).first)
""",
    "a child made before cache() does not use it": """
results = []
for parent in (five.map(counted), five.groupByKey().mapValues(len).map(counted)):
    child = parent.map(str)
    parent.cache()
    results += after(parent.count, child.count, parent.map(str).count)
results
""",
    "nor does the child of a reduceByKey": """
totals = five.reduceByKey(lambda a, b: counted(a + b))
child = totals.map(str)
totals.cache()
after(totals.count, child.count, totals.map(str).count, totals.count)
""",
    "but the child of a union does": """
both = five.map(counted).union(five)
child = both.map(str)
both.cache()
after(both.count, child.count)
""",
    "the cache hands out copies": """
rdd = sc.parallelize([[1], [2]]).map(list).cache()
rdd.map(lambda items: items.append(0) or items).collect(), rdd.collect()
""",
    "a mutable zero is not shared": """
def push(items, item):
    items.append(item)
    return items
five.aggregate([], push, add), five.mapValues(lambda v: [v]).foldByKey([], list.__iadd__).collect()
""",
    "variables are read at the first action": """
factor = 1
rdd = sc.parallelize([1, 2]).map(lambda x: x * factor)
factor = 10
first = rdd.collect()
factor = 100
first, rdd.collect(), rdd.sum()
""",
    "a redefined helper": """
def helper(x): return x
before = sc.parallelize(range(8), 8).map(lambda x: helper(x)).collect()
def helper(x): return -x
before, sc.parallelize(range(8), 8).map(lambda x: helper(x)).collect()
""",
    "a task cannot change the driver's list": "seen = []\nfive.foreach(lambda x: seen.append(x))\nseen",
    "an imported random draws the same everywhere": """
import random as module
from random import random
[
    len(set(sc.parallelize(range(4), 4).map(draw).collect()))
    for draw in (lambda _: random(), lambda _: module.random())
]
""",
    "the program's own class through a shuffle": """
from dataclasses import dataclass
@dataclass(frozen=True)
class Point:
    x: int
moved = (
    sc.parallelize([Point(1), Point(2), Point(1)]).keyBy(lambda p: p.x).groupByKey().flatMap(lambda kv: kv[1])
)
moved.collect(), moved.map(lambda p: isinstance(p, Point)).collect(), isinstance(moved.first(), Point)
""",
    "equal keys of different types": """
parts(
    sc.parallelize(
        [(1, "a"), (1.0, "b"), (True, "c"), (None, "d"), ((None, -1), "e"), (-1, "f"), (2**70, "g")], 3
    ).reduceByKey(add)
)
""",
    "lists as pairs": """
rdd = sc.parallelize([["a", 1], ["b", 2], ["a", 3]], 2)
parts(rdd.partitionBy(2)), parts(rdd.sortByKey()), parts(rdd.sortByKey(numPartitions=1)), parts(rdd.join(rdd))
""",
    "a join looks at the first two items": """
rdd = sc.parallelize([("a", 1, "x"), ("b", 2, "y"), ("a", 3, "z")], 2)
(
    parts(rdd.join(rdd)),
    parts(rdd.subtractByKey(five)),
    rdd.cogroup(rdd).mapValues(lambda s: list(s[0])).collect(),
    rdd.countByKey(),
)
""",
    "a join of strings uses their first two letters": """
rdd = sc.parallelize(["abc", "axe"])
rdd.join(rdd).collect()
""",
    "sorting one partition needs no pairs": """
sc.parallelize([(2, "x", 0), (1, "y", 0)], 1).sortByKey().collect()
""",
    "sorting several does": 'sc.parallelize([(2, "x", 0), (1, "y", 0)], 2).sortByKey().collect()',
    "an RDD inside a task": "five.map(lambda x: five.count()).collect()",
    "the context inside a task": "five.map(lambda x: sc.parallelize([x])).collect()",
    "cartesian goes batch by batch": """
letters, numbers = sc.parallelize(list("abcdefg"), 2), sc.parallelize(range(7), 1)
parts(letters.cartesian(numbers)), parts(numbers.cartesian(numbers))
""",
    "cartesian of a cartesian": """
a, b = sc.parallelize(range(4), 1), sc.parallelize(list("xyz"), 1)
(
    a.cartesian(a).cartesian(a).collect(),
    a.cartesian(a.cartesian(b)).collect(),
    a.cartesian(a).cache().cartesian(a).collect(),
)
""",
    "cartesian of a zip, a union and a coalesce": """
a, b = sc.parallelize(range(9), 2), sc.parallelize(list("abcdefghi"), 2)
right = sc.parallelize(range(3), 1)
[
    rdd.cartesian(right).collect()
    for rdd in (a.zip(a), b.zip(b), a.coalesce(1).union(b), a.coalesce(1), a.coalesce(1).cache())
]
""",
    "cartesian of shuffled records": """
pairs, right = sc.parallelize([(i, i) for i in range(90)], 2), sc.parallelize(range(2), 1)
[
    rdd.cartesian(right).collect()
    for rdd in (pairs.partitionBy(2), pairs.repartition(2), pairs.repartition(2).cache())
]
""",
    "coalesce of a cached RDD": """
rdd = sc.parallelize(range(12), 12).cache()
[(rdd.count(), parts(rdd.coalesce(n))) for n in (3, 3, 5, 12, 1)]
""",
    "coalesce of a partly cached RDD": """
rdd = sc.parallelize(range(9), 9).cache()
rdd.take(3), five.count(), parts(rdd.map(str).coalesce(4))
""",
    "coalesce after a shuffle": """
rdd = sc.parallelize([(i, i) for i in range(6)], 2).reduceByKey(add, 8)
parts(rdd.coalesce(3)), parts(rdd.coalesce(3)), parts(rdd.union(five).coalesce(2))
""",
    "coalesce of a coalesce": """
cached = sc.range(3, numSlices=3).cache()
cached.count(), five.count(), parts(cached.union(sc.range(3, 7, numSlices=4)).coalesce(5).coalesce(5))
""",
    "checkpoint computes twice, and cuts the lineage": """
sc.setCheckpointDir(at("saved"))
rdd = five.map(counted)
rdd.checkpoint()
(
    rdd.isCheckpointed(),
    after(rdd.count, rdd.count),
    rdd.isCheckpointed(),
    rdd.getCheckpointFile().split("/")[-1][:4],
)
""",
    "checkpoint after a job": """
sc.setCheckpointDir(at("saved"))
results = []
for make in (
    lambda: five.map(str),
    lambda: five.reduceByKey(add),
    lambda: five.union(five),
    lambda: five.map(str).cache(),
):
    for action in ("count", "collect"):
        rdd = make()
        getattr(rdd, action)()
        rdd.checkpoint()
        results.append((rdd.count(), rdd.isCheckpointed()))
results
""",
    "only the nearest checkpoint is saved": """
sc.setCheckpointDir(at("saved"))
first = five.map(counted)
first.checkpoint()
second = first.reduceByKey(add)
second.checkpoint()
(
    after(second.count),
    first.isCheckpointed(),
    second.isCheckpointed(),
    after(first.count),
    first.isCheckpointed(),
    parts(second),
)
""",
    "a cached RDD is computed once for its checkpoint": """
sc.setCheckpointDir(at("saved"))
rdd = five.map(counted).partitionBy(3).cache()
rdd.checkpoint()
after(rdd.count), parts(rdd.unpersist().reduceByKey(add)), parts(rdd.coalesce(2)), calls.value
""",
    "cleanShuffleDependencies": """
rdd = five.map(counted).reduceByKey(add)
after(rdd.count, lambda: rdd.cleanShuffleDependencies(True), rdd.count)
""",
    "a cache hides the shuffle behind it": """
rdd = five.map(counted).reduceByKey(add).cache()
after(rdd.first, rdd.count, lambda: rdd.join(rdd).count(), lambda: rdd.sortByKey().count())
""",
    "a failed task is tried again only if the master says so": """
from pyspark import TaskContext
sc.stop()
sc = SparkContext("local[2,3]", "retries")
tries = sc.accumulator(0)
def flaky(x):
    tries.add(1)
    return x / TaskContext.get().attemptNumber()
sc.range(4).map(flaky).collect(), tries.value
""",
    "a reducing function may change its first argument": """
shared = [0]
rdd = sc.parallelize([("a", shared), ("b", shared), ("a", [1]), ("b", [2])], 1)
rdd.reduceByKey(list.__iadd__).collect(), rdd.collect(), shared
""",
    "a generator that yields one list again and again": """
def running(records):
    so_far = []
    for record in records:
        so_far.append(record)
        yield so_far
rdd = sc.range(5, numSlices=1).mapPartitions(running)
rdd.collect(), rdd.map(len).collect(), rdd.cache().map(len).collect()
""",
    "a local checkpoint": """
rdd = five.map(counted)
rdd.localCheckpoint()
(
    (
        rdd.isLocallyCheckpointed(),
        rdd.getStorageLevel(),
        after(rdd.count),
        rdd.isCheckpointed(),
        after(rdd.collect, rdd.collect),
        rdd.isCheckpointed(),
        rdd.getCheckpointFile(),
        rdd.is_cached,
    )
)
""",
    "a broadcast value is the one at the time": """
table = {"a": 1}
shared = sc.broadcast(table)
table["a"] = 2
shared.value, five.map(lambda _: shared.value["a"]).first()
""",
}

_STOPPING = {
    "map": "five.map(stop).collect()",
    "filter": "five.filter(stop).collect()",
    "flatMap": "five.flatMap(stop).collect()",
    "foreach": "five.foreach(stop)",
    "reduce": "five.reduce(stop)",
    "fold": "five.fold(0, stop)",
    "reduceByKey": "five.reduceByKey(stop).collect()",
    "sortBy": "five.sortBy(stop).collect()",
    "max": "five.max(stop)",
    "reduce on the driver": "sc.parallelize([1, 2], 2).reduce(stop)",
    "aggregate on the driver": "five.aggregate(0, lambda a, b: a, stop)",
    "reduceByKeyLocally on the driver": "sc.parallelize([(1, 2), (1, 3)], 2).reduceByKeyLocally(stop)",
}
for _name, _line in _STOPPING.items():
    CASES[f"StopIteration in {_name}"] = f"def stop(*_): raise StopIteration\n{_line}"

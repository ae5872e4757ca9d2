"""Jobs on 20 records, where the time goes to the engine and not to the work."""

from collections.abc import Callable
from operator import add
from typing import Any

from benchmarks.workload import Workload

NUMBERS = [7 * i % 10 for i in range(20)]
PAIRS = [(number, i) for i, number in enumerate(NUMBERS)]
NAMES = [(i, f"name {i}") for i in range(20)]


def _job(name: str, spark: Callable[[Any], Any], dask: Callable[[Any], Any] | None = None) -> Workload:
    return Workload(name, spark, dask, sparkling=True, repeats=9)


WORKLOADS = [
    _job(
        "count",
        lambda sc: sc.parallelize(NUMBERS, 2).map(lambda x: x + 1).count(),
        lambda db: db.from_sequence(NUMBERS, npartitions=2).map(lambda x: x + 1).count().compute(),
    ),
    _job(
        "take",
        lambda sc: sc.parallelize(NUMBERS, 2).map(lambda x: x + 1).take(3),
        lambda db: list(db.from_sequence(NUMBERS, npartitions=2).map(lambda x: x + 1).take(3)),
    ),
    _job(
        "distinct",
        lambda sc: sorted(sc.parallelize(NUMBERS, 2).distinct().collect()),
        lambda db: sorted(db.from_sequence(NUMBERS, npartitions=2).distinct().compute()),
    ),
    _job(
        "reduceByKey",
        lambda sc: sorted(sc.parallelize(PAIRS, 2).reduceByKey(lambda a, b: a + b).collect()),
        lambda db: sorted(
            db.from_sequence(PAIRS, npartitions=2).foldby(0, lambda a, kv: a + kv[1], 0, add, 0).compute()
        ),
    ),
    _job("sortByKey", lambda sc: sc.parallelize(PAIRS, 2).sortByKey().collect()),
    _job("join", lambda sc: sorted(sc.parallelize(PAIRS, 2).join(sc.parallelize(NAMES, 2)).collect())),
]

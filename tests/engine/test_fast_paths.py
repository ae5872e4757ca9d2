"""Large inputs take shortcuts through NumPy. Each must give what the plain way does."""

import math
import random
from operator import itemgetter

import numpy as np
import pytest
from pyspark.statcounter import StatCounter

import emberglass
from emberglass_engine.lineage import partitioner
from emberglass_engine.shuffle import columns
from emberglass_engine.worker.routines import moments

SIZE = columns.WORTH_NUMPY + 7
KEYS = {
    "ints": lambda rng: rng.randrange(-50, 50),
    "huge ints": lambda rng: rng.choice([2**63, -(2**70), 5]),
    "floats": lambda rng: rng.choice([0.0, -0.0, math.inf, 1.5, -2.25]),
    "ints and floats": lambda rng: rng.choice([1, 1.0, True, 2**53 + 1, float(2**53)]),
    "tuples": lambda rng: (str(rng.random()), rng.getrandbits(70), (rng.random(), -1)),
    "ints at the edges": lambda rng: rng.choice([-(2**63), 2**63 - 1, 2**61 - 1, -(2**61), -1, -2, 0]),
    "tuples of numbers": lambda rng: (rng.randrange(-3, 3), rng.choice([0.0, -0.0, 1e300]), -(2**62)),
    "tuples with a bool": lambda rng: (rng.randrange(3), 1 if rng.random() < 0.999 else True),
    "ragged tuples": lambda rng: (1,) * rng.randrange(3),
}


@pytest.mark.parametrize("kind", [*KEYS, "with None"])
def test_keys_are_placed_in_bulk_as_they_are_one_by_one(monkeypatch, kind):
    monkeypatch.setattr(partitioner, "ask_worker", None)
    rng, make = random.Random(0), KEYS.get(kind, lambda rng: (None, rng.choice([None, "a"])))
    keys, placing = [make(rng) for _ in range(SIZE)], partitioner.Partitioner(7, partitioner.portable_hash)
    assert placing.place(keys) == list(map(placing, keys))
    assert list(placing.place(columns.packed(keys))) == list(map(placing, keys))


@pytest.mark.parametrize("ascending", [True, False])
@pytest.mark.parametrize("bounds", [[-7, 0, 0, 20], [-0.5, 3.0], [1, 2.5], [2**70], []])
def test_ranges_are_found_in_bulk_as_they_are_one_by_one(bounds, ascending):
    ranges = partitioner.KeyRanges(bounds, ascending, None)
    for keys in (list(range(-30, 30)), [i / 2 for i in range(-30, 30)]):
        assert list(ranges.place(columns.as_array(keys))) == list(map(ranges, keys))


@pytest.mark.parametrize("kind", KEYS)
def test_a_large_shuffle_keeps_the_order_and_changes_no_type(sc, kind):
    rng = random.Random(0)
    pairs = [(KEYS[kind](rng), (i, i / 2) if kind < "j" else [i]) for i in range(SIZE)]
    parts = sc.parallelize(pairs, 1).partitionBy(3).glom().collect()
    assert sum(map(len, parts)) == SIZE
    for part in parts:
        keys = {key for key, _ in part}
        assert repr(part) == repr([pair for pair in pairs if pair[0] in keys])


def test_many_number_keys_are_merged_as_few_are(sc):
    pairs = sc.range(2 * SIZE, numSlices=2).map(lambda i: ((i % SIZE, 0.5), i))
    assert pairs.reduceByKey(max).collectAsMap() == {(i, 0.5): i + SIZE for i in range(SIZE)}
    assert sorted(pairs.keys().distinct().collect()) == [(i, 0.5) for i in range(SIZE)]
    groups = pairs.groupByKey().mapValues(list).collectAsMap()
    assert groups == {(i, 0.5): [i, i + SIZE] for i in range(SIZE)}


@pytest.mark.parametrize("ascending", [True, False])
@pytest.mark.parametrize("kind", KEYS)
def test_a_large_sort_is_stable_and_changes_no_type(sc, kind, ascending):
    rng = random.Random(0)
    for value in (int, lambda i: [i, i]):
        pairs = [(KEYS[kind](rng), value(i)) for i in range(SIZE)]
        result = sc.parallelize(pairs, 2).repartitionAndSortWithinPartitions(1, ascending=ascending).collect()
        assert repr(result) == repr(sorted(pairs, key=itemgetter(0), reverse=not ascending))


@pytest.mark.parametrize(
    "values",
    [[], [3, 1, 2], [i * 0.1 for i in range(9000)], [1.0, math.nan, 2.0], list(np.arange(12).reshape(4, 3))],
)
def test_moments_are_those_of_a_stat_counter(values):
    (found,) = moments(iter(values))
    assert repr(vars(found.counter())) == repr(vars(StatCounter(values)))


@pytest.mark.parametrize(("size", "partitions"), [(0, 2), (1, 3), (10, 4), (2500, 2)])
def test_a_list_that_is_only_collected_is_still_counted(sc, size, partitions):
    rdd = sc.parallelize(list(range(size)), partitions)
    with emberglass.recording() as jobs:
        assert rdd.collect() == list(range(size))
    runs = sorted(run for task in jobs[0].tasks for run in task.metrics.steps)
    assert [(run.records, run.complete) for run in runs] == [(len(p), True) for p in rdd.glom().collect()]

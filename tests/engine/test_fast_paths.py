"""Large inputs take shortcuts through NumPy. Each must give what the plain way does."""

import math
import random
from operator import itemgetter

import numpy as np
import pytest
from pyspark.statcounter import StatCounter

from emberglass_engine.lineage import partitioner
from emberglass_engine.worker.routines import moments

SIZE = partitioner.WORTH_NUMPY + 7
KEYS = {
    "ints": lambda rng: rng.randrange(-50, 50),
    "huge ints": lambda rng: rng.choice([2**63, -(2**70), 5]),
    "floats": lambda rng: rng.choice([0.0, -0.0, math.inf, 1.5, -2.25]),
    "ints and floats": lambda rng: rng.choice([1, 1.0, True, 2**53 + 1, float(2**53)]),
    "tuples": lambda rng: (str(rng.random()), rng.getrandbits(70), (rng.random(), -1)),
    "ragged tuples": lambda rng: (1,) * rng.randrange(3),
}


@pytest.mark.parametrize("kind", [*KEYS, "with None"])
def test_keys_are_placed_in_bulk_as_they_are_one_by_one(monkeypatch, kind):
    monkeypatch.setattr(partitioner, "ask_worker", None)
    rng, make = random.Random(0), KEYS.get(kind, lambda rng: (None, rng.choice([None, "a"])))
    keys, placing = [make(rng) for _ in range(SIZE)], partitioner.Partitioner(7, partitioner.portable_hash)
    assert placing.place(keys) == list(map(placing, keys))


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

"""The per-partition halves of the API's operations. Apart, so that workers need not import pyspark."""

import functools
import heapq
import pickle
import random
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice, repeat
from typing import Any, NamedTuple

from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.lineage.templates import COUNT, Template
from emberglass_engine.serializer import batches_of
from emberglass_engine.shuffle.aggregator import Combine
from emberglass_engine.worker.blame import blame
from emberglass_engine.worker.meter import Spy

Records = Iterator[Any]
_ABSENT: Any = object()
_FOLD = Template("fold", "{total} = {x} if {total} is {absent} else {f}({total}, {x})", result="{total}")


def answer(question: bytes) -> list[Any]:
    function, argument = pickle.loads(question)
    return [function(argument)]


def count_records(records: Iterable[Any]) -> list[int]:
    meter = Spy()
    if isinstance(records, Loop):
        Loop.over(records).then(COUNT, meter).run()
    else:
        deque(meter.wrap(iter(records)), maxlen=0)
    return [meter.count]


def add_up(records: Records) -> list[Any]:
    return [sum(records)]


def fold(function: Callable[[Any, Any], Any], zero: Any, records: Records) -> list[Any]:
    total = Loop.over(records).then(_FOLD, f=function, total=zero, absent=_ABSENT).run()
    return [] if total is _ABSENT else [total]


def reduce(function: Callable[[Any, Any], Any], records: Records) -> list[Any]:
    return fold(function, _ABSENT, records)


def extreme(pick: Callable[..., Any], key: Any, records: Records) -> list[Any]:
    best = pick(records, key=key, default=_ABSENT)
    return [] if best is _ABSENT else [best]


def first_records(number: int, index: int, records: Records) -> Records:
    return islice(records, number)


def best_records(largest: bool, number: int, key: Any, records: Records) -> list[list[Any]]:
    return [(heapq.nlargest if largest else heapq.nsmallest)(number, records, key=key)]


def count_values(records: Records) -> list[dict[Any, int]]:
    return [defaultdict(int, Counter(records))]


def reduce_by_key(function: Callable[[Any, Any], Any], records: Records) -> list[dict[Any, Any]]:
    table: dict[Any, Any] = {}
    Combine(None, function, function).add(table, Loop.over(records)).run()
    return [table]


def discard(records: Records) -> tuple[()]:
    deque(records, maxlen=0)
    return ()


def visit_partition(function: Callable[[Records], Any], records: Records) -> tuple[()]:
    result = function(iter(records))
    # A generator does its work only when it is run.
    return discard(iter(result)) if isinstance(result, Iterable) else ()


def gather(records: Records) -> list[list[Any]]:
    return [list(records)]


def has_key(key: Any, pair: Any) -> Any:
    return pair[0] == key


def key_by_partition(partitions: int, index: int, records: Records) -> Records:
    return zip(repeat(index % partitions), records)


def with_index(starts: list[int], index: int, records: Records) -> Records:
    return zip(records, count(starts[index]))


def with_unique_id(partitions: int, index: int, records: Records) -> Records:
    return zip(records, count(index, partitions))


def sampler(seed: int, index: int, **bounds: Any) -> dict[str, Any]:
    """A sampling step's variables, with the uniform numbers that PySpark draws for this partition."""
    generator = random.Random(seed ^ index)
    for _ in range(10):
        generator.randint(0, 1)
    return {"random": generator.random, **bounds}


def is_comparable(value: Any) -> bool:
    return value is not None and not (isinstance(value, float) and value != value)


def bounds(records: Records) -> list[tuple[Any, Any]]:
    low = high = next(records, _ABSENT)
    for value in records:
        if value < low:
            low = value
        elif value > high:
            high = value
    return [] if low is _ABSENT else [(low, high)]


def histogram(edges: Sequence[Any], width: float | None, records: Records) -> list[list[int]]:
    low, high = edges[0], edges[-1]
    counts = [0] * len(edges)
    for value in records:
        if value is not None and low <= value <= high:
            counts[int((value - low) / width) if width else bisect_right(edges, value) - 1] += 1
    # The last bucket includes its upper edge.
    return [[*counts[:-2], counts[-2] + counts[-1]]]


class Moments(NamedTuple):
    """What a StatCounter holds, worked out without importing NumPy or calling it for every number."""

    n: int
    mean: Any
    squares: Any  # the sum of squared distances from the mean
    extremes: list[Any]  # the least and the greatest are among these

    def counter(self) -> Any:
        from pyspark.statcounter import StatCounter

        counter = StatCounter(self.extremes)
        counter.n, counter.mu, counter.m2 = self.n, self.mean, self.squares
        return counter


def moments(records: Records) -> list[Moments]:
    """Welford's method."""
    n, mean, squares, extremes = 0, 0.0, 0.0, []
    for batch in batches_of(records, 4096):
        for value in batch:
            try:
                distance = value - mean
            except Exception as error:
                blame(error, record=value, kind="numbers")
                raise
            n += 1
            mean += distance / n
            squares += distance * (value - mean)
        # The mean is NaN once a NaN has passed, and only NumPy's maximum keeps one.
        if set(map(type, batch)) <= {int, float} and mean == mean:
            extremes += [min(batch), max(batch)]
        else:
            import numpy as np

            extremes += [functools.reduce(pick, batch) for pick in (np.minimum, np.maximum)]
    return [Moments(n, mean, squares, extremes)]

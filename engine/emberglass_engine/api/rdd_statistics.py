"""Actions on numbers."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, Self

from pyspark.statcounter import StatCounter

from emberglass_engine.api import hyperloglog
from emberglass_engine.api.calls import operation
from emberglass_engine.api.rdd_actions import merge_results
from emberglass_engine.api.rdd_wide import WideTransformations
from emberglass_engine.worker import routines


class BoundedFloat(float):
    """An estimate, with the interval that holds the true value at some confidence."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> Self:
        estimate = super().__new__(cls, mean)
        estimate.confidence, estimate.low, estimate.high = confidence, low, high
        return estimate


class Statistics(WideTransformations):
    @operation
    def stats(self) -> StatCounter:
        """Count, mean, standard deviation, minimum and maximum, in one job."""
        counters = [moments.counter() for moments in self._act(routines.moments)]
        merged: StatCounter = merge_results(StatCounter.mergeStats, counters)
        return merged

    @operation
    def mean(self) -> float:
        """The average."""
        return self.stats().mean()

    @operation
    def variance(self) -> float:
        """The variance, dividing by n."""
        return self.stats().variance()

    @operation
    def stdev(self) -> float:
        """The standard deviation, dividing by n."""
        return self.stats().stdev()

    @operation
    def sampleVariance(self) -> float:
        """The variance, dividing by n - 1."""
        return self.stats().sampleVariance()

    @operation
    def sampleStdev(self) -> float:
        """The standard deviation, dividing by n - 1."""
        return self.stats().sampleStdev()

    @operation
    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        """The buckets' edges, and how many records fall in each. Give the edges, or how many buckets.

        >>> sc.parallelize([1, 2, 3, 9, 10]).histogram([0, 5, 10])
        ([0, 5, 10], [3, 2])
        """
        if isinstance(buckets, int):
            if buckets < 1:
                raise ValueError("number of buckets must be >= 1")
            numbers = self.filter(routines.is_comparable)
            ends = [end for pair in numbers._act(routines.bounds) for end in pair]
            if not ends:
                raise ValueError("can not generate buckets from empty RDD")
            low, high = min(ends), max(ends)
            if low == high or buckets == 1:
                return [low, high], [numbers.count()]
            width: float | None = (step := _equal_width(low, high, buckets))
            edges: Sequence[Any] = [*(i * step + low for i in range(buckets)), high]
        else:
            edges, width = buckets, _width_if_even(buckets)
        counts = self._act(partial(routines.histogram, edges, width))
        return edges, merge_results(lambda a, b: [x + y for x, y in zip(a, b, strict=True)], counts)

    @operation
    def countApprox(self, timeout: int, confidence: float = 0.95) -> int:
        """count(). As in PySpark, this waits for the exact answer whatever the timeout."""
        return self.count()

    @operation
    def countApproxDistinct(self, relativeSD: float = 0.05) -> int:
        """About how many different records there are, with no shuffle. `relativeSD` is the usual error."""
        if not relativeSD > 0.000017:
            raise ValueError("relativeSD should be greater than 0.000017")
        precision = hyperloglog.precision_for(relativeSD)
        return hyperloglog.estimate(precision, self._act(partial(hyperloglog.sketch, precision)))

    @operation
    def sumApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        """sum(), as a float. As in PySpark, this waits for the exact answer whatever the timeout."""
        total = sum(map(float, self._act(routines.add_up)), 0.0)
        return BoundedFloat(total, 1.0, total, total)

    @operation
    def meanApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        """mean(). As in PySpark, this waits for the exact answer whatever the timeout."""
        mean = self.map(float).mean()
        return BoundedFloat(mean, 1.0, mean, mean)


def _equal_width(low: Any, high: Any, buckets: int) -> float:
    try:
        width = (high - low) / buckets
    except TypeError:
        raise TypeError("Can not generate buckets with non-number in RDD") from None
    if math.isinf(width):
        raise ValueError("Can not generate buckets with infinite value")
    return int(width) if int(width) * buckets == high - low else float(width)


def _width_if_even(edges: Sequence[Any]) -> float | None:
    if not isinstance(edges, list | tuple):
        raise TypeError(f"buckets should be a list, a tuple or an int, not a {type(edges).__name__}")
    if len(edges) < 2:
        raise ValueError("buckets should have more than one value")
    if not all(map(routines.is_comparable, edges)):
        raise ValueError("can not have None or NaN in buckets")
    if any(left >= right for left, right in pairwise(edges)):
        raise ValueError("buckets should be sorted, with no duplicated values")
    try:
        widths = [right - left for left, right in pairwise(edges)]
    except TypeError:
        return None  # such as strings
    return (edges[-1] - edges[0]) / len(widths) if max(widths) - min(widths) < 1e-10 else None

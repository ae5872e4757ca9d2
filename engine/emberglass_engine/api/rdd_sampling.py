"""Random samples. For a given seed they are the ones that Spark draws."""

import math
import random
import sys
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Self

from pyspark.rddsampler import RDDSampler, RDDStratifiedSampler

from emberglass_engine.api.calls import operation
from emberglass_engine.api.rdd_actions import Actions
from emberglass_engine.worker import routines

_LARGEST_SAMPLE = sys.maxsize - int(10 * math.sqrt(sys.maxsize))


class Sampling(Actions):
    @operation
    def sample(self, withReplacement: bool, fraction: float, seed: int | None = None) -> Self:
        """Keep each record with probability `fraction`; with replacement, that many times on average."""
        if not fraction >= 0:
            raise ValueError("Fraction must be nonnegative.")
        if withReplacement:
            return self._then("streaming", RDDSampler(True, fraction, seed).func, keeps_keys=True)
        return self._draw("sample", seed, low=0.0, high=fraction)

    @operation
    def sampleByKey(
        self, withReplacement: bool, fractions: dict[Any, float], seed: int | None = None
    ) -> Self:
        """Like sample(), with a fraction for each key."""
        if negative := [fraction for fraction in fractions.values() if not fraction >= 0]:
            raise AssertionError(f"Negative fraction value: {negative[0]}")
        if withReplacement:
            return self._then("streaming", RDDStratifiedSampler(True, fractions, seed).func, keeps_keys=True)
        return self._draw("sampleByKey", seed, fractions=fractions)

    def _draw(self, kind: str, seed: int | None, **bounds: Any) -> Self:
        seed = random.randint(0, sys.maxsize) if seed is None else seed
        return self._then(kind, partial(routines.sampler, seed, **bounds), keeps_keys=True)

    @operation
    def randomSplit(self, weights: list[float], seed: int | None = None) -> list[Self]:
        """Deal the records at random into one RDD per weight."""
        if not all(weight >= 0 for weight in weights):
            raise ValueError("Weights must be nonnegative")
        if not (total := float(sum(weights))) > 0:
            raise ValueError("Sum of weights must be positive")
        seed = random.randint(0, 2**32 - 1) if seed is None else seed
        edges = accumulate((weight / total for weight in weights), initial=0.0)
        splits = [self._draw("sample", seed, low=low, high=high) for low, high in pairwise(edges)]
        for split in splits:
            split._step.internal = False
        return splits

    @operation
    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        """Exactly `num` random records, as a list. One job counts, and another samples."""
        if not 0 <= num <= _LARGEST_SAMPLE:
            limit = "negative" if num < 0 else f"greater than {_LARGEST_SAMPLE}"
            raise ValueError(f"Sample size cannot be {limit}.")
        if num == 0 or self.getNumPartitions() == 0 or (total := self.count()) == 0:
            return []
        generator = random.Random(seed)
        if not withReplacement and num >= total:
            records = self.collect()
        else:
            fraction = _generous_fraction(num, total, withReplacement)
            while len(records := self.sample(withReplacement, fraction, seed).collect()) < num:
                seed = generator.randint(0, sys.maxsize)
        generator.shuffle(records)
        return records[:num]


def _generous_fraction(wanted: int, total: int, with_replacement: bool) -> float:
    """Large enough that a sample is almost never too small: a Poisson or a Chernoff bound."""
    fraction = wanted / total
    if with_replacement:
        return fraction + (9 if wanted < 12 else 5) * math.sqrt(fraction / total)
    margin = -math.log(0.00005) / total
    return min(1, fraction + margin + math.sqrt(margin * margin + 2 * margin * fraction))

"""A partitioner says which partition a key belongs to."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import itemgetter, mod, sub
from typing import Any, NamedTuple

WORTH_NUMPY = 10_000  # keys; for fewer, importing it costs more than it saves
_PLAIN = frozenset({str, int, float, bool, bytes})

# Strings hash differently in every process except the workers, which all have PYTHONHASHSEED=0.
# So the driver sets this to a function that has a worker make the call.
ask_worker: Callable[[Callable[[Any], int], Any], int] | None = None


def portable_hash(x: Any) -> int:
    """The hash that places a key, the same on every worker."""
    return ask_worker(_hash, x) if ask_worker else _hash(x)


def _hash(key: Any) -> Any:
    if isinstance(key, tuple):
        return _mix([hash(item) if type(item) in _PLAIN else _hash(item) for item in key])
    # Before Python 3.12, hash(None) is an address, which differs between workers.
    return 0 if key is None else hash(key)


def _mix(hashes: list[Any]) -> Any:
    """A tuple's hash from those of its items. Given arrays of hashes, it does many tuples at once."""
    mixed = 0x345678
    for each in hashes:
        mixed = (mixed ^ each) * 1000003
    return (mixed & sys.maxsize) ^ len(hashes)


def portable_hashes(keys: Sequence[Any]) -> Iterable[int]:
    kinds = set(map(type, keys))
    if kinds <= _PLAIN:
        return map(hash, keys)
    if kinds != {tuple} or len(keys) < WORTH_NUMPY or len(set(map(len, keys))) > 1 or not keys[0]:
        return map(_hash, keys)
    import numpy as np

    columns = (list(map(itemgetter(i), keys)) for i in range(len(keys[0])))
    mixed: list[int] = _mix(
        [np.fromiter(portable_hashes(column), np.int64, len(keys)) for column in columns]
    ).tolist()
    return mixed


class KeyRanges:
    """The partition function of a sort: partition i takes the keys up to `bounds[i]`."""

    def __init__(self, bounds: list[Any], ascending: bool, keyfunc: Callable[[Any], Any] | None) -> None:
        self.bounds, self.ascending, self.keyfunc = bounds, ascending, keyfunc

    def __call__(self, key: Any) -> int:
        return next(iter(self.place([key])))

    def place(self, keys: Iterable[Any]) -> Iterable[int]:
        places = map(bisect_left, repeat(self.bounds), map(self.keyfunc, keys) if self.keyfunc else keys)
        return places if self.ascending else map(sub, repeat(len(self.bounds)), places)


class Partitioner(NamedTuple):
    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions

    def place(self, keys: Sequence[Any]) -> list[int]:
        """The partition of each key, with no Python call per key where that can be avoided."""
        function = self.partitionFunc
        if isinstance(function, KeyRanges):
            places = list(function.place(keys))
        else:
            hashes = portable_hashes(keys) if function is portable_hash else map(function, keys)
            places = list(map(mod, hashes, repeat(self.numPartitions)))
        if len(places) < len(keys):
            raise StopIteration("the partition function raised it")
        return places

"""A partitioner says which partition a key belongs to."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import itemgetter, mod, sub
from typing import Any, NamedTuple

from emberglass_engine.shuffle.columns import WORTH_NUMPY, Column, as_array, as_list, fields, is_array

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


def _hashes_of_array(keys: Any) -> Any:
    import numpy as np

    hashes = []
    for numbers in fields(keys):
        if numbers.dtype == np.int64:
            remainders = np.fmod(numbers, sys.hash_info.modulus)
            hashes.append(remainders - (remainders == -1))  # no hash is -1
        else:
            hashes.append(np.fromiter(map(hash, numbers.tolist()), np.int64, len(keys)))
    return _mix(hashes) if keys.dtype.names else hashes[0]


class KeyRanges:
    """The partition function of a sort: partition i takes the keys up to `bounds[i]`."""

    def __init__(self, bounds: list[Any], ascending: bool, keyfunc: Callable[[Any], Any] | None) -> None:
        self.bounds, self.ascending, self.keyfunc = bounds, ascending, keyfunc

    def __call__(self, key: Any) -> int:
        return int(self.place([key])[0])

    def place(self, keys: Column) -> Column:
        if is_array(keys) and not self.keyfunc and not keys.dtype.names:
            bounds = as_array(self.bounds)
            if is_array(bounds) and bounds.dtype == keys.dtype:
                found = bounds.searchsorted(keys)
                return found if self.ascending else len(bounds) - found
        keys = as_list(keys)
        places = map(bisect_left, repeat(self.bounds), map(self.keyfunc, keys) if self.keyfunc else keys)
        return _one_each(keys, places if self.ascending else map(sub, repeat(len(self.bounds)), places))


class Partitioner(NamedTuple):
    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions

    def place(self, keys: Column) -> Column:
        """The partition of each key, with no Python call per key where that can be avoided."""
        function = self.partitionFunc
        if isinstance(function, KeyRanges):
            return function.place(keys)
        if function is portable_hash and is_array(keys):
            return _hashes_of_array(keys) % self.numPartitions
        keys = as_list(keys)
        hashes = portable_hashes(keys) if function is portable_hash else map(function, keys)
        return _one_each(keys, map(mod, hashes, repeat(self.numPartitions)))


def _one_each(keys: list[Any], places: Iterable[int]) -> list[int]:
    if len(found := list(places)) < len(keys):
        raise StopIteration("the partition function raised it")
    return found

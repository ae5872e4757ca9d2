"""HyperLogLog++, which estimates how many distinct records there are from a few hundred small numbers.

A record's hash picks a register, which keeps the longest run of leading zeros that it has seen: long
runs are rare, so they tell of many records. The hashes are Spark's, and so the estimate is too.
"""

import heapq
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from emberglass_engine.lineage.partitioner import portable_hashes
from emberglass_engine.serializer import batches_of

Registers = dict[int, int]  # those that are not zero

_MULTIPLIER, _SEED = 0xC6A4A7935BD1E995, 0xE17A1465
_NEIGHBOURS = 6


def precision_for(relative_error: float) -> int:
    """There are 2 ** precision registers."""
    return max(math.ceil(2 * math.log(1.054 / relative_error) / math.log(2)), 4)


def sketch(precision: int, records: Iterator[Any]) -> list[Registers]:
    import numpy as np

    registers: Registers = {}
    rest = 64 - precision
    for batch in batches_of(records, 1 << 14):
        hashes = np.sort(_murmur64([b"%d" % (each & 0xFFFFFFFF) for each in set(portable_hashes(batch))]))
        # A register's smallest hash has its longest run of zeros.
        _, smallest = np.unique(hashes >> np.uint64(rest), return_index=True)
        for value in hashes[smallest].tolist():
            index, tail = divmod(value, 1 << rest)
            registers[index] = max(rest - tail.bit_length() + 1, registers.get(index, 0))
    return [registers]


def estimate(precision: int, sketches: Iterable[Registers]) -> int:
    merged: Registers = {}
    for registers in sketches:
        for index, rank in registers.items():
            merged[index] = max(rank, merged.get(index, 0))
    size = 1 << precision
    empty = size - len(merged)
    alpha = {4: 0.673, 5: 0.697, 6: 0.709}.get(precision, 0.7213 / (1 + 1.079 / size))
    result = raw = alpha * size * size / (empty + math.fsum(2.0**-rank for rank in merged.values()))
    table = json.loads(Path(__file__).with_suffix(".json").read_bytes()).get(str(precision))
    if table and raw <= 5 * size:
        result -= _bias(raw, table["raw"], table["bias"])
    # While many registers are empty, their number is the better guide.
    by_gaps = size * math.log(size / empty) if empty else result
    if by_gaps < table["threshold"] if table else raw <= 5 * size:
        result = by_gaps
    return math.floor(result + 0.5)


def _bias(raw: float, measured_at: list[float], biases: list[float]) -> float:
    by_distance = {(raw - point) ** 2: bias for point, bias in zip(measured_at, biases, strict=False)}
    return sum(by_distance[distance] for distance in heapq.nsmallest(_NEIGHBOURS, by_distance)) / _NEIGHBOURS


def _murmur64(texts: list[bytes]) -> Any:
    """MurmurHash64A of each, as an array. They have fewer than 16 bytes."""
    import numpy as np

    def scrambled(words: Any) -> Any:
        return words ^ words >> np.uint64(47)

    multiplier, padded = np.uint64(_MULTIPLIER), np.array(texts, "S16")
    lengths, words = np.char.str_len(padded).astype(np.uint64), padded.view("<u8").reshape(-1, 2)
    state = np.uint64(_SEED) ^ lengths * multiplier
    whole_word = (state ^ scrambled(words[:, 0] * multiplier) * multiplier) * multiplier
    state = np.where(lengths >= 8, whole_word, state)
    remainder = np.where(lengths >= 8, words[:, 1], words[:, 0])
    state = np.where(lengths != 8, (state ^ remainder) * multiplier, state)
    return scrambled(scrambled(state) * multiplier)

"""Chooses which partitions coalesce() joins, as Spark does on one machine.

Partitions that are still to be computed are joined with their neighbours. Once some are known to lie
somewhere, in the cache or in shuffle files, Spark deals them out instead, by seeded random draws.
"""

from collections.abc import Sequence
from typing import NamedTuple

from emberglass_engine.lineage.sources import even_slices
from emberglass_engine.shuffle.xorshift import XORShiftRandom

_SEED, _BALANCE_SLACK = 7919, 0.1


class Grouping(NamedTuple):
    groups: Sequence[Sequence[int]]
    is_located: bool  # whether Spark has given every group a place


class _JavaRandom(XORShiftRandom):
    """java.util.Random, from which Spark's own generator inherits `next_int`."""

    def __init__(self, seed: int) -> None:
        self._state = seed ^ 0x5DEECE66D

    def _next_31_bits(self) -> int:
        self._state = (self._state * 0x5DEECE66D + 11) % (1 << 48)
        return self._state >> 17


def group_partitions(is_located: Sequence[bool], wanted: int) -> Grouping:
    partitions = range(len(is_located))
    wanted = min(wanted, len(partitions))
    located = [index for index in partitions if is_located[index]]
    if not located:
        return Grouping(even_slices(partitions, wanted), is_located=False)
    draw = _JavaRandom(_SEED).next_int
    unplaced = dict.fromkeys(partitions, True)
    # Each group starts from a located partition. One whose draw was taken already gets the next free one.
    starts = [located[0], *(located[draw(len(located))] for _ in range(wanted - 1))]
    groups = [[index] if unplaced.pop(index, False) else [] for index in starts]
    spare = (index for index in (*located, *partitions) if unplaced.pop(index, False))
    groups = [group or [next(spare)] for group in groups]
    slack = int(_BALANCE_SLACK * len(partitions))
    for index in unplaced:
        first, second = groups[draw(wanted)], groups[draw(wanted)]
        chosen = first if len(first) < len(second) else second
        if is_located[index] and len(chosen) + slack > len(smallest := min(groups, key=len)):
            chosen = smallest
        chosen.append(index)
    return Grouping(groups, is_located=True)

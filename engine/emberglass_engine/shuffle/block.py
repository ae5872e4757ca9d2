"""What crosses a shuffle, and how a reducer finds it."""

from itertools import pairwise
from typing import Any, NamedTuple

from emberglass_engine.shuffle.columns import Column, as_list, is_array, packed, rearranged

_SHORTEST_ARRAY = 100  # a list of fewer pickles faster


class Block(NamedTuple):
    """Pairs as two columns, which pickle faster than tuples do."""

    keys: Column
    values: Column
    side: int = 0  # which input of a join they belong to

    def packed(self) -> "Block":
        keys = packed(self.keys)
        return Block(keys, packed(self.values), self.side) if is_array(keys) else self

    def as_lists(self) -> "Block":
        return Block(as_list(self.keys), as_list(self.values), self.side)


class Segment(NamedTuple):
    """A stretch of a map task's file."""

    path: str
    start: int
    end: int


class MapStatus(NamedTuple):
    """Where one map task left its output."""

    worker: str
    path: str
    segments: dict[int, list[tuple[int, int]]]  # by reducer: start and end
    marks: tuple[int, int] | None = None  # see shuffle.marks
    checksum: int = 0


class ShuffleInput(NamedTuple):
    """What one reducer has to read, in the order of the map partitions."""

    segments: list[Segment]
    marks: list[Segment] | None


def scatter(block: Block, places: Column) -> dict[int, Block]:
    """Split a block by the place of each key, keeping the order."""
    if is_array(places) and len(places) > _SHORTEST_ARRAY * places.max():
        return _scatter_arrays(block, places)
    block, places = block.as_lists(), as_list(places)
    used = set(places)
    if len(used) == 1:
        return {used.pop(): block}
    keys: dict[int, list[Any]] = {place: [] for place in used}
    values: dict[int, list[Any]] = {place: [] for place in used}
    for place, key, value in zip(places, block.keys, block.values, strict=True):
        keys[place].append(key)
        values[place].append(value)
    return {place: Block(keys[place], values[place], block.side) for place in used}


def _scatter_arrays(block: Block, places: Any) -> dict[int, Block]:
    import numpy as np

    # Small whole numbers are sorted in one pass.
    order = places.astype(np.min_scalar_type(places.max())).argsort(kind="stable")
    keys, values = rearranged(block.keys, order), rearranged(block.values, order)
    if not is_array(block.values):
        values = values.tolist()
    stretches = enumerate(pairwise([0, *np.bincount(places).cumsum().tolist()]))
    return {
        place: Block(keys[start:end], values[start:end], block.side)
        for place, (start, end) in stretches
        if start < end
    }

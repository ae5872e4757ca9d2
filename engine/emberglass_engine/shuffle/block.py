"""What crosses a shuffle, and how a reducer finds it."""

from typing import Any, NamedTuple


class Block(NamedTuple):
    """Pairs as two columns, which pickle faster than tuples do."""

    keys: list[Any]
    values: list[Any]
    side: int = 0  # which input of a join they belong to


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


def scatter(block: Block, places: list[int]) -> dict[int, Block]:
    """Split a block by the place of each key, keeping the order."""
    used = set(places)
    if len(used) == 1:
        return {used.pop(): block}
    keys: dict[int, list[Any]] = {place: [] for place in used}
    values: dict[int, list[Any]] = {place: [] for place in used}
    for place, key, value in zip(places, block.keys, block.values, strict=True):
        keys[place].append(key)
        values[place].append(value)
    return {place: Block(keys[place], values[place], block.side) for place in used}

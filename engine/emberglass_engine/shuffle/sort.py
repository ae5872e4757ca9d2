"""A stable sort of pairs by key. Each memory's worth is sorted into a file, and the files are merged."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from emberglass_engine.lineage.partitioner import WORTH_NUMPY
from emberglass_engine.serializer import dump_records, load_records
from emberglass_engine.shuffle.block import Block
from emberglass_engine.shuffle.spill import append_frames, consume

if TYPE_CHECKING:
    from emberglass_engine.worker.task import Task

_PIECE = 1 << 14


def sort_blocks(
    blocks: Iterable[Block], keyfunc: Callable[[Any], Any] | None, ascending: bool, task: Task
) -> tuple[Iterator[tuple[Any, Any]], Sequence[int] | None]:
    """The sorted pairs and, if nothing was spilled, the position at which each arrived."""
    held = Block([], [])
    runs = []
    gauge = task.memory.gauge(share=0.7)  # sorting needs room of its own
    for block in blocks:
        held.keys.extend(block.keys)
        held.values.extend(block.values)
        if gauge.is_full(len(block.keys)):
            runs.append(task.temporary_file())
            append_frames(runs[-1], dump_records(_sorted(held, keyfunc, ascending)[0]), task)
            held = Block([], [])
    pairs, order = _sorted(held, keyfunc, ascending)
    if not runs:
        return pairs, order
    key = (lambda pair: keyfunc(pair[0])) if keyfunc else itemgetter(0)
    spilled = (load_records(consume(path)) for path in runs)
    return iter(heapq.merge(*spilled, pairs, key=key, reverse=not ascending)), None


def _sorted(
    block: Block, keyfunc: Callable[[Any], Any] | None, ascending: bool
) -> tuple[Iterator[tuple[Any, Any]], Sequence[int]]:
    keys = [keyfunc(key) for key in block.keys] if keyfunc else block.keys
    if (numbers := _as_array(keys)) is None:
        order = sorted(range(len(keys)), key=keys.__getitem__, reverse=not ascending)
        return zip(
            map(block.keys.__getitem__, order), map(block.values.__getitem__, order), strict=True
        ), order
    # Reversing before and after keeps equal keys in their order of arrival.
    places = (
        numbers.argsort(kind="stable")
        if ascending
        else len(keys) - 1 - numbers[::-1].argsort(kind="stable")[::-1]
    )
    in_order = _reordered(block.keys, _as_array(block.keys) if keyfunc else numbers, places)
    return zip(in_order, _reordered(block.values, _as_array(block.values), places), strict=True), places


def _reordered(items: list[Any], numbers: Any, places: Any) -> Iterator[Any]:
    import numpy as np

    # Fetching scattered objects is slow, and numbers can be moved as an array instead.
    array = np.fromiter(items, object, len(items)) if numbers is None else numbers
    return chain.from_iterable(array[places[i : i + _PIECE]].tolist() for i in range(0, len(places), _PIECE))


def _as_array(items: list[Any]) -> Any:
    """A NumPy array of the items, if they are many and one can hold them exactly. Otherwise None."""
    if len(items) < WORTH_NUMPY or (kinds := set(map(type, items))) not in ({int}, {float}):
        return None
    import numpy as np

    try:
        array = np.fromiter(items, np.int64 if kinds == {int} else np.float64, len(items))
    except OverflowError:
        return None
    return None if np.isnan(array).any() else array

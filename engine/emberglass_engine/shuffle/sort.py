"""A stable sort of pairs by key. Each memory's worth is sorted into a file, and the files are merged."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from emberglass_engine.serializer import dump_records, load_records
from emberglass_engine.shuffle.block import Block
from emberglass_engine.shuffle.columns import as_list, fields, is_array, items, joined, packed, rearranged
from emberglass_engine.shuffle.spill import append_frames, consume

if TYPE_CHECKING:
    from emberglass_engine.worker.task import Task

# Numbers in an array take little room, but one key of another type turns them all back into objects.
_BYTES_AS_OBJECTS = 128


def sort_blocks(
    blocks: Iterable[Block], keyfunc: Callable[[Any], Any] | None, ascending: bool, task: Task
) -> tuple[Iterator[tuple[Any, Any]], Sequence[int] | None]:
    """The sorted pairs and, if nothing was spilled, the position at which each arrived."""
    held: list[Block] = []
    runs, count = [], 0
    gauge = task.memory.gauge(share=0.7)  # sorting needs room of its own
    for block in blocks:
        held.append(block)
        count += len(block.keys)
        if gauge.is_full(len(block.keys)) or count * _BYTES_AS_OBJECTS > task.memory.limit:
            runs.append(task.temporary_file())
            append_frames(runs[-1], dump_records(_sorted(held, keyfunc, ascending)[0]), task)
            count = 0
    pairs, order = _sorted(held, keyfunc, ascending)
    if not runs:
        return pairs, order
    key = (lambda pair: keyfunc(pair[0])) if keyfunc else itemgetter(0)
    spilled = (load_records(consume(path)) for path in runs)
    return iter(heapq.merge(*spilled, pairs, key=key, reverse=not ascending)), None


def _sorted(
    blocks: list[Block], keyfunc: Callable[[Any], Any] | None, ascending: bool
) -> tuple[Iterator[tuple[Any, Any]], Sequence[int]]:
    """Takes the blocks out of the list."""
    keys, values = joined([block.keys for block in blocks]), joined([block.values for block in blocks])
    blocks.clear()
    by = packed([keyfunc(key) for key in items(keys)]) if keyfunc else keys
    if not is_array(by):
        order = sorted(range(len(by)), key=by.__getitem__, reverse=not ascending)
        columns = (map(as_list(column).__getitem__, order) for column in (keys, values))
        return zip(*columns, strict=True), order
    # Reversing before and after keeps equal keys in their order of arrival.
    places = _stable_order(by) if ascending else len(by) - 1 - _stable_order(by[::-1])[::-1]
    return zip(items(rearranged(keys, places)), items(rearranged(values, places)), strict=True), places


def _stable_order(numbers: Any) -> Any:
    import numpy as np

    return np.lexsort(fields(numbers)[::-1])

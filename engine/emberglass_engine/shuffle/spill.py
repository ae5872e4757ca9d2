"""Merging more than fits in memory, by spilling to the task's scratch files."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from operator import mod
from typing import TYPE_CHECKING, Any

from emberglass_engine.serializer import dumps, read_frames, write_frame
from emberglass_engine.shuffle.aggregator import Aggregator, Group, Table
from emberglass_engine.shuffle.block import Block, scatter
from emberglass_engine.shuffle.disk_list import DiskList

if TYPE_CHECKING:
    from emberglass_engine.worker.task import Task

_BUCKETS = 31
_MAX_DEPTH = 3
_GIANTS = 64
_SLICES = 16  # a full table leaves in pieces, so that neither writing nor reading it doubles the memory


def drain(table: Table, side: int, sliced: bool) -> Iterator[Block]:
    """Empty the table into blocks."""
    keys, values = list(table), list(table.values())
    table.clear()
    size = max(len(keys) // _SLICES, 1) if sliced else len(keys)
    while keys:
        block = Block(keys[:size], values[:size], side)
        del keys[:size], values[:size]
        yield block


def merge_blocks(
    blocks: Iterable[Block], aggregator: Aggregator, task: Task, depth: int = 0
) -> Iterator[Any]:
    """The aggregator's results. When memory is full, keys go to disk by hash, and return bucket by bucket."""
    tables: list[Table] = [{} for _ in range(aggregator.sides)]
    keys = tables[0] if aggregator.sides == 1 else {}  # in the order of first arrival, over all sides
    buckets: dict[int, str] = {}
    gauge = task.memory.gauge()

    def spill() -> None:
        for side, table in enumerate(tables):
            for block in drain(table, side, sliced=True):
                # Hashing with the depth splits a bucket differently from the way it was filled.
                hashes = map(hash, zip(block.keys, repeat(depth)))
                for bucket, part in scatter(block, list(map(mod, hashes, repeat(_BUCKETS)))).items():
                    if bucket not in buckets:
                        buckets[bucket] = task.temporary_file()
                    append_frames(buckets[bucket], [dumps(tuple(part))], task)
        keys.clear()

    for block in blocks:
        table = tables[block.side]
        if table:
            aggregator.merge(table, block)
        else:
            table.update(zip(block.keys, block.values, strict=True))
        if keys is not table:
            keys.update(zip(block.keys, repeat(None)))
        if not gauge.is_full(aggregator.size(block)):
            continue
        # After a spill, a key's earlier values may be in a bucket, and must stay ahead of these.
        moved = isinstance(aggregator, Group) and not buckets and _move_giant_groups(tables, task)
        if not moved and depth < _MAX_DEPTH:
            spill()
    if not buckets:
        return aggregator.results(keys, tables)
    spill()
    return chain.from_iterable(
        merge_blocks((Block(*pickle.loads(data)) for data in consume(path)), aggregator, task, depth + 1)
        for _, path in sorted(buckets.items())
    )


def _move_giant_groups(tables: list[Table], task: Task) -> bool:
    """Buckets cannot split one key, so where a few keys have most of the values, those get files."""
    sizes = [len(group) for table in tables for group in table.values() if isinstance(group, list)]
    giant = sum(sizes) // _GIANTS + 1
    if 2 * sum(size for size in sizes if size >= giant) <= sum(sizes):
        return False
    for table in tables:
        for key, group in table.items():
            if isinstance(group, list) and len(group) >= giant:
                table[key] = DiskList(task.temporary_file())
                table[key] += group
                task.spilled_bytes += table[key].size
    return True


def append_frames(path: str, frames: Iterable[bytes], task: Task) -> None:
    with open(path, "ab") as file:
        task.spilled_bytes += sum(write_frame(file, data) for data in frames)


def consume(path: str) -> Iterator[bytes]:
    yield from read_frames(path)
    os.remove(path)

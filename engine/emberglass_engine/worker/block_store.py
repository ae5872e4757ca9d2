"""The cache of one worker. A block is one partition of a persisted RDD.

Blocks are kept as pickled batches, so every reader gets its own copy of the records. When the budget is
used up, the least recently used block of another RDD makes room: evicting an RDD's own blocks to store
the rest of it would leave a scan of it with no hits at all.
"""

import os
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from emberglass_engine.lineage.rdd import Storage
from emberglass_engine.serializer import read_frames, write_frame
from emberglass_engine.worker.blame import FetchFailed
from emberglass_engine.worker.interrupts import uninterrupted
from emberglass_engine.worker.protocol import BlockId, BlockReport


@dataclass(slots=True)
class StoredBlock:
    storage: Storage
    size: int
    batches: list[bytes] | None  # None when it is on disk
    path: str
    compute_seconds: float = 0.0

    def read(self, block_id: BlockId) -> Iterable[bytes]:
        return _read_file(block_id, self.path) if self.batches is None else self.batches


def _read_file(block_id: BlockId, path: str) -> Iterator[bytes]:
    try:
        yield from read_frames(path)
    except (FileNotFoundError, EOFError):
        raise FetchFailed(block=block_id) from None


class BlockStore:
    def __init__(self, folder: str, budget: int) -> None:
        self._folder, self._budget = folder, budget
        self._blocks: OrderedDict[BlockId, StoredBlock] = OrderedDict()
        self._used = 0
        self._filling = 0  # by blocks that are still being computed, which may be inside one another
        self._reports: list[BlockReport] = []

    def get(self, block_id: BlockId) -> StoredBlock | None:
        try:
            self._blocks.move_to_end(block_id)
            return self._blocks[block_id]
        except KeyError:
            return None

    def put(
        self, block_id: BlockId, batches: Iterator[bytes], storage: Storage, pinned: Collection[BlockId]
    ) -> StoredBlock | Iterator[bytes]:
        """Store the batches. If there is no room for them, hand them back."""
        held: list[bytes] = []
        size = 0
        fits = storage.memory
        try:
            while fits and (batch := next(batches, None)) is not None:
                held.append(batch)
                size += len(batch)
                self._filling += len(batch)
                fits = self._make_room(block_id[0], pinned)
        finally:
            self._filling -= size
        if not fits and not storage.disk:
            self._reports.append(BlockReport(block_id, "too_large"))
            return chain(held, batches)
        block = StoredBlock(storage, size, held, os.path.join(self._folder, "block-{}-{}".format(*block_id)))
        if not fits:
            _move_to_disk(block, batches)
        with uninterrupted():
            self._blocks[block_id] = block
            self._used += size * fits
            self._reports.append(BlockReport(block_id, "stored", size * fits, block.size * (not fits)))
        return block

    def drop(self, block_id: BlockId) -> None:
        if block := self._blocks.pop(block_id, None):
            if block.batches is None:
                with suppress(FileNotFoundError):
                    os.remove(block.path)
            else:
                self._used -= block.size

    def take_reports(self) -> tuple[BlockReport, ...]:
        reports, self._reports = self._reports, []
        self._filling = 0
        return tuple(reports)

    def _make_room(self, rdd_id: int, pinned: Collection[BlockId]) -> bool:
        excess = self._used + self._filling - self._budget
        victims = []
        for block_id, block in list(self._blocks.items()) if excess > 0 else ():
            if block.batches is not None and block_id[0] != rdd_id and block_id not in pinned:
                victims.append((block_id, block))
                if (excess := excess - block.size) <= 0:
                    break
        if excess > 0:
            return False
        for block_id, block in victims:
            with uninterrupted():
                self._evict(block_id, block)
        return True

    def _evict(self, block_id: BlockId, block: StoredBlock) -> None:
        size = block.size
        if block.storage.disk:
            _move_to_disk(block, iter(()))
            self._reports.append(BlockReport(block_id, "moved_to_disk", 0, block.size))
        else:
            del self._blocks[block_id]
            self._reports.append(BlockReport(block_id, "evicted"))
        self._used -= size


def _move_to_disk(block: StoredBlock, rest: Iterator[bytes]) -> None:
    os.makedirs(os.path.dirname(block.path), mode=0o700, exist_ok=True)
    with open(block.path, "wb") as file:
        size = sum(write_frame(file, batch) for batch in chain(block.batches or (), rest))
    block.size, block.batches = size, None

"""Works out what each task found in the cache. Spark reports where blocks are, but never a hit.

A task misses a block if it stored it, or if the block is nowhere. Otherwise it hits, and computes nothing
further up the lineage. Event logs leave block updates out by default: there a block is taken to stay once it
has been computed, and the task's input metrics have to confirm the hit.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from emberglass_engine.apache.lineage import SparkRDD, SparkStage
from emberglass_engine.events import BlockChange, BlockUpdated, CacheAccess

Block = tuple[int, int]  # RDD id and partition


class TaskFacts(NamedTuple):
    executor: str
    start: float
    succeeded: bool
    input_bytes: int


class CacheTracker:
    def __init__(self, post: Callable[[BlockUpdated], None]) -> None:
        self.sees_blocks = False
        # Stored for a job of our own, such as %glom, and about to be removed. No view hears of these.
        self.borrowed: set[Block] = set()
        self._post = post
        self._copies: dict[Block, dict[str, tuple[int, int]]] = {}  # bytes in memory and on disk, by executor
        self._unclaimed: set[Block] = set()  # stored by a task that has not ended
        self._gone: dict[Block, tuple[BlockChange, float]] = {}  # how and when
        self._replaced: dict[Block, BlockChange] = {}  # what had happened to a block that is stored again

    def updated(
        self, time: float, block: Block, executor: str, sizes: tuple[int, int] | None, look: bool
    ) -> None:
        """`sizes` is None for a block that was removed."""
        self.sees_blocks = True
        if sizes is None:
            return self._remove(time, block, executor, "evicted")
        if block not in self._copies:
            self._unclaimed.add(block)
            self.borrowed |= {block} if look else set()
            if block in self._gone and not look:
                self._replaced[block] = self._gone.pop(block)[0]
        copies = self._copies.setdefault(block, {})
        left_memory = copies.get(executor, (0, 0))[0] and not sizes[0]
        copies[executor] = sizes
        self._announce(
            BlockUpdated(time, *block, executor, "moved_to_disk" if left_memory else "stored", *sizes)
        )

    def unpersisted(self, time: float, rdd_id: int) -> None:
        for block in [block for block in self._copies if block[0] == rdd_id]:
            for executor in list(self._copies[block]):
                self._remove(time, block, executor, "unpersisted")
        self._gone = {block: gone for block, gone in self._gone.items() if block[0] != rdd_id}

    def executor_lost(self, time: float, executor: str) -> None:
        for block in list(self._copies):
            self._remove(time, block, executor, "lost")

    def holds(self, rdd: SparkRDD) -> bool:
        """Whether every partition is cached."""
        return bool(rdd.storage_level) and all((rdd.id, p) in self._copies for p in range(rdd.partitions))

    def accesses(
        self, stage: SparkStage, partition: int, steps: Mapping[int, int], task: TaskFacts
    ) -> Iterator[CacheAccess]:
        """For a task that has just ended. `steps` are those of the stage's persisted RDDs, by RDD id."""
        pending = [(stage.last, partition)] if steps else []
        seen: set[Block] = set()
        while pending:
            rdd, index = pending.pop()
            block = rdd.id, index
            if rdd.id in steps:
                hit, after = self._read(block, task)
                yield CacheAccess(rdd.id, steps[rdd.id], index, hit, after=after, inferred=True)
                if hit:
                    continue
            if block not in seen:
                seen.add(block)
                pending += stage.sources(rdd, index)

    def _read(self, block: Block, task: TaskFacts) -> tuple[bool, BlockChange | None]:
        if block in self._unclaimed:
            self._unclaimed.remove(block)
            return False, self._replaced.pop(block, None)
        change, when = self._gone.get(block, (None, 0.0))
        if self.sees_blocks:
            # Reading a block counts as input, which tells whether the task got to it before it went.
            hit = block in self._copies or (when >= task.start and task.input_bytes > 0)
        else:
            hit = block in self._copies and task.input_bytes > 0
            if task.succeeded and not hit:
                self._copies[block] = {task.executor: (0, 0)}
                self._gone.pop(block, None)
        return hit, None if hit else change

    def _remove(self, time: float, block: Block, executor: str, change: BlockChange) -> None:
        copies = self._copies.get(block, {})
        if copies.pop(executor, None) is None:
            return
        for holder, sizes in copies.items():
            return self._announce(BlockUpdated(time, *block, holder, "stored", *sizes))
        self._announce(BlockUpdated(time, *block, executor, change))
        del self._copies[block]
        if block in self.borrowed:
            self.borrowed.remove(block)
            self._unclaimed.discard(block)
        else:
            self._gone[block] = change, time

    def _announce(self, update: BlockUpdated) -> None:
        if self.sees_blocks and (update.rdd_id, update.partition) not in self.borrowed:
            self._post(update)

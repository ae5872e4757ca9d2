"""A task's way into the cache: read the block if some worker has it, or else compute it and keep it."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any

from emberglass_engine.events import CacheAccess
from emberglass_engine.serializer import dump_records, dumps
from emberglass_engine.worker.blame import FetchFailed, blaming
from emberglass_engine.worker.block_store import StoredBlock
from emberglass_engine.worker.meter import from_source

if TYPE_CHECKING:
    from emberglass_engine.lineage.rdd import RDD
    from emberglass_engine.worker.task import Task


class Cache:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.accesses: list[CacheAccess] = []

    def get_or_compute(self, rdd: RDD, partition: int) -> Iterator[Any]:
        batches = self._read(rdd, partition)
        return self._task.watch.meter(rdd.step_id, partition, from_source).wrap_lists(batches)

    def batches(self, rdd: RDD, partition: int) -> Iterator[list[Any]]:
        batches = self._read(rdd, partition)
        return self._task.watch.meter(rdd.step_id, partition, from_source).wrap_batches(batches)

    def _read(self, rdd: RDD, partition: int) -> Iterator[list[Any]]:
        """After a miss the records pass a meter for the second time, and only the first is reported."""
        block_id, task = (rdd.id, partition), self._task
        if block := task.executor.blocks.get(block_id):
            return self._hit(rdd, partition, block)
        if place := task.inputs.cached.get(block_id):
            from emberglass_engine.worker.block_transfer import fetch_block

            if place.worker == task.worker:
                raise FetchFailed(block=block_id)
            return self._hit(rdd, partition, fetch_block(block_id, place.address))
        return self._miss(rdd, partition)

    def _hit(self, rdd: RDD, partition: int, block: StoredBlock) -> Iterator[Any]:
        index = len(self.accesses)
        self.accesses.append(CacheAccess(rdd.id, rdd.step_id, partition, True, block.compute_seconds, 0.0))

        def timed() -> Iterator[list[Any]]:
            spent = 0.0
            started = perf_counter()
            for data in block.read((rdd.id, partition)):
                batch = pickle.loads(data)
                spent += perf_counter() - started
                self.accesses[index] = self.accesses[index]._replace(read_seconds=spent)
                yield batch
                started = perf_counter()

        return timed()

    def _miss(self, rdd: RDD, partition: int) -> Iterator[Any]:
        assert rdd.storage
        block_id, task = (rdd.id, partition), self._task
        started = perf_counter()
        if rdd.keeps_batches:
            pickled: Iterator[bytes] = map(dumps, rdd.compute_batches(partition, task))
        else:
            pickled = dump_records(rdd.compute_or_read_checkpoint(partition, task))
        seconds = None
        if task.stage.may_cache:
            with blaming(rdd.step_id):
                kept = task.executor.blocks.put(block_id, pickled, rdd.storage, task.inputs.cached)
            if isinstance(kept, StoredBlock):
                kept.compute_seconds = seconds = perf_counter() - started
                task.executor.share_blocks()
            pickled = iter(kept.read(block_id) if isinstance(kept, StoredBlock) else kept)
        after = task.inputs.gone.get(block_id)
        self.accesses.append(CacheAccess(rdd.id, rdd.step_id, partition, False, seconds, after=after))
        return map(pickle.loads, pickled)

"""Knows which worker holds each cached partition, and what became of those that are gone."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from emberglass_engine.events import BlockChange
from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.worker.protocol import BlockId


@dataclass(slots=True)
class _Blocks:
    persisted: bool = True
    holders: dict[int, str] = field(default_factory=dict)  # by partition
    gone: dict[int, BlockChange] = field(default_factory=dict)


_NONE = _Blocks(persisted=False)


class BlockTracker:
    def __init__(self) -> None:
        self._rdds: dict[int, _Blocks] = {}

    def expect(self, rdd_ids: Iterable[int]) -> None:
        for rdd_id in rdd_ids:
            self._rdds.setdefault(rdd_id, _Blocks()).persisted = True

    def is_expected(self, rdd_id: int) -> bool:
        return self._rdds.get(rdd_id, _NONE).persisted

    def unpersist(self, rdd_id: int, forget: bool) -> None:
        if forget:
            self._rdds.pop(rdd_id, None)
        elif rdd_id in self._rdds:
            self._rdds[rdd_id].persisted = False

    def holder(self, rdd_id: int, partition: int) -> str | None:
        return self._rdds.get(rdd_id, _NONE).holders.get(partition)

    def fate(self, rdd_id: int, partition: int) -> BlockChange | None:
        return self._rdds.get(rdd_id, _NONE).gone.get(partition)

    def is_fully_cached(self, rdd: RDD) -> bool:
        return len(self._rdds.get(rdd.id, _NONE).holders) == len(rdd.partitions)

    def blocks_of(self, rdd_id: int) -> list[BlockId]:
        return [(rdd_id, partition) for partition in self._rdds.get(rdd_id, _NONE).holders]

    def blocks_on(self, worker: str) -> list[BlockId]:
        return [
            block
            for rdd_id in self._rdds
            for block in self.blocks_of(rdd_id)
            if self.holder(*block) == worker
        ]

    def update(self, block: BlockId, worker: str, change: BlockChange) -> None:
        rdd_id, partition = block
        blocks = self._rdds[rdd_id]
        if change in ("stored", "moved_to_disk"):
            blocks.holders[partition] = worker
            blocks.gone.pop(partition, None)
        else:
            blocks.holders.pop(partition, None)
            blocks.gone[partition] = change

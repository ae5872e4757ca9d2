"""Tracks what a context keeps for its RDDs, and frees it when no program can reach them any more."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

from pyspark.storagelevel import StorageLevel

from emberglass_engine.cluster.backend import Backend
from emberglass_engine.lineage.dependency import ShuffleDependency
from emberglass_engine.lineage.rdd import RDD, Storage, ancestry
from emberglass_engine.scheduler.messages import BlocksRemoved, Message, ShuffleUnreachable
from emberglass_engine.scheduler.stage import shuffles_of

if TYPE_CHECKING:
    from emberglass_engine.api.rdd_base import RDDBase


class Kept:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._nodes: weakref.WeakValueDictionary[int, RDD] = weakref.WeakValueDictionary()
        self._owners: weakref.WeakValueDictionary[int, RDDBase] = weakref.WeakValueDictionary()
        self._levels: weakref.WeakKeyDictionary[RDD, StorageLevel] = weakref.WeakKeyDictionary()

    def level(self, node: RDD) -> StorageLevel | None:
        return self._levels.get(node)

    def persist(self, owner: RDDBase, level: StorageLevel) -> None:
        node = owner._node
        if not (level.useMemory or level.useDisk):
            return
        if node.id not in self._nodes:
            self._when_unreachable(node, BlocksRemoved(node.id, None, "unreachable"))
        self._nodes[node.id], self._owners[node.id], self._levels[node] = node, owner, level
        name = next((name for name, known in vars(StorageLevel).items() if known == level), str(level))
        node.storage = Storage(name, level.useMemory, level.useDisk, str(level))

    def unpersist(self, rdd_id: int) -> None:
        if node := self._nodes.get(rdd_id):
            node.storage = None
            self._levels.pop(node, None)
            if (owner := self._owners.get(rdd_id)) is not None:
                owner.is_cached = False
            self._tell(BlocksRemoved(rdd_id, None, "unpersisted"))

    def drop_block(self, node: RDD, partition: int) -> None:
        self._tell(BlocksRemoved(node.id, partition, "dropped"))

    def track_shuffle(self, shuffle: ShuffleDependency) -> None:
        self._when_unreachable(shuffle, ShuffleUnreachable(shuffle.shuffle_id))

    def forget_shuffles(self, node: RDD) -> None:
        for shuffle in shuffles_of(ancestry(node, lambda rdd: rdd is not node and rdd.storage is not None)):
            self._tell(ShuffleUnreachable(shuffle.shuffle_id))

    def _tell(self, message: Message) -> None:
        self._backend.post(message)
        self._backend.call(lambda: None)

    def _when_unreachable(self, thing: object, message: Message) -> None:
        weakref.finalize(thing, self._backend.post, message).atexit = False

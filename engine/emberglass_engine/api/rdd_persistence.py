"""RDD methods for keeping results: the cache, and checkpoints."""

from typing import Self

from pyspark.errors import PySparkTypeError
from pyspark.storagelevel import StorageLevel

from emberglass_engine.api.calls import operation
from emberglass_engine.api.debug_string import debug_string
from emberglass_engine.api.java_errors import UnsupportedOperationException
from emberglass_engine.api.rdd_base import RDDBase


class Persistence(RDDBase):
    @operation
    def cache(self) -> Self:
        """Keep the partitions in the workers' memory once an action has computed them."""
        return self.persist()

    @operation
    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        """Like cache(), with a choice of memory, disk or both."""
        if not isinstance(storageLevel, StorageLevel):
            raise PySparkTypeError(
                "storageLevel must be a pyspark.StorageLevel, such as StorageLevel.DISK_ONLY."
            )
        before = self.ctx._kept.level(self._node)
        if before is not None and before != storageLevel:
            raise UnsupportedOperationException(
                "Cannot change storage level of an RDD after it was already assigned a level. "
                "Call unpersist() first."
            )
        self.ctx._kept.persist(self, storageLevel)
        self.is_cached = True
        return self

    @operation
    def unpersist(self, blocking: bool = False) -> Self:
        """Drop the kept partitions. The next action computes them again."""
        self.ctx._kept.unpersist(self._node.id)
        self.is_cached = False
        return self

    @operation
    def getStorageLevel(self) -> StorageLevel:
        """Where this RDD's partitions are kept."""
        return self.ctx._kept.level(self._node) or StorageLevel(False, False, False, False, 1)

    @operation
    def checkpoint(self) -> None:
        """After the next action, save this RDD in the checkpoint folder and forget its lineage."""
        self.ctx._checkpoints.request(self._node)
        self.is_checkpointed = True

    @operation
    def localCheckpoint(self) -> None:
        """A checkpoint that is kept by the workers, in memory or on disk, and not in a folder."""
        level = self.ctx._kept.level(self._node) or StorageLevel.MEMORY_AND_DISK_DESER
        with_disk = StorageLevel(
            True, level.useMemory, level.useOffHeap, level.deserialized, level.replication
        )
        self.ctx._kept.persist(self, with_disk)
        self.ctx._checkpoints.request_local(self._node)

    @operation
    def isCheckpointed(self) -> bool:
        """Whether a checkpoint of either kind has been made."""
        return self.ctx._checkpoints.is_done(self._node)

    @operation
    def isLocallyCheckpointed(self) -> bool:
        """Whether localCheckpoint() was called."""
        return self.ctx._checkpoints.is_local(self._node)

    @operation
    def getCheckpointFile(self) -> str | None:
        """The folder that holds this RDD's checkpoint, once there is one."""
        return self.ctx._checkpoints.url(self._node)

    @operation
    def cleanShuffleDependencies(self, blocking: bool = False) -> None:
        """Delete the shuffle files behind this RDD, as far back as the nearest cached RDDs."""
        self.ctx._kept.forget_shuffles(self._node)

    @operation
    def toDebugString(self) -> bytes:
        """The lineage as text. Each indented part is a stage."""
        return debug_string(self._node).encode()

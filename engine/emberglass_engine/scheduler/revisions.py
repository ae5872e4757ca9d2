"""Notices when a map task, run again, writes something different, and says what that makes stale.

A function that draws random keys sends its records to other reducers the second time, and so may a
repartition after a spill. Mixing reducers from before and after would lose some records and double
others, so everything that was computed from the first version has to be computed again.
"""

from weakref import WeakKeyDictionary

from emberglass_engine.lineage.dependency import Dependency, ShuffleDependency
from emberglass_engine.lineage.rdd import RDD, ancestry
from emberglass_engine.scheduler.stage import Stage


class Revisions:
    def __init__(self) -> None:
        self._latest = 0
        self._checksums: WeakKeyDictionary[Dependency, dict[int, int]] = WeakKeyDictionary()
        self._changed_in: WeakKeyDictionary[Dependency, int] = WeakKeyDictionary()
        self._built_from: WeakKeyDictionary[object, int] = WeakKeyDictionary()

    def has_changed(self, shuffle: ShuffleDependency, partition: int, checksum: int) -> bool:
        checksums = self._checksums.setdefault(shuffle, {})
        before, checksums[partition] = checksums.get(partition, checksum), checksum
        if before != checksum:
            self._changed_in[shuffle] = self._latest = self._latest + 1
        return before != checksum

    def take_stale(self, stages: list[Stage]) -> tuple[list[RDD], list[Stage]]:
        """A job's RDDs and stages whose kept results predate a change. The caller drops those results."""
        if not self._changed_in:
            return [], []
        current: dict[RDD, int] = {}
        for rdd in ancestry(stages[-1].rdd):
            behind = (max(current[dep.rdd], self._changed_in.get(dep, 0)) for dep in rdd.dependencies)
            current[rdd] = max(behind, default=0)
        return (
            [rdd for rdd, revision in current.items() if self._renew(rdd, revision)],
            [stage for stage in stages if self._renew(stage.shuffle or stage, current.get(stage.rdd, 0))],
        )

    def _renew(self, thing: object, revision: int) -> bool:
        if stale := self._built_from.get(thing, 0) < revision:
            self._built_from[thing] = revision
        return stale

"""How an RDD depends on its parent.

With a narrow dependency each partition needs only a few known partitions of the parent, so one task
can compute both. With a shuffle dependency it needs a piece of every one, and the stage is cut there.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emberglass_engine.lineage.rdd import RDD

_shuffle_ids = count()


class Dependency:
    def __init__(self, rdd: RDD) -> None:
        self.rdd = rdd


class NarrowDependency(Dependency):
    def get_parents(self, partition: int) -> Sequence[int]:
        raise NotImplementedError


class OneToOneDependency(NarrowDependency):
    def get_parents(self, partition: int) -> Sequence[int]:
        return (partition,)


class RangeDependency(NarrowDependency):
    """The parent's partitions appear in the child from `offset` on, as in a union."""

    def __init__(self, rdd: RDD, offset: int) -> None:
        super().__init__(rdd)
        self.covered = range(offset, offset + len(rdd.partitions))

    def get_parents(self, partition: int) -> Sequence[int]:
        return (partition - self.covered.start,) if partition in self.covered else ()


class ShuffleDependency(Dependency):
    """`plan` is a pickled `shuffle.plan.ShufflePlan`: every task unpickles a copy of its own."""

    def __init__(self, rdd: RDD, plan: bytes, step_id: int) -> None:
        super().__init__(rdd)
        self.shuffle_id = next(_shuffle_ids)
        self.maps = len(rdd.partitions)
        self.plan = plan
        self.step_id = step_id

    def __getstate__(self) -> dict[str, Any]:
        # The parent belongs to another stage, so it stays behind.
        return vars(self) | {"rdd": None}

"""What every RDD method builds on: the link from PySpark's RDD to a node of the lineage.

As in PySpark, a chain of maps and filters stays a list of functions until something needs it: an action,
a shuffle, or cache(). Only then are the functions pickled, so that is when they take their variables' values.
Whatever is made from such an RDD before its cache() has its own copy of the chain, and never sees that cache.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Self, cast

from pyspark.errors import PySparkTypeError

from emberglass_engine.api.calls import HasStep, current_call, operation
from emberglass_engine.api.debug_string import describe
from emberglass_engine.api.pickling import DriverOnly, largest_variable, pickle_functions
from emberglass_engine.lineage.partitioner import Partitioner
from emberglass_engine.lineage.pipeline import PipelinedRDD
from emberglass_engine.lineage.rdd import RDD as Node
from emberglass_engine.lineage.step import Step

if TYPE_CHECKING:
    from emberglass_engine.api.context import SparkContext


class Pending(NamedTuple):
    step: Step
    kind: str
    function: Any
    keeps_keys: bool


def _twin(node: Node) -> Node:
    """For reduceByKey and the like, which PySpark ends with a chain: the same work, to be cached apart."""
    twin = object.__new__(type(node))
    vars(twin).update(vars(node), id=next(Node.ids), twin_of=node.id)
    return twin


class RDDBase(HasStep):
    # The two public classes, which PySpark tells apart by name alone.
    _plain: ClassVar[type[RDDBase]]
    _pipelined: ClassVar[type[RDDBase]]

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, ctx: SparkContext, base: Node, pending: tuple[Pending, ...] = ()) -> None:
        self.ctx = ctx
        self.is_cached = self.is_checkpointed = self.has_resource_profile = False
        self.partitioner: Partitioner | None = None
        self._base, self._pending = base, pending
        self._sealed = None if isinstance(self, self._pipelined) else base
        self._step = pending[-1].step if pending else base.steps[-1]

    @property
    def _node(self) -> Node:
        """This RDD in the lineage. Its functions are pickled the first time, and never again."""
        if self._sealed is None:
            self._sealed = self._snapshot() if self._pending else _twin(self._base)
        return self._sealed

    def _snapshot(self) -> Node:
        """A node with the functions as they are now, for an operation that PySpark would add to the chain."""
        if self._sealed and not self._is_pipelinable:
            return self._sealed
        if not (pending := self._pending):
            return self._base
        operations = [(each.step.id, each.kind, each.function) for each in pending]
        pickled = pickle_functions(operations, ((each.step.call, each.function) for each in pending))
        keeps_keys = all(each.keeps_keys for each in pending)
        node = PipelinedRDD(self._base, [each.step for each in pending], pickled, keeps_keys)
        node.batch_size = self.ctx._batch_size
        node.largest_variable = largest_variable((each.function for each in pending), pickled)
        return node

    @property
    def _is_pipelinable(self) -> bool:
        return isinstance(self, self._pipelined) and not (self.is_cached or self.is_checkpointed)

    def _then(self, kind: str, function: Any = None, keeps_keys: bool = False, action: bool = False) -> Self:
        """This RDD with one more narrow step."""
        self.ctx._check_running()
        step = Pending(Step(current_call(), action), kind, function, keeps_keys)
        if self._is_pipelinable:
            rdd = self._pipelined(self.ctx, self._base, (*self._pending, step))
        else:
            rdd = self._pipelined(self.ctx, self._node, (step,))
        rdd.partitioner = self.partitioner if keeps_keys else None
        return cast(Self, rdd)

    def _wrap(self, node: Node, partitioner: Partitioner | None = None, pipelined: bool = False) -> Self:
        if pipelined:
            node.batch_size = self.ctx._batch_size
        rdd = (self._pipelined if pipelined else self._plain)(self.ctx, node)
        rdd.partitioner = partitioner
        return cast(Self, rdd)

    def _new_step(self) -> Step:
        self.ctx._check_running()
        return Step(current_call())

    def _collect(self, partitions: Sequence[int] | None = None) -> list[Any]:
        records: list[Any] = []
        for partition in self.ctx._run(self._node, partitions):
            records += partition
        return records

    def _act(self, function: Any, partitions: Sequence[int] | None = None) -> list[Any]:
        """Run a job that calls `function` on each partition, and collect what it returns."""
        return self._then("gathering", function, action=True)._collect(partitions)

    def _require_rdd(self, other: object) -> None:
        if not isinstance(other, RDDBase):
            raise PySparkTypeError(
                f"{current_call().operation}() takes another RDD, not a {type(other).__name__}. "
                "sc.parallelize() makes an RDD from a list, and a DataFrame has one as .rdd"
            )
        other.ctx._check_running()

    @property
    def context(self) -> SparkContext:
        """The SparkContext that made this RDD."""
        return self.ctx

    @operation
    def id(self) -> int:
        """A number for this RDD, unique within its context."""
        return self._node.id

    @operation
    def getNumPartitions(self) -> int:
        """How many partitions this RDD has, and so how many tasks it takes to compute."""
        return len(self._base.partitions)

    @operation
    def name(self) -> str | None:
        """The name given by setName(), if any."""
        return self._node.name

    @operation
    def setName(self, name: str) -> Self:
        """Give this RDD a name, for toDebugString()."""
        self._node.name = name
        return self

    def __repr__(self) -> str:
        return describe(self._node)

    def __reduce__(self) -> NoReturn:
        raise DriverOnly(
            "[RDD_TRANSFORM_ONLY_VALID_ON_DRIVER] An RDD can be used only on the driver, "
            "never inside a task. Use join(), or collect() the smaller RDD first and broadcast it."
        )

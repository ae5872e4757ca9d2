"""Ways to look at an RDD of real Spark's that change nothing about the program."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from pyspark.errors import PySparkRuntimeError

from emberglass_engine.apache import context
from emberglass_engine.apache.lineage import SparkRDD, SparkStage, level_name, parents_first
from emberglass_engine.apache.listener import Listener
from emberglass_engine.apache.pickling import LOOK_PROPERTY
from emberglass_engine.apache.steps import Noted
from emberglass_engine.api.calls import learn_names
from emberglass_engine.events import StageInfo

_unbuilt_ids = count(-1, -1)


class _Lineage:
    """The JVM RDDs that one depends on."""

    def __init__(self, rdd: Any) -> None:
        # Making its PythonRDD would pickle its functions, and so freeze the variables that they use.
        self.unbuilt = getattr(rdd, "_jrdd_val", True) is None
        root = (rdd._prev_jrdd if self.unbuilt else rdd._jrdd).rdd()
        self.root: int = root.id()
        self.rdds: dict[int, SparkRDD] = {}
        self.shuffles: dict[int, dict[int, int]] = {}  # for the RDD that reads them: their ids and inputs
        pending = {self.root: root}
        while pending:
            rdd_id, jvm_rdd = pending.popitem()
            dependencies, parents = jvm_rdd.dependencies(), []
            for dependency in map(dependencies.apply, range(dependencies.size())):
                parent = dependency.rdd()
                parents.append(parent.id())
                pending |= {} if parents[-1] in self.rdds else {parents[-1]: parent}
                if dependency.getClass().getSimpleName() == "ShuffleDependency":
                    self.shuffles.setdefault(rdd_id, {})[dependency.shuffleId()] = parents[-1]
            level = jvm_rdd.getStorageLevel()
            storage = level_name(level.useMemory(), level.useDisk(), level.useOffHeap(), level.replication())
            name = jvm_rdd.getClass().getSimpleName()
            self.rdds[rdd_id] = SparkRDD(rdd_id, name, tuple(parents), jvm_rdd.getNumPartitions(), storage)

    def stages(self, last: int) -> list[SparkStage]:
        stages: dict[int | None, SparkStage] = {}
        inputs = {shuffle: rdd for read in self.shuffles.values() for shuffle, rdd in read.items()}
        # RDD ids grow along the lineage, so this puts parents first.
        for shuffle in (*sorted(inputs, key=inputs.__getitem__), None):
            members = self._narrow_ancestry(last if shuffle is None else inputs[shuffle])
            parents = sorted({stages[read].id for rdd in members for read in self.shuffles.get(rdd.id, ())})
            stages[shuffle] = SparkStage(len(stages), members[0], parents_first(members), tuple(parents))
        return list(stages.values())

    def _narrow_ancestry(self, last: int) -> list[SparkRDD]:
        found, pending = dict[int, SparkRDD](), [last]
        while pending:
            if (rdd_id := pending.pop()) not in found:
                found[rdd_id] = self.rdds[rdd_id]
                shuffled = self.shuffles.get(rdd_id, {}).values()
                pending += [parent for parent in found[rdd_id].parents if parent not in shuffled]
        return list(found.values())


def plan(rdd: Any) -> tuple[StageInfo, ...]:
    names = _listener_of(rdd).translator.names
    learn_names((rdd,))
    lineage, last = _Lineage(rdd), next(_unbuilt_ids)
    if not lineage.unbuilt:
        return names.describe(lineage.stages(lineage.root), None, {})
    partitions = lineage.rdds[lineage.root].partitions
    lineage.rdds[last] = SparkRDD(last, "PythonRDD", (lineage.root,), partitions, None)
    names.note(last, Noted(rdd._steps))
    try:
        return names.describe(lineage.stages(last), None, {})
    finally:
        names.forget(last)


@contextmanager
def leaving_no_trace(rdd: Any) -> Iterator[None]:
    """Jobs on this RDD move no accumulator, and their shuffle output and cached blocks are then removed.

    Otherwise the program's next action would reuse that work, and its accumulators would miss it.
    """
    listener = _listener_of(rdd)
    environment, cache = rdd.ctx._jsc.sc().env(), listener.translator.cache
    outputs = environment.mapOutputTracker()
    shuffles = [shuffle for read in _Lineage(rdd).shuffles.values() for shuffle in read]
    unwritten = [shuffle for shuffle in shuffles if not outputs.getNumAvailableOutputs(shuffle)]
    rdd.ctx.setLocalProperty(LOOK_PROPERTY, "true")
    try:
        yield
    finally:
        rdd.ctx.setLocalProperty(LOOK_PROPERTY, None)
        for shuffle in filter(outputs.getNumAvailableOutputs, unwritten):
            outputs.unregisterAllMapAndMergeOutput(shuffle)
        for block in list(cache.borrowed):
            block_id = rdd.ctx._jvm.org.apache.spark.storage.RDDBlockId(*block)
            environment.blockManager().master().removeBlock(block_id)
        listener.wait_until(lambda: not cache.borrowed)


def unpersist(rdd_id: int) -> None:
    if listener := context.listener:
        persisted = listener.context._jsc.sc().getPersistentRDDs().get(rdd_id)
        if persisted.isDefined():
            persisted.get().unpersist(False)
            listener.catch_up()


def _listener_of(rdd: Any) -> Listener:
    if context.listener is None or context.listener.context is not rdd.ctx:
        raise PySparkRuntimeError("This RDD's SparkContext has been stopped. Make the RDD again.")
    return context.listener

"""Which partitions of an RDD Spark would know to lie somewhere. coalesce() groups those differently."""

from emberglass_engine.cluster.backend import Backend
from emberglass_engine.history import history
from emberglass_engine.lineage.rdd import RDD, narrow_ancestry
from emberglass_engine.scheduler.stage import shuffles_of

_LOCALITY_LIMIT = 1000  # Spark does not look for the output of a shuffle with this many tasks on a side


def located_partitions(backend: Backend, rdd: RDD) -> list[bool]:
    blocks, outputs, unnoticed = backend.scheduler.blocks, backend.scheduler.outputs, _newest_blocks()
    partitions = {each: range(len(each.partitions)) for each in narrow_ancestry(rdd)}
    located: set[tuple[RDD, int]] = set()

    def is_located(each: RDD, index: int) -> bool:
        if each.storage and blocks.holder(each.id, index) and (each.id, index) not in unnoticed:
            return True
        for shuffle in shuffles_of([each]):
            found = outputs.input_of(shuffle, index)
            return (
                bool(found and found.segments) and max(shuffle.maps, len(each.partitions)) < _LOCALITY_LIMIT
            )
        return not located.isdisjoint(each.parent_partitions(index))

    def look() -> None:
        for each, indexes in partitions.items():
            located.update([(each, index) for index in indexes if is_located(each, index)])

    backend.call(look)
    return [(rdd, index) in located for index in partitions[rdd]]


def _newest_blocks() -> set[tuple[int, int]]:
    """Spark looks up what is cached as a stage starts, so it has not yet seen what the last stage stored."""
    job = next((job for job in reversed(history.jobs) if not job.label), None)
    if not job or not job.stages or (started := job.stages[-1].start) is None:
        return set()
    return {(update.rdd_id, update.partition) for update in job.block_updates if update.time > started}

"""Which partitions of an RDD Spark would know to lie somewhere. coalesce() groups those differently."""

from collections.abc import Container

from emberglass_engine.cluster.backend import Backend
from emberglass_engine.history import history
from emberglass_engine.lineage.narrow import GroupDependency
from emberglass_engine.lineage.rdd import RDD, narrow_ancestry
from emberglass_engine.scheduler.stage import shuffles_of

_LOCALITY_LIMIT = 1000  # Spark does not look for the output of a shuffle with this many tasks on a side


def located_partitions(backend: Backend, rdd: RDD) -> list[bool]:
    blocks, outputs, unnoticed = backend.scheduler.blocks, backend.scheduler.outputs, _newest_blocks()
    # Parents come first, so an earlier coalesce has chosen its groups by the time that they are needed.
    sizes = {each: len(each.partitions) for each in narrow_ancestry(rdd)}
    located: dict[RDD, Container[int]] = {}

    def is_located(each: RDD, index: int) -> bool:
        if each.storage and blocks.holder(each.id, index) and (each.id, index) not in unnoticed:
            return True
        for shuffle in shuffles_of([each]):
            found = outputs.input_of(shuffle, index)
            return bool(found and found.segments) and max(shuffle.maps, sizes[each]) < _LOCALITY_LIMIT
        return any(part in located.get(parent, ()) for parent, part in each.parent_partitions(index))

    def look() -> None:
        for each, size in sizes.items():
            parents = each.dependencies
            if any(isinstance(dep, GroupDependency) and dep.grouping.is_located for dep in parents):
                located[each] = range(size)
            elif each.storage or shuffles_of([each]) or any(located.get(dep.rdd) for dep in parents):
                located[each] = {index for index in range(size) if is_located(each, index)}

    backend.call(look)
    return [index in located.get(rdd, ()) for index in range(sizes[rdd])]


def _newest_blocks() -> set[tuple[int, int]]:
    """Spark looks up what is cached as a stage starts, so it has not yet seen what the last stage stored."""
    job = next((job for job in reversed(history.jobs) if not job.label), None)
    if not job or not job.stages or (started := job.stages[-1].start) is None:
        return set()
    return {(update.rdd_id, update.partition) for update in job.block_updates if update.time > started}

"""Works out what one task reads: source splits, cached blocks and shuffle output."""

from collections.abc import Iterator, Mapping

from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.scheduler.block_tracker import BlockTracker
from emberglass_engine.scheduler.map_output_tracker import MapOutputTracker
from emberglass_engine.scheduler.stage import Stage, shuffles_of
from emberglass_engine.worker.protocol import CachedBlock, TaskInputs


def _reads(stage: Stage, partition: int, blocks: BlockTracker) -> Iterator[tuple[RDD, int, str | None]]:
    """Each partition that the task passes through, and who holds it. Nothing behind a cached one is read."""
    pending = [(stage.rdd, partition)]
    seen = set(pending)
    while pending:
        rdd, index = pending.pop()
        holder = rdd.preferred_locations(index, blocks.holder) if rdd.id in stage.persisted else None
        yield rdd, index, holder
        if holder is None:
            parents = [parent for parent in rdd.parent_partitions(index) if parent not in seen]
            seen.update(parents)
            pending += reversed(parents)


def preferred_worker(stage: Stage, partition: int, blocks: BlockTracker) -> str | None:
    holders = (holder for _, _, holder in _reads(stage, partition, blocks) if holder)
    return next(holders, None) if stage.persisted else None


def task_inputs(
    stage: Stage,
    partition: int,
    blocks: BlockTracker,
    outputs: MapOutputTracker,
    addresses: Mapping[str, str],
) -> TaskInputs:
    inputs = TaskInputs({}, {}, {}, {})
    for rdd, index, holder in _reads(stage, partition, blocks):
        if holder:
            inputs.cached[rdd.id, index] = CachedBlock(holder, addresses[holder])
            continue
        if fate := blocks.fate(rdd.id, index):
            inputs.gone[rdd.id, index] = fate
        if not rdd.dependencies:
            inputs.splits[rdd.id, index] = rdd.partitions[index]
        for shuffle in shuffles_of([rdd]):
            inputs.shuffles[shuffle.shuffle_id, index] = outputs.input_of(shuffle, index)
    return inputs

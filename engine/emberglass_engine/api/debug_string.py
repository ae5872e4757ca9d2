"""An RDD and its lineage as text, laid out as Spark's toDebugString is. The names and places are our own."""

from emberglass_engine.history import history
from emberglass_engine.host import host
from emberglass_engine.lineage.dependency import ShuffleDependency
from emberglass_engine.lineage.pipeline import PipelinedRDD
from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.lineage.shuffled import ShuffledRDD


def describe(rdd: RDD) -> str:
    kind = _kind(rdd) if rdd.twin_of is None else "PythonRDD"
    return f"{rdd.name + ' ' if rdd.name else ''}{kind}[{rdd.id}] {_origin(rdd)}"


def _kind(rdd: RDD) -> str:
    names = {PipelinedRDD: "PythonRDD", ShuffledRDD: "ShuffledRDD"}
    return next((name for family, name in names.items() if isinstance(rdd, family)), type(rdd).__name__)


def _origin(rdd: RDD) -> str:
    call = rdd.steps[-1].call
    place = f"{host.file_label(call.site.file)}:{call.site.line}" if call.site else "<unknown>"
    return f"at {call.operation} at {place}"


def debug_string(rdd: RDD) -> str:
    """A line per RDD, parents below. Each shuffle begins a new, indented stage with its partition count."""
    lines: list[str] = []
    pending = [(rdd, "", True, True)]
    while pending:
        current, margin, starts_stage, is_last = pending.pop()
        text = f"{describe(current)} [{current.storage.description if current.storage else ''}]"
        if starts_stage:
            count = f"({len(current.partitions)})"
            outer = margin.rstrip().removesuffix("|")
            head, below = (f"{outer}+-", outer + ("  " if is_last else "| ")) if lines else ("", "")
            lines.append(f"{head}{count} {text}")
            margin = below + (" " * ((len(count) - 1) // 2) + "|").ljust(len(count) + 1)
        else:
            lines.append(margin + text)
        lines += [f"{margin}    {kept}" for kept in _cached(current)]
        if current.twin_of is not None and not current.is_checkpointed:
            lines.append(f"{margin}{_kind(current)}[{current.twin_of}] {_origin(current)} []")
        pending += [
            (dependency.rdd, margin, isinstance(dependency, ShuffleDependency), position == 0)
            for position, dependency in enumerate(reversed(current.dependencies))
        ]
    return "\n".join(lines)


def _cached(rdd: RDD) -> list[str]:
    if not (cached := history.cached.get(rdd.id)):
        return []
    blocks = list(cached.blocks.values())
    memory, disk = sum(each.memory_bytes for each in blocks), sum(each.disk_bytes for each in blocks)
    return [f"CachedPartitions: {len(blocks)}; MemorySize: {_size(memory)}; DiskSize: {_size(disk)}"]


def _size(size: int) -> str:
    power = max(power for power in range(4) if power == 0 or size >= 2 * 1024**power)
    return f"{size / 1024**power:.1f} {('B', 'KiB', 'MiB', 'GiB')[power]}"

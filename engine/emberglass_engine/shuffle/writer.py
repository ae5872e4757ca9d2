"""The map side of a shuffle: one file per task, with a stretch of it for each reducer."""

from __future__ import annotations

from collections import Counter
from itertools import islice
from time import perf_counter
from typing import IO, TYPE_CHECKING, Any
from zlib import crc32

from emberglass_engine.events import ShuffleBlock, ShuffleWrite
from emberglass_engine.serializer import dumps, write_frame
from emberglass_engine.shuffle.block import MapStatus, scatter
from emberglass_engine.worker.blame import blaming
from emberglass_engine.worker.record_text import record_text

if TYPE_CHECKING:
    from emberglass_engine.lineage.dependency import ShuffleDependency
    from emberglass_engine.lineage.rdd import RDD
    from emberglass_engine.worker.task import Task


def write_shuffle(rdd: RDD, dependency: ShuffleDependency, task: Task) -> tuple[MapStatus, ShuffleWrite]:
    plan = task.load_plan(dependency.plan, dependency.step_id)
    partition = task.spec.partition
    path = task.temporary_file()
    segments: dict[int, list[tuple[int, int]]] = {}
    counts: Counter[int] = Counter()
    marks: list[Any] = []
    captured: list[str] = []
    checksum = 0
    with open(path, "wb") as file, blaming(dependency.step_id):
        for block, places in plan.map_side(rdd, partition, task, marks):
            started = perf_counter()
            captured += map(record_text, islice(plan.records(block), task.watch.first - len(captured)))
            for reducer, part in scatter(block, places).items():
                data = dumps(tuple(part))
                checksum = crc32(data, checksum ^ int(reducer))
                segments.setdefault(int(reducer), []).append(_write(file, data))
                counts[reducer] += plan.size(part)
            task.shuffle_write_seconds += perf_counter() - started
        task.close_iterators()
        meter = task.watch.meter_of(rdd, partition)
        marks_at = _write(file, dumps((meter.step, partition, marks))) if meter.saw_all else None
    task.keep(path)
    blocks = tuple(
        ShuffleBlock(reducer, counts[reducer], sum(end - start for start, end in stretches))
        for reducer, stretches in sorted(segments.items())
    )
    size = sum(block.size for block in blocks)
    write = ShuffleWrite(meter.count, counts.total(), size, plan.combines, blocks, tuple(captured))
    return MapStatus(task.worker, path, segments, marks_at, checksum), write


def _write(file: IO[bytes], data: bytes) -> tuple[int, int]:
    start = file.tell()
    return start, start + write_frame(file, data)

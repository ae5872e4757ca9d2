"""The reduce side of a shuffle: fetches this partition's blocks from the files of all the map tasks."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any

from emberglass_engine.serializer import read_frames
from emberglass_engine.shuffle.block import Block, Segment
from emberglass_engine.shuffle.marks import Marks
from emberglass_engine.worker.blame import FetchFailed

if TYPE_CHECKING:
    from emberglass_engine.lineage.dependency import ShuffleDependency
    from emberglass_engine.worker.task import Task


class ShuffleReader:
    def __init__(self, dependency: ShuffleDependency, partition: int, task: Task) -> None:
        found = task.inputs.shuffles[dependency.shuffle_id, partition]
        if found is None:
            raise FetchFailed
        self._input, self._shuffle_id, self._task = found, dependency.shuffle_id, task

    def blocks(self) -> Iterator[Block]:
        for segment in self._input.segments:
            started = perf_counter()
            block = Block(*self._load(segment))
            self._task.shuffle_read_seconds += perf_counter() - started
            self._task.shuffle_read_bytes += segment.end - segment.start
            yield block

    def marks(self) -> Marks:
        return Marks(None if self._input.marks is None else map(self._load, self._input.marks))

    def _load(self, segment: Segment) -> Any:
        try:
            (data,) = read_frames(*segment)
        except (FileNotFoundError, EOFError):
            raise FetchFailed(map_output=(self._shuffle_id, segment.path)) from None
        return pickle.loads(data)

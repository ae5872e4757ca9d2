"""Knows where each map task's output is. It outlives jobs, which is why a later job can skip a stage."""

from collections import defaultdict
from collections.abc import Callable

from emberglass_engine.lineage.dependency import ShuffleDependency
from emberglass_engine.shuffle.block import MapStatus, Segment, ShuffleInput

_Index = tuple[dict[int, list[Segment]], list[Segment] | None]


class MapOutputTracker:
    def __init__(self) -> None:
        self._statuses: dict[int, dict[int, MapStatus]] = {}  # by shuffle id, then map partition
        self._indexes: dict[int, _Index] = {}

    def register(self, shuffle_id: int, partition: int, status: MapStatus) -> None:
        self._statuses.setdefault(shuffle_id, {})[partition] = status
        self._indexes.pop(shuffle_id, None)

    def is_complete(self, shuffle: ShuffleDependency) -> bool:
        return len(self._statuses.get(shuffle.shuffle_id, ())) == shuffle.maps

    def missing(self, shuffle: ShuffleDependency) -> set[int]:
        return set(range(shuffle.maps)).difference(self._statuses.get(shuffle.shuffle_id, ()))

    def input_of(self, shuffle: ShuffleDependency, reducer: int) -> ShuffleInput | None:
        if not self.is_complete(shuffle):
            return None
        if shuffle.shuffle_id not in self._indexes:
            self._indexes[shuffle.shuffle_id] = _by_reducer(self._statuses.get(shuffle.shuffle_id, {}))
        segments, marks = self._indexes[shuffle.shuffle_id]
        return ShuffleInput(segments.get(reducer, []), marks)

    def forget(self, shuffle_id: int, which: Callable[[MapStatus], bool] = lambda status: True) -> list[str]:
        """Returns the files that are no longer needed."""
        statuses = self._statuses.get(shuffle_id, {})
        paths = [
            statuses.pop(partition).path for partition, status in list(statuses.items()) if which(status)
        ]
        self._indexes.pop(shuffle_id, None)
        if not statuses:
            self._statuses.pop(shuffle_id, None)
        return paths

    def forget_worker(self, worker: str) -> None:
        for shuffle_id in list(self._statuses):
            self.forget(shuffle_id, lambda status: status.worker == worker)


def _by_reducer(statuses: dict[int, MapStatus]) -> _Index:
    segments: dict[int, list[Segment]] = defaultdict(list)
    marks = []
    for _, status in sorted(statuses.items()):
        for reducer, stretches in status.segments.items():
            segments[reducer] += [Segment(status.path, *stretch) for stretch in stretches]
        if status.marks:
            marks.append(Segment(status.path, *status.marks))
    return segments, marks if len(marks) == len(statuses) else None

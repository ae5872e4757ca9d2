"""The values of a key that has too many to hold in memory."""

from collections.abc import Iterator
from typing import Any, Self

from emberglass_engine.serializer import dump_records, load_records, read_frames, write_frame


class DiskList:
    """Grows with `+=`, and can be looped over any number of times until its task ends."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.size = self._length = 0

    def __iadd__(self, values: list[Any]) -> Self:
        with open(self.path, "ab") as file:
            self.size += sum(write_frame(file, batch) for batch in dump_records(values))
        self._length += len(values)
        return self

    def __iter__(self) -> Iterator[Any]:
        return load_records(read_frames(self.path))

    def __len__(self) -> int:
        return self._length

    def __contains__(self, value: object) -> bool:
        return value in iter(self)

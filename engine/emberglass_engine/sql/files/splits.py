"""Files are cut into splits, and splits are packed into partitions.

The cuts and their order are Spark's, since they decide the order of the rows.
"""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from emberglass_engine.storage.paths import CODECS

OPEN_COST = 4 << 20
MAX_PARTITION_BYTES = 128 << 20


@dataclass(frozen=True)
class Split:
    path: Path
    start: int
    end: int
    # What the folders above the file say, as in year=2024/: one text or None per partition column.
    folder_values: tuple[str | None, ...] = ()
    # An RDD's partition, kept as an Arrow stream of strings, where a record may hold a line break.
    from_rdd: bool = False

    @property
    def size(self) -> int:
        return self.end - self.start


Partition = list[Split]


class UnreadableFileError(Exception):
    pass


@contextmanager
def reading(split: Split) -> Iterator[None]:
    """Names the file in an error, since a folder may hold thousands."""
    try:
        yield
    except FileNotFoundError:
        raise UnreadableFileError(
            f"[FAILED_READ_FILE.FILE_NOT_EXIST] {split.path} was moved, deleted or overwritten after this "
            "DataFrame was made. Read the path again."
        ) from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise UnreadableFileError(f"[FAILED_READ_FILE] Cannot read {split.path}: {error}") from None


def plan_partitions(
    files: Sequence[Split], splittable: bool, cores: int, limit: int = MAX_PARTITION_BYTES
) -> list[Partition]:
    """Largest first, each partition filled until the next split would not fit."""
    target = min(limit, max(OPEN_COST, sum(file.size + OPEN_COST for file in files) // cores))
    splits = []
    for file in files:
        if file.size > target and splittable and file.path.suffix not in CODECS:
            starts = range(0, file.size, target)
            splits += [replace(file, start=at, end=min(at + target, file.end)) for at in starts]
        elif file.size:
            splits.append(file)
    partitions: list[Partition] = []
    filled = 0
    for split in sorted(splits, key=lambda split: -split.size):
        if not partitions or filled + split.size > target:
            partitions.append([])
            filled = 0
        partitions[-1].append(split)
        filled += split.size + OPEN_COST
    return partitions

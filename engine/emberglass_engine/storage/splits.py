"""Cuts input files into partitions by the same arithmetic as Hadoop, whose readers Spark uses."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from emberglass_engine.worker.blame import Explained

_BLOCK = 32 << 20  # of Hadoop's local file system
_SLOP = 1.1  # a last piece may be this much larger, rather than leave a tiny one
_OPEN_COST = 4 << 20
_LARGEST_GROUP = 128 << 20


class FileSplit(NamedTuple):
    path: str
    start: int
    end: int


def damaged(path: str) -> Explained:
    return Explained(f"{path} is cut short or damaged. Download or make it again.")


def split_files(
    files: Sequence[Path], min_partitions: int, multiple_of: int = 1, at_least: int = 1
) -> list[FileSplit]:
    sizes = [file.stat().st_size for file in files]
    goal = min(max(sum(sizes) // max(min_partitions, 1), at_least), _BLOCK)
    goal = max(goal // multiple_of, 1) * multiple_of
    splits = []
    for file, size in zip(files, sizes, strict=True):
        start = 0
        while file.suffix != ".gz" and (size - start) / goal > _SLOP:
            splits.append(FileSplit(str(file), start, start + goal))
            start += goal
        if start < size:
            splits.append(FileSplit(str(file), start, size))
    return splits


def group_text_files(files: Sequence[Path], min_partitions: int) -> list[list[str]]:
    sizes = [file.stat().st_size for file in files]
    return _group(files, sizes, -(-sum(sizes) // max(min_partitions, 1)))


def group_binary_files(files: Sequence[Path], parallelism: int) -> list[list[str]]:
    sizes = [file.stat().st_size for file in files]
    per_core = (sum(sizes) + _OPEN_COST * len(sizes)) // parallelism
    return _group(files, sizes, min(_LARGEST_GROUP, max(_OPEN_COST, per_core)))


def _group(files: Sequence[Path], sizes: Sequence[int], enough: int) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    held = 0
    for file, size in zip(files, sizes, strict=True):
        groups[-1].append(str(file))
        if 0 < enough <= (held := held + size):
            groups.append([])
            held = 0
    return [group for group in groups if group]

"""Reads part of a bzip2 file. Its blocks are compressed apart, so each task can take its own.

A block begins with a 48-bit mark, at any bit of a byte, and belongs to the split in which that mark begins.
"""

import bz2
import mmap
from collections.abc import Iterator

from emberglass_engine.storage.splits import damaged
from emberglass_engine.worker.blame import Explained

HEADER_BYTES = 4

_BLOCK_MARK, _END_MARK, _MARK_BITS, _CHECKSUM_BITS = 0x314159265359, 0x177245385090, 48, 32
_MARKS = (_BLOCK_MARK, _END_MARK)
_WINDOW = 1 << 20


def read_blocks(path: str, start: int) -> Iterator[tuple[int, bytes]]:
    """The byte at which each block from `start` on begins, and its contents."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:3] != b"BZh":
            raise Explained(f"{path} is not a bzip2 file, though its name says so.")
        _check_stream(data, 0, path)
        opened = None
        for bit, mark in _marks(data, start):
            if opened is not None:
                # The mark's bits can also turn up by chance inside a block, which then goes on.
                if (contents := _decompress(data, opened, bit)) is None:
                    if bit - opened > 8 * 2 * _WINDOW:
                        break
                    continue
                yield opened // 8, contents
            opened = bit if mark == _BLOCK_MARK else None
            if mark == _END_MARK:
                _check_stream(data, -(-(bit + _MARK_BITS + _CHECKSUM_BITS) // 8), path)
        if opened is not None:
            raise damaged(path)


def _check_stream(data: mmap.mmap, start: int, path: str) -> None:
    """A file may hold several streams. Were the first mark of one damaged, no task would miss its block."""
    first = 8 * (start + HEADER_BYTES)
    if data[start : start + 3] == b"BZh" and _bits(data, first, first + _MARK_BITS) not in _MARKS:
        raise damaged(path)


def _marks(data: mmap.mmap, start: int) -> Iterator[tuple[int, int]]:
    for low in range(start, len(data), _WINDOW):
        found = []
        for mark in _MARKS:
            for shift in range(8):
                whole_bytes = (mark << 8 - shift).to_bytes(7)[1:6]
                at = low
                while (at := data.find(whole_bytes, at + 1, low + _WINDOW + len(whole_bytes))) >= 0:
                    if _bits(data, bit := 8 * (at - 1) + shift, bit + _MARK_BITS) == mark:
                        found.append((bit, mark))
        yield from sorted(found)


def _bits(data: mmap.mmap, start: int, end: int) -> int:
    return int.from_bytes(data[start // 8 : -(-end // 8)]) >> -end % 8 & (1 << end - start) - 1


def _decompress(data: mmap.mmap, start: int, end: int) -> bytes | None:
    """Makes the block a file of its own, whose checksum is then the block's."""
    checksum = _bits(data, start + _MARK_BITS, start + _MARK_BITS + _CHECKSUM_BITS)
    stream = (_bits(data, start, end) << _MARK_BITS | _END_MARK) << _CHECKSUM_BITS | checksum
    length = end - start + _MARK_BITS + _CHECKSUM_BITS
    try:
        return bz2.decompress(b"BZh9" + (stream << -length % 8).to_bytes(-(-length // 8)))
    except (OSError, ValueError):
        return None

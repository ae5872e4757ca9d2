"""A partition is read a block of records at a time.

Each call of Arrow has a fixed cost, so small files share a block, and each record remembers its split.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from emberglass_engine.sql.files.splits import Partition, Split, reading
from emberglass_engine.storage.paths import CODECS, open_binary
from emberglass_engine.storage.readers import decode_as_java

T = TypeVar("T")
# For each record or row, the place of its split in the partition.
Owners = NDArray[np.intp]

BLOCK_BYTES = 2 << 20
BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True)
class Block:
    texts: pa.Array
    owners: Owners

    def __len__(self) -> int:
        return len(self.texts)

    def without(self, unwanted: Any) -> "Block":
        if not (unwanted := np.asarray(unwanted)).any():
            return self
        kept = np.flatnonzero(~unwanted)
        if len(kept) and kept[-1] - kept[0] < len(kept):
            run = slice(kept[0], kept[-1] + 1)
            return Block(self.texts[run], self.owners[run])
        return Block(self.texts.take(kept), self.owners[kept])

    def cut(self, line_end: str | bytes) -> "Block":
        """The lines of each text."""
        lists = pc.split_pattern(self.texts, line_end)
        lines, ends = lists.flatten(), lists.offsets.to_numpy()
        after_last = np.zeros(len(lines), bool)
        after_last[ends[1:] - 1] = np.asarray(pc.binary_length(lines))[ends[1:] - 1] == 0
        return Block(lines, np.repeat(self.owners, np.diff(ends))).without(after_last)

    def decoded(self, encoding: str = "utf-8") -> "Block":
        """Bytes that the encoding does not have become U+FFFD."""
        return Block(_decoded(self.texts, encoding), self.owners)


def line_blocks(
    partition: Partition, encoding: str = "utf-8", separator: str | None = None, size: int = BLOCK_BYTES
) -> Iterator[Block]:
    if partition[0].from_rdd:
        yield from array_blocks(partition, _saved_records, size)
        return
    line_end = separator.encode(encoding) if separator else None
    for block in byte_blocks(partition, line_end, size):
        if encoding.startswith(("utf-16", "utf-32")):
            # Spark cuts the bytes into lines before it decodes them, which garbles these encodings.
            yield block.cut(line_end or b"\n").decoded(encoding)
        else:
            yield block.decoded(encoding).cut(separator or "\n")


def byte_blocks(partition: Partition, line_end: bytes | None, size: int = BLOCK_BYTES) -> Iterator[Block]:
    """Each text is many whole lines. With no `line_end` given, CR and CRLF become LF."""

    def read(split: Split) -> Iterator[bytes]:
        for data in _whole_lines(split, line_end, size):
            has_returns = line_end is None and b"\r" in data
            yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if has_returns else data

    for owners, texts in _gathered(partition, read, len, size):
        yield Block(pa.array(texts, pa.binary()), owners)


def file_blocks(partition: Partition, size: int = BLOCK_BYTES) -> Iterator[Block]:
    """Each text is the bytes of a whole file."""

    def read(split: Split) -> list[bytes]:
        with open_binary(split.path) as file:
            return [file.read()]

    for owners, texts in _gathered(partition, read, len, size):
        yield Block(pa.array(texts, pa.binary()), owners)


def array_blocks(
    partition: Partition, read: Callable[[Split], Iterable[pa.Array]], size: int = BLOCK_BYTES
) -> Iterator[Block]:
    """Given how to read a split as arrays of records."""
    for owners, arrays in _gathered(partition, read, lambda array: array.nbytes, size):
        texts = pa.concat_arrays(arrays) if len(arrays) > 1 else arrays[0]
        yield Block(texts, np.repeat(owners, list(map(len, arrays))))


def save_records(stem: Path, index: int, records: Iterable[object]) -> Iterator[Split]:
    """Run by a worker: one partition of an RDD becomes a split."""
    path, records = stem.with_name(f"{stem.name}-{index}.arrow"), iter(records)
    schema = pa.schema({"value": pa.string()})
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, schema) as stream:
        while block := list(islice(records, 20_000)):
            texts = [
                text.decode(errors="replace") if isinstance(text, bytes) else str(text) for text in block
            ]
            stream.write(pa.record_batch([texts], schema=schema))
    yield Split(path, 0, path.stat().st_size, from_rdd=True)


def _saved_records(split: Split) -> Iterator[pa.Array]:
    with pa.OSFile(str(split.path)) as file:
        yield from (batch.column(0) for batch in pa.ipc.open_stream(file))


def _gathered(
    partition: Partition, read: Callable[[Split], Iterable[T]], size_of: Callable[[T], int], size: int
) -> Iterator[tuple[Owners, list[T]]]:
    owners, pieces, held = [], [], 0
    for owner, split in enumerate(partition):
        with reading(split):
            for piece in read(split):
                owners.append(owner)
                pieces.append(piece)
                if (held := held + size_of(piece)) >= size // 2:
                    yield np.array(owners, np.intp), pieces
                    owners, pieces, held = [], [], 0
    if pieces:
        yield np.array(owners, np.intp), pieces


def _whole_lines(split: Split, line_end: bytes | None, size: int) -> Iterator[bytes]:
    """The lines that belong to a split, without a UTF-8 byte order mark."""
    with open_binary(split.path) as file:
        left = float("inf")
        if split.path.suffix not in CODECS:
            start = _next_line(file, split.start, line_end) if split.start else 0
            left = _next_line(file, split.end, line_end) - start
            file.seek(start)
        pending, first = b"", split.start == 0
        while left > 0 and (data := file.read(int(min(left, max(size, len(pending)))))):
            left -= len(data)
            data, first = data.removeprefix(BOM) if first else data, False
            if cut := _after_last_line(data, line_end):
                yield pending + memoryview(data)[:cut]
                pending = data[cut:]
            else:
                pending += data
        if pending:
            yield pending


def _decoded(texts: pa.Array, encoding: str) -> pa.Array:
    if encoding == "utf-8":
        try:
            return texts.cast(pa.string())
        except pa.ArrowInvalid:
            return pa.array(map(decode_as_java, texts.to_pylist()), pa.string())
    # Java takes UTF-16 and UTF-32 with no byte order mark as big-endian, and Python as the machine's order.
    unmarked = f"{encoding}-be" if encoding in ("utf-16", "utf-32") else encoding
    return pa.array(
        [
            text.decode(encoding if text.startswith((b"\xff\xfe", b"\xfe\xff")) else unmarked, "replace")
            for text in texts.to_pylist()
        ],
        pa.string(),
    )


def _next_line(file: IO[bytes], offset: int, line_end: bytes | None) -> int:
    """Where the first line starts after `offset`. The line that is under way belongs to the split before."""
    ending = re.compile(re.escape(line_end) if line_end else rb"\r\n?|\n")
    file.seek(offset)
    seen = b""
    while data := file.read(max(1 << 16, len(seen))):
        seen += data
        if (found := ending.search(seen)) and found.end() < len(seen):
            return offset + found.end()
    return offset + len(seen)


def _after_last_line(data: bytes, line_end: bytes | None) -> int:
    if line_end:
        return at + len(line_end) if (at := data.rfind(line_end)) >= 0 else 0
    # A CR at the very end may be half of a CRLF.
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1

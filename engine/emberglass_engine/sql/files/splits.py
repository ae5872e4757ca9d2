"""Files are cut into splits, splits are packed into partitions, and a split is read a block at a time.

The cuts and their order are Spark's, since they decide the order of the rows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from emberglass_engine.storage.paths import CODECS, open_binary
from emberglass_engine.storage.readers import decode_as_java

BLOCK_BYTES = 2 << 20
BOM = b"\xef\xbb\xbf"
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


def plan_partitions(
    files: Sequence[Split], splittable: bool, cores: int, limit: int = MAX_PARTITION_BYTES
) -> list[Partition]:
    """Largest first, each partition filled until the next split would not fit."""
    target = min(limit, max(OPEN_COST, sum(file.size + OPEN_COST for file in files) // cores))
    splits = []
    for file in files:
        step = target if splittable and file.path.suffix not in CODECS else max(file.size, 1)
        splits += [replace(file, start=at, end=min(at + step, file.end)) for at in range(0, file.size, step)]
    partitions: list[Partition] = []
    filled = 0
    for split in sorted(splits, key=lambda split: -split.size):
        if not partitions or filled + split.size > target:
            partitions.append([])
            filled = 0
        partitions[-1].append(split)
        filled += split.size + OPEN_COST
    return partitions


def byte_blocks(split: Split, line_end: bytes | None, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """The lines that belong to a split, in blocks of whole lines, without a UTF-8 byte order mark.

    With no `line_end` given, CR and CRLF become LF.
    """
    for block in _raw_blocks(split, line_end, size):
        has_returns = line_end is None and b"\r" in block
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if has_returns else block


def _raw_blocks(split: Split, line_end: bytes | None, size: int) -> Iterator[bytes]:
    with open_binary(split.path) as file:
        left = float("inf")
        if split.path.suffix not in CODECS:
            start = _next_line(file, split.start, line_end) if split.start else 0
            left = _next_line(file, split.end, line_end) - start
            file.seek(start)
        pending, first = b"", split.start == 0
        while left > 0 and (data := file.read(int(min(left, max(size, len(pending)))))):
            left -= len(data)
            pending += data.removeprefix(BOM) if first else data
            first = False
            if cut := _after_last_line(pending, line_end):
                yield pending[:cut]
                pending = pending[cut:]
        if pending:
            yield pending


def line_blocks(
    split: Split, encoding: str = "utf-8", separator: str | None = None, size: int = BLOCK_BYTES
) -> Iterator[pa.Array]:
    """A split as arrays of lines. Bytes that the encoding does not have become U+FFFD."""
    if split.from_rdd:
        with pa.OSFile(str(split.path)) as file:
            yield from (batch.column(0) for batch in pa.ipc.open_stream(file))
        return
    line_end = separator.encode(encoding) if separator else None
    for block in byte_blocks(split, line_end, size):
        whole = pa.array([block], pa.binary())
        if encoding.startswith(("utf-16", "utf-32")):
            # Spark cuts the bytes into lines before it decodes them, which garbles these encodings.
            yield decoded(split_lines(whole, line_end or b"\n"), encoding)
        else:
            yield split_lines(decoded(whole, encoding), separator or "\n")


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


def split_lines(block: pa.Array, line_end: str | bytes) -> pa.Array:
    lines = pc.split_pattern(block, line_end).flatten()
    return lines if lines[-1].as_py() else lines[:-1]


def gathered(blocks: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Small blocks put together, since each call of Arrow has a fixed cost."""
    held, size = [], 0
    for block in blocks:
        held.append(block)
        if (size := size + block.nbytes) >= BLOCK_BYTES // 2:
            yield pa.concat_arrays(held) if len(held) > 1 else block
            held, size = [], 0
    if held:
        yield pa.concat_arrays(held)


def decoded(texts: pa.Array, encoding: str = "utf-8") -> pa.Array:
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


def joined(lines: pa.Array, line_end: str = "\n") -> bytes:
    whole = pa.ListArray.from_arrays([0, len(lines)], lines)
    return bytes(pc.binary_join(whole, line_end)[0].as_buffer())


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

"""Writes one partition to its part file. These run in workers."""

import os
from collections.abc import Iterator
from typing import Any

from emberglass_engine.serializer import batches_of, dump_records, load_records, read_frames, write_frame
from emberglass_engine.storage.paths import open_binary
from emberglass_engine.storage.readers import decode_as_java


def part_path(folder: str, index: int) -> str:
    return os.path.join(folder, f"part-{index:05}")


def write_text(folder: str, suffix: str, index: int, records: Iterator[Any]) -> tuple[()]:
    with open_binary(part_path(folder, index) + suffix, "wb") as file:
        for lines in batches_of(
            (record if type(record) is str else _text(record) for record in records), 1024
        ):
            lines.append("")
            file.write("\n".join(lines).encode())
    return ()


def _text(record: Any) -> str:
    if isinstance(record, bytes):
        return decode_as_java(record)
    return record if isinstance(record, str) else str(record)


def write_checkpoint(folder: str, index: int, records: Iterator[Any]) -> tuple[()]:
    with open(part_path(folder, index), "wb") as file:
        for batch in dump_records(records):
            write_frame(file, batch)
    return ()


def read_checkpoint(path: str) -> Iterator[Any]:
    return load_records(read_frames(path))

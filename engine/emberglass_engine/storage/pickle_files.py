"""The files of saveAsPickleFile, in Spark's own format, so that either engine reads the other's.

A file is a Hadoop SequenceFile: a header, then entries, with a random marker about every 100 kB at which a
partition can begin. An entry is a Java-serialized array of up to ten pickles, each a list of records.
"""

import io
import mmap
import os
import pickle
import pkgutil
import struct
from collections.abc import Iterator
from typing import Any

import cloudpickle

from emberglass_engine.lineage.rdd import in_batches
from emberglass_engine.serializer import batches_of
from emberglass_engine.shuffle.result_iterable import ResultIterable
from emberglass_engine.storage.splits import FileSplit, damaged
from emberglass_engine.storage.writers import part_path
from emberglass_engine.worker.blame import Explained

MARKER_INTERVAL = 102_400

_INT = struct.Struct(">i")
_ENTRY = struct.Struct(">iii")  # the lengths of the entry, of its empty key, and of its value
_HEADER = b"SEQ\x06\x21org.apache.hadoop.io.NullWritable\x22org.apache.hadoop.io.BytesWritable" + bytes(6)
_MARKER_FOLLOWS, _MARKER_SIZE = _INT.pack(-1), 16
# How Java's serialization begins an array of byte arrays, the first byte array, and each later one.
_ARRAYS = bytes.fromhex("aced0005 7572 0003 5b5b42 4bfd19156767db37 0200007870")
_FIRST_ARRAY = bytes.fromhex("7572 0002 5b42 acf317f8060854e0 0200007870")
_LATER_ARRAY = bytes.fromhex("7571 007e0002")
_ARRAYS_PER_ENTRY = 10


class _PortablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Names a group's class as PySpark does, so that reading the file does not need Emberglass."""

    def reducer_override(self, value: object) -> Any:
        if value is ResultIterable:
            return pkgutil.resolve_name, ("pyspark.resultiterable:ResultIterable",)
        return super().reducer_override(value)


def write_pickles(folder: str, batch_size: int, index: int, records: Iterator[Any]) -> tuple[()]:
    marker = os.urandom(_MARKER_SIZE)
    with open(part_path(folder, index), "wb") as file:
        file.write(_HEADER + marker)
        marked_at = 0
        for pickles in batches_of(map(_pickled, in_batches(records, batch_size)), _ARRAYS_PER_ENTRY):
            if file.tell() >= marked_at + MARKER_INTERVAL:
                file.write(_MARKER_FOLLOWS + marker)
                marked_at = file.tell()
            arrays = _LATER_ARRAY.join(_INT.pack(len(data)) + data for data in pickles)
            value = _ARRAYS + _INT.pack(len(pickles)) + _FIRST_ARRAY + arrays
            file.write(_ENTRY.pack(_INT.size + len(value), 0, len(value)) + value)
    return ()


def _pickled(batch: list[Any]) -> bytes:
    file = io.BytesIO()
    _PortablePickler(file, protocol=5).dump(batch)
    return file.getvalue()


def read_pickles(split: FileSplit) -> Iterator[list[Any]]:
    """The batches from the split's first marker to the first marker after its end."""
    with open(split.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[: len(_HEADER)] != _HEADER:
            raise Explained(
                f"{split.path} was not written by saveAsPickleFile(). "
                "Read a file from pickle.dump() with pickle.load(), and text with textFile()."
            )
        position = len(_HEADER) + _MARKER_SIZE
        marker = _MARKER_FOLLOWS + data[len(_HEADER) : position]
        end = _next_marker(data, marker, split.end)
        position = _next_marker(data, marker, split.start) if split.start else position
        while position < end:
            if data[position : position + len(marker)] == marker:
                position += len(marker)
                continue
            try:
                pickles, position = _entry(data, position)
            except (struct.error, ValueError):
                raise damaged(split.path) from None
            yield from map(pickle.loads, pickles)


def _next_marker(data: mmap.mmap, marker: bytes, start: int) -> int:
    found = data.find(marker, start)
    return len(data) if found < 0 else found


def _entry(data: mmap.mmap, position: int) -> tuple[list[bytes], int]:
    """The pickles of the entry at this position, and where the next one is."""
    *_, length = _ENTRY.unpack_from(data, position)
    position += _ENTRY.size
    value = data[position : position + length]
    pickles = []
    # The outer array's class depends on how the RDD was made, so it is passed over.
    start = value.index(_FIRST_ARRAY) + len(_FIRST_ARRAY)
    for _ in range(_INT.unpack_from(value, start - len(_FIRST_ARRAY) - _INT.size)[0]):
        end = start + _INT.size + _INT.unpack_from(value, start)[0]
        pickles.append(value[start + _INT.size : end])
        start = end + len(_LATER_ARRAY)
    if start - len(_LATER_ARRAY) != length or len(value) != length:
        raise ValueError
    return pickles, position + length

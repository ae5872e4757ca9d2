"""Turns records into bytes, a batch at a time, and frames those bytes in files and pipes."""

import gc
import io
import marshal
import pickle
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from types import CodeType
from typing import IO, Any

import cloudpickle

_LENGTH = struct.Struct("<Q")
_BATCH_BYTES = 1 << 16


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle, so that lambdas and a notebook's own classes can travel."""

    # cloudpickle drops a function's file name, without which an error could not show the user's line.
    dispatch_table = cloudpickle.Pickler.dispatch_table.new_child(
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))}
    )


def dump(value: object, file: IO[bytes]) -> None:
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)


def dumps(value: object) -> bytes:
    file = io.BytesIO()
    dump(value, file)
    return file.getvalue()


def pickled_batches(records: Iterable[Any]) -> Iterator[tuple[list[Any], bytes]]:
    """Batches with their pickles. The batch size doubles until a pickle reaches 64 kB, as in PySpark."""
    records, size = iter(records), 1
    while batch := list(islice(records, size)):
        data = dumps(batch)
        yield batch, data
        if len(data) < _BATCH_BYTES:
            size *= 2
        elif len(data) > 10 * _BATCH_BYTES:
            size = max(size // 2, 1)


def dump_records(records: Iterable[Any]) -> Iterator[bytes]:
    return (data for _, data in pickled_batches(records))


def load_records(batches: Iterable[bytes]) -> Iterator[Any]:
    return chain.from_iterable(map(pickle.loads, batches))


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Collecting again and again while millions of live objects arrive would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def batches_of(records: Iterable[Any], size: int) -> Iterator[list[Any]]:
    records = iter(records)
    return iter(lambda: list(islice(records, size)), [])


def write_frame(file: IO[bytes], data: bytes) -> int:
    """Returns the number of bytes written."""
    return file.write(_LENGTH.pack(len(data))) + file.write(data)


def read_frame(file: IO[bytes]) -> bytes:
    """Raises EOFError at the end, and for a frame that was cut short."""
    header = file.read(_LENGTH.size)
    if len(header) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        if len(data := file.read(length)) == length:
            return data
    raise EOFError


def read_frames(path: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    with open(path, "rb") as file:
        end = file.seek(0, 2) if end is None else end
        file.seek(start)
        while file.tell() < end:
            yield read_frame(file)

"""Reads the streams of Spark's four codecs, and gzip, a block at a time.

The JVM's LZ4, Snappy and LZF libraries each frame their blocks in a way of their own, which no Python
library reads. A stream that was cut short ends at its last whole block.
"""

import gzip
import io
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

Reader = io.BufferedReader
_CHUNK = 1 << 20
_LARGEST_BLOCK = 1 << 26  # Spark's are 32 kB
_SNAPPY = b"\x82SNAPPY\x00"


class Damaged(Exception):
    """The compressed data makes no sense from here on."""


def chunks(file: Reader) -> Iterator[bytes]:
    """The content of the file, whose first bytes say how it is compressed."""
    head = file.peek(8)
    read = next((read for magic, read in _CODECS.items() if head.startswith(magic)), _plain)
    with suppress(EOFError):
        yield from read(file)


def _plain(file: Reader) -> Iterator[bytes]:
    return iter(partial(file.read, _CHUNK), b"")


def _gzip(file: Reader) -> Iterator[bytes]:
    try:
        yield from iter(partial(gzip.GzipFile(fileobj=file).read1, _CHUNK), b"")
    except (gzip.BadGzipFile, zlib.error) as error:
        raise Damaged from error


def _zstd(file: Reader) -> Iterator[bytes]:
    import zstandard

    try:
        reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        yield from iter(partial(reader.read1, _CHUNK), b"")
    except zstandard.ZstdError as error:
        raise Damaged from error


def _lz4(file: Reader) -> Iterator[bytes]:
    while True:
        magic, method, packed, size, _checksum = struct.unpack("<8sBIII", _exactly(file, 21))
        if magic != b"LZ4Block":
            raise Damaged
        block = _exactly(file, packed)
        yield block if method & 0x10 else _with_arrow(block, size, "lz4_raw")


def _snappy(file: Reader) -> Iterator[bytes]:
    while True:
        if (length := _exactly(file, 4)) == _SNAPPY[:4]:
            _exactly(file, 12)  # the rest of a header
            continue
        block, size = _exactly(file, int.from_bytes(length)), 0
        for index, byte in enumerate(block[:5]):  # a block opens with its size, seven bits to a byte
            size |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                break
        yield _with_arrow(block, size, "snappy")


def _lzf(file: Reader) -> Iterator[bytes]:
    while True:
        magic, compressed, length = struct.unpack(">2s?H", _exactly(file, 5))
        if magic != b"ZV":
            raise Damaged
        yield _expand_lzf(_exactly(file, length + 2)[2:]) if compressed else _exactly(file, length)


def _expand_lzf(block: bytes) -> bytes:
    """Each control byte is followed by a run of literal bytes, or says where to copy earlier ones from."""
    out, at = bytearray(), 0
    try:
        while at < len(block):
            control = block[at]
            if control < 32:
                out += block[at + 1 : at + control + 2]
                at += control + 2
                continue
            length = (control >> 5) + 2
            if length == 9:
                at += 1
                length += block[at]
            distance = ((control & 31) << 8) + block[at + 1] + 1
            if distance > len(out):
                raise Damaged
            source = out[len(out) - distance : len(out) - distance + length]
            out += source if distance >= length else (source * (length // distance + 1))[:length]
            at += 2
    except IndexError:
        raise Damaged from None
    return bytes(out)


def _with_arrow(block: bytes, size: int, codec: str) -> bytes:
    import pyarrow

    if size > _LARGEST_BLOCK:
        raise Damaged
    try:
        return bytes(pyarrow.decompress(block, size, codec, asbytes=True))
    except OSError as error:
        raise Damaged from error


def _exactly(file: Reader, size: int) -> bytes:
    if size > _LARGEST_BLOCK:
        raise Damaged
    if len(data := file.read(size)) < size:
        raise EOFError
    return data


_CODECS: dict[bytes, Callable[[Reader], Iterator[bytes]]] = {
    b"\x28\xb5\x2f\xfd": _zstd,
    b"LZ4Block": _lz4,
    _SNAPPY: _snappy,
    b"ZV": _lzf,
    b"\x1f\x8b": _gzip,
}

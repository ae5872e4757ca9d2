"""Reads one partition's share of the input files. These run in workers."""

import codecs
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

from emberglass_engine.storage.paths import open_binary
from emberglass_engine.storage.splits import FileSplit, damaged
from emberglass_engine.worker import state
from emberglass_engine.worker.blame import Explained

_CHUNK = 1 << 18
_LINE_END = re.compile(rb"\r\n?|\n")
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")


def read_lines(use_unicode: bool, split: FileSplit) -> Iterator[Any]:
    """Lines end at LF, CRLF or CR. A line belongs to the split in which the line before it ends."""
    return chain.from_iterable(_lines(data, use_unicode, split.path) for data in _whole_lines(split))


def _whole_lines(split: FileSplit) -> Iterator[bytes]:
    """Chunks that end where a line does."""
    chunks = _bzip2_chunks(split) if split.path.endswith(".bz2") else _chunks(split)
    if split.start == 0:
        chunks = chain([next(chunks, b"").removeprefix(codecs.BOM_UTF8)], chunks)
    unfinished: list[bytes] = []
    for data in chunks:
        # A CR at the very end may be half of a CRLF.
        if cut := max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1:
            yield b"".join([*unfinished, data[:cut]])
            unfinished = []
        unfinished.append(data[cut:])
    if rest := b"".join(unfinished):
        yield rest


@contextmanager
def _opened(path: str) -> Iterator[IO[bytes]]:
    try:
        with open_binary(path) as file:
            yield file
    except (EOFError, OSError, zlib.error) as error:
        # An error with no number comes from a decompressor, not from the system.
        raise error if getattr(error, "errno", None) else damaged(path) from None


def _chunks(split: FileSplit) -> Iterator[bytes]:
    with _opened(split.path) as file:
        if split.path.endswith(".gz"):
            left = sys.maxsize
        else:
            end = _next_line_start(file, split.end)
            left = end - file.seek(_next_line_start(file, split.start) if split.start else 0)
        while left and (data := file.read(min(left, _CHUNK))):
            left -= len(data)
            yield data


def _bzip2_chunks(split: FileSplit) -> Iterator[bytes]:
    """The split's own blocks, less the first line, which goes with the blocks before; then one line more."""
    from emberglass_engine.storage.bzip2 import HEADER_BYTES, read_blocks

    in_first_line, after_cr = split.start > 0, False
    first = HEADER_BYTES + 1  # the first block goes with the header
    for position, data in read_blocks(split.path, split.start and max(split.start, first)):
        is_own, line_end = position < max(split.end, first), _LINE_END.search(data)
        start = int(after_cr and data.startswith(b"\n"))
        after_cr = False
        if in_first_line and not is_own:
            return
        if not in_first_line and line_end and not is_own:
            yield data[start : line_end.end()]
            return
        if not in_first_line:
            yield data[start:]
        elif line_end:
            in_first_line, after_cr = False, line_end[0] == b"\r" and line_end.end() == len(data)
            yield data[line_end.end() :]


def _next_line_start(file: IO[bytes], position: int) -> int:
    file.seek(position)
    while data := file.read(4096):
        if found := _LINE_END.search(data):
            split_crlf = found[0] == b"\r" and found.end() == len(data) and file.read(1) == b"\n"
            return position + found.end() + split_crlf
        position += len(data)
    return position


def _lines(data: bytes, use_unicode: bool, path: str) -> list[Any]:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = _decode(data, path).removesuffix("\n").split("\n")
    return lines if use_unicode else [line.encode() for line in lines]


def _decode(data: bytes, path: str) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = decode_as_java(data)
    else:
        # UTF-16 with no BOM passes for UTF-8, with a zero beside each letter.
        if b"\0" not in data or data.count(0) * 4 < len(data):
            return text
    if state.task:
        state.task.executor.notice(
            f"{os.path.basename(path)} is not UTF-8 text (it may be Windows-1252, Latin-1 or UTF-16). "
            "As in Spark, each byte that UTF-8 cannot read becomes \ufffd. Save the file as UTF-8."
        )
    return text


def decode_as_java(data: bytes) -> str:
    """Java has one U+FFFD for an encoded surrogate, where Python has one for each of its bytes."""
    return _SURROGATE.sub(b"\xff", data).decode(errors="replace")


def read_whole_text(use_unicode: bool, paths: list[str]) -> Iterator[tuple[Any, Any]]:
    for path in paths:
        with _opened(path) as file:
            name, text = file_url(path), _decode(file.read(), path)
        yield (name, text) if use_unicode else (name.encode(), text.encode())


def read_whole_binary(paths: list[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        with open(path, "rb") as file:
            yield file_url(path), file.read()


def read_fixed_length(length: int, split: FileSplit) -> Iterator[bytes]:
    with open(split.path, "rb") as file:
        file.seek(split.start)
        for _ in range(split.start, split.end, length):
            if len(record := file.read(length)) < length:
                raise Explained(f"The size of {split.path} is not a multiple of the record length, {length}.")
            yield record


def file_url(path: str | os.PathLike[str]) -> str:
    return "file:/" + os.fspath(path).replace(os.sep, "/").lstrip("/")

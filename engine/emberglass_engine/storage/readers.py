"""Reads one partition's share of the input files. These run in workers."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from emberglass_engine.storage.paths import open_binary
from emberglass_engine.storage.splits import FileSplit
from emberglass_engine.worker import state
from emberglass_engine.worker.blame import Explained

_CHUNK = 1 << 18
_LINE_END = re.compile(rb"\r\n?|\n")


def read_lines(use_unicode: bool, split: FileSplit) -> Iterator[Any]:
    """Lines end at LF, CRLF or CR. A line belongs to the split in which the line before it ends."""
    return chain.from_iterable(_lines(data, use_unicode, split.path) for data in _whole_lines(split))


def _whole_lines(split: FileSplit) -> Iterator[bytes]:
    """Chunks that end where a line does."""
    with open_binary(split.path) as file:
        if split.path.endswith((".gz", ".bz2")):
            left = 0 if split.start else 1 << 62
        else:
            end = _next_line_start(file, split.end)
            left = end - file.seek(_next_line_start(file, split.start) if split.start else 0)
        unfinished: list[bytes] = []
        first = split.start == 0
        while left and (data := file.read(min(left, _CHUNK))):
            left -= len(data)
            if first:
                data, first = data.removeprefix(codecs.BOM_UTF8), False
            # A CR at the very end may be half of a CRLF.
            cut = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            if cut:
                yield b"".join([*unfinished, data[:cut]])
                unfinished = []
            unfinished.append(data[cut:])
        if rest := b"".join(unfinished):
            yield rest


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
        return data.decode()
    except UnicodeDecodeError:
        if state.task:
            state.task.executor.notice(
                f"{os.path.basename(path)} is not UTF-8 text (it may be Windows-1252, Latin-1 or UTF-16). "
                "As in Spark, each byte that UTF-8 cannot read becomes \ufffd. Save the file as UTF-8."
            )
        return data.decode(errors="replace")


def read_whole_text(use_unicode: bool, paths: list[str]) -> Iterator[tuple[Any, Any]]:
    for path in paths:
        with open_binary(path) as file:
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

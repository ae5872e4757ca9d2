"""Finds places in JSON text by its punctuation alone, in bulk.

Nothing here checks the syntax. Arrow does that afterwards, and refuses what was cut in the wrong place.
"""

from collections.abc import Callable, Collection
from string import ascii_letters
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from emberglass_engine.sql.files.buffers import Bytes, contents, joined
from emberglass_engine.sql.files.json_syntax import WHITESPACE

Places = NDArray[np.intp]

_QUOTE, _BACKSLASH = b'"\\'
_PRIMITIVE = r"^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false)$"
_IS_SPACE = np.isin(np.arange(256), list(b" \t"))
_IN_PRIMITIVE = np.isin(np.arange(256), list(b"0123456789+-.Etruefals"))
# A letter after one of these is in a string, or else is something that Arrow refuses.
_ONLY_IN_STRINGS = np.isin(np.arange(256), list(f'{ascii_letters}_"'.encode()))
_LONGEST_RUN = 64
_PIECE_BYTES = 1 << 18


def array_items(arrays: pa.Array) -> tuple[pa.Array, Places]:
    """The text of each item of these arrays, and which array it is from."""
    data, offsets = contents(arrays)
    signs = _punctuation(data)
    braces = _as_braces(data[signs])
    steps = (braces == ord("{")).astype(np.int8) - (braces == ord("}"))
    commas = signs[(steps == 0) & (np.cumsum(steps, dtype=np.int32) == 1)]
    starts, ends = np.sort(np.append(offsets[:-1], commas)) + 1, np.sort(np.append(offsets[1:] - 1, commas))
    items = pc.ascii_trim(_spans(data, starts, ends), WHITESPACE)
    return items, np.searchsorted(offsets, starts, "right") - 1


def suspects(texts: pa.Array) -> Places:
    """At least those with U+FFFD, 15 digits in a row, or a bare word that starts with n, N or I."""
    data, offsets = contents(texts)
    letters = _where(data, lambda part: ((part | 0x20) == ord("n")) | (part == ord("I")) | (part == 0xEF))
    letters = letters[~_ONLY_IN_STRINGS[data[letters - 1]] | (data[letters] == 0xEF)]
    # So many digits fill one of the groups of eight bytes.
    groups = data[: len(data) // 8 * 8].view(np.uint64)
    digits = (
        _where(groups, lambda part: part & np.uint64(0xF0F0F0F0F0F0F0F0) == np.uint64(0x3030303030303030)) * 8
    )
    found = np.zeros(len(texts), bool)
    found[np.searchsorted(offsets, np.append(letters, digits), "right") - 1] = True
    return np.flatnonzero(found)


def values_of(lines: pa.Buffer, names: Collection[str]) -> Places:
    """Where the value starts of each member, at any depth, that has one of these names."""
    data = np.frombuffer(lines, np.uint8)
    colons, found = np.flatnonzero(data == ord(":")), []
    for name in names:
        key = f'"{name}"'.encode()
        places = colons[colons > len(key)]
        for back, byte in enumerate(reversed(key), 1):
            places = places[data[places - back] == byte]
        found.append(places[data[places - len(key) - 1] != _BACKSLASH] + 1)
    return _after_run(data, np.sort(np.concatenate(found)), _IS_SPACE)


def has_empty_string(lines: pa.Buffer, values: Places) -> bool:
    data = np.frombuffer(lines, np.uint8)
    return bool((data[values[data[values] == _QUOTE] + 1] == _QUOTE).any())


def with_quotes(lines: pa.Buffer, values: Places) -> pa.Buffer:
    """Those of the values that are numbers or booleans become strings."""
    data = np.frombuffer(lines, np.uint8)
    ends = _after_run(data, values, _IN_PRIMITIVE)
    valid = np.asarray(pc.match_substring_regex(_spans(data, values, ends), _PRIMITIVE))
    return joined(_cut(data, values[valid], ends[valid]), '"')


def _where(values: NDArray[Any], test: Callable[[NDArray[Any]], NDArray[np.bool_]]) -> Places:
    """A piece at a time, which stays in the processor's cache."""
    step = _PIECE_BYTES // values.itemsize
    starts = range(0, max(len(values), 1), step)
    return np.concatenate([np.flatnonzero(test(values[at : at + step])) + at for at in starts])


def _punctuation(data: Bytes) -> Places:
    """The brackets, braces and commas outside strings."""
    if len(_where(data, lambda part: part == _BACKSLASH)):
        data = np.frombuffer(data.tobytes().replace(b"\\\\", b"  ").replace(b'\\"', b"  "), np.uint8)
    found, in_string = [], False
    for at in range(0, len(data), _PIECE_BYTES):
        braces = _as_braces(part := data[at : at + _PIECE_BYTES])
        signs = np.flatnonzero(
            (braces == ord("{")) | (braces == ord("}")) | (part == ord(",")) | (part == _QUOTE)
        )
        quotes = part[signs] == _QUOTE
        inside = np.logical_xor.accumulate(quotes) ^ in_string
        found.append(signs[~(inside | quotes)] + at)
        in_string = inside[-1] if len(inside) else in_string
    return np.concatenate(found)


def _as_braces(data: Bytes) -> Bytes:
    """Each bracket becomes a brace, and nothing else does."""
    return data | np.uint8(0x20)


def _after_run(data: Bytes, starts: Places, belongs: NDArray[np.bool_]) -> Places:
    """The data must end in a byte that does not belong, as lines do."""
    places, running = starts.copy(), np.arange(len(starts))
    for _ in range(_LONGEST_RUN):
        if not len(running := running[belongs[data[places[running]]]]):
            break
        places[running] += 1
    return places


def _spans(data: Bytes, starts: Places, ends: Places) -> pa.Array:
    return _cut(data, starts, ends).take(np.arange(len(starts)) * 2 + 1)


def _cut(data: Bytes, starts: Places, ends: Places) -> pa.Array:
    """Without a copy. The spans are the odd items, and what lies around them is the even ones."""
    offsets = np.concatenate([[0], np.column_stack([starts, ends]).ravel(), [len(data)]]).astype(np.int32)
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))

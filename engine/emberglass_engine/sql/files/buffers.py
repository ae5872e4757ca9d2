"""The bytes behind a column of text, which are far quicker to search as a whole than cell by cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def contents(texts: pa.Array) -> tuple[Bytes, NDArray[np.int32]]:
    """Without a copy: the bytes of all the texts, and where each starts, with their end last."""
    if not len(texts):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def edges(texts: pa.Array) -> tuple[Bytes, Bytes]:
    """The first and the last byte of each text, or 0 for an empty one."""
    data, bounds = contents(texts)
    filled = bounds[1:] > bounds[:-1]
    if not len(data):
        return filled.view(np.uint8), filled.view(np.uint8)
    return data.take(bounds[:-1], mode="clip") * filled, data.take(bounds[1:] - 1, mode="clip") * filled


def has_blank_edge(texts: pa.Array) -> bool:
    """False only if there is nothing to trim."""
    return any((edge <= ord(" ")).any() for edge in edges(texts))


def may_hold(texts: pa.Array, sign: str) -> bool:
    """False only if no text has the sign."""
    data = contents(texts)[0]
    return all((data == byte).any() for byte in sign.encode())


def is_blank(texts: pa.Array, blanks: str) -> NDArray[np.bool_]:
    """The blanks are spaces and control characters."""
    blank = edges(texts)[0] <= ord(" ")
    if blank.any():
        blank[blank] = np.asarray(pc.equal(pc.ascii_ltrim(texts.filter(blank), blanks), ""))
    return blank


def joined(texts: pa.Array, separator: str) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)[0].as_buffer()


def as_lines(texts: pa.Array, line_end: str = "\n") -> pa.Buffer:
    """The last line has an end too."""
    return joined(pa.concat_arrays([texts, pa.array([""])]), line_end)

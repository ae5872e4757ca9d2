"""Where CSV records end, when a quoted field may hold line breaks."""

import io
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emberglass_engine.sql.files.blocks import BLOCK_BYTES
from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.splits import Split
from emberglass_engine.storage.paths import open_binary


def multiline_records(
    dialect: Dialect, split: Split, encoding: str, line_end: str | None, size: int = BLOCK_BYTES
) -> Iterator[pa.Array]:
    """The records of a whole file, some at a time."""
    with io.TextIOWrapper(open_binary(split.path), encoding, "replace", newline="") as file:
        pending = file.read(size).removeprefix("\ufeff")
        while pending:
            more = file.read(max(size, len(pending)))
            if pending.endswith("\r") and more.startswith("\n"):
                pending, more = pending + "\n", more[1:] or file.read(size)
            # The first line break sets the style for the whole file.
            if not line_end and (first := re.search(r"\r\n?|\n", pending)):
                line_end = first[0]
            block, rest = _whole_records(dialect, pending.replace(line_end or "\n", "\n"))
            yield block
            if rest and not more:
                yield pa.array([rest])
            pending = more and rest + more


def is_unclosed(dialect: Dialect, record: str) -> bool:
    return len(_records(dialect, record + "\n")) == 1


def _whole_records(dialect: Dialect, text: str) -> tuple[pa.Array, str]:
    """The records that end in the text, and what is left over."""
    cut = text.rfind("\n") + 1
    lines = pc.split_pattern(pa.array([text[:cut]]), "\n").flatten()[:-1]
    if not dialect.quote or dialect.quote not in text:
        return lines, text[cut:]
    # A guess: a record ends after an even number of quotes. It holds if every record is then plain.
    quotes = np.asarray(pc.count_substring(lines, dialect.quote))
    if escapes := dialect.has_escapes(lines):
        quotes = quotes - np.asarray(pc.count_substring(lines, dialect.escape + dialect.quote))
    ends = np.flatnonzero(np.cumsum(quotes) % 2 == 0) + 1
    guess = pc.binary_join(pa.ListArray.from_arrays(np.append(0, ends), lines), "\n")
    if dialect.comment or pc.match_substring_regex(guess, dialect.plain_record(escapes)).false_count:
        guess, ends = guess[:0], ends[:0]
    *records, rest = _records(dialect, "\n".join([*lines[ends.max(initial=0) :].to_pylist(), text[cut:]]))
    return pa.concat_arrays([guess, pa.array(records, pa.string())]), rest


def _records(dialect: Dialect, text: str) -> list[str]:
    """The whole records, and last what is left over."""
    records, at = [], 0
    while found := dialect.record.match(text, at):
        records.append(found[0][:-1])
        at = found.end()
    return [*records, text[at:]]

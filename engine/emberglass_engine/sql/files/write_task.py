"""One partition's share of a write. It runs in the server, and writes only under the staging folder."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emberglass_engine.sql.files.cells import by_value
from emberglass_engine.sql.files.listing import NULL_FOLDER
from emberglass_engine.sql.files.outputs import Output, Write
from emberglass_engine.sql.files.printing import as_text
from emberglass_engine.sql.files.time_parsing import TimeFormats

_BUFFER_BYTES = 32 << 20
_OPEN_FILES = 16
_ESCAPED = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")


@dataclass(frozen=True)
class WriteTask:
    staging: Path
    job: str
    output: Output
    schema: pa.Schema
    partition_by: list[str]
    zone: str
    rows_per_file: int

    def __call__(self, index: int, batches: Iterable[pa.RecordBatch]) -> None:
        files = _Files(self, index)
        try:
            for table in self._buffered(batches):
                for folder, rows in self._by_folder(table):
                    files.write(folder, rows)
        finally:
            files.close_all()

    def path(self, folder: str, index: int, number: int) -> Path:
        joint = "." if self.partition_by else "-"
        return self.staging / folder / f"part-{index:05}-{self.job}{joint}c{number:03}{self.output.suffix}"

    def folder_of(self, row: pa.Table) -> str:
        """Given the values of the first few partition columns."""
        return self._folder(self._labels(column)[0].as_py() for column in row.columns)

    def _buffered(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
        held, size = [], 0
        for batch in batches:
            held.append(batch)
            if (size := size + batch.nbytes) >= _BUFFER_BYTES:
                yield self._as_one(held)
                held, size = [], 0
        if held:
            yield self._as_one(held)

    def _as_one(self, batches: list[pa.RecordBatch]) -> pa.Table:
        """Sail's batches can be of a thousand rows, and each call of Arrow has a fixed cost."""
        table = pa.Table.from_batches(batches).combine_chunks()
        return table.rename_columns(self.schema.names).cast(self.schema)

    def _by_folder(self, table: pa.Table) -> Iterator[tuple[str, pa.Table]]:
        data = table.drop_columns(self.partition_by)
        if not self.partition_by:
            yield "", data
            return
        keys = {str(at): self._labels(table[name]) for at, name in enumerate(self.partition_by)}
        groups = pa.table(keys | {"row": np.arange(len(table))}).group_by(list(keys), use_threads=False)
        found = groups.aggregate([("row", "list")])
        for labels, rows in zip(found.select(list(keys)).to_pylist(), found["row_list"], strict=True):
            yield self._folder(labels.values()), data.take(rows.values)

    def _folder(self, labels: Iterable[str]) -> str:
        pairs = zip(self.partition_by, labels, strict=False)
        return "/".join(f"{_escape(name)}={_escape(label) or NULL_FOLDER}" for name, label in pairs)

    def _labels(self, column: pa.ChunkedArray) -> pa.Array:
        values, pattern = column.combine_chunks(), "yyyy-MM-dd HH:mm:ss.SSSSSS"
        texts = as_text(values, TimeFormats(self.zone, None, pattern, pattern))
        if pa.types.is_timestamp(values.type):
            texts = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
        elif pa.types.is_decimal(values.type):
            texts = by_value(values, "{:f}".format, pa.string())
        return texts.fill_null("")


class _Files:
    """The task's files, of which only a few are open at a time."""

    def __init__(self, task: WriteTask, index: int) -> None:
        self.task, self.index = task, index
        self.open: dict[str, tuple[ExitStack, Write]] = {}
        self.started: Counter[str] = Counter()
        self.rows: Counter[str] = Counter()

    def write(self, folder: str, table: pa.Table) -> None:
        while len(table):
            if folder not in self.open:
                self._start(folder)
            room = self.task.rows_per_file - self.rows[folder] if self.task.rows_per_file > 0 else len(table)
            part, table = table[:room], table[room:]
            self.open[folder][1](part)
            self.rows[folder] += len(part)
            if self.rows[folder] == self.task.rows_per_file:
                self._close(folder)

    def close_all(self) -> None:
        for folder in list(self.open):
            self._close(folder)

    def _start(self, folder: str) -> None:
        if len(self.open) >= _OPEN_FILES:
            self._close(next(reversed(self.open)))
        path = self.task.path(folder, self.index, self.started[folder])
        # Not the staging folder itself: if that has gone, the write was given up.
        for parent in reversed(path.relative_to(self.task.staging).parents[:-1]):
            (self.task.staging / parent).mkdir(exist_ok=True)
        stack = ExitStack()
        self.open[folder] = stack, stack.enter_context(self.task.output.open(path))
        self.started[folder] += 1
        self.rows[folder] = 0

    def _close(self, folder: str) -> None:
        self.open.pop(folder)[0].close()


def _escape(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"%{ord(found[0]):02X}", text)

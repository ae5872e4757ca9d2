"""The data source through which Sail reads what we parse.

A scan is pickled into the context's private folder, and a plan carries only its name. Nothing is parsed
until an action runs, and then inside the server.
"""

import json
import pickle
import uuid
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition

from emberglass_engine.sql.arrow_source import in_few_batches
from emberglass_engine.sql.zones import ZONE, batches_in, schema_in

FORMAT = "emberglass_files"
# An option: the columns that this one query uses.
COLUMNS = "columns"
_BATCH_ROWS = 32_768


class Scan(Protocol):
    @property
    def schema(self) -> pa.Schema: ...

    def partitions(self) -> Sequence[Any]: ...

    def read(self, partition: Any, needed: Sequence[str]) -> Iterator[pa.RecordBatch]: ...


class FileSource(DataSource):
    folder: Path

    @classmethod
    def name(cls) -> str:
        return FORMAT

    def schema(self) -> Any:
        return schema_in(self._zone(), _load(self._file()).schema)

    def reader(self, schema: Any) -> DataSourceReader:
        scan, needed = _load(self._file()), self._file().with_suffix(".needed")
        listed = self.options.get(COLUMNS) or (needed.exists() and needed.read_text())
        return _Reader(self._file(), json.loads(listed) if listed else scan.schema.names, self._zone())

    def writer(self, schema: Any, overwrite: bool) -> Any:
        raise NotImplementedError(
            "This way of writing to a table is not supported. Use saveAsTable, insertInto or a plain INSERT."
        )

    def _zone(self) -> str:
        """A path in SQL text comes with no options, so it has the zone that it was found in."""
        return str(self.options.get(ZONE) or vars(_load(self._file()))["zone"])

    def _file(self) -> Path:
        return self.folder / uuid.UUID(self.options.get("scan") or Path(self.options["path"]).name).hex


class _Reader(DataSourceReader):
    def __init__(self, file: Path, needed: list[str], zone: str) -> None:
        self.file, self.needed, self.zone = file, needed, zone

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(part) for part in _load(self.file).partitions()] or [InputPartition(None)]

    def read(self, partition: Any) -> Iterator[Any]:
        failures: list[Exception] = []

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                for batch in _load(self.file).read(partition.value, self.needed):
                    yield from (batch.slice(at, _BATCH_ROWS) for at in range(0, len(batch), _BATCH_ROWS))
            except Exception as error:
                failures.append(error)

        if partition.value is not None:
            yield from batches_in(self.zone, in_few_batches(batches()))
        # Only after every row before it, since a query such as show() may need no more than those.
        if failures:
            raise failures[0]


def scan_folder(session: Any) -> Path:
    folder: Path = session.client.server.folder / "scans"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def save_scan(session: Any, scan: Scan) -> str:
    """The name under which the server can read it."""
    folder = scan_folder(session)
    if not vars(session).get("_reads_files"):
        session.dataSource.register(type("FileSource", (FileSource,), {"folder": folder}))
        session._reads_files = True
    name = uuid.uuid4().hex
    (folder / name).write_bytes(pickle.dumps(scan))
    return name


def load_scan(session: Any, name: str) -> Scan:
    return _load(scan_folder(session) / uuid.UUID(name).hex)


def note_needed_columns(session: Any, name: str, columns: Sequence[str]) -> None:
    """Sail does not tell a Python source which columns a query uses, so the client does."""
    (scan_folder(session) / f"{name}.needed").write_text(json.dumps(list(columns)))


# Every partition needs its scan, which lists the files of all of them. A saved scan never changes.
@lru_cache(16)
def _load(file: Path) -> Scan:
    scan: Scan = pickle.loads(file.read_bytes())
    return scan

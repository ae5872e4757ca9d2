"""What Sail's catalog knows of a table: its name, and where and how its rows are kept."""

import re
import shutil
from pathlib import Path
from typing import Any

import psutil
from pyspark.errors import AnalysisException

from emberglass_engine.sql.files.scan import FileScan, Storage
from emberglass_engine.sql.files.source import load_scan
from emberglass_engine.sql.plans import quoted

_NAME_PART = re.compile(r"`((?:[^`]|``)+)`|(\w+)")


def run(session: Any, statement: str) -> Any:
    """A statement that goes to Sail without being looked at here again."""
    session._in_file_statement = True
    try:
        return session.sql(statement)
    finally:
        session._in_file_statement = False


def already_exists(name: str) -> AnalysisException:
    return AnalysisException(
        f"[TABLE_OR_VIEW_ALREADY_EXISTS] The table {name} already exists. Choose another name, drop it, or "
        "write with mode 'overwrite' or 'append'."
    )


def storage_of(session: Any, name: str) -> Storage | None:
    """None if there is no such table. A view is no table."""
    name = qualified(session, name)
    if not session.catalog.tableExists(name):
        return None
    rows = run(session, f"DESCRIBE TABLE EXTENDED {name}").collect()
    facts = {row[0]: row[1] for row in rows}
    if found := re.search(r"option\.scan=(\w{32})", facts.get("Table Properties", "")):
        scan = load_scan(session, found[1])
        return scan.storage if isinstance(scan, FileScan) else None
    if "Location" not in facts:
        return None
    keys = [column.name for column in session.catalog.listColumns(name) if column.isPartition]
    folder = Path(
        psutil.Process(session.client.server.process.pid).cwd(), facts["Location"].removeprefix("file://")
    )
    return Storage(
        facts.get("Provider", "").lower(), {}, folder, facts["Type"] == "MANAGED", keys, by_sail=True
    )


def drop(session: Any, name: str, keep: Path | None = None) -> None:
    storage = storage_of(session, name)
    run(session, f"DROP TABLE {full_name(name)}")
    if storage and storage.managed and storage.folder != keep:
        shutil.rmtree(storage.folder, ignore_errors=True)


def name_parts(name: str) -> list[str]:
    if not re.fullmatch(rf"(?:{_NAME_PART.pattern})(?:\.(?:{_NAME_PART.pattern}))*", name.strip()):
        raise AnalysisException(f"{name!r} is not a table's name, which may have letters, digits and _.")
    return [plain or ticked.replace("``", "`") for ticked, plain in _NAME_PART.findall(name)]


def full_name(name: str) -> str:
    return ".".join(map(quoted, name_parts(name)))


def qualified(session: Any, name: str) -> str:
    *database, table = name_parts(name)
    return ".".join(map(quoted, [*(database or [session.catalog.currentDatabase()]), table]))

"""Tables over files. Sail's catalog keeps the names, and our readers and writers do the rest.

Sail's own overwrite deletes a table's rows before it has the new ones, so no overwrite is left to it.
"""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import types
from pyspark.sql.connect import functions as F
from pyspark.sql.pandas.types import from_arrow_type

from emberglass_engine.sql.files import table_names
from emberglass_engine.sql.files.reader import FORMATS, Request, arrow_schema, publish
from emberglass_engine.sql.files.scan import FileScan, Storage
from emberglass_engine.sql.files.source import FORMAT, load_scan
from emberglass_engine.sql.files.writer import partition_columns, write_files
from emberglass_engine.sql.plans import quoted
from emberglass_engine.storage.paths import local_path

_NAME_PART = re.compile(r"`((?:[^`]|``)+)`|(\w+)")


@dataclass(frozen=True)
class Table:
    session: Any
    name: str
    format: str = "parquet"
    options: Mapping[str, str | None] = field(default_factory=dict)
    partition_by: Sequence[str] = ()
    # None for a managed table, whose folder is in the warehouse and goes when it is dropped.
    path: str | None = None
    comment: str | None = None

    def exists(self) -> bool:
        return storage_of(self.session, self.name) is not None

    def create(self, schema: pa.Schema | None) -> None:
        """Over the files that are there already, if any."""
        storage = self._storage()
        if storage.managed:
            self._refuse_leftovers(storage)
        if (
            schema is not None
            and not re.search(r"[*?\[{]", str(storage.folder))
            and not storage.folder.exists()
        ):
            storage.folder.mkdir(parents=True)
        elif schema is None and storage.managed:
            raise AnalysisException(f"To create {self.name}, give its columns, a path, or AS and a query.")
        self._declare(storage, schema)

    def save(self, df: Any, mode: str) -> None:
        old = storage_of(self.session, self.name)
        if old and mode == "error":
            raise already_exists(self.name)
        if old and mode == "append":
            if self.partition_by and [n.lower() for n in self.partition_by] != [
                n.lower() for n in old.partition_by
            ]:
                raise AnalysisException(
                    f"{self.name} is partitioned by {list(old.partition_by)}, so this must be too."
                )
            insert(self.session, self.name, df, overwrite=False, columns=df.columns, all_columns=True)
        elif not old or mode == "overwrite":
            storage = self._storage()
            if mode != "overwrite":
                self._refuse_leftovers(storage)
            write_files(
                df, self.format, storage.folder, "overwrite", self.options, self.partition_by, table=True
            )
            if old:
                drop(self.session, self.name, keep=storage.folder)
            self._declare(storage, arrow_schema(df.schema))

    def _storage(self) -> Storage:
        *database, table = _parts(self.name)
        database_name = (database[-1] if database else self.session.catalog.currentDatabase()).lower()
        if not self.session.catalog.databaseExists(quoted(database_name)):
            raise AnalysisException(f"[SCHEMA_NOT_FOUND] There is no database `{database_name}`.")
        if not re.fullmatch(r"\w+", table + database_name):
            raise AnalysisException(
                f"A table's name may have only letters, digits and _, unlike {self.name}."
            )
        folder = local_path(self.session.conf.settings.get("spark.sql.warehouse.dir", "spark-warehouse"))
        folder = folder / ("" if database_name == "default" else f"{database_name}.db") / table.lower()
        options = {key: value for key, value in self.options.items() if key.lower() != "path"}
        path = self.path or next(
            (value for key, value in self.options.items() if key.lower() == "path"), None
        )
        return Storage(
            self.format, options, local_path(path) if path else folder, not path, self.partition_by
        )

    def _refuse_leftovers(self, storage: Storage) -> None:
        if storage.folder.is_file() or (storage.folder.is_dir() and any(storage.folder.iterdir())):
            raise AnalysisException(
                f"[LOCATION_ALREADY_EXISTS] The table {self.name} would be kept in {storage.folder}, which "
                "has files, perhaps from an earlier run. Delete that folder, or save with mode('overwrite')."
            )

    def _declare(self, storage: Storage, schema: pa.Schema | None) -> None:
        table_names.remember(self.session, _parts(self.name)[-1])
        keys = partition_columns(schema, storage.partition_by) if schema else []
        scan = Request(self.session, self.format, storage.options, schema).table(storage, keys)
        columns = ", ".join(f"{quoted(f.name)} {_ddl(from_arrow_type(f.type, True))}" for f in scan.schema)
        clauses = [f"OPTIONS ('scan' = '{publish(self.session, scan, in_view=True)}')"]
        if scan.folders:
            clauses.append(f"PARTITIONED BY ({', '.join(map(quoted, scan.folders.names))})")
        if not storage.managed:
            clauses.append(f"LOCATION {_literal(str(storage.folder))}")
        if self.comment:
            clauses.append(f"COMMENT {_literal(self.comment)}")
        run(self.session, f"CREATE TABLE {_full(self.name)} ({columns}) USING {FORMAT} {' '.join(clauses)}")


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
    *database, table = _parts(name)
    qualified = ".".join(map(quoted, [*(database or [session.catalog.currentDatabase()]), table]))
    if not session.catalog.tableExists(qualified):
        return None
    rows = run(session, f"DESCRIBE TABLE EXTENDED {qualified}").collect()
    facts = {row[0]: row[1] for row in rows}
    if found := re.search(r"option\.scan=(\w{32})", facts.get("Table Properties", "")):
        scan = load_scan(session, found[1])
        return scan.storage if isinstance(scan, FileScan) else None
    if "Location" not in facts:
        return None
    keys = [column.name for column in session.catalog.listColumns(qualified) if column.isPartition]
    folder = Path(
        psutil.Process(session.client.server.process.pid).cwd(), facts["Location"].removeprefix("file://")
    )
    return Storage(
        facts.get("Provider", "").lower(), {}, folder, facts["Type"] == "MANAGED", keys, by_sail=True
    )


def insert(
    session: Any,
    name: str,
    df: Any,
    overwrite: bool,
    columns: Sequence[str] = (),
    all_columns: bool = False,
    fixed: Mapping[str, Any] | None = None,
    options: Mapping[str, str | None] | None = None,
) -> None:
    """The query fills the named `columns`, or else all but the `fixed` ones, in order."""
    storage = storage_of(session, name)
    if storage is None or storage.format not in FORMATS:
        raise AnalysisException(f"[TABLE_OR_VIEW_NOT_FOUND] {name} is not a table of files.")
    fields = session.table(_full(name)).schema.fields
    values = {key.lower(): value for key, value in (fixed or {}).items()}
    keys = [key.lower() for key in storage.partition_by]
    if not values.keys() <= set(keys):
        raise AnalysisException(
            f"[PARTITIONS_NOT_FOUND] PARTITION gives {list(values)}, and {name} is partitioned by {keys}."
        )
    within = _partition(session, fields, keys, values) if values and overwrite else None
    free = [field.name.lower() for field in fields if field.name.lower() not in values]
    targets = [column.lower() for column in columns] or free
    if (
        len(targets) != len(df.columns)
        or not set(targets) <= set(free)
        or (all_columns and set(targets) != set(free))
    ):
        raise AnalysisException(
            f"[INSERT_COLUMN_ARITY_MISMATCH] {name} has the columns {free}, the data has {df.columns}."
        )
    given = dict(zip(targets, df.schema.fields, strict=True))
    for column in fields:
        source = given.get(column.name.lower())
        takes_text = isinstance(column.dataType, types.StringType | types.CharType | types.VarcharType)
        if source and isinstance(source.dataType, types.StringType) and not takes_text:
            raise AnalysisException(
                f"[INCOMPATIBLE_DATA_FOR_TABLE] Spark does not store a string in `{column.name}` of {name}, "
                f"which is {column.dataType.simpleString()}, without a cast."
            )
    values |= {target: F.col(f"_{index}") for index, target in enumerate(targets)}
    rows = df.toDF(*(f"_{index}" for index in range(len(targets)))).select(
        *(
            values.get(column.name.lower(), F.lit(None)).cast(column.dataType).alias(column.name)
            for column in fields
        )
    )
    settings = {**storage.options, **(options or {})}
    mode = "overwrite" if overwrite else "append"
    write_files(rows, storage.format, storage.folder, mode, settings, keys, table=True, within=within)


def truncate(session: Any, name: str) -> None:
    if (storage := storage_of(session, name)) and not storage.managed:
        raise AnalysisException(f"{name} is a table over files of your own, which TRUNCATE does not delete.")
    nothing = session.table(_full(name)).limit(0)
    insert(session, name, nothing, overwrite=True, options={"partitionOverwriteMode": "static"})


def drop(session: Any, name: str, keep: Path | None = None) -> None:
    storage = storage_of(session, name)
    run(session, f"DROP TABLE {_full(name)}")
    if storage and storage.managed and storage.folder != keep:
        shutil.rmtree(storage.folder, ignore_errors=True)


def _partition(session: Any, fields: Sequence[Any], keys: list[str], values: Mapping[str, Any]) -> pa.Table:
    """The values of a PARTITION clause as one row, in the table's order and types."""
    if set(first := keys[: len(values)]) != values.keys():
        raise AnalysisException(
            f"To overwrite partitions, give values for the first of the columns {keys}, and skip none."
        )
    kinds = {field.name.lower(): field.dataType for field in fields}
    return session.range(1).select(*(values[key].cast(kinds[key]).alias(key) for key in first)).toArrow()


def _parts(name: str) -> list[str]:
    if not re.fullmatch(rf"(?:{_NAME_PART.pattern})(?:\.(?:{_NAME_PART.pattern}))*", name.strip()):
        raise AnalysisException(f"{name!r} is not a table's name, which may have letters, digits and _.")
    return [plain or ticked.replace("``", "`") for ticked, plain in _NAME_PART.findall(name)]


def _full(name: str) -> str:
    return ".".join(map(quoted, _parts(name)))


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _ddl(kind: types.DataType) -> str:
    if isinstance(kind, types.StructType):
        return f"struct<{', '.join(f'{quoted(field.name)}: {_ddl(field.dataType)}' for field in kind)}>"
    if isinstance(kind, types.MapType):
        return f"map<{_ddl(kind.keyType)}, {_ddl(kind.valueType)}>"
    return f"array<{_ddl(kind.elementType)}>" if isinstance(kind, types.ArrayType) else kind.simpleString()

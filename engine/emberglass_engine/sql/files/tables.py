"""Creates tables over files. Sail's catalog keeps the names, and our readers and writers do the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import types
from pyspark.sql.pandas.types import from_arrow_type

from emberglass_engine.sql.files import table_names
from emberglass_engine.sql.files.catalog import (
    already_exists,
    drop,
    full_name,
    name_parts,
    qualified,
    run,
    storage_of,
)
from emberglass_engine.sql.files.inserts import insert
from emberglass_engine.sql.files.reader import Request, arrow_schema, publish, session_zone
from emberglass_engine.sql.files.scan import Storage
from emberglass_engine.sql.files.source import FORMAT
from emberglass_engine.sql.files.writer import partition_columns, write_files
from emberglass_engine.sql.plans import quoted
from emberglass_engine.sql.zones import ZONE
from emberglass_engine.storage.paths import local_path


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
        *database, table = name_parts(self.name)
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
        table_names.remember(self.session, name_parts(self.name)[-1])
        keys = partition_columns(schema, storage.partition_by) if schema else []
        scan = Request(self.session, self.format, storage.options, schema).table(storage, keys)
        columns = ", ".join(f"{quoted(f.name)} {_ddl(from_arrow_type(f.type, True))}" for f in scan.schema)
        name, zone = publish(self.session, scan, in_view=True), _literal(session_zone(self.session))
        clauses = [f"OPTIONS ('scan' = '{name}', '{ZONE}' = {zone})"]
        if scan.folders:
            clauses.append(f"PARTITIONED BY ({', '.join(map(quoted, scan.folders.names))})")
        if not storage.managed:
            clauses.append(f"LOCATION {_literal(str(storage.folder))}")
        if self.comment:
            clauses.append(f"COMMENT {_literal(self.comment)}")
        run(
            self.session,
            f"CREATE TABLE {full_name(self.name)} ({columns}) USING {FORMAT} {' '.join(clauses)}",
        )
        whole_name = qualified(self.session, self.name)
        _with_timestamps(self.session).pop(whole_name.lower(), None)
        if "timestamp" in columns:
            _with_timestamps(self.session)[whole_name.lower()] = (
                replace(self, name=whole_name),
                storage,
                schema,
            )


def follow_zone(session: Any) -> None:
    """Sail fixes a table's zone when it is declared, so after a change of zone it is declared again."""
    for table, storage, schema in list(_with_timestamps(session).values()):
        if (found := storage_of(session, table.name)) and not found.by_sail:
            drop(session, table.name, keep=found.folder)
            table._declare(storage, schema)


def _with_timestamps(session: Any) -> dict[str, tuple[Table, Storage, pa.Schema | None]]:
    tables: dict[str, Any] = vars(session).setdefault("_tables_with_timestamps", {})
    return tables


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _ddl(kind: types.DataType) -> str:
    if isinstance(kind, types.StructType):
        return f"struct<{', '.join(f'{quoted(field.name)}: {_ddl(field.dataType)}' for field in kind)}>"
    if isinstance(kind, types.MapType):
        return f"map<{_ddl(kind.keyType)}, {_ddl(kind.valueType)}>"
    return f"array<{_ddl(kind.elementType)}>" if isinstance(kind, types.ArrayType) else kind.simpleString()

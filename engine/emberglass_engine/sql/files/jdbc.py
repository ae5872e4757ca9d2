"""SQLite through `format("jdbc")`, with the column types that Spark gets from SQLite's JDBC driver.

Reading opens the database read-only. Names are quoted and values are bound, so neither can become SQL.
"""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException, IllegalArgumentException

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.printing import as_text
from emberglass_engine.sql.files.reader import arrow_schema, frame, parse_schema, session_zone
from emberglass_engine.sql.files.sqlite_scan import SqliteScan, connected
from emberglass_engine.sql.files.time_parsing import TIMESTAMP, TimeFormats
from emberglass_engine.storage.paths import local_path

_NUMERIC = pa.decimal128(38, 18)
_READ_AS = {
    "INTEGER|SMALLINT|TINYINT|INT2": pa.int32(),
    "INT|MEDIUMINT": pa.int64(),
    "BIGINT|INT8|UNSIGNED BIG INT": pa.decimal128(20),
    "REAL|DOUBLE.*": pa.float64(),
    "FLOAT": pa.float32(),
    "BOOLEAN|BIT.*": pa.bool_(),
    "DATE|DATETIME": pa.date32(),
    "TIMESTAMP": TIMESTAMP,
    "BLOB|BINARY": pa.binary(),
    ".*(CHAR|TEXT|CLOB).*": pa.string(),
}
_WRITTEN_AS = {
    **dict.fromkeys([pa.int8(), pa.int16(), pa.int32()], "INTEGER"),
    pa.int64(): "BIGINT",
    pa.float32(): "REAL",
    pa.float64(): "DOUBLE PRECISION",
    pa.bool_(): "BOOLEAN",
    pa.string(): "TEXT",
    pa.binary(): "BLOB",
    pa.date32(): "DATE",
    TIMESTAMP: "TIMESTAMP",
}


def read(session: Any, given: Mapping[str, str | None], predicates: Sequence[str] = ()) -> Any:
    options = Options("reading from SQLite", given, session.conf.settings)
    database = _database(options)
    options.accept("fetchsize", "pushDownPredicate")
    table, query = options.get("dbtable"), options.get("query")
    if (table is None) == (query is None):
        raise IllegalArgumentException("Give either the option dbtable or the option query.")
    if not database.is_file():
        raise AnalysisException(f"[PATH_NOT_FOUND] There is no SQLite database at {database}.")
    custom = {f.name.lower(): f.type for f in parse_schema(session, options.get("customSchema")) or []}
    with connected(database, "ro") as connection:
        source = _source(connection, table or f"({(query or '').rstrip().rstrip(';')}\n)")
        connection.execute(f"CREATE TEMP VIEW emberglass_source AS SELECT * FROM {source}")
        columns = connection.execute(
            "SELECT name, type FROM pragma_table_info('emberglass_source')"
        ).fetchall()
        if not columns:
            raise sqlite3.OperationalError("the query has no columns")
        kinds = {
            name: custom.get(name.lower()) or _type(connection, name, declared) for name, declared in columns
        }
    conditions = [(predicate, ()) for predicate in predicates] or _ranges(options, list(kinds))
    options.refuse_the_rest()
    return frame(
        session, SqliteScan(database, source, pa.schema(kinds), list(conditions), session_zone(session))
    )


def write(df: Any, mode: str, given: Mapping[str, str | None]) -> None:
    """In one transaction, so a failure leaves the table as it was."""
    session = df.sparkSession
    options = Options("writing to SQLite", given, session.conf.settings)
    database, name, truncate = _database(options), options.get("dbtable"), options.flag("truncate")
    options.accept("batchsize", "numPartitions")
    options.refuse_the_rest()
    if not name:
        raise IllegalArgumentException("Give the table's name in the option dbtable.")
    schema, table = arrow_schema(df.schema), _quoted(name)
    columns = ", ".join(f"{_quoted(field.name)} {_declaration(field)}" for field in schema)
    names, marks = ", ".join(map(_quoted, schema.names)), ", ".join("?" * len(schema))
    times = TimeFormats(session_zone(session), "yyyy-MM-dd HH:mm:ss.SSS", "yyyy-MM-dd HH:mm:ss.SSS")
    with connected(database, "rwc") as connection:
        exists = name.lower() in map(str.lower, _tables(connection))
        if exists and mode == "ignore":
            return
        if exists and mode == "error":
            raise AnalysisException(f"The table {name} already exists. Use mode 'overwrite' or 'append'.")
        # Fetched first, since the query may itself be reading this database.
        rows = df.toArrow()
        connection.execute("BEGIN IMMEDIATE")
        if exists and mode == "overwrite":
            connection.execute(f"DELETE FROM {table}" if truncate else f"DROP TABLE {table}")
        connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        for batch in rows.to_batches(20_000):
            cells = [
                (
                    as_text(c, times) if pa.types.is_temporal(c.type) or pa.types.is_decimal(c.type) else c
                ).to_pylist()
                for c in batch.columns
            ]
            connection.executemany(
                f"INSERT INTO {table} ({names}) VALUES ({marks})", zip(*cells, strict=True)
            )
        connection.execute("COMMIT")


def _database(options: Options) -> Path:
    url = options.get("url")
    if url is None:
        raise IllegalArgumentException("Give the option url, as in 'jdbc:sqlite:shop.db'.")
    if not url.startswith("jdbc:sqlite:"):
        # The rest of the address may hold a password.
        raise needs_real_spark(f"A database other than SQLite ({':'.join(url.split(':')[:2])})")
    options.accept("driver", "user", "password")
    return local_path(url.removeprefix("jdbc:sqlite:"))


def _tables(connection: sqlite3.Connection) -> list[str]:
    return [
        row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    ]


def _source(connection: sqlite3.Connection, table: str) -> str:
    """dbtable is a table's name, or a query in parentheses."""
    if table.lstrip().startswith("("):
        return table
    tables = _tables(connection)
    for name in [*tables, "sqlite_master"]:
        if table.lower().removeprefix("main.") in (
            form.lower() for form in (name, _quoted(name), f"[{name}]", f"`{name}`")
        ):
            return _quoted(name)
    raise AnalysisException(f"The database has no table {table!r}. It has: {', '.join(tables) or 'none'}.")


def _type(connection: sqlite3.Connection, name: str, declared: str) -> pa.DataType:
    base, _, size = declared.upper().partition("(")
    kind = next((kind for names, kind in _READ_AS.items() if re.fullmatch(names, base.strip())), None)
    # A view calls a column with no declared type a BLOB.
    if kind is not None and kind != pa.binary():
        return kind
    if (digits := [int(part) for part in re.findall(r"\d+", size)[:2]]) and 0 < digits[0] <= 38:
        return pa.decimal128(*digits)
    column = _quoted(name)
    first = connection.execute(
        f"SELECT typeof({column}) FROM emberglass_source WHERE {column} NOT NULL"
    ).fetchone()
    return {"text": pa.string(), "blob": pa.binary()}.get(first[0], _NUMERIC) if first else kind or _NUMERIC


def _ranges(options: Options, names: list[str]) -> list[tuple[str, tuple[int, ...]]]:
    column, count = options.get("partitionColumn"), options.integer("numPartitions", 1)
    given = [options.get("lowerBound"), options.get("upperBound"), column]
    if not any(given):
        return [("1", ())]
    lower, upper = options.integer("lowerBound", 0), options.integer("upperBound", 0)
    if not (column and all(given) and lower <= upper and column.lower() in map(str.lower, names)):
        raise IllegalArgumentException(
            f"To read in parts, give lowerBound, upperBound, numPartitions and a partitionColumn of {names}."
        )
    count, column = min(count, upper - lower), _quoted(column)
    if count < 2:
        return [("1", ())]
    stride, spare = divmod(upper - lower, count)
    cuts = [lower + (spare + 1) // 2 + stride * index for index in range(1, count)]
    middle = [(f"{column} >= ? AND {column} < ?", pair) for pair in pairwise(cuts)]
    return [(f"{column} < ? OR {column} IS NULL", (cuts[0],)), *middle, (f"{column} >= ?", (cuts[-1],))]


def _declaration(field: pa.Field) -> str:
    if pa.types.is_decimal(field.type):
        return f"DECIMAL({field.type.precision},{field.type.scale})"
    if field.type not in _WRITTEN_AS:
        raise AnalysisException(f"SQLite has no type for the column `{field.name}`. Make it a string.")
    return _WRITTEN_AS[field.type]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'

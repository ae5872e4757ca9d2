"""Adds rows to a table of files, or replaces them.

Sail's own overwrite deletes a table's rows before it has the new ones, so no overwrite is left to it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import types
from pyspark.sql.connect import functions as F

from emberglass_engine.sql.files.catalog import full_name, storage_of
from emberglass_engine.sql.files.reader import FORMATS
from emberglass_engine.sql.files.scan import refuse_duplicates
from emberglass_engine.sql.files.writer import write_files

_FAMILIES = ((types.NumericType,), (types.DateType, types.TimestampType, types.TimestampNTZType))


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
    fields = session.table(full_name(name)).schema.fields
    values = {key.lower(): value for key, value in (fixed or {}).items()}
    keys = [key.lower() for key in storage.partition_by]
    if not values.keys() <= set(keys):
        raise AnalysisException(
            f"[PARTITIONS_NOT_FOUND] PARTITION gives {list(values)}, and {name} is partitioned by {keys}."
        )
    within = _partition(session, fields, keys, values) if values and overwrite else None
    free = [field.name.lower() for field in fields if field.name.lower() not in values]
    targets = [column.lower() for column in columns] or free
    refuse_duplicates(targets)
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
        if source and not _can_store(source.dataType, column.dataType):
            raise AnalysisException(
                f"[INCOMPATIBLE_DATA_FOR_TABLE] Spark does not store {source.dataType.simpleString()} values "
                f"in `{column.name}` of {name}, which is {column.dataType.simpleString()}, without a cast."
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
    nothing = session.table(full_name(name)).limit(0)
    insert(session, name, nothing, overwrite=True, options={"partitionOverwriteMode": "static"})


def _can_store(source: types.DataType, target: types.DataType) -> bool:
    """Spark's ANSI rule: within a family of types, or any single value as text."""
    if isinstance(source, types.NullType):
        return True
    if (parts := _parts_of(source)) is not None:
        wanted = _parts_of(target) if type(source) is type(target) else None
        return wanted is not None and len(parts) == len(wanted) and all(map(_can_store, parts, wanted))
    return (
        type(source) is type(target)
        or isinstance(target, types.StringType | types.CharType | types.VarcharType)
        or any(isinstance(source, family) and isinstance(target, family) for family in _FAMILIES)
    )


def _parts_of(kind: types.DataType) -> list[types.DataType] | None:
    if isinstance(kind, types.StructType):
        return [field.dataType for field in kind]
    if isinstance(kind, types.MapType):
        return [kind.keyType, kind.valueType]
    return [kind.elementType] if isinstance(kind, types.ArrayType) else None


def _partition(session: Any, fields: Sequence[Any], keys: list[str], values: Mapping[str, Any]) -> pa.Table:
    """The values of a PARTITION clause as one row, in the table's order and types."""
    if set(first := keys[: len(values)]) != values.keys():
        raise AnalysisException(
            f"To overwrite partitions, give values for the first of the columns {keys}, and skip none."
        )
    kinds = {field.name.lower(): field.dataType for field in fields}
    return session.range(1).select(*(values[key].cast(kinds[key]).alias(key) for key in first)).toArrow()

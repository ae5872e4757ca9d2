"""The methods of Apache's reader, writer, catalog and session that lead to our code."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect.catalog import Catalog
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.readwriter import DataFrameReader, DataFrameWriter, DataFrameWriterV2

from emberglass_engine.api.rdd import RDD
from emberglass_engine.errors import needs_real_spark, user_facing
from emberglass_engine.sql.connected import ConnectedSession
from emberglass_engine.sql.files import file_names, jdbc, statements, tables
from emberglass_engine.sql.files.catalog import already_exists, storage_of
from emberglass_engine.sql.files.inserts import insert
from emberglass_engine.sql.files.reader import (
    FORMATS,
    Request,
    arrow_schema,
    format_name,
    parse_schema,
    with_plain_strings,
)
from emberglass_engine.sql.files.writer import output_folder, save_mode, write_files

_ONLY_ON_SPARK = ("xml", "avro", "libsvm", "image", "kafka", "hive")


def install() -> None:
    for owner, name, method in [
        (DataFrameReader, "load", _load),
        (DataFrameReader, "csv", _from_paths_or_lines),
        (DataFrameReader, "json", _from_paths_or_lines),
        (DataFrameReader, "parquet", _read_parquet),
        (DataFrameReader, "jdbc", _read_jdbc),
        (DataFrameWriter, "save", _save),
        (DataFrameWriter, "saveAsTable", _save_as_table),
        (DataFrameWriter, "insertInto", _insert_into),
        (DataFrameWriterV2, "using", _using),
        (DataFrame, "inputFiles", file_names.input_files),
        (Catalog, "createTable", _create_table),
        (ConnectedSession, "sql", _sql),
    ]:
        setattr(owner, name, _replacement(getattr(owner, name), method))


def _replacement(original: Any, method: Any) -> Callable[..., Any]:
    @wraps(original)
    def replacement(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return method(original, self, *args, **kwargs)

    return user_facing(replacement)


def _format(session: Any, given: str | None) -> str:
    if (format := format_name(session, given)) in _ONLY_ON_SPARK:
        raise needs_real_spark(f"The {format} format")
    return format


def _request(reader: Any, format: str) -> Request:
    lenient = reader._client.conf.settings.get("spark.sql.legacy.charVarcharAsString", "").lower() == "true"
    if reader._schema and not lenient and with_plain_strings(reader._schema) != reader._schema:
        raise AnalysisException(
            "[UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING] A reader takes no CHAR or VARCHAR. Use STRING."
        )
    return Request(
        reader._client, format, dict(reader._options), parse_schema(reader._client, reader._schema)
    )


def _load(
    original: Any, reader: Any, /, path: Any = None, format: Any = None, schema: Any = None, **options: Any
) -> Any:
    reader._format = format or reader._format
    reader._set_opts(schema, **options)
    name = _format(reader._client, reader._format)
    if name == "jdbc":
        return jdbc.read(reader._client, reader._options)
    if name not in FORMATS:
        return original(reader, path)
    paths = [] if path is None else path if isinstance(path, list | tuple) else [path]
    return _request(reader, name).files([os.fspath(one) for one in paths])


def _from_paths_or_lines(original: Any, reader: Any, /, *args: Any, **kwargs: Any) -> Any:
    arguments = signature(original).bind(reader, *args, **kwargs).arguments
    source, format = arguments.pop("path"), original.__name__
    del arguments["self"]
    reader._set_opts(**arguments)
    if isinstance(source, DataFrame):
        if [kind for _, kind in source.dtypes] != ["string"]:
            raise AnalysisException(f"read.{format} takes a DataFrame of one string column, not {source}.")
        source = source.dropna().rdd.flatMap(tuple)
    if isinstance(source, RDD):
        return _request(reader, format).lines(source)
    return reader.load(source, format)


def _read_parquet(original: Any, reader: Any, /, *paths: Any, **options: Any) -> Any:
    return reader.load(list(paths), "parquet", **options)


def _read_jdbc(original: Any, reader: Any, /, *args: Any, **kwargs: Any) -> Any:
    given = signature(original).bind(reader, *args, **kwargs).arguments
    if given.get("column") is not None or not given.get("predicates"):
        return original(reader, *args, **kwargs)
    reader.options(**(given.get("properties") or {})).options(url=given["url"], dbtable=given["table"])
    return jdbc.read(reader._client, reader._options, given["predicates"])


def _prepare(writer: Any, format: Any, mode: Any, partition_by: Any, options: Any) -> tuple[Any, str]:
    """The DataFrame to write, and the format."""
    writer.mode(mode).options(**options)
    if partition_by is not None:
        writer.partitionBy(partition_by)
    write = writer._write
    write.source = format or write.source
    if write.bucket_cols or write.sort_cols or write.clustering_cols:
        raise needs_real_spark("Writing with bucketBy, sortBy or clusterBy")
    return DataFrame(writer._df, writer._spark), _format(writer._spark, write.source)


def _save(
    original: Any,
    writer: Any,
    /,
    path: Any = None,
    format: Any = None,
    mode: Any = None,
    partitionBy: Any = None,
    **options: Any,
) -> None:
    df, name = _prepare(writer, format, mode, partitionBy, options)
    write = writer._write
    if name == "jdbc":
        jdbc.write(df, save_mode(write.mode), write.options)
    elif name in FORMATS:
        folder = output_folder(write.options.get("path") if path is None else path)
        write_files(df, name, folder, save_mode(write.mode), write.options, write.partitioning_cols)
    else:
        original(writer, path)


def _save_as_table(
    original: Any,
    writer: Any,
    /,
    name: str,
    format: Any = None,
    mode: Any = None,
    partitionBy: Any = None,
    **options: Any,
) -> None:
    df, format = _prepare(writer, format, mode, partitionBy, options)
    write = writer._write
    if format in FORMATS:
        table = tables.Table(writer._spark, name, format, dict(write.options), list(write.partitioning_cols))
        table.save(df, save_mode(write.mode))
    else:
        original(writer, name)


def _insert_into(original: Any, writer: Any, /, tableName: str, overwrite: bool | None = None) -> None:
    storage = storage_of(writer._spark, tableName)
    if storage and storage.format not in FORMATS:
        original(writer, tableName, overwrite)
        return
    df, _ = _prepare(writer, None, None, None, {})
    if writer._write.partitioning_cols:
        raise AnalysisException(
            "insertInto cannot be used with partitionBy: the table has its own partition columns."
        )
    overwrite = save_mode(writer._write.mode) == "overwrite" if overwrite is None else overwrite
    insert(writer._spark, tableName, df, overwrite, options=writer._write.options)


def _using(original: Any, writer: Any, /, provider: str) -> Any:
    if (format := _format(writer._spark, provider)) in FORMATS and format != "parquet":
        raise AnalysisException(
            f"writeTo cannot write {format}. Use write.format({format!r}).saveAsTable(...)."
        )
    return original(writer, provider)


def _create_table(
    original: Any,
    catalog: Any,
    /,
    tableName: str,
    path: Any = None,
    source: Any = None,
    schema: Any = None,
    description: Any = None,
    **options: Any,
) -> Any:
    session = catalog._sparkSession
    if (format := _format(session, source)) not in FORMATS:
        return original(catalog, tableName, path, source, schema, description, **options)
    settings = {key: str(value) for key, value in options.items()}
    table = tables.Table(session, tableName, format, settings, (), path, description)
    if table.exists():
        raise already_exists(tableName)
    table.create(None if schema is None else arrow_schema(schema))
    return session.table(tableName)


def _sql(original: Any, session: Any, /, sqlQuery: str, args: Any = None, **kwargs: Any) -> Any:
    return statements.run_statement(session, sqlQuery, lambda text: original(session, text, args, **kwargs))

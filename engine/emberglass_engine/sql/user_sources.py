"""The Python data sources that users register. The server imports this module too.

Their rows are converted by Spark's own rules, and reach Sail in few enough batches not to block it.
"""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSource
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import (
    ArrayType,
    DecimalType,
    MapType,
    StructField,
    StructType,
    _parse_datatype_json_value,
)
from pyspark.sql.worker.plan_data_source_read import records_to_arrow_batches
from sqlglot import exp, parse_one

from emberglass_engine.sql.arrow_source import in_few_batches
from emberglass_engine.sql.rows import arrow_schema
from emberglass_engine.sql.zones import ZONE, schema_in

_BATCH_ROWS = 8192
_JSON_NAMES = {"tinyint": "byte", "smallint": "short", "int": "integer", "bigint": "long"}
_JSON_NAMES |= {"timestamp_ltz": "timestamp", "char": "string", "varchar": "string"}
# sqlglot would take a field called `group` for the keyword.
_BARE_FIELD = re.compile(r"(?i)`[^`]*`|((?:struct<|,)\s*)(?!interval day)(\w+)(?=\s*:|\s+\w)")


def adapted(source: type[DataSource]) -> type[DataSource]:
    def schema(self: DataSource) -> Any:
        given = source.schema(self)
        if isinstance(given, str):  # Sail reads no nested type, and takes a timestamp to have no time zone
            given = _parse_ddl(given)
        return schema_in(self.options[ZONE], arrow_schema(given) if isinstance(given, StructType) else given)

    def reader(self: DataSource, schema: Any) -> _Reader:
        return _Reader(source.reader(self, from_arrow_schema(schema)), self, schema)

    return type(source.__name__, (source,), {"schema": schema, "reader": reader})


def _parse_ddl(text: str) -> Any:
    """The server has no session that it could ask."""
    text = text.strip() if text.strip().lower().startswith("struct<") else f"struct<{text}>"
    return _type_of(parse_one(_BARE_FIELD.sub(_quoted, text), dialect="spark", into=exp.DataType))


def _quoted(match: re.Match[str]) -> str:
    return f"{match[1]}`{match[2]}`" if match[2] else match[0]


def _type_of(node: Any) -> Any:
    if node.is_type("struct"):
        fields = (
            (field.name, field.kind, not field.find(exp.NotNullColumnConstraint))
            for field in node.expressions
        )
        return StructType([StructField(name, _type_of(kind), nullable) for name, kind, nullable in fields])
    if node.is_type("array", "map"):
        return (ArrayType if node.is_type("array") else MapType)(*map(_type_of, node.expressions))
    if node.is_type("decimal"):
        return DecimalType(*(int(number.name) for number in node.expressions))
    name = node.sql("spark").lower().partition("(")[0]
    return _parse_datatype_json_value(_JSON_NAMES.get(name, name))


class _Reader:
    def __init__(self, reader: Any, source: DataSource, schema: pa.Schema) -> None:
        self._reader, self._source, self._schema = reader, source, schema

    def pushFilters(self, filters: list[Any]) -> Any:
        return self._reader.pushFilters(filters)

    def partitions(self) -> Any:
        return self._reader.partitions()

    def read(self, partition: Any) -> Iterator[Any]:
        records = iter(self._reader.read(partition))
        batches = records_to_arrow_batches(
            records, _BATCH_ROWS, from_arrow_schema(self._schema), self._source
        )
        return in_few_batches(batch.cast(self._schema) for batch in batches)

"""Python rows to Arrow and back, with classic PySpark's rules. Workers import this too.

Columns of plain values, which is most of them, are converted whole and not value by value.
"""

import datetime
import decimal
import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import PySparkTypeError
from pyspark.sql import types
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion
from pyspark.sql.pandas.types import _deduplicate_field_names, to_arrow_schema

from emberglass_engine.sql.arrow_source import Piece

_PLAIN: dict[type, type] = {
    types.LongType: int,
    types.IntegerType: int,
    types.DoubleType: float,
    types.FloatType: float,
    types.StringType: str,
    types.BooleanType: bool,
    types.DateType: datetime.date,
}
_FLAT = {type(None), *_PLAIN.values(), bytes, decimal.Decimal}


def arrow_schema(schema: types.StructType) -> pa.Schema:
    unique: Any = _deduplicate_field_names(schema)
    return to_arrow_schema(unique, timezone="UTC")


def infer_row(options: dict[str, Any], row: Any) -> types.StructType:
    if not isinstance(row, tuple | list | dict) and not hasattr(row, "__dict__"):
        raise PySparkTypeError(
            f"[CANNOT_INFER_SCHEMA_FOR_TYPE] A record must be a Row or a tuple, not {type(row).__name__}. "
            "For one column, write (x,)."
        )
    return types._infer_schema(row, **options)


def representatives(rows: list[Any]) -> list[Any]:
    """Enough of the rows to infer the schema of all."""
    kinds = set(map(type, rows))
    if kinds <= {tuple, list} or kinds == {types.Row}:
        names = (tuple(getattr(row, "__fields__", ())) for row in rows) if types.Row in kinds else repeat(())
        shapes = {(*fields, *map(type, row)): row for fields, row in zip(names, rows, strict=False)}
        if all(type(value) in _FLAT for row in shapes.values() for value in row):
            return list(shapes.values())
    return rows


def to_table(rows: Sequence[Any], schema: types.StructType, verify: bool) -> tuple[pa.Table, set[str]]:
    """Unless `verify` refuses it, a value of the wrong type becomes NULL. Also returns those columns."""
    width, spoiled = len(schema), set[str]()
    if not all(issubclass(kind, tuple | list) for kind in set(map(type, rows))):
        rows = [_as_tuple(row, schema) for row in rows]
    if set(map(len, rows)) - {width}:
        _verify(next(row for row in rows if len(row) != width), schema)
    if not width:
        return pa.Table.from_struct_array(pa.array([{}] * len(rows), pa.struct([]))), spoiled
    target, columns = arrow_schema(schema), []
    for index, field in enumerate(schema):
        values = [row[index] for row in rows]
        plain = {_PLAIN.get(type(field.dataType)), type(None) if field.nullable else None}
        if set(map(type, values)) <= plain:
            try:
                columns.append(pa.array(values, target.field(index).type))
                continue
            except (OverflowError, pa.ArrowInvalid):
                pass
        check = types._make_type_verifier(field.dataType, field.nullable, f"field {field.name}")
        for position, value in enumerate(values):
            try:
                check(value)
            except (TypeError, ValueError):
                if verify:
                    raise
                values[position] = None
                spoiled.add(field.name)
        one = types.StructType([field])
        columns.append(LocalDataToArrowConversion.convert(list(zip(values)), one, False).column(0))
    return pa.Table.from_arrays(list(map(_with_plain_nans, columns)), schema=target), spoiled


def _with_plain_nans(column: Any) -> Any:
    """The NaN of `inf - inf` has its sign bit set, and Sail would sort it first and group it apart."""
    if not pa.types.is_floating(column.type):
        return column
    return pc.if_else(pc.is_nan(column), pa.scalar(math.nan, column.type), column)


def _verify(row: Any, schema: types.StructType) -> None:
    types._make_type_verifier(schema)(tuple(row) if isinstance(row, list | tuple) else row)


def _as_tuple(row: Any, schema: types.StructType) -> Any:
    if isinstance(row, tuple | list):
        return row
    if row is None:
        return (None,) * len(schema)
    if not isinstance(row, dict) and not hasattr(row, "__dict__"):
        _verify(row, schema)
    return tuple(map((row if isinstance(row, dict) else vars(row)).get, schema.names))


def to_rows(table: Any, schema: types.StructType, binary_as_bytes: bool = True) -> list[types.Row]:
    """Of a table or a batch."""
    conversion, columns = ArrowTableToRowsConversion, []
    for column, field in zip(table.columns, schema, strict=True):
        convert = conversion._create_converter(
            field.dataType, none_on_identity=True, binary_as_bytes=binary_as_bytes
        )
        # By way of NumPy is many times faster, and exact for these.
        exact = type(field.dataType) in _PLAIN and not column.null_count
        values = column.to_numpy(zero_copy_only=False).tolist() if exact else conversion._to_pylist(column)
        columns.append(list(map(convert, values)) if convert else values)
    tuples = zip(*columns, strict=True) if columns else repeat((), table.num_rows)
    rows: list[Any] = list(map(tuple.__new__, repeat(types.Row), tuples))
    shared = {"__fields__": schema.fieldNames()}
    for row in rows:
        _set(row, "__dict__", shared)
    return rows


_set = object.__setattr__


def read_rows(schema: types.StructType, piece: Piece) -> Iterator[types.Row]:
    for batch in piece.batches():
        yield from to_rows(batch, schema)


def read_texts(piece: Piece) -> Iterator[str]:
    for batch in piece.batches():
        yield from batch.column(0).to_pylist()

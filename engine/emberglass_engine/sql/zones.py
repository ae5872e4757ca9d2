"""Spark takes a timestamp's hour, day and text in the session's zone, and Sail in that of its Arrow type.

So each read is told the session's zone, and gives it to its timestamps. No instant changes.
The server imports this module too.
"""

from collections.abc import Iterable, Iterator

import pyarrow as pa

ZONE = "emberglass.zone"  # an option of a read


def schema_in(zone: str, schema: pa.Schema) -> pa.Schema:
    return pa.schema([_field_in(zone, field) for field in schema], schema.metadata)


def batches_in(zone: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    schema = None
    for batch in batches:
        schema = schema or schema_in(zone, batch.schema)
        yield batch if batch.schema == schema else batch.cast(schema)


def _field_in(zone: str, field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_timestamp(kind) and kind.tz:
        return field.with_type(pa.timestamp(kind.unit, zone))
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct([_field_in(zone, each) for each in kind]))
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(_field_in(zone, kind.key_field), _field_in(zone, kind.item_field)))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_field_in(zone, kind.value_field)))
    return field

"""The JSON records that Arrow reads as Spark does. It says which those were, and Python takes the others."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from numpy.typing import NDArray

from emberglass_engine.sql.files import cells, json_scanning
from emberglass_engine.sql.files.buffers import as_lines, edges, has_blank_edge
from emberglass_engine.sql.files.json_syntax import WHITESPACE
from emberglass_engine.sql.files.json_types import Inference, Shape, fields_within
from emberglass_engine.sql.files.time_parsing import TIMESTAMP, TimeFormats

# For each row, the place of the record that it came from.
Origins = NDArray[np.intp]

_OUTSIDE_STRINGS = r'^(?:[^"]|"(?:[^"\\]|\\.)*")*'
# Arrow differs on bare NaN and Inf, on bytes that were not UTF-8, and takes a word such as nan for null.
_UNUSUAL = rf"\x{{fffd}}|{_OUTSIDE_STRINGS}(?:[NI]|n(?:[^u]|u[^l]|ul[^l]|ull[^\s,}}\]]))"
# While inferring, it makes a huge integer a double, and misplaces the items of a list that starts with null.
_UNUSUAL_TO_INFER = _UNUSUAL + r"|[:\[,]\s*-?(?:9\d{18}|\d{20})|\[\s*null"
_READ_DIRECTLY = (pa.string(), pa.bool_(), pa.float64(), pa.int64(), pa.int32(), pa.int16(), pa.int8())
_MIXED = re.compile(r"Column\(/([\w -]+)\) changed from (number|string|boolean) to (number|string|boolean)")
_MOST_MIXED_COLUMNS = 4
_SMALL_PIECE = 256


def shapes(texts: pa.Array, inference: Inference) -> Iterator[tuple[Origins, Shape]]:
    if inference.prefers_decimal:
        return
    # Once in quotes, a number could pass for a timestamp.
    for origins, rows in _parts(texts, None, () if inference.timestamps else None):
        if inference.timestamps:
            # Arrow has its own idea of a timestamp, so the text is needed.
            as_text = pa.schema(_without_timestamps(rows.type))
            own = origins[np.diff(origins, prepend=-1) > 0]
            for places, same in _parts(_some(texts, own), as_text, ()):
                yield own[places], _shape(same, inference)
        else:
            yield origins, _shape(rows, inference)


def rows(texts: pa.Array, schema: pa.Schema, times: TimeFormats) -> tuple[Origins, pa.StructArray]:
    """The rows of those records in which everything fits the schema."""
    asked = pa.schema([field.with_type(_asked_as(field.type)) for field in schema])
    readable = all(_is_readable(field.type) for field in fields_within(pa.struct(asked)))
    quotable = [f.name for f in schema if f.type == pa.string() or pa.types.is_decimal(f.type)]
    if not (parts := list(_parts(texts, asked, quotable)) if readable else []):
        return np.arange(0), pa.array([], pa.struct(schema))
    origins = np.concatenate([origins for origins, _ in parts])
    found = pa.concat_arrays([rows for _, rows in parts])
    if asked == schema:
        return origins, found
    columns, misfits = [], np.zeros(len(found), bool)
    for field, column in zip(schema, found.flatten(), strict=True):
        columns.append(values := _converted(column, field.type, times))
        if values.null_count > column.null_count:
            misfits |= np.asarray(pc.and_(values.is_null(), column.is_valid()))
    fits = ~np.isin(origins, origins[misfits])
    return origins[fits], pa.StructArray.from_arrays(columns, fields=list(schema)).filter(fits)


def _is_readable(kind: pa.DataType) -> bool:
    return bool(kind in _READ_DIRECTLY or pa.types.is_struct(kind) or pa.types.is_list(kind))


def _asked_as(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_temporal(kind) or pa.types.is_decimal(kind):
        return pa.string()
    return pa.float64() if kind == pa.float32() else kind


def _converted(column: pa.Array, kind: pa.DataType, times: TimeFormats) -> pa.Array:
    if pa.types.is_temporal(kind):
        return times.parse(column, kind)
    return cells.decimals(column, kind) if pa.types.is_decimal(kind) else column.cast(kind)


def _parts(
    texts: pa.Array, schema: pa.Schema | None, quotable: Collection[str] | None
) -> Iterator[tuple[Origins, pa.StructArray]]:
    """A number in a `quotable` field may be read as its text. None stands for any field of mixed types."""
    if has_blank_edge(texts):
        texts = pc.ascii_trim(texts, WHITESPACE)
    unusual, suspects = np.zeros(len(texts), bool), json_scanning.suspects(texts)
    pattern = _UNUSUAL_TO_INFER if schema is None else _UNUSUAL
    unusual[suspects] = np.asarray(pc.match_substring_regex(_some(texts, suspects), pattern))
    if len(arrays := np.flatnonzero(_is_between(texts, "[]") & ~unusual)):
        items, parents = json_scanning.array_items(_some(texts, arrays))
        # Only the arrays that hold nothing but objects.
        usable = ~np.isin(parents, parents[~_is_between(items, "{}")])
        if (
            usable.any()
            and (found := _read(_some(items, np.flatnonzero(usable)), schema, quotable)) is not None
        ):
            yield arrays[parents[usable]], found
    if not len(places := np.flatnonzero(_is_between(texts, "{}") & ~unusual)):
        return
    if (found := _read(_some(texts, places), schema, quotable)) is not None:
        yield places, found
    elif len(places) > _SMALL_PIECE:
        # So that one odd record does not leave the whole block to Python.
        for piece in np.array_split(places, len(places) // _SMALL_PIECE + 1):
            if (found := _read(texts.take(piece), schema, quotable)) is not None:
                yield piece, found


def _is_between(texts: pa.Array, ends: str) -> NDArray[np.bool_]:
    first, last = edges(texts)
    return np.asarray((first == ord(ends[0])) & (last == ord(ends[1])))


def _some(texts: pa.Array, places: Origins) -> pa.Array:
    """The places are in order, so as many as there are texts need no copy."""
    return texts if len(places) == len(texts) else texts.take(places)


def _read(
    texts: pa.Array, schema: pa.Schema | None, quotable: Collection[str] | None
) -> pa.StructArray | None:
    """Arrow refuses a number among strings, where Spark takes its text. So it is put in quotes."""
    lines, quoted = as_lines(texts), set[str]()
    for _ in range(_MOST_MIXED_COLUMNS + 1):
        try:
            found = _read_objects(lines, schema)
        except pa.ArrowException as error:
            if not (mixed := _MIXED.search(str(error))) or mixed[1] in quoted:
                return None
            if quotable is not None and mixed[1] not in quotable:
                return None
            names = [name for name in quotable or [mixed[1]] if re.fullmatch(r"[\w -]+", name)]
            values = json_scanning.values_of(lines, names)
            # An empty string among numbers does not make a column of strings.
            if schema is None and json_scanning.has_empty_string(lines, values):
                return None
            lines = json_scanning.with_quotes(lines, values)
            quoted.update(names)
            continue
        if len(found) != len(texts):
            return None
        # The quotes also reach a nested field of the same name, and would change its inferred type.
        nested = (inner.name for field in found.type for inner in fields_within(field.type))
        return found if schema is not None or quoted.isdisjoint(nested) else None
    return None


def _read_objects(lines: pa.Buffer, schema: pa.Schema | None) -> pa.StructArray:
    table = pyarrow.json.read_json(
        pa.BufferReader(lines),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
        pyarrow.json.ParseOptions(schema, unexpected_field_behavior="infer" if schema is None else "ignore"),
    )
    return pa.concat_arrays([batch.to_struct_array() for batch in table.to_batches()])


def _shape(values: pa.Array, inference: Inference) -> Shape:
    if values.null_count == len(values):
        return pa.null()
    if pa.types.is_struct(values.type):
        children = zip(values.type, values.flatten(), strict=True)
        return {field.name: _shape(child, inference) for field, child in children}
    if pa.types.is_list(values.type):
        return [_shape(values.flatten(), inference)]
    if values.type != pa.string():
        as_string = inference.primitives_as_string or pa.types.is_timestamp(values.type)
        return pa.string() if as_string else values.type
    if not (filled := pc.not_equal(values, "")).true_count:
        return pa.null()
    is_time = inference.timestamps and not inference.times.parse(values.filter(filled), TIMESTAMP).null_count
    return TIMESTAMP if is_time else pa.string()


def _without_timestamps(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_timestamps(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_timestamps(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind

"""Many numbers, or tuples of numbers, cross a shuffle as a NumPy array: it is split and sorted in bulk.

An array is used only where it gives back exactly the values and types that went in.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

Column = Any  # a list, or an array

WORTH_NUMPY = 30_000  # items; for fewer, importing it costs more than it saves
_PIECE = 1 << 12
_WIDEST_TUPLE = 8
_DTYPES: dict[type, str] = {int: "i8", float: "f8"}


def is_array(column: Column) -> bool:
    return not isinstance(column, list)


def packed(column: Column) -> Column:
    """As an array, if the items are many and one can hold them."""
    return column if len(column) < WORTH_NUMPY else as_array(column)


def as_array(column: Column) -> Column:
    """The column itself, if no array can hold it."""
    if is_array(column) or not column:
        return column
    first = column[0]
    if type(first) is not tuple:
        return _numbers(column)
    if not (0 < len(first) <= _WIDEST_TUPLE and set(map(type, first)) <= _DTYPES.keys()):
        return column
    if set(map(type, column)) != {tuple} or set(map(len, column)) != {len(first)}:
        return column
    parts = [_numbers(list(map(itemgetter(i), column))) for i in range(len(first))]
    if not all(map(is_array, parts)):
        return column
    import numpy as np

    rows = np.empty(len(column), [("", part.dtype) for part in parts])
    for field, part in zip(fields(rows), parts, strict=True):
        field[:] = part
    return rows


def _numbers(column: list[Any]) -> Column:
    kind = type(column[0])
    if kind not in _DTYPES or set(map(type, column)) != {kind}:
        return column
    import numpy as np

    try:
        array = np.fromiter(column, _DTYPES[kind], len(column))
    except OverflowError:
        return column
    return column if kind is float and np.isnan(array).any() else array


def fields(array: Any) -> list[Any]:
    """An array for each place in the tuples, or else the array alone."""
    return [array[name] for name in array.dtype.names] if array.dtype.names else [array]


def items(column: Column) -> Iterable[Any]:
    """The Python values, made a piece at a time."""
    if not is_array(column):
        return column  # type: ignore[no-any-return]
    return chain.from_iterable(column[i : i + _PIECE].tolist() for i in range(0, len(column), _PIECE))


def as_list(column: Column) -> list[Any]:
    return column.tolist() if is_array(column) else column  # type: ignore[no-any-return]


def rearranged(column: Column, order: Any) -> Any:
    """An array of the items at these positions, whatever the items are."""
    import numpy as np

    return (column if is_array(column) else np.fromiter(column, object, len(column))).take(order)


def joined(columns: Sequence[Column]) -> Column:
    """One after the other: as an array, if they are many and one can hold them all."""
    if sum(map(len, columns)) >= WORTH_NUMPY:
        arrays = list(map(as_array, columns))
        if all(is_array(array) and array.dtype == arrays[0].dtype for array in arrays):
            import numpy as np

            return np.concatenate(arrays)
    return list(chain.from_iterable(map(items, columns)))

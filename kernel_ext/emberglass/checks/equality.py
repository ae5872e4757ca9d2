"""When two answers count as the same: floats may differ by rounding, and a list may stand for a tuple."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any


def plain(value: Any) -> Any:
    """Rows become tuples, groups and arrays lists, and a pandas table a dictionary of its columns."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, list | range) or type(value).__name__ == "ResultIterable":
        return list(map(plain, value))
    if is_pandas_table(value):
        return plain(value.to_dict())
    return value.tolist() if hasattr(type(value), "tolist") else value


def is_pandas_table(value: object) -> bool:
    return type(value).__name__ == "DataFrame" and type(value).__module__.startswith("pandas")


def match(got: Any, expected: Any, ordered: bool) -> bool:
    if not ordered and isinstance(got, list) and isinstance(expected, list):
        return len(got) == len(expected) and _pair_off(got, expected)
    return same(got, expected)


def same(got: Any, expected: Any) -> bool:
    if isinstance(got, list | tuple) and isinstance(expected, list | tuple):
        return len(got) == len(expected) and all(map(same, got, expected))
    if isinstance(got, dict) and isinstance(expected, dict):
        return got.keys() == expected.keys() and all(same(got[key], expected[key]) for key in got)
    if isinstance(got, set | frozenset) and isinstance(expected, set | frozenset):
        return len(got) == len(expected) and _pair_off(got, expected)
    if _is_real(got) and _is_real(expected) and float in (type(got), type(expected)):
        both_nan = math.isnan(got) and math.isnan(expected)
        return both_nan or math.isclose(got, expected, rel_tol=1e-9, abs_tol=1e-12)
    return (got == expected) is True


def sort_key(value: Any) -> tuple[Any, ...]:
    """Orders values of mixed types, and is blind to a float's last digits."""
    if isinstance(value, list | tuple):
        return (0, [sort_key(each) for each in value])
    if isinstance(value, dict):
        return (1, sorted(map(sort_key, value.items())))
    if isinstance(value, set | frozenset):
        return (2, sorted(map(sort_key, value)))
    if _is_real(value) and value == value:
        return (3, round(value, 8))
    return (4, repr(value))


def _pair_off(got: Iterable[Any], expected: Iterable[Any]) -> bool:
    """Once both are sorted, a record's partner is the first that is left, unless rounding has moved it."""
    left = deque(sorted(expected, key=sort_key))
    for record in sorted(got, key=sort_key):
        partner = next((index for index, other in enumerate(left) if same(record, other)), None)
        if partner is None:
            return False
        # Those that it passed go to the back, so that no later record has to pass them again.
        left.rotate(-partner)
        left.popleft()
    return True


def _is_real(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, complex)

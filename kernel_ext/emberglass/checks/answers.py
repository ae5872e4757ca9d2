"""Checks of what a function returned. Floats may differ by rounding, and a list may stand for a tuple."""

import inspect
import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

from emberglass.checks.outcomes import CheckFailed, expect
from emberglass.checks.running import Kind, Run, show

# Common wrong answers, each with feedback of its own.
Mistakes = Iterable[tuple[Any, str]]

_NAMES = {"RDD": "an RDD", "DataFrame": "a Spark DataFrame", "value": "an ordinary Python value"}


def expect_value(run: Run, expected: Any, *, hint: str = "", mistakes: Mistakes = ()) -> None:
    """The function returned this ordinary Python value, as an action does."""
    expect_kind(run, "value")
    _compare(run, expected, True, hint, mistakes)


def expect_records(
    run: Run, expected: Iterable[Any], *, ordered: bool = False, hint: str = "", mistakes: Mistakes = ()
) -> None:
    """The function returned an RDD with these records."""
    expect_kind(run, "RDD")
    _compare(run, list(expected), ordered, hint, mistakes)


def expect_rows(
    run: Run,
    columns: Sequence[str],
    expected: Iterable[tuple[Any, ...]],
    *,
    ordered: bool = False,
    hint: str = "",
    mistakes: Mistakes = (),
) -> None:
    """The function returned a DataFrame with these columns, in this order, and these rows."""
    expect_kind(run, "DataFrame")
    expect(
        run.returned.columns == list(columns),
        f"Your DataFrame has the columns {run.returned.columns}, and it should have {list(columns)}.",
        '`select` chooses the columns and their order, and `.alias("name")` names one.',
    )
    _compare(run, list(expected), ordered, hint, mistakes)


def expect_kind(run: Run, wanted: Kind) -> None:
    """The function returned an "RDD", a "DataFrame" or a "value"."""
    if run.returned is None:
        raise CheckFailed(
            "Your function returned nothing.",
            "Put `return` before the result. `print()` and `show()` only display it.",
        )
    if inspect.ismethod(run.returned):
        name = run.returned.__name__
        raise CheckFailed(f"Your function did not call `{name}`.", f"Put brackets after it: `{name}()`.")
    if run.kind == wanted:
        return
    got, hint = _NAMES[run.kind], ""
    if wanted == "value":
        hint = "That is only a plan. Finish with an action, which runs the plan and returns a result."
    elif run.kind == "value":
        got = f"a value of type {type(run.returned).__name__}"
        hint = f"Return the {wanted} itself, with no action such as `collect()`. The check runs the action."
    raise CheckFailed(f"Your function should return {_NAMES[wanted]}, and it returned {got}.", hint)


def _compare(run: Run, expected: Any, ordered: bool, hint: str, mistakes: Mistakes) -> None:
    got, expected = _plain(run.result), _plain(expected)
    if _match(got, expected, ordered):
        return
    headline = "The answer is not the expected one."
    if isinstance(got, list) and isinstance(expected, list):
        if _match(got, expected, ordered=False):
            headline = "The right records, in the wrong order."
        elif not ordered:
            got, expected = sorted(got, key=_sort_key), sorted(expected, key=_sort_key)
    rows = [*(("Given", each) for each in run.given), ("Expected", show(expected)), ("Got", show(got))]
    if show(got) == show(expected) and isinstance(got, list):
        rows.append(("But", _first_difference(got, expected)))
    known = (text for wrong, text in mistakes if _match(got, _plain(wrong), ordered))
    feedback = next(known, None) or f"{_slip(run, got)} {hint}".strip()
    raise CheckFailed("\n".join([headline, *(f"  {label:<9}{text}" for label, text in rows)]), feedback)


def _slip(run: Run, got: Any) -> str:
    """A mistake that can be made in any exercise."""
    if run.unused:
        return f"Your function never uses `{run.unused[0]}`, which the check gives it."
    if isinstance(got, list) and got and inspect.isroutine(got[0]):
        return f"Each record is a function that was not called. Put brackets after it: `{got[0].__name__}()`."
    return ""


def _first_difference(got: list[Any], expected: list[Any]) -> str:
    for mine, theirs in zip(got, expected, strict=False):
        if not _same(mine, theirs):
            return f"further on, yours has {show(mine)} in place of {show(theirs)}"
    return f"yours has {len(got):,} records in place of {len(expected):,}"


def _plain(value: Any) -> Any:
    """Rows become tuples, and groups become lists."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, list | range) or type(value).__name__ == "ResultIterable":
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _match(got: Any, expected: Any, ordered: bool) -> bool:
    if not ordered and isinstance(got, list) and isinstance(expected, list):
        got, expected = sorted(got, key=_sort_key), sorted(expected, key=_sort_key)
    return _same(got, expected)


def _same(got: Any, expected: Any) -> bool:
    if isinstance(got, list | tuple) and isinstance(expected, list | tuple):
        return len(got) == len(expected) and all(map(_same, got, expected))
    if isinstance(got, dict) and isinstance(expected, dict):
        return got.keys() == expected.keys() and all(_same(got[key], expected[key]) for key in got)
    if _is_real(got) and _is_real(expected) and float in (type(got), type(expected)):
        both_nan = math.isnan(got) and math.isnan(expected)
        return both_nan or math.isclose(got, expected, rel_tol=1e-9, abs_tol=1e-12)
    return (got == expected) is True


def _is_real(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, complex)


def _sort_key(value: Any) -> tuple[Any, ...]:
    """Orders values of mixed types, and is blind to a float's last digits."""
    if isinstance(value, list | tuple):
        return (0, [_sort_key(each) for each in value])
    if isinstance(value, dict):
        return (1, sorted(map(_sort_key, value.items())))
    if isinstance(value, set | frozenset):
        return (2, sorted(map(_sort_key, value)))
    if _is_real(value) and value == value:
        return (3, round(value, 8))
    return (4, repr(value))

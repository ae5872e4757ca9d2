"""Checks of what a function returned."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

from emberglass.checks.equality import is_pandas_table, match, plain, same, sort_key
from emberglass.checks.outcomes import CheckFailed, expect
from emberglass.checks.running import Kind, Run, show
from emberglass.tracebacks import UsageMistake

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
    if wanted not in _NAMES:
        raise UsageMistake(f"There is no kind {wanted!r}. Choose from {', '.join(map(repr, _NAMES))}.")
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
    elif is_pandas_table(run.returned):
        got, hint = "a pandas DataFrame", "Leave out `toPandas()`. The check fetches the rows itself."
    elif type(run.returned).__name__ == "GroupedData":
        got, hint = "only the groups", "Follow `groupBy` with `agg(...)`, to get one row for each group."
    elif run.kind == "value":
        got = f"a value of type {type(run.returned).__name__}"
        hint = f"Return the {wanted} itself, with no action such as `collect()`. The check runs the action."
    raise CheckFailed(f"Your function should return {_NAMES[wanted]}, and it returned {got}.", hint)


def _compare(run: Run, expected: Any, ordered: bool, hint: str, mistakes: Mistakes) -> None:
    got, expected = plain(run.result), plain(expected)
    if match(got, expected, ordered):
        return
    headline = "The answer is not the expected one."
    if isinstance(got, list) and isinstance(expected, list):
        if match(got, expected, ordered=False):
            headline = "The right records, in the wrong order."
        elif not ordered:
            got, expected = sorted(got, key=sort_key), sorted(expected, key=sort_key)
    rows = [*(("Given", each) for each in run.given), ("Expected", show(expected)), ("Got", show(got))]
    if show(got) == show(expected) and isinstance(got, list):
        rows.append(("But", _first_difference(got, expected)))
    known = (text for wrong, text in mistakes if match(got, plain(wrong), ordered))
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
        if not same(mine, theirs):
            return f"further on, yours has {show(mine)} in place of {show(theirs)}"
    return f"yours has {len(got):,} records in place of {len(expected):,}"

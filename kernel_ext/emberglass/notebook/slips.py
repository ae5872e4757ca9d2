"""Advice for the slips whose own message, Python's or IPython's, does not tell a beginner what to do."""

import difflib
import re

from emberglass.api.session import is_rdd

_RDD = r"'\w*RDD'"
_NOT_A_LIST = "An RDD is not a list: its records are on the workers.\n"
_TYPE_ERRORS = {
    rf"object of type {_RDD} has no len\(\)": f"{_NOT_A_LIST}Count them with .count().",
    rf"{_RDD} object is not iterable": f"{_NOT_A_LIST}Use .map() or .filter(), or fetch them by .collect().",
    rf"{_RDD} object is not subscriptable": f"{_NOT_A_LIST}Look at some with .first() or .take(5).",
    r".*agg\b.*\(\) got an unexpected keyword argument '\w+'": (
        'That is how pandas names a result. In Spark, write agg(F.count("column").alias("name")).'
    ),
}


def advice_for(error: BaseException) -> str | None:
    if type(error) is TypeError:
        return next((advice for text, advice in _TYPE_ERRORS.items() if re.fullmatch(text, str(error))), None)
    if isinstance(error, ValueError) and str(error).startswith("[CANNOT_CONVERT_COLUMN_INTO_BOOL]"):
        return "Each comparison needs its own brackets, as in (df.a > 1) & (df.b < 5)."
    if type(error) is AttributeError and error.name and is_rdd(error.obj):
        if not error.name.startswith("_") and hasattr(str, error.name):
            return f"An RDD holds many records. To work on each, use .map(lambda x: x.{error.name}(...))."
        names = {name.lower(): name for name in dir(error.obj) if not name.startswith("_")}
        for close in difflib.get_close_matches(error.name.lower(), names, n=1, cutoff=0.75):
            return f"Did you mean {names[close]}?"
    return None


def clearer_usage(message: str) -> str | None:
    if found := re.fullmatch(r"Line magic function `(%%\w+)` not found\.", message):
        return f"{found[1]} must be the very first line of its cell, above any comment or code."
    if found := re.match(r"(%%spark) is a cell magic, but the cell body is empty", message):
        return f"{found[1]} runs the lines below it, and there are none. Put your code on the next line."
    return None

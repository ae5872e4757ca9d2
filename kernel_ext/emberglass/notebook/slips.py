"""Advice for the slips whose own message, Python's or IPython's, does not tell a beginner what to do."""

import difflib
import re
import traceback

from emberglass.api.session import is_rdd

_RDD = r"'\w*RDD'"
_NOT_A_LIST = "An RDD is not a list: its records are on the workers.\n"
_SUM_OF_COLUMN = re.compile(r"""\b(?:agg|select)\(.*(?<![.\w])sum\(["']|^sum\(["'].*\.alias\(""")
_TYPE_ERRORS = {
    rf"object of type {_RDD} has no len\(\)": f"{_NOT_A_LIST}Count them with .count().",
    rf"{_RDD} object is not iterable": f"{_NOT_A_LIST}Use .map() or .filter(), or fetch them by .collect().",
    rf"{_RDD} object is not subscriptable": f"{_NOT_A_LIST}Look at some with .first() or .take(5).",
    r"object of type 'DataFrame' has no len\(\)": "Count the rows of a Spark DataFrame with .count().",
    r"'DataFrame' object does not support item assignment": (
        'A Spark DataFrame never changes. Make a new one, as in df = df.withColumn("name", df.a + 1).'
    ),
    r"'GroupedData' object is not subscriptable": (
        'That is how pandas picks a column. In Spark, write groupBy("key").agg(F.avg("column")).'
    ),
    r".*agg\b.*\(\) got an unexpected keyword argument '\w+'": (
        'That is how pandas names a result. In Spark, write agg(F.count("column").alias("name")).'
    ),
}


def advice_for(error: BaseException) -> str | None:
    if type(error) is TypeError:
        if str(error).endswith("for +: 'int' and 'str'") and _SUM_OF_COLUMN.search(_failing_line(error)):
            return "That is Python's own sum. For a column, use Spark's: F.sum(\"column\")."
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


def _failing_line(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return (frames[-1].line or "") if frames else ""


def clearer_usage(message: str) -> str | None:
    if found := re.fullmatch(r"Line magic function `(%%\w+)` not found\.", message):
        return f"{found[1]} must be the very first line of its cell, above any comment or code."
    if found := re.match(r"(%%spark) is a cell magic, but the cell body is empty", message):
        return f"{found[1]} runs the lines below it, and there are none. Put your code on the next line."
    return None

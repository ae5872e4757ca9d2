"""What is said for each of Sail's messages that a student is likely to meet."""

import ast
import builtins
import re
from collections.abc import Callable
from itertools import pairwise

from pyspark import errors
from pyspark.sql import functions
from pyspark.sql.types import StructType

from emberglass_engine.callsite import call_site
from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.failures.scene import Scene
from emberglass_engine.sql.failures.wording import close_to, did_you_mean, failure, plain, unknown_column
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.server.process import MEMORY
from emberglass_engine.sql.sql_text import SqlText

_WINDOW_FUNCTIONS = "row_number|rank|dense_rank|percent_rank|cume_dist|ntile|lag|lead|nth_value"


def _name_in(text: str) -> str:
    return ".".join(ast.literal_eval(part) for part in re.findall(r'Identifier\(("(?:\\.|[^"\\])*")\)', text))


def _builtin_that_gave(letter: str) -> str | None:
    """On the user's line, max("salary") is "y"."""
    site = call_site()
    calls = re.findall(r"""(?<![.\w])(max|min)\(["'](\w+)["']\)""", site.code if site else "")
    return next((name for name, text in calls if letter == getattr(builtins, name)(text)), None)


def _missing(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    name, fields, text = _name_in(match[1]) or match[1].strip('"'), scene.fields(), SqlText(scene.sql())
    columns = [field.name for field in fields]
    if (",", "from") in pairwise(text.words):
        return failure(errors.AnalysisException, "TRAILING_COMMA_IN_SELECT", "Remove the comma before FROM.")
    for field in fields:
        if isinstance(field.dataType, StructType) and name.lower().startswith(f"{field.name.lower()}."):
            inner = name[len(field.name) + 1 :]
            message = f"`{field.name}` has no field `{inner}`.{did_you_mean(inner, field.dataType.names)}"
            return failure(errors.AnalysisException, "FIELD_NOT_FOUND", message)
    if name in columns and "." not in name:
        return failure(
            errors.AnalysisException,
            "MISSING_ATTRIBUTES",
            f"The column `{name}` is not on both sides of the join, or was taken from another DataFrame than "
            "the one that it is used on.",
        )
    if builtin := _builtin_that_gave(name):
        return unknown_column(
            name, [], f" Python's {builtin}() took that letter from a name. Write F.{builtin}."
        )
    is_compared = {("=", name.lower()), ("like", name.lower())} & set(pairwise(text.words))
    return unknown_column(
        name, columns, f" If it is text, put it in quotes: '{name}'." if is_compared else ""
    )


def _ambiguous(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    name = _name_in(match[1])
    advice = (
        f"write table.{name}" if scene.sql() else f'write left["{name}"], or join on "{name}" to keep one'
    )
    message = f"There is more than one column `{name}`. Say which: {advice}."
    return failure(errors.AnalysisException, "AMBIGUOUS_REFERENCE", message)


def _no_table(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    name = match[1].strip()
    if SqlText(scene.sql()).find("with", "recursive"):
        return errors.UnsupportedOperationException(str(needs_real_spark("WITH RECURSIVE")))
    advice = did_you_mean(name, scene.client.session._views.names())
    advice = advice or f' Give a DataFrame that name with df.createOrReplaceTempView("{name}").'
    return failure(
        errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", f"There is no table or view `{name}`.{advice}"
    )


def _no_function(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    name, known = match[1], [each for each in dir(functions) if each.islower() and each[0] != "_"]
    if name.lower() in known:
        return errors.UnsupportedOperationException(f"The function {name}() needs real Apache Spark.")
    close = close_to(name, known)
    advice = did_you_mean(name, close) or " To use a Python function in SQL, call spark.udf.register first."
    return failure(errors.AnalysisException, "UNRESOLVED_ROUTINE", f"There is no function `{name}`.{advice}")


def _no_window_function(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    if match[1].lower() in AGGREGATES:
        return errors.UnsupportedOperationException(str(needs_real_spark(f"{match[1]}() over a window")))
    return failure(
        errors.AnalysisException,
        "UNSUPPORTED_EXPR_FOR_WINDOW",
        f"{match[1]}() takes no window. Put over() straight after the aggregate or ranking function, "
        'as in F.round(F.avg("x").over(window), 2).',
    )


def _syntax(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    text, start = scene.sql(), int(match[2] or 0)
    message = f"Syntax error at or near '{match[1]}'."
    if match[1] == "end of input":
        is_open = {"'", '"', "`"}.intersection(SqlText(text).words)
        message = "A quote is opened and never closed." if is_open else "The text ends too soon."
    elif "data type" in match[3] and match[1].isidentifier():
        message += " If it is meant as a type, those are called string, int, long, double, date and so on."
    if text[start:].startswith(match[1]):
        line_start = text.rfind("\n", 0, start) + 1
        line = text[line_start:].partition("\n")[0]
        message += f"\n{line}\n{' ' * (start - line_start)}{'^' * len(match[1])}"
    return failure(errors.ParseException, "PARSE_SYNTAX_ERROR", message)


def _not_grouped(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    return failure(
        errors.AnalysisException,
        "MISSING_AGGREGATION",
        "A column is used that this step no longer has. After grouping, or beside an aggregate, "
        "each column must be one of the grouping keys or inside an aggregate.",
    )


def _cannot_correlate(match: re.Match[str], scene: Scene) -> errors.PySparkException:
    return errors.UnsupportedOperationException(
        "Here a subquery that gives a value for each outer row has to be an aggregate, such as max(), and to "
        "match those rows by plain equal columns, as in b.key = a.key. Write this one as a join."
    )


def _saying(kind: type[errors.PySparkException], condition: str, template: str) -> "Translate":
    return lambda match, scene: failure(kind, condition, template.format(*map(plain, match.groups(""))))


def _mistake(condition: str, template: str) -> "Translate":
    return _saying(errors.AnalysisException, condition, template)


Translate = Callable[[re.Match[str], Scene], errors.PySparkException]

TRANSLATIONS: list[tuple[str, Translate]] = [
    (r"attribute (ObjectName.*?) is missing from the schema", _missing),
    (r"Cannot find column (.+)", _missing),
    (
        r"non-boolean predicate .* returning (\w+)",
        _mistake(
            "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
            "A filter needs a condition that is true or false, such as age > 18, and this is a {}.",
        ),
    ),
    (
        r"does not support logical expression AggregateFunction",
        _mistake(
            "INVALID_WHERE_CONDITION",
            "An aggregate such as sum or count cannot be used on single rows, as in a filter, WHERE or "
            "withColumn. Aggregate first and filter the result (in SQL, use HAVING), or give it a window "
            "with over().",
        ),
    ),
    (
        r"does not support logical expression WindowFunction",
        _mistake(
            "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE",
            "A window function cannot be used here, as in a filter or WHERE. "
            "Make it a column first, with withColumn or a subquery, and use that column.",
        ),
    ),
    (
        r"(monotonically_increasing_id)\(\) was not rewritten|Non-deterministic expression (\w+) should not",
        lambda match, scene: errors.UnsupportedOperationException(
            f"Here {match[1] or match[2]}() cannot be used in this clause, or beside an aggregate. "
            "Make it a column in a step of its own, with withColumn or a subquery."
        ),
    ),
    (
        r"Correlated scalar subquery must be aggregated|No field named \w+\.\w+\..*Valid fields are \w+\.\"#",
        _cannot_correlate,
    ),
    (r"ambiguous attribute: (.*)", _ambiguous),
    (r"Table or view not found: (.+)", _no_table),
    (
        rf"unknown (?:aggregate )?function: ((?i:{_WINDOW_FUNCTIONS}))\b",
        _mistake(
            "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
            "{}() needs a window: add .over(Window.orderBy(...)), or OVER (ORDER BY ...) in SQL.",
        ),
    ),
    (r"unknown window function: (\w+)", _no_window_function),
    (r"unknown function: (\w+)", _no_function),
    (
        r"^(?:invalid argument: )?(one|two|three|four) values? expected: \[",
        _mistake("WRONG_NUM_ARGS", "A function is given the wrong number of arguments: it takes {}."),
    ),
    (
        r"Aggregate function calls cannot be nested",
        _mistake(
            "NESTED_AGGREGATE_FUNCTION", "One aggregate cannot be inside another. Aggregate in two steps."
        ),
    ),
    (
        r"Join condition must be boolean type, but got (\w+)",
        _mistake(
            "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
            "A join needs a condition, such as left.key == right.key, or the name of a key. This is a {}.",
        ),
    ),
    (
        r"InSubquery should only return one column, but found (\d+)",
        _mistake(
            "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
            "The subquery after IN must select one column, and selects {}.",
        ),
    ),
    (
        r"right column not found: (.+)",
        _mistake(
            "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
            "Only one side of the union has `{}`. With allowMissingColumns=True, the other gets NULLs.",
        ),
    ),
    (
        r"number of column names \((\d+)\) does not match number of columns \((\d+)\)",
        _mistake("ASSIGNMENT_ARITY_MISMATCH", "There are {} names for {} columns."),
    ),
    (
        r"expected one statement",
        _saying(errors.ParseException, "PARSE_SYNTAX_ERROR", "spark.sql() takes exactly one statement."),
    ),
    (
        r"(expected [\w ]*datetime .*?at byte offset \d+)",
        _saying(
            errors.DateTimeException,
            "CANNOT_PARSE_TIMESTAMP",
            "A text does not fit the pattern of its date or time ({}). The pattern must describe the text "
            "as it is; date_format changes how a date is written. try_to_date and try_to_timestamp give "
            "NULL instead.",
        ),
    ),
    (
        r'\[CAST_INVALID_INPUT\] (The value .* cannot be cast to "(?:DATE|TIMESTAMP).*)',
        _saying(errors.DateTimeException, "CAST_INVALID_INPUT", "{}"),
    ),
    (r"found (end of input|\S+)(?: at (\d+):\d+)? expected(.*)", _syntax),
    (r"No field named \S*#\d|must appear in the GROUP BY|could not be resolved from available", _not_grouped),
    (
        r"Can't cast value \S+ to type Int\d+|is out of range Int\d+|[Oo]verflow happened",
        _saying(
            errors.ArithmeticException,
            "ARITHMETIC_OVERFLOW",
            "A number does not fit its type. Cast to a wider one first, such as long, double or decimal.",
        ),
    ),
    (r"\[DIVIDE_BY_ZERO\] ([^\n]+)", _saying(errors.ArithmeticException, "DIVIDE_BY_ZERO", "{}")),
    (
        r"[Dd]ivi(?:de|sion) by zero",
        _saying(
            errors.ArithmeticException,
            "DIVIDE_BY_ZERO",
            "Division by zero. try_divide(a, b) gives NULL instead.",
        ),
    ),
    (
        r"Cannot cast string '(.*)' to value of (\w+)",
        _saying(
            errors.NumberFormatException,
            "CAST_INVALID_INPUT",
            "The text '{}' cannot be cast to {}. try_cast gives NULL instead.",
        ),
    ),
    (
        r"UNION queries have different number of columns: left has (\d+) columns whereas right has (\d+)",
        _mistake(
            "NUM_COLUMNS_MISMATCH",
            "One side of the union has {} columns, the other {}.",
        ),
    ),
    (
        r"Resources exhausted|Not enough memory|Failed to allocate",
        _saying(
            errors.SparkRuntimeException,
            "OUT_OF_MEMORY",
            "The query needs more memory than the DataFrame engine may use, in a step that cannot spill. "
            f'Select fewer rows or columns, or start Spark with a larger .config("{MEMORY}", "8g").',
        ),
    ),
]

"""Sail's errors in a student's words, under the classes and names that Spark uses."""

import ast
import difflib
import linecache
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pyspark import errors
from pyspark.errors.exceptions.connect import SparkConnectException
from pyspark.sql import functions
from pyspark.sql.connect import proto

import emberglass_engine
from emberglass_engine.callsite import site_at
from emberglass_engine.errors import clip, needs_real_spark, where
from emberglass_engine.sql import plans
from emberglass_engine.sql.server.process import MEMORY
from emberglass_engine.sql.sql_text import SqlText

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

SUGGESTIONS = 5
_FRAME = re.compile(r'^  File "(.+)", line (\d+), in (.+)\n(?:    .*\n)*', re.MULTILINE)
_TYPES = {"Int8": "TINYINT", "Int16": "SMALLINT", "Int32": "INT", "Int64": "BIGINT", "Float32": "FLOAT"}
_TYPES |= {
    "Float64": "DOUBLE",
    "Utf8": "STRING",
    "Utf8View": "STRING",
    "LargeUtf8": "STRING",
    "Date32": "DATE",
}
_TYPES |= {"Boolean": "BOOLEAN", "List": "ARRAY", "Decimal128": "DECIMAL"}
_PREFIXES = r"^(invalid argument|Error during planning|(Execution|Arrow|Compute|External|Schema) error): "


def failure(kind: type[errors.PySparkException], condition: str, message: str) -> errors.PySparkException:
    error = kind(message)
    error._errorClass = condition  # the constructor would insist on Spark's own wording
    return error


def nearest(name: str, candidates: Iterable[str]) -> list[str]:
    def distance(candidate: str) -> float:
        return -difflib.SequenceMatcher(None, name.lower(), candidate.lower()).ratio()

    return sorted(dict.fromkeys(candidates), key=distance)[:SUGGESTIONS]


def close_to(name: str, candidates: list[str]) -> list[str]:
    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    return [
        by_lower_case[match] for match in difflib.get_close_matches(name.lower(), by_lower_case, cutoff=0.75)
    ]


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    names = nearest(name, candidates)
    return f" Did you mean one of these? {', '.join(map(plans.quoted, names))}" if names else ""


def unknown_column(name: str, columns: list[str]) -> errors.PySparkException:
    message = f"There is no column {plans.quoted(name)}."
    if name in columns and "." in name:
        message = (
            f'A dot in "{name}" means a field of a struct. For the column of that name, write "`{name}`".'
        )
    elif name.strip().lower() in (padded := {c.strip().lower(): c for c in columns if c != c.strip()}):
        message += f" The name of {padded[name.strip().lower()]!r} has spaces round it."
    else:
        message += did_you_mean(name, columns)
    return failure(errors.AnalysisException, "UNRESOLVED_COLUMN.WITH_SUGGESTION", message)


def explained(error: errors.PySparkException, client: "Client", plan: Any) -> errors.PySparkException:
    if not isinstance(error, SparkConnectException):
        return error
    text = error.getMessage() if error.getCondition() is None else str(error)
    cause, found, frames = text.partition("\nTraceback:\n")
    if found and "in_few_batches" in frames:
        cause = re.sub(r"\A.*::\w+\] ", "", cause)
        if "records_to_arrow_batches" in frames:  # a data source of the user's
            return _from_python(f"{frames.rstrip()}\n{cause}")
        # One of our own readers refused its file.
        return errors.SparkRuntimeException(re.sub(r"\A\w+: ", "", cause).strip())
    if isinstance(error, errors.PythonException):
        return _from_python(text)
    scene = _Scene(client, plan)
    for pattern, translate in _TRANSLATIONS:
        if match := re.search(pattern, text, re.DOTALL):
            return translate(match, scene)
    if isinstance(error, errors.UnsupportedOperationException):
        return errors.UnsupportedOperationException(
            str(needs_real_spark(f"This ({clip(_plain(text), 300)})"))
        )
    kind = next(
        kind for kind in type(error).__mro__ if kind.__module__ == errors.AnalysisException.__module__
    )
    plain: errors.PySparkException = kind(clip(_plain(text), 600))
    return plain


def _plain(text: str) -> str:
    text = re.sub(_PREFIXES, "", text.strip().rpartition("caused by\n")[2])
    text = re.sub(
        r"\s*(This issue was likely caused by a bug|No function matches the given).*", "", text, flags=re.S
    )
    text = re.sub(r"(?:[\w?]+\.)?#\d+(@\d+)?", "<column>", text)
    return re.sub(r"\b\w+\b", lambda word: _TYPES.get(word[0], word[0]), text)


def _from_python(text: str) -> errors.PySparkException:
    """Keep the user's own frames, with their lines from here: the server cannot see a notebook's cells."""
    last = text.rpartition("Traceback (most recent call last):\n")[2]
    frames = list(_FRAME.finditer(last))
    cause = last[frames[-1].end() if frames else 0 :].strip()
    ours = os.path.dirname(emberglass_engine.__file__)
    theirs = [frame for frame in frames if frame[1] != "spark.py" and not frame[1].startswith(ours)]
    theirs = [frame for frame in theirs if not frame[1].endswith((".pxi", ".pyx"))]
    theirs = [frame for frame in theirs if "site-packages" not in frame[1]] or theirs[-1:]
    lines = ["A function of yours failed while the query ran." if theirs else "The query failed."]
    for frame in theirs[-4:]:
        linecache.checkcache(frame[1])
        site = site_at(frame[1], int(frame[2]))
        lines.append(f"  {where(site)}, in {frame[3]}" + (f":  {clip(site.code)}" if site.code else ""))
    lines.append(clip(cause, 1000))
    if theirs and "NoneType" in cause:
        lines.append("A NULL reaches a UDF as None: check for it first.")
    return errors.PythonException("\n".join(lines))


class _Scene:
    """What the plan that failed can tell."""

    def __init__(self, client: "Client", plan: Any) -> None:
        self.client = client
        self._root = None if plan is None else plans.relation_of(plan)

    def _names(self, relation: plans.Relation) -> list[str] | None:
        with suppress(errors.PySparkException):
            return self.client.schema_of(relation).names
        return None

    def culprit(self) -> plans.Relation | None:
        relation = self._root
        while relation is not None and not relation.with_relations.root.HasField("sql"):
            broken = next((child for child in plans.inputs_of(relation) if self._names(child) is None), None)
            if broken is None:
                break
            relation = broken
        return relation

    def sql(self) -> str:
        relation = self.culprit()
        if relation is None:
            return ""
        texts = [e.expression_string.expression for e in plans.expressions_of(relation)]
        return str(relation.sql.query or relation.with_relations.root.sql.query or " ".join(texts).strip())

    def columns(self) -> list[str]:
        """Those that the failing step could have used."""
        relation = self.culprit()
        inputs = [] if relation is None else plans.inputs_of(relation)
        for table in SqlText(self.sql()).tables():
            inputs.append(
                proto.Relation(read=proto.Read(named_table=proto.Read.NamedTable(unparsed_identifier=table)))
            )
        return [name for child in inputs for name in self._names(child) or ()]


def _name_in(text: str) -> str:
    return ".".join(ast.literal_eval(part) for part in re.findall(r'Identifier\(("(?:\\.|[^"\\])*")\)', text))


def _missing(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    name, columns = _name_in(match[1]) or match[1].strip('"'), scene.columns()
    if name in columns and "." not in name:
        return failure(
            errors.AnalysisException,
            "MISSING_ATTRIBUTES",
            f"The column `{name}` is not on both sides of the join, or was taken from another DataFrame than "
            "the one that it is used on.",
        )
    return unknown_column(name, columns)


def _ambiguous(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    name = _name_in(match[1])
    advice = (
        f"write table.{name}" if scene.sql() else f'write left["{name}"], or join on "{name}" to keep one'
    )
    message = f"There is more than one column `{name}`. Say which: {advice}."
    return failure(errors.AnalysisException, "AMBIGUOUS_REFERENCE", message)


def _no_table(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    name = match[1].strip()
    if SqlText(scene.sql()).find("with", "recursive"):
        return errors.UnsupportedOperationException(str(needs_real_spark("WITH RECURSIVE")))
    advice = did_you_mean(name, scene.client.session._views.names())
    advice = advice or f' Give a DataFrame that name with df.createOrReplaceTempView("{name}").'
    return failure(
        errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", f"There is no table or view `{name}`.{advice}"
    )


def _no_function(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    name, known = match[1], [each for each in dir(functions) if each.islower() and each[0] != "_"]
    if name.lower() in known:
        return errors.UnsupportedOperationException(f"The function {name}() needs real Apache Spark.")
    close = close_to(name, known)
    advice = did_you_mean(name, close) or " To use a Python function in SQL, call spark.udf.register first."
    return failure(errors.AnalysisException, "UNRESOLVED_ROUTINE", f"There is no function `{name}`.{advice}")


def _syntax(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    text, start = scene.sql(), int(match[2] or 0)
    message = f"Syntax error at or near '{match[1]}'."
    if match[1] == "end of input":
        message = "The text ends too soon."
    elif text[start:].startswith(match[1]):
        line_start = text.rfind("\n", 0, start) + 1
        line = text[line_start:].partition("\n")[0]
        message += f"\n{line}\n{' ' * (start - line_start)}{'^' * len(match[1])}"
    return failure(errors.ParseException, "PARSE_SYNTAX_ERROR", message)


def _not_grouped(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    return failure(
        errors.AnalysisException,
        "MISSING_AGGREGATION",
        "A column is used that this step no longer has. After grouping, or beside an aggregate, "
        "each column must be one of the grouping keys or inside an aggregate.",
    )


def _cannot_correlate(match: re.Match[str], scene: _Scene) -> errors.PySparkException:
    return errors.UnsupportedOperationException(
        "Here a subquery that gives a value for each outer row has to be an aggregate, such as max(), and to "
        "match those rows by plain equal columns, as in b.key = a.key. Write this one as a join."
    )


def _saying(kind: type[errors.PySparkException], condition: str, template: str) -> "Translate":
    return lambda match, scene: failure(kind, condition, template.format(*map(_plain, match.groups(""))))


Translate = Callable[[re.Match[str], _Scene], errors.PySparkException]

_TRANSLATIONS: list[tuple[str, Translate]] = [
    (r"attribute (ObjectName.*?) is missing from the schema", _missing),
    (r"Cannot find column (.+)", _missing),
    (
        r"non-boolean predicate .* returning (\w+)",
        _saying(
            errors.AnalysisException,
            "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
            "A filter needs a condition that is true or false, such as age > 18, and this is a {}.",
        ),
    ),
    (
        r"does not support logical expression AggregateFunction",
        _saying(
            errors.AnalysisException,
            "INVALID_WHERE_CONDITION",
            "An aggregate such as sum or count cannot be used on single rows, as in a filter or WHERE. "
            "Aggregate first and filter the result; in SQL, use HAVING.",
        ),
    ),
    (
        r"does not support logical expression WindowFunction",
        _saying(
            errors.AnalysisException,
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
    (r"unknown function: (\w+)", _no_function),
    (r"found (end of input|\S+)(?: at (\d+):\d+)? expected", _syntax),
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
        _saying(
            errors.AnalysisException,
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

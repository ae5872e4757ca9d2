"""SQL statements that read or write files are carried out by the same code as the DataFrame API."""

import re
from collections.abc import Callable
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect import functions as F

from emberglass_engine.sql.files import catalog, inserts, table_names, tables
from emberglass_engine.sql.files.reader import (
    FORMATS,
    Request,
    format_name,
    parse_schema,
    publish,
)
from emberglass_engine.sql.files.source import FORMAT
from emberglass_engine.sql.files.statement_words import Words, items_in, options_in, pairs_in, unquoted
from emberglass_engine.sql.files.writer import output_folder, write_files
from emberglass_engine.sql.sql_text import SqlText

Run = Callable[[str], Any]

_CONCERNS_FILES = re.compile(
    r"\b(?:using|insert|drop|truncate|format|stored|(?:csv|json|text|parquet|orc)\s*\.\s*`)", re.I
)
_QUERY_STARTS = ("select", "with", "values", "from", "table", "(")


def run_statement(session: Any, text: str, run: Run) -> Any:
    """`run` sends a text to Sail, with the arguments that the user gave."""
    text = table_names.in_text(session, text)
    if vars(session).get("_in_file_statement") or not _CONCERNS_FILES.search(text):
        return run(text)
    words = Words(_with_scans_for_paths(session, text))
    handler = {"create": _create, "insert": _insert, "drop": _drop, "truncate": _truncate}.get(words.peek())
    if handler and handler(session, words, run):
        return session.createDataFrame([], "struct<>")
    # Sail's own overwrite must never run, since it deletes the old rows first.
    if not handler and (words.sql.find("insert", "overwrite") or words.sql.find("insert", "into")):
        raise AnalysisException(
            "INSERT is supported at the start of a statement, as in INSERT INTO totals WITH ... SELECT ..."
        )
    return run(words.source)


def _with_scans_for_paths(session: Any, text: str) -> str:
    """csv.`people.csv` becomes the name of a scan."""
    tokens = SqlText(text).tokens
    for index in reversed(range(1, len(tokens) - 2)):
        before, format, dot, path = tokens[index - 1 : index + 3]
        names_a_file = before.word in ("from", "join") or (
            before.word == "," and re.search(r"[./]", path.text)
        )
        if names_a_file and format.word in FORMATS and dot.text == "." and path.text.startswith("`"):
            scan, _ = Request(session, format.word, {}, None).scan([unquoted(path.text)])
            head, tail = text[: format.start], text[path.start + len(path.text) :]
            text = f"{head}{FORMAT}.`{publish(session, scan)}`{tail}"
    return text


def _create(session: Any, words: Words, run: Run) -> bool:
    words.take("create")
    replace, shared = words.take("or", "replace"), words.take("global")
    temporary = words.take("temporary") or words.take("temp")
    words.take("external")
    if not (words.take("table") or (temporary and words.take("view"))):
        return False
    if_missing = words.take("if", "not", "exists")
    name, columns = words.name(), words.group()
    if words.sql.find("row", "format") or words.sql.find("stored", "as"):
        raise AnalysisException(
            "Hive's table syntax is not supported. Write USING csv or USING parquet instead."
        )
    if not words.take("using"):
        return False
    format = format_name(session, words.name())
    if format not in FORMATS and not temporary:
        return False
    clauses = _clauses(words)
    options = options_in(clauses.get("options"))
    if temporary:
        reader = session.read.format(format).options(**options)
        df = (reader.schema(columns) if columns else reader).load()
        getattr(df, f"create{'OrReplace' * replace}{'Global' * shared}TempView")(name)
        return True
    keys = items_in(clauses.get("partitioned"))
    columns = ", ".join(filter(None, [columns, *(key for key in keys if len(SqlText(key).words) > 1)]))
    partition_by = [unquoted(SqlText(key).tokens[0].text) for key in keys]
    table = tables.Table(
        session, name, format, options, partition_by, clauses.get("location"), clauses.get("comment")
    )
    if table.exists():
        if if_missing:
            return True
        if not (replace and "as" in clauses):
            raise catalog.already_exists(name)
    if "as" in clauses:
        table.save(run(clauses["as"]), "overwrite" if replace else "error")
    else:
        table.create(parse_schema(session, columns))
    return True


def _insert(session: Any, words: Words, run: Run) -> bool:
    words.take("insert")
    overwrite = words.take("overwrite")
    if overwrite and (words.take("directory") or words.take("local", "directory")):
        path = None if words.peek() == "using" else unquoted(words.next())
        if not words.take("using") or (format := format_name(session, words.name())) not in FORMATS:
            raise AnalysisException(
                f"INSERT OVERWRITE DIRECTORY needs USING and one of {', '.join(FORMATS)}."
            )
        options = options_in(words.group() if words.take("options") else None)
        write_files(
            run(words.rest()), format, output_folder(path or options.get("path")), "overwrite", options, []
        )
        return True
    words.take("into")
    words.take("table")
    name = words.name()
    storage = catalog.storage_of(session, name)
    if not storage or storage.format not in FORMATS or (storage.by_sail and not overwrite):
        return False
    pairs = pairs_in(words.group() if words.take("partition") else None)
    fixed = {key: F.expr(value) for key, value in pairs.items() if value is not None}
    columns = (
        [unquoted(item) for item in items_in(words.group())] if words.peek(1) not in _QUERY_STARTS else []
    )
    by_name = words.take("by", "name")
    df = run(words.rest())
    inserts.insert(session, name, df, overwrite, df.columns if by_name else columns, fixed=fixed)
    return True


def _drop(session: Any, words: Words, run: Run) -> bool:
    if not words.take("drop", "table"):
        return False
    words.take("if", "exists")
    name = words.name()
    if name.strip("`").lower() in session._views.names():
        return bool(session.catalog.dropTempView(name.strip("`")))
    if not catalog.storage_of(session, name):
        return False
    catalog.drop(session, name)
    return True


def _truncate(session: Any, words: Words, run: Run) -> bool:
    if not words.take("truncate", "table"):
        return False
    name = words.name()
    if words.peek() not in ("", ";"):
        raise AnalysisException("TRUNCATE TABLE is supported for a whole table, with no PARTITION clause.")
    inserts.truncate(session, name)
    return True


def _clauses(words: Words) -> dict[str, str]:
    clauses = {}
    while word := words.peek():
        if words.take("options") or words.take("partitioned", "by"):
            clauses[word] = words.group() or ""
        elif words.take("location") or words.take("comment"):
            clauses[word] = unquoted(words.next())
        elif words.take("as") or word in _QUERY_STARTS:
            return clauses | {"as": words.rest()}
        else:
            raise AnalysisException(
                f"{word.upper()} is not supported when creating a table over files. The clauses are OPTIONS, "
                "PARTITIONED BY, LOCATION, COMMENT and AS."
            )
    return clauses

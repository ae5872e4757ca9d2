"""`input_file_name()`, which Sail lacks: the scan gains a column, which is carried up to its use."""

import re
from dataclasses import replace
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect import proto

from emberglass_engine.sql import plans
from emberglass_engine.sql.files import table_names
from emberglass_engine.sql.files.parquet_plans import TWIN
from emberglass_engine.sql.files.scan import FILE_COLUMN, FileScan, file_url
from emberglass_engine.sql.files.source import FORMAT, load_scan, save_scan
from emberglass_engine.sql.sql_text import SqlText

_CALL = "input_file_name()"
# Not the bare column, whose name a result would share, and so be dropped along with it.
_STAND_IN = f"trim({FILE_COLUMN})"
_USING = ("project", "with_columns", "filter", "aggregate")
_PASSING = ("project", "with_columns", "filter", "with_columns_renamed", "drop", "subquery_alias", "sample")


def resolve(relation: plans.Relation, session: Any) -> None:
    kind, body = plans.kind_of(relation), plans.body_of(relation)
    if kind == "with_relations" and body.root.HasField("sql"):
        for reference in body.references:
            resolve(reference.subquery_alias.input, session)
        used = _replace_in_text(body.root.sql, "query")
        carried = used and len(body.references) == 1 and _carry(body.references[0], session)
    elif kind == "sql":
        used = _replace_in_text(body, "query")
        body.query, scans = re.subn(
            rf"(?<={FORMAT}\.`)\w+",
            lambda name: _with_file_name(session, name[0]) if used else name[0],
            body.query,
        )
        carried = scans == 1
    else:
        for child in plans.inputs_of(relation):
            resolve(child, session)
        # Every call has to be replaced, so this must not stop at the first.
        used = sum(map(_replace_call, list(plans.expressions_of(relation)))) > 0
        carried = used and kind in _USING and _carry(body.input, session)
    if not used:
        return
    if not carried:
        raise AnalysisException(
            "input_file_name() is supported on rows straight from files, before any join, union, grouping or "
            "cache(). Add it right after spark.read, with withColumn('file', input_file_name())."
        )
    plans.put_drop(relation, [FILE_COLUMN])
    if _STAND_IN in session.client._analyze(method="schema", plan=proto.Plan(root=relation)).schema.names:
        rename = proto.WithColumnsRenamed.Rename(col_name=_STAND_IN, new_col_name=_CALL)
        plans.put(relation, "with_columns_renamed", renames=[rename])


def _replace_call(expression: plans.Expression) -> bool:
    if expression.HasField("expression_string"):
        return _replace_in_text(expression.expression_string, "expression")
    if expression.unresolved_function.function_name != "input_file_name":
        return False
    expression.CopyFrom(plans.call("trim", plans.column(FILE_COLUMN)))
    return True


def _replace_in_text(message: Any, field: str) -> bool:
    text = getattr(message, field)
    sql = SqlText(text)
    calls = [at for at in range(len(sql.words)) if sql.words[at : at + 3] == ["input_file_name", "(", ")"]]
    for at in reversed(calls):
        text = text[: sql.tokens[at].start] + _STAND_IN + text[sql.tokens[at + 2].start + 1 :]
    setattr(message, field, text)
    return bool(calls)


def input_files(_original: Any, frame: Any) -> list[str]:
    """`DataFrame.inputFiles()`."""
    session = frame.sparkSession
    root = frame._plan.to_proto(session.client).root
    table_names.in_plan(session, root)
    names = filter(None, (_scan_name(relation, session) for relation in plans.relations_in(root)))
    scans: list[Any] = [load_scan(session, name) for name in names]
    return sorted({file_url(split) for scan in scans if not scan.from_rdd for split in scan.splits})


def _scan_name(relation: plans.Relation, session: Any) -> str | None:
    source = relation.read.data_source
    name: str | None = source.paths[0] if source.format == FORMAT else source.options.get(TWIN)
    return name if name and isinstance(load_scan(session, name), FileScan) else None


def _carry(relation: plans.Relation, session: Any) -> bool:
    kind, body = plans.kind_of(relation), plans.body_of(relation)
    if name := _scan_name(relation, session):
        body.data_source.CopyFrom(
            proto.Read.DataSource(format=FORMAT, paths=[_with_file_name(session, name)])
        )
        return True
    if kind not in _PASSING:
        return False
    if kind == "drop" and list(body.column_names) == [FILE_COLUMN]:
        body.ClearField("column_names")
    elif kind == "project" and not any(map(_is_star, body.expressions)):
        body.expressions.append(plans.column(FILE_COLUMN))
    return _carry(body.input, session)


def _is_star(expression: plans.Expression) -> bool:
    return bool(
        expression.HasField("unresolved_star") or expression.expression_string.expression.strip() == "*"
    )


def _with_file_name(session: Any, name: str) -> str:
    scan: Any = load_scan(session, name)
    return save_scan(session, replace(scan, with_file_name=True))

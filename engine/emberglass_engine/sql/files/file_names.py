"""`input_file_name()`, which Sail lacks: the scan gains a column, which is carried up to its use."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect import proto

from emberglass_engine.sql.files.reader import TWIN
from emberglass_engine.sql.files.scan import FILE_COLUMN, FileScan
from emberglass_engine.sql.files.source import FORMAT, load_scan, save_scan

_PASSING = ("filter", "with_columns", "with_columns_renamed", "drop", "subquery_alias", "sample", "project")
_CALL = "input_file_name()"


def resolve(message: Any, session: Any) -> None:
    for child in _children(message):
        resolve(child, session)
    if not isinstance(message, proto.Relation) or not (kind := message.WhichOneof("rel_type")):
        return
    node = getattr(message, kind)
    calls = list(_calls(node))
    if not calls:
        return
    if kind not in ("project", "with_columns", "filter", "aggregate") or not _carry(node.input, session):
        raise AnalysisException(
            "input_file_name() is supported on a DataFrame straight from spark.read, before any join, union, "
            "grouping or view. Add it there with withColumn('file', input_file_name())."
        )
    outputs = [*getattr(node, "expressions", []), *getattr(node, "grouping_expressions", [])]
    outputs += getattr(node, "aggregate_expressions", [])
    for call in calls:
        named = any(call is output for output in outputs)
        call.Clear()
        (call.alias.expr if named else call).unresolved_attribute.unparsed_identifier = FILE_COLUMN
        if named:
            call.alias.name.append(_CALL)
    inner = proto.Relation()
    inner.CopyFrom(message)
    inner.ClearField("common")
    message.drop.CopyFrom(proto.Drop(input=inner, column_names=[FILE_COLUMN]))


def _carry(relation: Any, session: Any) -> bool:
    kind = relation.WhichOneof("rel_type")
    if kind == "read":
        source = relation.read.data_source
        name = source.paths[0] if source.format == FORMAT else source.options.get(TWIN)
        if not name or not isinstance(scan := load_scan(session, name), FileScan):
            return False
        name = save_scan(session, replace(scan, with_file_name=True))
        source.CopyFrom(proto.Read.DataSource(format=FORMAT, paths=[name]))
        return True
    if kind not in _PASSING:
        return False
    node = getattr(relation, kind)
    if kind == "drop" and list(node.column_names) == [FILE_COLUMN]:
        # An earlier use has brought the column this far.
        node.ClearField("column_names")
        _keep_in_projection(node.input)
        return True
    _keep_in_projection(relation)
    return _carry(node.input, session)


def _keep_in_projection(relation: Any) -> None:
    expressions = relation.project.expressions
    if relation.HasField("project") and not any(one.HasField("unresolved_star") for one in expressions):
        expressions.add().unresolved_attribute.unparsed_identifier = FILE_COLUMN


def _calls(message: Any) -> Iterator[Any]:
    """The calls among a relation's own expressions."""
    for child in _children(message):
        if isinstance(child, proto.Expression) and (
            child.unresolved_function.function_name == "input_file_name"
            or child.expression_string.expression.strip().lower() == _CALL
        ):
            yield child
        elif not isinstance(child, proto.Relation):
            yield from _calls(child)


def _children(message: Any) -> Iterator[Any]:
    for field, value in message.ListFields():
        if field.message_type and not field.message_type.GetOptions().map_entry:
            yield from [value] if hasattr(value, "ListFields") else value

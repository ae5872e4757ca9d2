"""The types of expressions. Sail is asked about one call at a time, so few questions are ever new."""

from collections.abc import Sequence

from pyspark.sql import types as T
from pyspark.sql.connect import proto

from emberglass_engine.sql.rewrites import messages
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.tree import BOOLEAN, DATE, DOUBLE, FLOAT, INT, LONG, STRING, Expr

_CONDITIONS = "== != <=> < <= > >= and or not in between like ilike rlike isnull isnotnull"
_FIXED: dict[str, T.DataType] = {
    **dict.fromkeys(_CONDITIONS.split(), BOOLEAN),
    **dict.fromkeys(("row_number", "rank", "dense_rank", "ntile", "length", "year", "month"), INT),
    **dict.fromkeys(("percent_rank", "cume_dist", "rand", "randn"), DOUBLE),
    **dict.fromkeys(("upper", "lower", "trim", "concat_ws"), STRING),
    **dict.fromkeys(("count", "grouping_id"), LONG),
    "grouping": T.ByteType(),
}
_AS_FIRST_ARGUMENT = {"ALIAS", "OVER", "MODIFIED", "lag", "lead", "nth_value", "min", "max", "first", "last"}
_CONSTANT = {"LITERAL", "CONSTANT", "CAST", "array", "map", "schema_of_json", "negative"}
_PLAIN_TYPES = {kind.simpleString(): kind for kind in (BOOLEAN, DATE, DOUBLE, FLOAT, INT, LONG, STRING)}


def infer(node: Expr) -> T.DataType | None:
    if node.op in ("CAST", "TRY_CAST"):
        return node.detail if isinstance(node.detail, T.DataType) else None
    if node.op in _FIXED:
        return _FIXED[node.op]
    if node.op in _AS_FIRST_ARGUMENT and node.args and not node.args[0].op.startswith("percentile_"):
        return node.args[0].type
    if (
        node.op in ("GET", "get")
        and len(node.args) == 2
        and (found := part_type(node.args[0].type, node.args[1].value))
    ):
        return found
    return None if node.op in ("COLUMN", "VARIABLE", "LAMBDA") else _ask(node)


def part_type(whole: T.DataType | None, key: object) -> T.DataType | None:
    if isinstance(whole, T.StructType):
        return next((f.dataType for f in whole if f.name.lower() == str(key).lower()), None)
    if isinstance(whole, T.MapType):
        return whole.valueType
    if isinstance(whole, T.ArrayType):
        if not isinstance(key, str):
            return whole.elementType
        part = part_type(whole.elementType, key)
        return T.ArrayType(part) if part else None
    return None


def has_field(whole: T.DataType | None, name: str) -> bool:
    return isinstance(whole, T.StructType | T.ArrayType) and part_type(whole, name) is not None


def look_up(parts: Sequence[str], fields: Sequence[T.StructField]) -> T.DataType | None:
    """The type of a dotted name, which may start with a table's, if exactly one column can be meant."""
    for start, part in enumerate(parts[:3]):
        if found := [field.dataType for field in fields if field.name.lower() == part.lower()]:
            kind: T.DataType | None = found[0] if all(other == found[0] for other in found) else None
            for key in parts[start + 1 :]:
                kind = part_type(kind, key)
            if kind is not None:
                return kind
    return None


def parse_type(text: str) -> T.DataType | None:
    return _PLAIN_TYPES.get(text.lower()) or _ask(Expr("CONSTANT", source=f"CAST(NULL AS {text})"))


def _ask(node: Expr) -> T.DataType | None:
    """Put the call to Sail, over an empty table that has a column for each of its arguments."""
    columns: list[T.DataType | None] = []

    def as_column(part: Expr, bound: frozenset[str]) -> Expr:
        if part.op == "LAMBDA":
            return part.with_args(as_column(part.args[0], bound | set(part.detail)))
        inside = list(part.walk())
        # Some functions take only constants, and their types depend on the values.
        if all(each.op in _CONSTANT for each in inside):
            return part
        if part.op == "ALIAS" or any(each.op == "VARIABLE" and each.detail[0] in bound for each in inside):
            return part.with_args(*(as_column(arg, bound) for arg in part.args))
        columns.append(part.type)
        return Expr("COLUMN", detail=(f"col{len(columns)}",))

    def named(part: Expr) -> Expr:
        column = as_column(part, frozenset())
        is_field = node.op in ("struct", "arrays_zip") and part.op == "COLUMN"
        return Expr("ALIAS", (column,), part.detail[-1]) if is_field else column

    question = messages.write(node.with_args(*map(named, node.args)))
    known = [kind for kind in columns if kind is not None]
    if len(known) < len(columns):
        return None
    schema = T.StructType([T.StructField(f"col{n}", kind) for n, kind in enumerate(known or [INT], 1)])
    table = proto.Relation(local_relation=proto.LocalRelation(schema=schema.json()))
    relation = proto.Relation(project=proto.Project(input=table, expressions=[question]))
    fields = catalog().remembered_fields(relation)
    return fields[0].dataType if len(fields) == 1 else None

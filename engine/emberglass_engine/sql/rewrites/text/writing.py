"""The tree as SQL text."""

import math
from decimal import Decimal

from pyspark.sql import types as T
from sqlglot import exp

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.messages import quote
from emberglass_engine.sql.rewrites.text.dialect import generate, verbatim
from emberglass_engine.sql.rewrites.text.templates import holes_of
from emberglass_engine.sql.rewrites.tree import Expr

_FORMATS = {
    "!=": "({0} <> {1})",
    "not": "(NOT {0})",
    "negative": "(- {0})",
    "~": "(~ {0})",
    "isnull": "({0} IS NULL)",
    "isnotnull": "({0} IS NOT NULL)",
    "between": "({0} BETWEEN {1} AND {2})",
    "GET": "{0}[{1}]",
    "EARLY": "first_value({0}) OVER (ROWS BETWEEN CURRENT ROW AND CURRENT ROW)",
}
_SUFFIXES: dict[type, str] = {
    T.LongType: "L",
    T.ShortType: "S",
    T.ByteType: "Y",
    T.DoubleType: "D",
    T.FloatType: "F",
}


def to_sql(node: Expr) -> str:
    args = [to_sql(arg) for arg in node.args]
    if isinstance(node.source, str):
        return node.source
    if node.source is not None:
        copy = node.source.copy()
        for hole, text in zip(holes_of(copy), args, strict=True):
            hole.replace(verbatim(text))
        return (
            generate(copy)
            if node.op != "OTHER" or not isinstance(copy, exp.Predicate)
            else f"({generate(copy)})"
        )
    if node.op == "LITERAL":
        return _literal(node)
    if node.op in ("COLUMN", "VARIABLE"):
        return quote(*node.detail)
    if node.op in ("CAST", "TRY_CAST"):
        return f"{node.op}({args[0]} AS {type_sql(node.detail)})"
    if node.op == "LAMBDA":
        parameters = ", ".join(map(quote, node.detail))
        return f"({parameters}) -> {args[0]}" if len(node.detail) > 1 else f"{parameters} -> {args[0]}"
    if node.op == "ALIAS":
        return f"{args[0]} AS {quote(node.detail)}"
    if node.op in names.INFIX and len(args) == 2:
        return f"({args[0]} {names.INFIX[node.op]} {args[1]})"
    if node.op == "in":
        return f"({args[0]} IN ({', '.join(args[1:])}))"
    if node.op == "when":
        return names.case_text(args)
    if node.op == "extract":
        return f"extract({node.args[0].value} FROM {args[1]})"
    if node.op == "struct":
        fields = [(field_name(arg, place), arg) for place, arg in enumerate(node.args, 1)]
        if any(arg.op == "ALIAS" for arg in node.args):
            pairs = (
                f"{_string(name)}, {to_sql(arg.args[0] if arg.op == 'ALIAS' else arg)}"
                for name, arg in fields
            )
            return f"named_struct({', '.join(pairs)})"
    if node.op in _FORMATS and len(args) == _FORMATS[node.op].count("{"):
        return _FORMATS[node.op].format(*args)
    name = node.detail or node.op
    return f"{name if name.isidentifier() else quote(name)}({'DISTINCT ' * node.distinct}{', '.join(args)})"


def field_name(arg: Expr, place: int) -> str:
    return str(arg.detail if arg.op == "ALIAS" else arg.detail[-1] if arg.op == "COLUMN" else f"col{place}")


def type_sql(kind: T.DataType) -> str:
    if isinstance(kind, T.StructType):
        return f"struct<{', '.join(f'{quote(field.name)}: {type_sql(field.dataType)}' for field in kind)} >"
    if isinstance(kind, T.ArrayType):
        return f"array<{type_sql(kind.elementType)} >"
    if isinstance(kind, T.MapType):
        return f"map<{type_sql(kind.keyType)}, {type_sql(kind.valueType)} >"
    return kind.simpleString()


def _string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _literal(node: Expr) -> str:
    value = node.detail
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f"CAST('{value}' AS {'float' if node.is_a(T.FloatType) else 'double'})"
    return f"{value:f}BD" if isinstance(value, Decimal) else f"{value!r}{_SUFFIXES.get(type(node.type), '')}"

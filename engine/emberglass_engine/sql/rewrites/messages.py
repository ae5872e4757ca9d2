"""Connect's expression messages, read into the tree and written back."""

from collections.abc import Callable, Iterator
from typing import Any

import regex
from pyspark.sql import types as T
from pyspark.sql.connect import proto
from pyspark.sql.connect.expressions import LiteralExpression
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type, pyspark_types_to_proto_types

from emberglass_engine.sql.plans import quoted
from emberglass_engine.sql.rewrites import names, tree
from emberglass_engine.sql.rewrites.tree import Expr

# Gives the tree for a column, from the parts of its name and the plan that it was taken from, if any.
Scope = Callable[[tuple[str, ...], int | None], Expr]

_Message = proto.Expression
_LITERALS = {
    "boolean": tree.BOOLEAN,
    "byte": T.ByteType(),
    "short": T.ShortType(),
    "integer": tree.INT,
    "long": tree.LONG,
    "float": tree.FLOAT,
    "double": tree.DOUBLE,
    "string": tree.STRING,
}
_SYNONYMS = {"=": "==", "!": "not"}


def name_parts(identifier: str) -> tuple[str, ...]:
    found = regex.findall(r"`((?:[^`]|``)*)`|([^.]+)", identifier)
    return tuple(plain or ticked.replace("``", "`") for ticked, plain in found) or ("",)


def quote(*parts: str) -> str:
    return ".".join(map(quoted, parts))


def nested(message: Any, *kinds: Any) -> Iterator[Any]:
    """The nearest messages of these kinds inside a message, not counting those of other relations."""
    for field, value in message.ListFields():
        if field.message_type and not field.message_type.GetOptions().map_entry and field.name != "common":
            for item in [value] if hasattr(value, "ListFields") else value:
                if isinstance(item, kinds):
                    yield item
                elif not isinstance(item, proto.Relation | _Message | proto.LocalRelation):
                    yield from nested(item, *kinds)


def read(message: Any, scope: Scope) -> Expr:
    kind = message.WhichOneof("expr_type")
    body = getattr(message, kind)
    if kind == "literal":
        return _read_literal(message)
    if kind == "unresolved_attribute":
        plan_id = body.plan_id if body.HasField("plan_id") else None
        return scope(name_parts(body.unparsed_identifier), plan_id)
    if kind == "unresolved_named_lambda_variable":
        return Expr("VARIABLE", detail=tuple(body.name_parts))
    if kind == "expression_string":
        from emberglass_engine.sql.rewrites.text.fragments import read_fragment

        return read_fragment(body.expression, lambda parts: scope(parts, None))
    args = tuple(read(child, scope) for child in nested(body, _Message))
    if kind in ("unresolved_function", "call_function"):
        name = body.function_name.lower()
        distinct = kind == "unresolved_function" and body.is_distinct
        return Expr(_SYNONYMS.get(name, name), args, body.function_name, distinct=distinct)
    if kind == "cast" and (to := _cast_type(body)):
        return args[0].cast(to, or_null=body.eval_mode == body.EVAL_MODE_TRY)
    if kind == "unresolved_extract_value":
        return Expr("GET", args)
    if kind == "lambda_function":
        return Expr("LAMBDA", args, tuple(parameter.name_parts[0] for parameter in body.arguments))
    if kind == "alias":
        return Expr("ALIAS", args, body.name[0], source=message)
    if kind == "window":
        return Expr("OVER", args, bool(body.order_spec), source=message, label=_window_label(body, args[0]))
    if kind == "common_inline_user_defined_function":
        label = names.escape(body.function_name) + f"({names.holes(len(args))})"
        returns = body.python_udf.output_type
        return Expr(
            "UDF",
            args,
            source=message,
            label=label,
            find_type=lambda: proto_schema_to_pyspark_data_type(returns),
        )
    if kind == "unresolved_star":
        target = name_parts(body.unparsed_target)[:-1]
        return Expr("STAR", detail=target, source=message, label="1", find_type=lambda: None)
    if kind == "named_argument_expression":
        return Expr("OTHER", args, source=message, label=names.escape(body.key) + " => {0}")
    return Expr("OTHER", args, source=message)


def _read_literal(message: Any) -> Expr:
    kind = message.literal.WhichOneof("literal_type")
    if kind in _LITERALS:
        return tree.lit(getattr(message.literal, kind), _LITERALS[kind])
    if kind == "null" and message.literal.null.HasField("null"):
        return tree.lit(None)
    if kind not in ("decimal", "date", "timestamp"):
        return Expr("CONSTANT", source=message)
    value = LiteralExpression._to_value(message.literal)
    label = str(value) if kind == "decimal" else f"{kind.upper()} '{value}'"
    return Expr("CONSTANT", detail=value, source=message, label=label)


def _cast_type(cast: Any) -> T.DataType | None:
    from emberglass_engine.sql.rewrites.inference import parse_type

    if cast.HasField("type_str"):
        return parse_type(cast.type_str)
    return proto_schema_to_pyspark_data_type(cast.type)


def _window_label(window: Any, function: Expr) -> str:
    def bound(side: Any, unbounded: str) -> str:
        if side.HasField("value"):
            return f"{_read_literal(side.value).value} FOLLOWING"
        return f"UNBOUNDED {unbounded}" if side.unbounded else "CURRENT ROW"

    order = [
        (key.direction == key.SORT_DIRECTION_DESCENDING, key.null_ordering == key.SORT_NULLS_FIRST)
        for key in window.order_spec
    ]
    frame = None
    if window.HasField("frame_spec"):
        spec = window.frame_spec
        unit = "ROWS" if spec.frame_type == spec.FRAME_TYPE_ROW else "RANGE"
        frame = f"{unit} BETWEEN {bound(spec.lower, 'PRECEDING')} AND {bound(spec.upper, 'FOLLOWING')}"
    return names.window_label(function, len(window.partition_spec), order, frame)


def write(node: Expr) -> Any:
    message = _Message()
    _fill(message, node)
    return message


def _fill(message: Any, node: Expr) -> None:
    if isinstance(node.source, _Message):
        message.CopyFrom(node.source)
        body = getattr(message, message.WhichOneof("expr_type"))
        for hole, arg in zip(list(nested(body, _Message)), node.args, strict=True):
            hole.Clear()
            _fill(hole, arg)
    elif node.source is not None:
        from emberglass_engine.sql.rewrites.text.writing import to_sql

        message.expression_string.expression = to_sql(node)
    elif node.op == "LITERAL":
        assert node.type is not None
        message.CopyFrom(LiteralExpression(node.detail, node.type).to_plan(None))  # type: ignore[arg-type]
        if isinstance(node.type, T.DecimalType):
            message.literal.decimal.value = f"{node.detail:f}"
    elif node.op == "COLUMN":
        plain = all(part.isidentifier() for part in node.detail)
        message.unresolved_attribute.unparsed_identifier = (
            ".".join(node.detail) if plain else quote(*node.detail)
        )
        if node.plan_id is not None:
            message.unresolved_attribute.plan_id = node.plan_id
    elif node.op == "VARIABLE":
        message.unresolved_named_lambda_variable.name_parts.extend(node.detail)
    elif node.op in ("CAST", "TRY_CAST"):
        _fill(message.cast.expr, node.args[0])
        message.cast.type.CopyFrom(pyspark_types_to_proto_types(node.detail))
        if node.op == "TRY_CAST":
            message.cast.eval_mode = message.cast.EVAL_MODE_TRY
    elif node.op == "GET":
        _fill(message.unresolved_extract_value.child, node.args[0])
        _fill(message.unresolved_extract_value.extraction, node.args[1])
    elif node.op == "LAMBDA":
        _fill(message.lambda_function.function, node.args[0])
        for name in node.detail:
            message.lambda_function.arguments.add(name_parts=[name])
    elif node.op == "ALIAS":
        _fill(message.alias.expr, node.args[0])
        message.alias.name.append(node.detail)
    else:
        message.unresolved_function.function_name = node.detail or node.op
        message.unresolved_function.is_distinct = node.distinct
        for arg in node.args:
            _fill(message.unresolved_function.arguments.add(), arg)

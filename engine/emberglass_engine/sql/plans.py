"""Reading and changing Connect plans, which are protobuf trees. The `put_*` functions work in place."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Protocol, TypeAlias

from pyspark.sql.connect import proto
from pyspark.sql.types import StructType

# The generated classes are too wide to be worth spelling out at each use.
Relation: TypeAlias = Any
Expression: TypeAlias = Any


class Oracle(Protocol):
    """What only the server can tell."""

    def schema_of(self, relation: Relation) -> StructType: ...

    def can_plan(self, relation: Relation) -> bool: ...

    def key_of_partition(self, index: Expression, count: int) -> Expression: ...


def kind_of(relation: Relation) -> str:
    return str(relation.WhichOneof("rel_type"))


def body_of(relation: Relation) -> Any:
    return getattr(relation, kind_of(relation))


def relation_of(plan: Any) -> Relation | None:
    """The query itself, or the one that a command is about."""
    if plan.HasField("root"):
        return plan.root
    command = plan.command.WhichOneof("command_type")
    relation = getattr(getattr(plan.command, command), "input", None) if command else None
    return relation if relation is not None and relation.WhichOneof("rel_type") else None


def sql_of(relation: Relation) -> Any:
    """The SQL of a query in text, with or without views. Its `query` is empty for any other relation."""
    return relation.with_relations.root.sql if relation.HasField("with_relations") else relation.sql


def copy_of(message: Any) -> Any:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


@cache
def _fields(descriptor: Any, relations: bool) -> tuple[Any, ...]:
    return tuple(
        field
        for field in descriptor.fields
        if field.message_type and (field.message_type is proto.Relation.DESCRIPTOR) == relations
    )


def inputs_of(relation: Relation) -> list[Relation]:
    body, inputs = body_of(relation), list[Relation]()
    for field in _fields(body.DESCRIPTOR, True):
        if field.is_repeated:
            inputs.extend(getattr(body, field.name))
        elif body.HasField(field.name):
            inputs.append(getattr(body, field.name))
    return inputs


def relations_in(relation: Relation) -> Iterator[Relation]:
    """The relation and all beneath it, parents first."""
    pending = [relation]
    while pending:
        yield (current := pending.pop())
        pending.extend(inputs_of(current))


def expressions_of(relation: Relation) -> Iterator[Expression]:
    """Every expression of this one operator, nested ones too."""
    pending = [body_of(relation)]
    while pending:
        message = pending.pop()
        if message.DESCRIPTOR is proto.Expression.DESCRIPTOR:
            yield message
            if message.HasField("literal"):
                continue
        for field, value in message.ListFields():
            if field in _fields(message.DESCRIPTOR, False) and not field.message_type.GetOptions().map_entry:
                pending.extend(value if field.is_repeated else [value])


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def column(name: str) -> Expression:
    return proto.Expression(unresolved_attribute={"unparsed_identifier": quoted(name)})  # type: ignore[arg-type]


def integer(value: int) -> Expression:
    return proto.Expression(literal=proto.Expression.Literal(integer=value))


def long(value: int) -> Expression:
    return proto.Expression(literal=proto.Expression.Literal(long=value))


def double(value: float) -> Expression:
    return proto.Expression(literal=proto.Expression.Literal(double=value))


def from_text(sql: str) -> Expression:
    return proto.Expression(expression_string=proto.Expression.ExpressionString(expression=sql))


def call(function: str, *arguments: Expression) -> Expression:
    expression = proto.Expression()
    expression.unresolved_function.function_name = function
    expression.unresolved_function.arguments.extend(arguments)
    return expression


def ascending(expression: Expression) -> Any:
    order = proto.Expression.SortOrder
    return order(
        child=expression, direction=order.SORT_DIRECTION_ASCENDING, null_ordering=order.SORT_NULLS_FIRST
    )


def put(relation: Relation, kind: str, **fields: Any) -> None:
    """Put an operator on top of the relation."""
    relation.CopyFrom(proto.Relation(**{kind: {"input": relation, **fields}}))  # type: ignore[arg-type]


def put_column(relation: Relation, name: str, value: Expression) -> None:
    put(relation, "with_columns", aliases=[proto.Expression.Alias(expr=value, name=[name])])


def put_drop(relation: Relation, names: Iterable[str]) -> None:
    if names := list(names):
        put(relation, "drop", column_names=names)


def put_sort(relation: Relation, order: Iterable[Any], is_global: bool = True) -> None:
    put(relation, "sort", order=list(order), is_global=is_global)


def has_hidden_star(relation: Relation, expressions: list[Expression]) -> bool:
    """Such as that of struct("*"), which would take in a column that is put below the relation."""
    stars = sum(expression.HasField("unresolved_star") for expression in expressions)
    stars -= sum(expression.HasField("unresolved_star") for expression in relation.project.expressions)
    return stars > 0 or any("*" in expression.expression_string.expression for expression in expressions)


def stand_in(relation: Relation, changed: Relation, oracle: Oracle) -> bool:
    """Put `changed` in the relation's place, under its id and its columns' names, if it can be planned."""
    if not oracle.can_plan(changed):
        return False
    names, found = oracle.schema_of(relation).names, oracle.schema_of(changed).names
    if len(found) != len(names):
        return False
    if found != names:
        put(changed, "to_df", column_names=names)
    changed.common.CopyFrom(relation.common)
    relation.CopyFrom(changed)
    return True

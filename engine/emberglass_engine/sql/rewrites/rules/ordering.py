"""The order of structs and arrays. A null inside one is the smallest to Spark, and the largest to Sail."""

from collections.abc import Sequence

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import common_type, is_same
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import (
    NULL,
    Expr,
    aggregate,
    call,
    element_type,
    for_each,
    once,
    when,
)

NESTED = (T.StructType, T.ArrayType)
_EQUALITIES = ("==", "!=", "<=>", "equal_null", "in")


def order_key(value: Expr, shape: T.DataType | None = None) -> Expr:
    """A value that Sail orders as Spark orders this one: before each part comes whether it is there."""
    shape = shape or value.type
    if isinstance(shape, T.ArrayType) and value.is_a(T.ArrayType):
        return for_each(value, lambda item: _flagged([item], [shape.elementType])).typed(_key_type(shape))
    if not isinstance(shape, T.StructType) or not isinstance(value.type, T.StructType):
        return convert(value, shape) if shape and value.type != NULL else value
    kinds, names = [field.dataType for field in shape], value.type.names
    if value.op == "struct" and len(value.args) == len(kinds):
        parts = [arg.args[0] if arg.op == "ALIAS" else arg for arg in value.args]
        return _flagged(parts, kinds).typed(_key_type(shape))
    key = once(value, lambda x: when(call("isnotnull", x), _flagged([x[name] for name in names], kinds)))
    return key.typed(_key_type(shape))


def sort_key(value: Expr, descends: bool, nulls_first: bool) -> Expr:
    """Sail applies NULLS LAST to the nulls inside a value too."""
    return order_key(value) if descends == nulls_first and value.is_a(*NESTED) else value


def _flagged(parts: Sequence[Expr], kinds: Sequence[T.DataType]) -> Expr:
    fields: list[Expr | str] = []
    for at, (part, kind) in enumerate(zip(parts, kinds, strict=True)):
        key = part.cast(_key_type(kind)) if part.type == NULL else order_key(part, kind)
        fields += [f"has{at}", call("isnotnull", part), f"part{at}", key]
    return call("named_struct", *fields)


def _key_type(shape: T.DataType) -> T.DataType:
    if isinstance(shape, T.ArrayType):
        return T.ArrayType(_key_type(T.StructType().add("item", shape.elementType)))
    if not isinstance(shape, T.StructType):
        return shape
    key = T.StructType()
    for at, field in enumerate(shape):
        key.add(f"has{at}", T.BooleanType()).add(f"part{at}", _key_type(field.dataType))
    return key


def _common_shape(kinds: Sequence[T.DataType | None]) -> T.DataType | None:
    """Structs are compared by position, whatever their fields are called."""
    structs = [kind for kind in kinds if isinstance(kind, T.StructType)]
    if not structs or len(structs) + kinds.count(NULL) < len(kinds) or len(set(map(len, structs))) > 1:
        return common_type(kinds, catalog().ansi)
    shape = T.StructType()
    for fields in zip(*structs, strict=True):
        if (kind := _common_shape([field.dataType for field in fields])) is None:
            return None
        shape.add(fields[0].name, kind)
    return shape


@rule(*_EQUALITIES, "<", "<=", ">", ">=", "between")
def compare_part_by_part(node: Expr, first: Expr, *others: Expr) -> Expr | None:
    if not first.is_a(*NESTED):
        return None
    if node.op in _EQUALITIES and all(is_same(first.type, other.type) for other in others):
        return None
    shape = _common_shape([side.type for side in node.args])
    return node.with_args(*(order_key(side, shape) for side in node.args)) if shape else None


@rule("max", "min")
def extreme(node: Expr, value: Expr) -> Expr | None:
    if not isinstance(value.type, NESTED):
        return None
    return aggregate(f"{node.op}_by", value, order_key(value)).typed(value.type)


@rule("max_by", "min_by")
def extreme_by(node: Expr, value: Expr, key: Expr) -> Expr | None:
    return node.with_args(value, order_key(key)) if key.is_a(*NESTED) else None


def _ascending(array: Expr) -> Expr:
    """Without its nulls. Of Sail's functions, only sort_array has Spark's order."""
    return call("sort_array", call("array_compact", array))


@rule("array_max", "array_min")
def extreme_item(node: Expr, array: Expr) -> Expr | None:
    kind = element_type(array)
    if not isinstance(kind, NESTED):
        return None
    return call("try_element_at", _ascending(array), -1 if node.op == "array_max" else 1).typed(kind)


@rule("greatest", "least")
def extreme_argument(node: Expr, first: Expr, *others: Expr) -> Expr | None:
    if not isinstance(first.type, NESTED):
        return None
    array = call("array", first, *others).typed(T.ArrayType(first.type))
    return extreme_item(call("array_max" if node.op == "greatest" else "array_min"), array)


@rule("array_sort")
def nulls_at_the_end(node: Expr, array: Expr) -> Expr | None:
    if array.type is None or not isinstance(element_type(array), NESTED):
        return None
    return once(array, lambda x: call("concat", _ascending(x), for_each(x, Expr.is_null, "filter"))).typed(
        array.type
    )

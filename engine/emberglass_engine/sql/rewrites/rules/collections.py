"""Arrays, maps and structs."""

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import common_type
from emberglass_engine.sql.rewrites.rules.casts import convert, unify
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import (
    BOOLEAN,
    INT,
    Expr,
    call,
    element_type,
    for_each,
    lit,
    null,
    once,
    variable,
    when,
)


@rule("COLUMN")
def dotted_field(node: Expr) -> Expr | None:
    """Sail reads whatever lies under a null struct, such as a 0."""
    parent = node.find_parent() if node.find_parent else None
    if parent is None or node.type is None:
        return None
    if parent.is_a(T.ArrayType):
        whole = dotted_field(parent) or parent
        return get(whole[node.detail[-1]], whole, lit(node.detail[-1]))
    return _as_field(when(call("isnotnull", dotted_field(parent) or parent), node), node.type)


def _as_field(value: Expr, kind: T.DataType) -> Expr:
    """Without the cast, an interval would lose its unit."""
    return value.cast(kind) if isinstance(kind, T.AnsiIntervalType) else value.typed(kind)


@rule("GET")
def get(node: Expr, whole: Expr, key: Expr) -> Expr | None:
    if whole.is_a(T.StructType) and node.type is not None:
        return _as_field(once(whole, lambda x: when(call("isnotnull", x), node.with_args(x, key))), node.type)
    if whole.is_a(T.ArrayType) and isinstance(key.value, str) and node.type is not None:
        return for_each(whole, lambda item: get(item[key], item, key) or item[key]).typed(node.type)
    if key.op != "LITERAL" and whole.is_a(T.MapType):
        return call("element_at", whole, key)
    if key.op != "LITERAL" and whole.is_a(T.ArrayType):
        return call("element_at", whole, once(key.cast(INT), lambda at: when(at < 0, 0, at + 1)))
    return None


@rule("array_contains")
def array_contains(node: Expr, array: Expr, value: Expr) -> Expr | None:
    """A value that is not found may still be the array's null."""
    common = common_type((element_type(array), value.type))
    if common is None:
        return None
    array, value = convert(array, T.ArrayType(common)), convert(value, common)

    def search(items: Expr) -> Expr:
        found = node.with_args(items, value)
        has_null = call("array_size", call("array_compact", items)) < call("array_size", items)
        return when(found, True, has_null, null(BOOLEAN), found)

    return once(array, search).typed(BOOLEAN)


@rule("array_except", "array_union", "array_intersect")
def arrays_of_one_type(node: Expr, left: Expr, right: Expr) -> Expr | None:
    element = common_type((element_type(left), element_type(right)))
    if element is None or left.type == right.type:
        return None
    return node.with_args(left.cast(T.ArrayType(element)), right.cast(T.ArrayType(element)))


@rule("concat")
def concat_arrays(node: Expr, first: Expr, *rest: Expr) -> Expr | None:
    return node.with_args(*unify(first, *rest)) if first.is_a(T.ArrayType) else None


@rule("slice")
def slice_from_the_end(node: Expr, array: Expr, start: Expr, length: Expr) -> Expr | None:
    if type(start.value) is int and start.value >= 0:
        return None

    def cut(items: Expr) -> Expr:
        size = call("array_size", items)
        first = when(start >= 0, start.cast(INT), size + start < 0, size + 1, (size + start + 1).cast(INT))
        return node.with_args(items, first, length)

    return once(array, cut)


@rule("map")
def map_of_one_type(node: Expr, *args: Expr) -> Expr | None:
    if len(args) % 2:
        return None
    pairs = zip(unify(*args[::2]), unify(*args[1::2]), strict=True)
    return node.with_args(*(part for pair in pairs for part in pair))


def _applied(function: Expr, *values: Expr) -> Expr:
    bound = dict(zip(function.detail, values, strict=False))
    return function.args[0].substitute(
        lambda part: bound.get(part.detail[0]) if part.op == "VARIABLE" else None
    )


@rule("zip_with")
def zip_with(node: Expr, left: Expr, right: Expr, function: Expr) -> Expr | None:
    def zipped(a: Expr, b: Expr) -> Expr:
        size = call("greatest", call("array_size", a), call("array_size", b), 1)
        places = call(
            "slice",
            call("sequence", 1, size),
            1,
            call("greatest", call("array_size", a), call("array_size", b), 0),
        )
        pairs = for_each(
            places.typed(T.ArrayType(INT)),
            lambda at: _applied(function, call("try_element_at", a, at), call("try_element_at", b, at)),
        )
        return when(call("isnotnull", a) & call("isnotnull", b), pairs)

    return once(left, lambda a: once(right, lambda b: zipped(a, b))) if function.op == "LAMBDA" else None


@rule("transform_keys", "transform_values")
def transform_map(node: Expr, whole: Expr, function: Expr) -> Expr | None:
    def changed(x: Expr) -> Expr:
        results = for_each(
            call("map_entries", x), lambda entry: _applied(function, entry["key"], entry["value"])
        )
        if node.op == "transform_keys":
            return call("map_from_arrays", results, call("map_values", x))
        return call("map_from_arrays", call("map_keys", x), results)

    return once(whole, changed) if function.op == "LAMBDA" else None


@rule("map_zip_with")
def map_zip_with(node: Expr, left: Expr, right: Expr, function: Expr) -> Expr | None:
    def zipped(a: Expr, b: Expr) -> Expr:
        keys = call("array_distinct", call("concat", call("map_keys", a), call("map_keys", b)))
        values = for_each(
            keys, lambda key: _applied(function, key, call("element_at", a, key), call("element_at", b, key))
        )
        return call("map_from_arrays", keys, values)

    return once(left, lambda a: once(right, lambda b: zipped(a, b))) if function.op == "LAMBDA" else None


@rule("element_at")
def null_past_the_end(node: Expr, whole: Expr, key: Expr) -> Expr | None:
    return None if catalog().ansi else call("try_element_at", whole, key)


@rule("shuffle")
def each_row_its_own_way(node: Expr, array: Expr, *seed: Expr) -> Expr:
    """Sail gives all the rows of a batch one permutation. So sort the positions by random keys."""

    def shuffled(items: Expr) -> Expr:
        item, place, pair = (variable(f"shuffled_{name}", lambda: None) for name in ("item", "place", "pair"))
        keyed = call("named_struct", "key", call("rand"), "place", place)
        pairs = call("transform", items, Expr("LAMBDA", (keyed,), item.detail + place.detail))
        picked = Expr("LAMBDA", (call("get", items, pair["place"]),), pair.detail)
        result = call("transform", call("array_sort", pairs), picked)
        return result.typed(items.type) if items.type else result

    return once(array, shuffled)

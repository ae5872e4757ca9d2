"""Counts of different values."""

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.rules.arithmetic import with_one_zero
from emberglass_engine.sql.rewrites.rules.ordering import NESTED
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import LONG, STRING, Expr, aggregate, call, for_each, once, when


@rule("approx_count_distinct")
def exact_count(node: Expr, value: Expr, _error: Expr | None = None) -> Expr:
    """Sail's estimate is not Spark's, and the true count is within any bound on the error."""
    count = aggregate("count", value, distinct=True)
    return (distinct_combinations(count, value) or count).cast(LONG)


@rule("count")
def distinct_combinations(node: Expr, first: Expr, *rest: Expr) -> Expr | None:
    """Sail would keep a struct for each, and run out of memory. One text is small."""
    if not node.distinct or not all(_prints(arg.type) for arg in node.args):
        return None
    if not rest and not first.is_a(*NESTED):
        return node.with_args(with_one_zero(first))
    key = call("concat", *(part for arg in node.args for part in (_exact_text(arg), ",")))
    return aggregate("count", key, distinct=True).typed(LONG)


def _prints(kind: T.DataType | None) -> bool:
    if isinstance(kind, T.StructType):
        is_unambiguous = len({name.lower() for name in kind.names}) == len(kind) > 0
        return is_unambiguous and all(_prints(field.dataType) for field in kind)
    return (
        _prints(kind.elementType)
        if isinstance(kind, T.ArrayType)
        else isinstance(kind, T.AtomicType | T.NullType)
    )


def _exact_text(value: Expr) -> Expr:
    """The same for equal values only, and null for a null."""
    kind = value.type
    if isinstance(kind, T.StructType):

        def fields(x: Expr) -> Expr:
            texts = (_part_text(x[name]) for name in kind.names)
            return when(call("isnotnull", x), call("concat", "{", call("concat_ws", ",", *texts), "}"))

        return once(value, fields).typed(STRING)
    if isinstance(kind, T.ArrayType):
        return call("concat", "[", call("array_join", for_each(value, _part_text), ","), "]")
    if isinstance(kind, T.StringType):
        return once(value, lambda x: call("concat", call("length", x).cast(STRING), ":", x))
    if isinstance(kind, T.BinaryType):
        return call("concat", "x", call("hex", value))
    if isinstance(kind, T.TimestampType):  # an hour repeats when the clocks go back
        return call("unix_micros", value).cast(STRING)
    return with_one_zero(value).cast(STRING)


def _part_text(part: Expr) -> Expr:
    return call("coalesce", _exact_text(part), "null")

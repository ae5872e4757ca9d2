"""The expression tree that rules read and build.

A function or operator has its lower-case name as `op`. Everything else has an upper-case one:

    LITERAL, CONSTANT   a value we can read, and one we only pass on (a date, an interval)
    COLUMN, VARIABLE    a name, in `detail` as its parts; a variable is a lambda's parameter
    CAST, TRY_CAST      `detail` is the type
    GET                 `x[key]` or `x.key`
    LAMBDA, ALIAS       `detail` is the parameters, or the name
    OVER, MODIFIED      an aggregate (the first argument) with a window, or with FILTER and the like
    EARLY               a window's key that is computed as a column before the window is
    UDF, STAR, OTHER    anything else; `source` is kept as a template, with `args` in its holes
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.catalog import catalog

BOOLEAN, STRING, NULL = T.BooleanType(), T.StringType(), T.NullType()
INT, LONG, FLOAT, DOUBLE = T.IntegerType(), T.LongType(), T.FloatType(), T.DoubleType()
DATE, TIMESTAMP = T.DateType(), T.TimestampType()

RANDOM = {"rand", "randn", "random", "uuid", "shuffle", "uniform", "randstr", "monotonically_increasing_id"}
# An expression up to this size is repeated where a rule needs it twice; a larger one is bound to a name.
_LARGEST_REPEATED = 40


@dataclass(eq=False)
class Expr:
    op: str
    args: tuple["Expr", ...] = ()
    detail: Any = None
    distinct: bool = False
    # For a column taken from a DataFrame, as in `df.age`: which one.
    plan_id: int | None = None
    # An aggregate call that a rule made in place of the user's, and that takes over its window.
    stands_in: bool = False
    source: Any = field(default=None, repr=False)
    # Spark's name for this node, as a format string over its arguments' names.
    label: str | None = None
    find_type: Callable[[], T.DataType | None] | None = field(default=None, repr=False)
    # For a column: the same reference with its last part cut off, if that is a struct.
    find_parent: Callable[[], "Expr | None"] | None = field(default=None, repr=False)

    @cached_property
    def type(self) -> T.DataType | None:
        """None if it cannot be told, as when the expression is an error that Sail will report."""
        if self.find_type:
            return self.find_type()
        from emberglass_engine.sql.rewrites.inference import infer

        return infer(self)

    @property
    def value(self) -> Any:
        return self.detail if self.op == "LITERAL" else None

    def is_a(self, *kinds: Any) -> bool:
        return isinstance(self.type, kinds)

    def with_args(self, *args: "Expr") -> "Expr":
        return self if args == self.args else replace(self, args=args)

    def walk(self) -> Iterator["Expr"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def substitute(self, change: Callable[["Expr"], "Expr | None"]) -> "Expr":
        """Replace the outermost nodes for which `change` gives something."""
        return change(self) or self.with_args(*(arg.substitute(change) for arg in self.args))

    def cast(self, to: T.DataType, *, or_null: bool = False) -> "Expr":
        """Sail's own cast. `rules.casts.convert` is Spark's."""
        return Expr("TRY_CAST" if or_null else "CAST", (self,), to)

    def typed(self, known: T.DataType) -> "Expr":
        return replace(self, find_type=lambda: known)

    def __getitem__(self, key: Any) -> "Expr":
        return Expr("GET", (self, lit(key)))

    def __add__(self, other: Any) -> "Expr":
        return call("+", self, other)

    def __sub__(self, other: Any) -> "Expr":
        return call("-", self, other)

    def __mul__(self, other: Any) -> "Expr":
        return call("*", self, other)

    def __truediv__(self, other: Any) -> "Expr":
        return call("/", self, other)

    def __lt__(self, other: Any) -> "Expr":
        return call("<", self, other)

    def __gt__(self, other: Any) -> "Expr":
        return call(">", self, other)

    def __ge__(self, other: Any) -> "Expr":
        return call(">=", self, other)

    def __and__(self, other: "Expr") -> "Expr":
        return call("and", self, other)

    def __or__(self, other: "Expr") -> "Expr":
        return call("or", self, other)

    def equals(self, other: Any) -> "Expr":
        return call("==", self, other)

    def is_null(self) -> "Expr":
        return call("isnull", self)


def words(text: str) -> list[str]:
    return text.split()


def lit(value: Any, kind: T.DataType | None = None) -> Expr:
    if isinstance(value, Expr):
        return value
    known = kind or _type_of_value(value)
    return Expr("LITERAL", detail=value, find_type=lambda: known)


def _type_of_value(value: Any) -> T.DataType:
    if isinstance(value, Decimal):
        _, digits, exponent = value.as_tuple()
        scale = max(-int(exponent), 0)
        return T.DecimalType(max(len(digits) + max(int(exponent), 0), scale), scale)
    if type(value) is int:
        return INT if -(2**31) <= value < 2**31 else LONG
    return {type(None): NULL, bool: BOOLEAN, float: DOUBLE, str: STRING}[type(value)]


def null(kind: T.DataType) -> Expr:
    return lit(None).cast(kind)


def call(name: str, *args: Any) -> Expr:
    return Expr(name, tuple(map(lit, args)))


def aggregate(name: str, *args: Any, distinct: bool = False) -> Expr:
    return Expr(name, tuple(map(lit, args)), distinct=distinct, stands_in=True)


def when(*conditions_and_values: Any) -> Expr:
    """CASE WHEN, with an optional last value for ELSE. The values must have one type."""
    return call("when", *conditions_and_values)


def failure(message: Any, kind: T.DataType) -> Expr:
    """An error for the rows that reach this branch."""
    return call("raise_error", message).cast(kind)


def alias(value: Expr, name: str) -> Expr:
    return Expr("ALIAS", (value,), name)


def variable(name: str, find_type: Callable[[], T.DataType | None]) -> Expr:
    return Expr("VARIABLE", detail=(name,), find_type=find_type)


def element_type(array: Expr) -> T.DataType | None:
    return array.type.elementType if isinstance(array.type, T.ArrayType) else None


def for_each(array: Expr, body: Callable[[Expr], Expr], function: str = "transform") -> Expr:
    # The name depends on the expression alone, so that SELECT and GROUP BY still match afterwards.
    name = f"item_{sum(1 for _ in array.walk())}_{_variables_in(array)}"
    item = variable(name, lambda: element_type(array))
    return call(function, array, Expr("LAMBDA", (body(item),), item.detail))


def _variables_in(array: Expr) -> str:
    return "_".join(sorted({node.detail[0][-12:] for node in array.walk() if node.op == "VARIABLE"}))


def is_repeatable(value: Expr) -> bool:
    """Not if it is random, calls a UDF or is large."""
    nodes = list(value.walk())
    unrepeatable = RANDOM | catalog().user_functions | {"UDF"}
    return len(nodes) <= _LARGEST_REPEATED and not any(node.op in unrepeatable for node in nodes)


def once(value: Expr, body: Callable[[Expr], Expr]) -> Expr:
    """`body(value)`, with the value computed once however often the body mentions it."""
    if is_repeatable(value) or value.type is None:
        return body(value)
    # Sail would evaluate `results[0]` four times.
    return call("get", for_each(call("array", value).typed(T.ArrayType(value.type)), body), 0)

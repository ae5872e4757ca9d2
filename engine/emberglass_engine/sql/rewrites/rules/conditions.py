"""Comparisons and choices, whose sides meet in a common type."""

import operator
from functools import reduce

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import BITS
from emberglass_engine.sql.rewrites.rules.casts import convert, unify
from emberglass_engine.sql.rewrites.rules.table import mismatch, rule
from emberglass_engine.sql.rewrites.tree import BOOLEAN, DOUBLE, NULL, STRING, Expr, call, lit, once, when


@rule("==", "!=", "<=>", "<", "<=", ">", ">=", "in", "between", "equal_null")
def comparison(node: Expr, *sides: Expr) -> Expr | None:
    kinds = [side.type for side in sides if side.type != NULL]
    if all(type(kind) in BITS or kind == DOUBLE for kind in kinds) or None in kinds:
        return None
    if all(type(kind) in BITS or isinstance(kind, T.DecimalType) for kind in kinds):
        return None
    others = [kind for kind in kinds if kind != STRING]
    if others and STRING in kinds and not catalog().ansi and node.op != "in":
        to = DOUBLE if isinstance(others[0], T.FractionalType) else others[0]
        assert to is not None
        return node.with_args(*(convert(side, to) if side.type == STRING else side for side in sides))
    return node.with_args(*unify(*sides))


@rule("coalesce", "nvl", "ifnull", "greatest", "least", "array", "nanvl", "sequence")
def alternatives(node: Expr, *values: Expr) -> Expr | None:
    unified = node.with_args(*unify(*values))
    return call("coalesce", *unified.args) if node.op in ("nvl", "ifnull") else unified


@rule("when", "if")
def branches(node: Expr, *args: Expr) -> Expr:
    """Sail reports the first branch's type, whatever the others hold."""
    places = [*range(1, len(args), 2), *([len(args) - 1] if len(args) % 2 else [])]
    values = dict(zip(places, unify(*(args[place] for place in places)), strict=True))
    if node.op == "when" and any(arg.type == NULL for at, arg in enumerate(args) if at not in values):
        raise mismatch("The condition of a WHEN cannot be a plain NULL. To test a value, write x IS NULL.")
    return node.with_args(*(values.get(at) or _condition(arg) for at, arg in enumerate(args)))


@rule("and", "or", "not")
def logic(node: Expr, *tests: Expr) -> Expr:
    return node.with_args(
        *(convert(test, BOOLEAN) if test.type == STRING else _condition(test) for test in tests)
    )


def _condition(test: Expr) -> Expr:
    if test.type is not None and test.type not in (NULL, BOOLEAN):
        raise mismatch(
            f"A condition must be true or false, such as x > 0, but {names.text_of(test)} is of the type "
            f"{test.type.simpleString()}. In Python, put each comparison in parentheses: (a > 0) & (b > 0)."
        )
    return test.cast(BOOLEAN) if test.op == "LITERAL" and test.value is None else test


@rule("nvl2")
def if_not_null(node: Expr, test: Expr, present: Expr, absent: Expr) -> Expr:
    return when(call("isnotnull", test), *unify(present, absent))


@rule("nullif")
def null_if_equal(node: Expr, value: Expr, other: Expr) -> Expr | None:
    if value.type is None or value.type == other.type:
        return None
    kind = value.type
    return once(value, lambda x: when(call("==", *unify(x, other)), lit(None).cast(kind), x)).typed(kind)


@rule("likeany", "likeall", "notlikeany", "notlikeall")
def like_several(node: Expr, text: Expr, *patterns: Expr) -> Expr:
    def tested(x: Expr) -> Expr:
        tests = [call("like", x, pattern) for pattern in patterns]
        tests = [call("not", test) for test in tests] if node.op.startswith("not") else tests
        return reduce(operator.or_ if node.op.endswith("any") else operator.and_, tests)

    return once(convert(text, STRING), tested).typed(BOOLEAN)


@rule("decode")
def look_up_in_pairs(node: Expr, value: Expr, *pairs: Expr) -> Expr | None:
    """With one more argument only, it reads bytes as text."""
    if len(pairs) < 2:
        return None

    def chosen(x: Expr) -> Expr:
        args = list(pairs)
        for at in range(0, len(args) - 1, 2):
            args[at] = call("<=>", *unify(x, args[at]))
        return branches(when(*args), *args)

    return once(value, chosen)

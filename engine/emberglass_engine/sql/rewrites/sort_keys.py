"""Sail cannot plan a sort by a key that compares or combines the result of a function, as in `abs(x) < 5`."""

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.tree import RANDOM, Expr, call

# Sail or a rule puts these inside a condition or another function.
_GUARDED = {"ln", "log", "log2", "log10", "log1p", "sqrt", "acos", "acosh"}


def plannable(key: Expr) -> Expr:
    """`array(key)[0]` makes Sail compute the key as a column first."""
    ops = {part.op for part in key.walk()}
    operators = ops & {*names.INFIX, "!=", "between", "when", "in"}
    functions = {op for op in ops - operators if op.islower()} - {"isnull", "isnotnull"}
    if ((operators and functions) or ops & _GUARDED) and not ops & RANDOM and key.type:
        return call("array", key)[0].typed(key.type)
    return key

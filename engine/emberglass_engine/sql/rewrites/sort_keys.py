"""Sail cannot plan a sort by a key that compares or combines the result of a function, as in `abs(x) < 5`."""

from emberglass_engine.sql.rewrites import names
from emberglass_engine.sql.rewrites.tree import RANDOM, Expr, call

# Sail or a rule puts these inside a condition or another function.
_GUARDED = {"ln", "log", "log2", "log10", "log1p", "sqrt", "acos", "acosh"}
_BRANCHING = {"when", "if", "coalesce", "GET", "LAMBDA"}


def _is_hard(ops: set[str]) -> bool:
    operators = ops & {*names.INFIX, "!=", "between", "when", "in"}
    functions = {op for op in ops - operators if op.islower()} - {"isnull", "isnotnull"}
    return bool((operators and functions) or ops & _GUARDED) and not ops & RANDOM


def plannable(key: Expr) -> Expr:
    """Sail computes what is written twice as a column first."""
    if _is_hard({part.op for part in key.walk()}) and key.type:
        return call("greatest", key, key).typed(key.type)
    return key


def computed_first(key: Expr) -> Expr:
    """For a window's key, where `plannable` is not enough."""
    ops = {part.op for part in key.walk()}
    is_hard = _is_hard(ops) or (ops & _BRANCHING and not ops & RANDOM)
    return Expr("EARLY", (key,), find_type=lambda: key.type) if is_hard else key

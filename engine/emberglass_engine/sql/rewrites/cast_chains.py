"""Sail's time to plan grows exponentially with a chain of casts and operators, as `a + b + c + ...` becomes.

Any function ends such a chain, and `greatest` of one value does nothing else. Sail joins the steps of a
query into one expression, so a chain may also run through many withColumn calls or subqueries.
"""

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.tree import Expr, call

# This many steps of a query may compute with casts before the results of further ones are cut off.
FREE_STEPS = 2
_MOST_CASTS = 5
_OPERATORS = {"+", "-", "*", "/", "%", "div", "negative"}


def _casts_in(node: Expr) -> int:
    is_cast = node.op in ("CAST", "TRY_CAST")
    return is_cast + max(map(_casts_in, node.args)) if is_cast or node.op in _OPERATORS else 0


def is_open(node: Expr) -> bool:
    """Whether it is arithmetic whose chain a later step could go on with."""
    if node.op == "ALIAS":
        return is_open(node.args[0])
    return node.op == "CAST" and node.args[0].op in _OPERATORS and node.is_a(T.NumericType)


def cut(node: Expr) -> Expr:
    if node.op == "ALIAS":
        return node.with_args(cut(node.args[0]))
    return call("greatest", node).typed(node.detail)


def cut_if_long(node: Expr) -> Expr:
    return cut(node) if node.op == "CAST" and is_open(node) and _casts_in(node) > _MOST_CASTS else node

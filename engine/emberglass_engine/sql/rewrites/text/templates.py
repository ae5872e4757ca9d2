"""Syntax that no rule looks at is kept as sqlglot parsed it. Its holes are the expressions inside it."""

from typing import Any

from sqlglot import exp

# Parts of a clause that hold expressions without being one.
_CLAUSES = (exp.Order, exp.Ordered, exp.Where, exp.Tuple, exp.Any, exp.All, exp.Paren)
_NOT_EXPRESSIONS = (exp.Identifier, exp.Var, exp.DataType, exp.WindowSpec, exp.Query, exp.Star)
_LEAVES = (exp.Query, exp.Exists, exp.Interval, exp.Column, exp.Star, exp.Placeholder)


def holes_of(node: Any) -> list[Any]:
    if isinstance(node, _LEAVES):
        return []
    if isinstance(node, exp.Window):
        parts = [node.this, *(node.args.get("partition_by") or []), node.args.get("order")]
    elif isinstance(node, exp.Escape):
        parts = list(node.this.iter_expressions())
    else:
        parts = list(node.iter_expressions())
    holes = []
    for part in filter(None, parts):
        if isinstance(part, _CLAUSES):
            holes += holes_of(part)
        elif not isinstance(part, _NOT_EXPRESSIONS) or part.meta.get("is_variable"):
            holes.append(part)
    return holes

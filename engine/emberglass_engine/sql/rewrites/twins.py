"""Sail takes two aggregates, or two windows, for the same one if they differ only in their casts."""

from collections.abc import Hashable

from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.tree import Expr, call


class Twins:
    """Sees all the expressions of one operator, and marks each later twin with calls that do nothing."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, list[Hashable]] = {}

    def tell_apart(self, node: Expr) -> Expr:
        return node.substitute(self._marked)

    def _marked(self, node: Expr) -> Expr | None:
        if node.op != "OVER" and node.op not in AGGREGATES:
            return None
        parts = list(node.walk())
        exact = tuple((part.op, str(part.detail).lower() if part.op.isupper() else "") for part in parts)
        twins = self._seen.setdefault(tuple(part for part in exact if not part[0].endswith("CAST")), [])
        if exact not in twins:
            twins.append(exact)
        column = marked = next((part for part in parts if part.op == "COLUMN"), None)
        for _ in range(twins.index(exact)):
            marked = call("coalesce", marked)
        return node.substitute(lambda part: marked if part is column else None)

"""A SQL relation as a tree, for changes inside its subqueries. Importing this loads sqlglot."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pyspark.errors import PySparkException
from pyspark.sql.types import StructType
from sqlglot import exp

from emberglass_engine.sql import plans
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.text.dialect import generate, parse, tokenize
from emberglass_engine.sql.rewrites.text.queries import Queries

if TYPE_CHECKING:
    from emberglass_engine.sql.order.tools import Oracle


def parsed(text: str) -> Any:
    """None for text that sqlglot cannot read."""
    return parse(tokenize(text), text)


class SqlTree:
    def __init__(self, relation: plans.Relation, oracle: "Oracle") -> None:
        self._relation, self._oracle = relation, oracle
        self.root = parsed(plans.sql_of(relation).query)

    def columns(self, query: Any, at: Any) -> StructType:
        """Empty if the query cannot stand alone, as a correlated one cannot."""
        with suppress(PySparkException):
            queries = Queries(lambda text: self._oracle.schema_of(self._with_text(text)).fields, {})
            return StructType(queries.fields(generate(query), at))
        return StructType()

    def save(self) -> bool:
        """Put the changed tree into the relation, if it runs and gives the same columns."""
        oracle, names = self._oracle, self._oracle.schema_of(self._relation).names
        if isinstance(self.root, exp.Select) and len(self.root.expressions) == len(names):
            # A column without an alias is named after its text, which may have changed.
            for item, name in zip(list(self.root.expressions), names, strict=True):
                if not (item.is_star or isinstance(item, exp.Column | exp.Aliases)):
                    item.replace(exp.alias_(item.unalias(), name, quoted=True))
        changed = self._with_text(generate(self.root))
        fits = oracle.can_plan(changed) and oracle.schema_of(changed).names == names
        if fits:
            plans.sql_of(self._relation).query = plans.sql_of(changed).query
        return fits

    def _with_text(self, text: str) -> plans.Relation:
        relation = plans.copy_of(self._relation)
        plans.sql_of(relation).query = text
        return relation


def calls_in(node: Any) -> list[Any]:
    """The function calls of one SELECT or expression, without those of its subqueries."""
    parts = node.dfs(prune=lambda part: part is not node and isinstance(part, exp.Query))
    return [part for part in parts if isinstance(part, exp.Anonymous)]


def sources_of(select: Any) -> list[Any]:
    return [part.this for part in (select.args.get("from_"), *(select.args.get("joins") or [])) if part]


def is_grouped(select: Any) -> bool:
    return bool(select.args.get("group")) or any(
        call.name.lower() in AGGREGATES and not isinstance(call.parent, exp.Window)
        for call in calls_in(select)
    )

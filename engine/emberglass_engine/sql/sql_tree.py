"""A SQL relation as a tree, for changes inside its subqueries. Importing this loads sqlglot."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.types import StructType
from sqlglot import exp

from emberglass_engine.sql import plans
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.text.dialect import generate, parse, tokenize, verbatim
from emberglass_engine.sql.rewrites.text.queries import Queries


def parsed(text: str) -> Any:
    """None for text that sqlglot cannot read."""
    return parse(tokenize(text), text)


class SqlTree:
    def __init__(self, relation: plans.Relation, oracle: plans.Oracle) -> None:
        self._relation, self._oracle = relation, oracle
        self.root = parsed(plans.sql_of(relation).query)

    def columns(self, query: Any, at: Any) -> StructType:
        """Empty if the query cannot stand alone, as a correlated one cannot."""
        with suppress(PySparkException):
            queries = Queries(lambda text: self._oracle.schema_of(self._with_text(text)).fields, {})
            return StructType(queries.fields(generate(query), at))
        return StructType()

    def spell_out_columns(self, select: Any, will_change: Callable[[Any], object]) -> None:
        """A star would take in the rows' numbers, and a column without an alias is named after its text."""

        def names(item: Any) -> list[str]:
            alone = select.copy()
            alone.set("expressions", [item.copy()])
            for clause in ("where", "order", "having", "group", "distinct"):
                alone.set(clause, None)
            return self.columns(alone, select.parent).names

        def columns_of(star: Any) -> list[Any]:
            stars = [star]
            if isinstance(star, exp.Star) and len(set(found := names(star))) < len(found):
                stars = [exp.column(exp.Star(), source.alias_or_name) for source in sources_of(select)]
            return [
                verbatim(".".join([*map(generate, getattr(each, "parts", ())[:-1]), plans.quoted(name)]))
                for each in stars
                for name in names(each)
            ]

        def spelled(items: list[Any]) -> list[Any]:
            return [each for item in items for each in (columns_of(item) if _is_star(item) else [item])]

        for item in list(select.expressions):
            if not isinstance(item, exp.Alias) and (will_change(item) or _star_holders(item)):
                name = next(iter(names(item)), generate(item))
                item.replace(exp.alias_(item, name, quoted=True))
        for holder in (*_star_holders(select), select):
            holder.set("expressions", spelled(holder.expressions))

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


def _is_star(node: Any) -> bool:
    return bool(node.is_star) and not isinstance(node, exp.Subquery)


def _star_holders(node: Any) -> list[Any]:
    """Such as struct(*) and the DISTINCT of count(DISTINCT *)."""
    calls = calls_in(node)
    holders = [each for call in calls for each in call.expressions if isinstance(each, exp.Distinct)]
    holders += [call for call in calls if call.name.lower() != "count"]
    return [holder for holder in holders if any(map(_is_star, holder.expressions))]


def sources_of(select: Any) -> list[Any]:
    return [part.this for part in (select.args.get("from_"), *(select.args.get("joins") or [])) if part]


def window_of(call: Any) -> Any:
    """The window that a call is computed over, or None."""
    clauses = (exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup, exp.Filter)
    while isinstance(call.parent, clauses) and call.arg_key == "this":
        call = call.parent
    return call.parent if isinstance(call.parent, exp.Window) and call.arg_key == "this" else None


def goes_by_rows(window: Any) -> bool:
    frame = window.args.get("spec")
    return frame is not None and frame.text("kind").lower() == "rows"


def is_grouped(select: Any) -> bool:
    return bool(select.args.get("group")) or any(
        call.name.lower() in AGGREGATES and window_of(call) is None for call in calls_in(select)
    )


def wrap(source: Any, selected: str, clause: str = "") -> None:
    """Replace a source by a subquery of it that goes by the same name."""
    subquery = exp.Subquery(this=parsed(f"SELECT {selected} FROM {generate(source)} {clause}"))
    if name := source.alias_or_name:
        subquery.set("alias", exp.TableAlias(this=exp.to_identifier(name, quoted=True)))
    source.replace(subquery)


def number_rows(select: Any, prefix: str) -> list[str]:
    """Give each source whose columns the SELECT sees one more, of its rows' positions. Returns the names."""
    sources = [source for source in sources_of(select) if source.parent.text("kind") not in ("SEMI", "ANTI")]
    names = [f"{prefix}{place}" for place in range(len(sources))]
    for source, name in zip(sources, names, strict=True):
        wrap(source, f"*, monotonically_increasing_id() AS {name}")
    return names

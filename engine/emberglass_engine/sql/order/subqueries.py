"""The order of subqueries and CTEs, where a LIMIT, a function such as first(), or the result can see it."""

from typing import Any

from sqlglot import exp

from emberglass_engine.sql.order import facts
from emberglass_engine.sql.order.tools import NO_LIMIT
from emberglass_engine.sql.plans import Oracle, Relation
from emberglass_engine.sql.sql_tree import SqlTree, calls_in, goes_by_rows, is_grouped, sources_of, window_of


def settle(relation: Relation, oracle: Oracle, shows_order: bool) -> bool:
    """Returns whether the result is now one stream, in the order that a subquery's ORDER BY asked for."""
    tree = SqlTree(relation, oracle)
    if tree.root is None:
        return False
    seen = []
    for query in tree.root.find_all(exp.Select, exp.SetOperation):
        if query is not tree.root and (query.args.get("limit") or query.args.get("offset")):
            seen.append(query)
        if any(map(_reads_in_order, calls_in(query))):
            seen.extend(map(query_behind, sources_of(query)))
    origin = origin_of(tree.root)
    inherits = shows_order and origin is not None and origin is not tree.root and origin.args.get("order")
    origins = {id(each): each for each in map(origin_of, [*seen, origin] if inherits else seen) if each}
    pinned = {key for key, query in origins.items() if _pin(query, tree)}
    return bool(pinned) and tree.save() and bool(inherits) and id(origin) in pinned


def _reads_in_order(call: Any) -> bool:
    window = window_of(call)
    return call.name.lower() in facts.READS_IN_ORDER or (window is not None and goes_by_rows(window))


def has_correlated_subquery(relation: Relation, oracle: Oracle) -> bool:
    """One that gives a value for each row, which Sail computes by a join."""
    tree = SqlTree(relation, oracle)
    values = [
        each
        for each in (tree.root.find_all(exp.Subquery) if tree.root else ())
        if not isinstance(each.parent, exp.From | exp.Join | exp.SetOperation | None)
    ]
    return not all(tree.columns(each.unnest(), each) for each in values)


def query_behind(source: Any) -> Any:
    if isinstance(source, exp.Subquery):
        return source.unnest()
    place: Any = source if isinstance(source, exp.Table) and not source.db else None
    while place is not None:
        visible = place.args["with_"].expressions if place.args.get("with_") else []
        if place.key == "cte":
            visible, place = place.parent.expressions[: place.index], place.parent.parent
        for table in visible:
            if table.alias.lower() == source.name.lower():
                return table.this.unnest()
        place = place.parent
    return None


def origin_of(query: Any) -> Any:
    """The query that decides this one's order. None if a view or a table does."""
    while isinstance(query, exp.Select) and not query.args.get("order") and not _mixes(query):
        query = next(map(query_behind, sources_of(query)), None)
    if isinstance(query, exp.Union) and not query.args.get("distinct") and not query.args.get("order"):
        return query if any(origin_of(side.unnest()) for side in (query.this, query.expression)) else None
    return query if isinstance(query, exp.Select | exp.SetOperation) else None


def _mixes(select: Any) -> bool:
    clauses = ("joins", "distinct", "cluster", "distribute", "sort")
    tests = (*select.expressions, select.args.get("where"))
    return (
        any(map(select.args.get, clauses))
        or is_grouped(select)
        or any(part.find(exp.Window, exp.Select) for part in tests if part)
        or any(source.args.get("pivots") for source in sources_of(select))
    )


def _pin(query: Any, tree: SqlTree) -> bool:
    """Sort by every column, below a limit: without one, Sail drops a subquery's sort."""
    if not (columns := tree.columns(query, query.parent)):
        return False
    keys = list(query.args["order"].expressions) if query.args.get("order") else []
    keys += [
        exp.Ordered(this=exp.Literal.number(index + 1), nulls_first=True) for index in facts.sortable(columns)
    ]
    if keys:
        query.set("order", exp.Order(expressions=keys))
    if not query.args.get("limit"):
        query.set("limit", exp.Limit(expression=exp.Literal.number(NO_LIMIT)))
    return bool(keys)

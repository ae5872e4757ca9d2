"""Clauses that Spark accepts and Sail does not, spelled out in plainer SQL."""

from typing import TYPE_CHECKING, Any

from pyspark.errors import AnalysisException
from pyspark.sql import types as T
from sqlglot import exp

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites.inference import look_up
from emberglass_engine.sql.rewrites.messages import quote
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.text.dialect import generate, verbatim
from emberglass_engine.sql.rewrites.tree import RANDOM

if TYPE_CHECKING:
    from emberglass_engine.sql.rewrites.text.queries import Scope


def spell_out(scope: "Scope") -> None:
    if scope.select.args.get("qualify"):
        raise needs_real_spark("QUALIFY (here, select the window in a subquery, and use WHERE outside it)")
    _expand_stars(scope)
    _inline_windows(scope.select)
    _inline_earlier_aliases(scope)
    _number_group_by_all(scope.select)
    _keep_only_grouping_sets(scope.select)
    _unqualify_join_keys(scope)
    _resolve_having(scope)
    _check_sort_keys(scope.select)
    _sort_for_cluster_by(scope.select)
    _number_order_by_all(scope)
    _number_computed_keys(scope.select)
    _select_sort_keys(scope)


def spell_out_pivot(pivot: Any, select: Any) -> None:
    if pivot.args.get("unpivot") and not pivot.args.get("include_nulls"):
        if select.args.get("joins"):
            raise needs_real_spark("UNPIVOT beside a JOIN")
        values = [name.name for each in pivot.expressions for name in each.find_all(exp.Identifier)]
        select.where(exp.or_(*(_column(name).is_(exp.null()).not_() for name in values)), copy=False)
    for field in pivot.args.get("fields") or []:
        if not pivot.args.get("unpivot") and isinstance(field.this, exp.Column):
            field.this.replace(exp.Paren(this=field.this.copy()))


def before(select: Any, lateral: Any) -> Any:
    """The SELECT as one of its LATERAL VIEWs sees it."""
    copy = select.copy()
    copy.set("laterals", copy.args["laterals"][: lateral.index])
    copy.meta["place"] = select
    return copy


def before_pivot(select: Any, pivot: Any) -> Any:
    """A SELECT from what a PIVOT is applied to."""
    source = pivot.parent.copy()
    source.set("pivots", source.args["pivots"][: pivot.index])
    unpivoted = exp.Select(from_=exp.From(this=source))
    unpivoted.meta["place"] = select
    return unpivoted


def lift_computed_sorts(statement: Any) -> None:
    """The ORDER BY of a UNION or of a query in parentheses gets a SELECT, whose keys are then rewritten."""
    for query in list(statement.find_all(exp.SetOperation, exp.Subquery)):
        keys = (
            [ordered.this for ordered in query.args["order"].expressions] if query.args.get("order") else []
        )
        if not all(isinstance(key, exp.Column | exp.Literal) for key in keys):
            _select_from(query, [exp.Star()])


def _select_from(query: Any, shown: list[Any]) -> None:
    """Put a SELECT around the query, and let it do the sorting and limiting."""
    outer = exp.Select(expressions=shown)
    for clause in ("order", "limit", "offset"):
        if query.args.get(clause):
            outer.set(clause, query.args[clause].pop())
    query.replace(outer)
    outer.set("from_", exp.From(this=exp.Subquery(this=query)))


def _own(node: Any, *kinds: type) -> list[Any]:
    """The nodes of these kinds in an expression, but not in its subqueries."""
    return [
        each for each in node.dfs(prune=lambda each: isinstance(each, exp.Query)) if isinstance(each, kinds)
    ]


def _is_aggregate(node: Any) -> bool:
    is_windowed = isinstance(node.parent, exp.Window) and node.arg_key == "this"
    return isinstance(node, exp.Anonymous) and node.name.lower() in AGGREGATES and not is_windowed


def _aggregates(node: Any) -> list[Any]:
    return list(filter(_is_aggregate, _own(node, exp.Anonymous)))


def _column(*parts: str) -> Any:
    return exp.column(*reversed(parts), quoted=True)


def _expand_stars(scope: "Scope") -> None:
    """`* EXCEPT (a)`, and `struct.*`, so that the rule for a struct's field applies to each."""
    items = []
    for item in scope.select.expressions:
        table = (
            [part.name for part in item.parts[:-1]] if isinstance(item, exp.Column) and item.is_star else []
        )
        star = item.this if table else item
        left_out = {each.name.lower() for each in star.args.get("except_") or []}
        kind = look_up(table, scope.fields) if table else None
        if isinstance(kind, T.StructType):
            items += [_column(*table, name) for name in kind.names if name.lower() not in left_out]
        elif isinstance(star, exp.Star) and left_out:
            fields = scope.columns(".".join([*table, "*"]))
            items += [_column(*table, field.name) for field in fields if field.name.lower() not in left_out]
        else:
            items.append(item)
    scope.select.set("expressions", items or scope.select.expressions)


def _inline_windows(select: Any) -> None:
    """A column is named after its window's definition."""
    defined = {window.name.lower(): window for window in select.args.get("windows") or []}
    for window in [each for item in select.expressions for each in _own(item, exp.Window)]:
        definition = defined.get(window.text("alias").lower())
        if definition and not definition.args.get("alias"):
            window.set("alias", None)
            for part, value in definition.copy().args.items():
                if part in ("partition_by", "order", "spec"):
                    window.set(part, value)


def _aliased(items: list[Any]) -> dict[str, Any]:
    return {item.alias.lower(): item.this for item in items if isinstance(item, exp.Alias)}


def _alias_uses(node: Any, aliases: dict[str, Any]) -> list[Any]:
    return [
        column for column in _own(node, exp.Column) if not column.table and column.name.lower() in aliases
    ]


def _inline(column: Any, aliases: dict[str, Any]) -> None:
    column.replace(exp.Paren(this=aliases[column.name.lower()].copy()))


def _is_input(scope: "Scope", column: Any) -> bool:
    return any(field.name.lower() == column.name.lower() for field in scope.fields)


def _inline_earlier_aliases(scope: "Scope") -> None:
    """`SELECT a + 1 AS b, b * 2`."""
    for place, item in enumerate(list(scope.select.expressions)):
        aliases = _aliased(scope.select.expressions[:place])
        uses = [
            use
            for use in _alias_uses(item, aliases)
            if not _is_input(scope, use) and not _is_random(aliases[use.name.lower()])
        ]
        if uses and not isinstance(item, exp.Alias) and (name := scope.name_of(item)):
            item = item.replace(exp.alias_(item.copy(), name, quoted=True))
            uses = [use for use in _alias_uses(item, aliases) if not _is_input(scope, use)]
        for use in uses:
            _inline(use, aliases)


def _is_random(node: Any) -> bool:
    return any(each.name.lower() in RANDOM for each in node.find_all(exp.Anonymous))


def _number_group_by_all(select: Any) -> None:
    group = select.args.get("group")
    if group and group.args.get("all") and not group.expressions:
        places = [
            exp.Literal.number(place)
            for place, item in enumerate(select.expressions, 1)
            if _own(item, exp.Column) and not _aggregates(item)
        ]
        select.set("group", exp.Group(expressions=places) if places else None)


def _keep_only_grouping_sets(select: Any) -> None:
    """In `GROUP BY a, b GROUPING SETS ((a), (b))`, with no comma before it, the first list says nothing."""
    if (group := select.args.get("group")) and (sets := group.args.get("grouping_sets")):
        select.set("group", exp.Group(expressions=sets))


def _sort_for_cluster_by(select: Any) -> None:
    """DISTRIBUTE BY promises nothing about the rows, and CLUSTER BY an order that a full sort has too."""
    select.set("distribute", None)
    if cluster := select.args.get("cluster"):
        keys = [key.this if isinstance(key, exp.Ordered) else key for key in cluster.expressions]
        select.set("cluster", None)
        select.set("order", exp.Order(expressions=[exp.Ordered(this=key, nulls_first=True) for key in keys]))


def _check_sort_keys(select: Any) -> None:
    """Other databases take these two, and Spark does not."""
    if (order := select.args.get("order")) is None:
        return
    if _own(order, exp.Window):
        raise AnalysisException(
            "[UNSUPPORTED_EXPR_FOR_OPERATOR] Spark takes no window function in ORDER BY. Select it with a "
            "name, as in rank() OVER (...) AS place, and ORDER BY that name."
        )
    aliases = _aliased(select.expressions)
    for call in _aggregates(order):
        for use in _alias_uses(call, aliases):
            raise AnalysisException(
                f"[MISSING_ATTRIBUTES] In ORDER BY {generate(call)}, Spark takes {use.name} for the selected "
                f"column of that name. Write ORDER BY {use.name}, or give that column another name."
            )


def _number_order_by_all(scope: "Scope") -> None:
    order, items = scope.select.args.get("order"), scope.select.expressions
    if not order or [generate(key.this).lower() for key in order.expressions] != ["all"]:
        return
    (key,) = order.expressions
    if "all" not in _aliased(items) and not _is_input(scope, key.this):
        count = sum(len(scope.columns(generate(item))) if item.is_star else 1 for item in items)
        numbers = map(exp.Literal.number, range(1, count + 1))
        order.set("expressions", [exp.Ordered(**{**key.args, "this": number}) for number in numbers])


def _resolve_having(scope: "Scope") -> None:
    """In `SELECT sum(v) AS v ... HAVING sum(v) > 1`, Sail takes the last v for the alias."""
    select = scope.select
    aliases = _aliased(select.expressions)
    for call in _aggregates(select.args["having"]) if select.args.get("having") else ():
        for use in _alias_uses(call, aliases):
            tables = (source.alias_or_name for source in _sources(select) if source.alias_or_name)
            if owner := next((name for name in tables if scope.columns(quote(name, use.name))), None):
                use.set("table", exp.to_identifier(owner, quoted=True))


def _sources(select: Any) -> list[Any]:
    return [each.this for each in [select.args.get("from_"), *(select.args.get("joins") or [])] if each]


def _unqualify_join_keys(scope: "Scope") -> None:
    """After `a JOIN b USING (k)`, Sail knows k but neither a.k nor b.k."""
    select = scope.select
    joins = select.args.get("joins") or []
    if len(joins) != 1 or not (joins[0].args.get("using") or joins[0].method == "NATURAL"):
        return
    left, right = (source.alias_or_name.lower() for source in _sources(select))
    kept = {"": (left, right), "LEFT": (left,), "RIGHT": (right,)}.get(joins[0].side, ())
    keys = {key.name.lower() for key in joins[0].args.get("using") or []} or set.intersection(
        *({field.name.lower() for field in scope.columns_of(source)} for source in _sources(select))
    )
    for column in select.find_all(exp.Column):
        if column.table.lower() in kept and column.name.lower() in keys and column.parent_select is select:
            column.set("table", None)


def _number_computed_keys(select: Any) -> None:
    """Sail cannot tell that two calls of a UDF are the same key, so a selected key goes by its place."""
    group, order = select.args.get("group"), select.args.get("order")
    if not (group or select.args.get("distinct")) or any(item.is_star for item in select.expressions):
        return
    selected = [generate(item.unalias()) for item in select.expressions]
    keys = [] if not group or group.find(exp.Rollup, exp.Cube, exp.GroupingSets) else list(group.expressions)
    aliases = _aliased(select.expressions)
    keys += [each.this for each in (order.expressions if order else ()) if not _alias_uses(each, aliases)]
    for key in keys:
        if key.find(exp.Anonymous, exp.Cast, exp.DPipe, exp.RegexpLike) and generate(key) in selected:
            key.replace(exp.Literal.number(selected.index(generate(key)) + 1))


def _select_sort_keys(scope: "Scope") -> None:
    """Sail sorts by an aggregate only if it is selected, so select it and then drop it."""
    select, order = scope.select, scope.select.args.get("order")
    if order is None:
        return
    items = select.expressions
    selected = [generate(item.unalias()) for item in items]
    has_star = any(item.is_star for item in items)
    for key in [ordered.this for ordered in order.expressions]:
        if _aggregates(key) and not has_star and generate(key) in selected:
            key.replace(exp.Literal.number(selected.index(generate(key)) + 1))
    if not _aggregates(order):
        return
    names = [scope.name_of(item) for item in items]
    if None in names or select.args.get("distinct"):
        return
    aliases, hidden = _aliased(items), list[Any]()
    for ordered in order.expressions:
        key = ordered.this
        if key.is_int or (isinstance(key, exp.Column) and not key.table and key.name.lower() in aliases):
            continue
        for use in _alias_uses(key, aliases):
            _inline(use, aliases)
        hidden.append(exp.alias_(ordered.this.copy(), f"sort_key_{len(hidden)}"))
        ordered.set("this", _column(hidden[-1].alias))
    select.set("expressions", [*items, *hidden])
    _select_from(select, [verbatim(generate(_column(str(name)))) for name in names])

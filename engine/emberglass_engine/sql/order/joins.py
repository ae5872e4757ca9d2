"""Functions such as first() and row_number(), in a SELECT of SQL text whose own clauses mix its rows.

No sort can go between a SELECT's join and its functions. So each source's rows are numbered, and the
functions are told to go by those numbers.
"""

from typing import Any

from sqlglot import exp

from emberglass_engine.sql.order import facts
from emberglass_engine.sql.order.subqueries import origin_of, query_behind
from emberglass_engine.sql.order.tools import ROW
from emberglass_engine.sql.plans import Oracle, Relation
from emberglass_engine.sql.rewrites.text.dialect import verbatim
from emberglass_engine.sql.sql_tree import (
    SqlTree,
    calls_in,
    goes_by_rows,
    is_grouped,
    number_rows,
    sources_of,
    window_of,
)

# collect_set is sorted by a rewrite, and mode takes no order.
_TAKES_ORDER = facts.SEES_ORDER - {"collect_set", "mode", "nth_value"}
_LISTS = {"collect_list", "array_agg"}
_NUMBERING = "monotonically_increasing_id"


def order_functions(relation: Relation, oracle: Oracle) -> None:
    tree = SqlTree(relation, oracle)
    if tree.root is None:
        return
    views = {view.subquery_alias.alias.lower() for view in relation.with_relations.references}
    selects = reversed(list(tree.root.find_all(exp.Select, bfs=False)))
    changed = [_order_select(select, tree, views) for select in selects]
    if any(changed):
        tree.save()


def _order_select(select: Any, tree: SqlTree, views: set[str]) -> bool:
    grouped, mixed = is_grouped(select), not _reads_one_stream(select, views)

    def is_unsettled(call: Any) -> bool:
        if (window := window_of(call)) is None:
            if (name := call.name.lower()) == _NUMBERING:
                return mixed and not grouped and _is_plainly_selected(call, select)
            return mixed and name in (_LISTS if _is_distinct(call) else _TAKES_ORDER)
        window = _definition(window, select)
        return (mixed or grouped) and (_ties_can_be_broken(call, window) or _is_last_of_ties(call, window))

    if not any(map(is_unsettled, calls_in(select))) or not sources_of(select):
        return False
    tree.spell_out_columns(select, lambda item: any(map(is_unsettled, calls_in(item))))
    calls = list(filter(is_unsettled, calls_in(select)))
    rows = number_rows(select, f"{ROW}0")
    if select.args.get("joins") and select.args["joins"][-1].side == "RIGHT":
        rows.insert(0, rows.pop())
    for call in calls:
        keys: list[Any] = [exp.column(row) for row in rows]
        if (window := window_of(call)) is not None:
            _order_window(call, window, select, [_first_of_group(keys)] if grouped else keys)
        elif call.name.lower() == _NUMBERING:
            call.replace(verbatim(f"(bigint(row_number() OVER (ORDER BY {', '.join(rows)})) - 1L)"))
        elif _is_distinct(call):
            _sort_list(call)
        else:
            _order_aggregate(call, keys)
    return True


def _is_plainly_selected(call: Any, select: Any) -> bool:
    """Where a window function could stand."""
    while call.parent is not select and not isinstance(call, exp.Window | exp.Lambda):
        call = call.parent
    return call.arg_key == "expressions" and not isinstance(call, exp.Window | exp.Lambda)


def _sort_list(call: Any) -> None:
    whole = call.parent if isinstance(call.parent, exp.Filter) else call
    whole.replace(ordered := _call("sort_array"))
    ordered.set("expressions", [whole])


def _first_of_group(rows: list[Any]) -> Any:
    # The empty side of an outer join has no number.
    return _call("min", _call("array", *(_call("coalesce", row, exp.Literal.number(-1)) for row in rows)))


def _call(name: str, *arguments: Any) -> Any:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _reads_one_stream(select: Any, views: set[str]) -> bool:
    """Views, and subqueries that shuffle, have been made into one by now."""
    sources, where = sources_of(select), select.args.get("where")
    if len(sources) > 1 or (where and where.find(exp.Select)):
        return False
    if not sources or isinstance(sources[0], exp.Values):
        return True
    if (query := query_behind(sources[0])) is None:
        return sources[0].name.lower() in views and not sources[0].args.get("db")
    return origin_of(query) is not None or (isinstance(query, exp.Select) and _reads_one_stream(query, views))


def _definition(window: Any, select: Any) -> Any:
    """The window itself, or the one of the WINDOW clause that it names."""
    named = (each for each in select.args.get("windows") or () if each.name.lower() == window.alias.lower())
    return next(named, window)


def _is_distinct(call: Any) -> bool:
    return any(isinstance(argument, exp.Distinct) for argument in call.expressions)


def _ties_can_be_broken(call: Any, window: Any) -> bool:
    """Not where a frame goes by values, so that ties decide which rows are in it."""
    name = call.name.lower()
    if window.args.get("spec"):
        return goes_by_rows(window)
    if not window.args.get("order"):
        return name in facts.SEES_ORDER
    return name in facts.COUNTS_ROWS or (name in ("first", "first_value") and not _skips_nulls(call))


def _is_last_of_ties(call: Any, window: Any) -> bool:
    """With an order and no frame, a row's frame ends at the last row that ties with it."""
    has_default_frame = bool(window.args.get("order")) and not window.args.get("spec")
    return has_default_frame and call.name.lower() in ("last", "last_value") and not _skips_nulls(call)


def _skips_nulls(call: Any) -> bool:
    return len(call.expressions) > 1 or isinstance(call.parent, exp.IgnoreNulls)


def _order_window(call: Any, window: Any, select: Any, keys: list[Any]) -> None:
    if (definition := _definition(window, select)) is not window:  # which a rank may share
        window.set("alias", None)
        for part in ("partition_by", "order", "spec"):
            window.set(part, definition.copy().args.get(part))
    if _is_last_of_ties(call, window):
        ties = [key.this for key in window.args["order"].pop().expressions]
        window.set("partition_by", [*(window.args.get("partition_by") or ()), *ties])
    if not window.args.get("order") and not window.args.get("spec"):
        everything = {"start": "UNBOUNDED", "start_side": "PRECEDING", "end": "UNBOUNDED"}
        window.set("spec", exp.WindowSpec(kind="ROWS", end_side="FOLLOWING", **everything))
    window.set("order", _extended(window.args.get("order"), keys))


def _order_aggregate(call: Any, keys: list[Any]) -> None:
    whole = call.parent if isinstance(call.parent, exp.IgnoreNulls | exp.RespectNulls) else call
    if not isinstance(within := whole.parent, exp.WithinGroup):
        within = _put_inside(whole, exp.WithinGroup())
    if call.name.lower() in ("max_by", "min_by"):
        _as_last_by_key(call, within)
    within.set("expression", _extended(within.args.get("expression"), keys))


def _as_last_by_key(call: Any, within: Any) -> None:
    """Sail would put the call's own key after the rows' numbers."""
    key = call.expressions.pop()
    within.set(
        "expression", exp.Order(expressions=[exp.Ordered(this=key, desc=call.name.lower() == "min_by")])
    )
    call.set("this", "last")
    has_key = _call("isnotnull", key.copy())
    if isinstance(within.parent, exp.Filter):
        has_key = exp.and_(has_key, within.parent.expression.this)
    else:
        _put_inside(within, exp.Filter())
    within.parent.set("expression", exp.Where(this=has_key))


def _put_inside(node: Any, holder: Any) -> Any:
    node.replace(holder)
    holder.set("this", node)
    return holder


def _extended(order: Any, keys: list[Any]) -> Any:
    earlier = order.expressions if order else []
    return exp.Order(expressions=[*earlier, *(exp.Ordered(this=key, nulls_first=True) for key in keys)])

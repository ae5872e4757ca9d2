"""Gives every query one order of rows, which is Spark's wherever Spark promises one.

Sail runs partitions side by side and merges their batches as they happen to arrive. So wherever the
order can be seen, or can change a value (limit, first, collect_list, row_number), the rows are numbered
before the merge and sorted after it. A plan that only counts or sums is left alone.

The order is fixed where it is lost, straight after a shuffle, and not at the end of the plan: two
selects from one grouped DataFrame must list their rows alike.
"""

import itertools
import re
from collections.abc import Callable
from enum import Enum
from typing import Any

from pyspark.sql import types
from pyspark.sql.connect import proto

from emberglass_engine.sql import plans
from emberglass_engine.sql.plans import Expression, Relation, ascending, call, column, integer
from emberglass_engine.sql.sql_text import SqlText

ROW = "__emberglass_row"
SPARK_SHUFFLE_PARTITIONS = 200

_SEES_ORDER = {"first", "first_value", "last", "last_value", "any_value", "nth_value", "collect_list"}
_SEES_ORDER |= {"collect_set", "array_agg", "listagg", "string_agg", "max_by", "min_by", "mode"}
_SEES_POSITION = {"monotonically_increasing_id", "rand", "randn", "random", "spark_partition_id"}
_COUNTS_ROWS = {"row_number", "lag", "lead", "ntile"}
_SUMMARIES = {"describe", "summary", "crosstab", "cov", "corr", "approx_quantile", "freq_items"}


class Layout(Enum):
    SINGLE = "one partition"
    MERGED = "one partition, made by a sort, which Sail would drop if it saw no use for it"
    SEVERAL = "any number of partitions, each in order"


class Ordering:
    """One pass over one plan. `schema_of` raises for a relation that does not resolve."""

    def __init__(
        self,
        schema_of: Callable[[Relation], types.StructType],
        partitions_of: Callable[[Relation], int | None],
    ) -> None:
        self._schema_of, self._partitions_of = schema_of, partitions_of
        self._ids = itertools.count()
        # Dropping a column hides `left.key` of a join on "key", so a join's numbers go a little later.
        self._undropped: list[str] = []
        self.changed = False

    def arrange(self, relation: Relation, wanted: bool = True) -> Layout:
        """Make the relation's order certain if it is `wanted`, and that of its inputs where it matters."""
        layout = self._visit(relation, wanted)
        self._drop_numbers(relation)
        return layout

    def keep_sorted(self, relation: Relation, layout: Layout) -> None:
        """Sail leaves a sort alone if row numbers depend on it."""
        if layout is Layout.MERGED:
            plans.put_drop(relation, [self._put_number(relation)])

    def merge(self, relation: Relation, layout: Layout) -> None:
        """Make the relation one stream, in order."""
        if layout is Layout.SEVERAL:
            row = self._put_number(relation)
            plans.put_sort(relation, [ascending(column(row))])
            plans.put_drop(relation, [row])

    def _visit(self, relation: Relation, wanted: bool) -> Layout:
        kind = plans.kind_of(relation)
        handler: Callable[[Relation, Any, bool], Layout] = getattr(self, f"_{kind}", self._other)
        return handler(relation, plans.body_of(relation), wanted)

    def _put_number(self, relation: Relation) -> str:
        self.changed = True
        name = f"{ROW}{next(self._ids)}"
        plans.put_column(relation, name, call("monotonically_increasing_id"))
        return name

    def _numbered(self, relation: Relation) -> str:
        self.arrange(relation)
        return self._put_number(relation)

    def _as_stream(self, relation: Relation) -> None:
        layout = self.arrange(relation)
        self.merge(relation, layout)
        self.keep_sorted(relation, Layout.SINGLE if layout is Layout.SINGLE else Layout.MERGED)

    def _drop_numbers(self, relation: Relation) -> None:
        plans.put_drop(relation, self._undropped)
        self._undropped = []

    def _sorted(self, relation: Relation, order: list[Any]) -> Layout:
        if order:
            self.changed = True
            plans.put_sort(relation, order)
        return Layout.MERGED if order else Layout.SEVERAL

    def _sorted_by_keys(self, relation: Relation, keys: Callable[[int, str], bool]) -> Layout:
        """By the reducer that Spark would send a key to. Sorted keys would teach that groupBy sorts."""
        schema = self._schema_of(relation)
        positions = [index for index in _sortable(schema) if keys(index, schema[index].name)]
        order = [ascending(integer(index + 1)) for index in positions]
        fields, names = [schema[index] for index in positions], [name.lower() for name in schema.names]
        if fields and all(_hashable(field) and names.count(field.name.lower()) == 1 for field in fields):
            hashed = call("hash", *(column(field.name) for field in fields))
            order.insert(0, ascending(call("pmod", hashed, integer(SPARK_SHUFFLE_PARTITIONS))))
        return self._sorted(relation, order)

    def _resolves(self, relation: Relation) -> bool:
        try:
            self._schema_of(relation)
        except Exception:
            return False
        return True

    # One method for each kind of relation that is not a plain row-by-row step.

    def _other(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        inputs = plans.inputs_of(relation)
        if not inputs:
            return Layout.SINGLE if self._partitions_of(relation) == 1 else Layout.SEVERAL
        if plans.kind_of(relation) in _SUMMARIES:
            self.arrange(inputs[0], False)
            return Layout.SEVERAL
        layouts = [self.arrange(child, wanted) for child in inputs]
        return layouts[0] if len(layouts) == 1 else Layout.SEVERAL

    def _filter(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        return self._visit(body.input, wanted or bool(_functions(relation) & _SEES_POSITION))

    def _project(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        if not body.HasField("input"):
            return Layout.SINGLE
        expressions = list(plans.expressions_of(relation))
        functions = _functions(relation, expressions)
        stars = sum(expression.HasField("unresolved_star") for expression in expressions)
        nested_star = "*" in functions or stars > sum(
            expression.HasField("unresolved_star") for expression in getattr(body, "expressions", ())
        )
        windows = [expression.window for expression in expressions if expression.HasField("window")]
        if windows and not nested_star:
            return self._windowed(relation, body, windows, wanted)
        if windows or "over" in functions or functions & _SEES_ORDER:
            self._as_stream(body.input)
            return Layout.SEVERAL
        layout = self._visit(body.input, wanted or bool(functions & _SEES_POSITION))
        if not stars and not nested_star and plans.kind_of(relation) == "project":
            self._undropped = []
        self._drop_numbers(body.input if nested_star else relation)
        return layout

    _with_columns = _project

    def _windowed(self, relation: Relation, body: Any, windows: list[Any], wanted: bool) -> Layout:
        # Spark leaves the rows as its last window sorted them. The walk meets that one first.
        last = windows[0]
        order = [ascending(key) for key in last.partition_spec] + [plans.copy_of(o) for o in last.order_spec]
        # A column without an alias is named after its window, so that window has to stay as it is.
        named = all(
            expression.HasField("alias") or not expression.HasField("window")
            for expression in getattr(body, "expressions", ())
        )
        sensitive = [window for window in windows if _window_sees_order(window)]
        if not wanted and not sensitive:
            self.arrange(body.input, False)
            return Layout.SEVERAL
        breakable = [window for window in sensitive if named and _ties_can_be_broken(window)]
        if len(breakable) < len(sensitive):
            self._as_stream(body.input)
            row = self._put_number(body.input)
        else:
            row = self._numbered(body.input)
        for window in breakable:
            if not window.order_spec and not window.HasField("frame_spec"):
                frame = window.frame_spec
                frame.frame_type, frame.lower.unbounded, frame.upper.unbounded = (
                    frame.FRAME_TYPE_ROW,
                    True,
                    True,
                )
            window.order_spec.append(ascending(column(row)))
        layout = self._sorted(relation, [*order, ascending(column(row))] if wanted else [])
        plans.put_drop(relation, [row])
        return layout

    def _sort(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        if not wanted:
            return self._visit(body.input, False)
        layout = self._visit(body.input, True)
        if plans.kind_of(body.input) == "sort" and body.is_global and body.input.sort.is_global:
            # The order to keep among ties is that of the sort below, so its keys can follow ours.
            below = plans.copy_of(body.input.sort)
            merged = plans.copy_of(relation)
            merged.sort.input.CopyFrom(below.input)
            merged.sort.order.extend(below.order)
            if self._resolves(merged):
                relation.CopyFrom(merged)
                self.changed = True
                return Layout.MERGED
        stable = plans.copy_of(relation)
        row = self._put_number(stable.sort.input)
        stable.sort.order.append(ascending(column(row)))
        if self._resolves(stable):
            relation.CopyFrom(stable)
            self._undropped.append(row)
        else:  # it sorts by a column that an earlier select left out, which Sail finds only straight below
            body.order.extend(ascending(integer(i + 1)) for i in _sortable(self._schema_of(body.input)))
        if body.is_global or layout is not Layout.SEVERAL:
            return Layout.MERGED
        self._drop_numbers(relation)
        self.keep_sorted(relation, Layout.MERGED)
        return layout

    def _limit(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        layout = self._visit(body.input, True)
        self.merge(body.input, layout)
        return Layout.SINGLE

    _offset = _limit

    def _tail(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        row = self._numbered(body.input)
        rows, count = plans.copy_of(body.input), body.limit
        backwards = ascending(column(row))
        backwards.direction = backwards.SORT_DIRECTION_DESCENDING
        plans.put_sort(rows, [backwards])
        plans.put(rows, "limit", limit=count)
        plans.put_sort(rows, [ascending(column(row))])
        plans.put_drop(rows, [row])
        relation.CopyFrom(rows)
        return Layout.MERGED

    def _sample(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        layout = self.arrange(body.input)
        self.keep_sorted(body.input, layout)
        return layout

    _map_partitions = _sample_by = _sample

    def _repartition(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        if not wanted:
            self.arrange(body.input, False)
            return Layout.SEVERAL
        single, row = body.num_partitions == 1, self._numbered(body.input)
        plans.put_sort(relation, [ascending(column(row))], is_global=False)
        plans.put_drop(relation, [row, self._put_number(relation)])
        return Layout.SINGLE if single else Layout.SEVERAL

    _repartition_by_expression = _repartition

    def _aggregate(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        expressions = list(plans.expressions_of(relation))
        in_python = any(e.HasField("common_inline_user_defined_function") for e in expressions)
        if in_python or _functions(relation, expressions) & _SEES_ORDER:
            self._as_stream(body.input)
        else:
            self.arrange(body.input, False)
        keys, plain = (
            len(body.grouping_expressions),
            body.group_type in (body.GROUP_TYPE_GROUPBY, body.GROUP_TYPE_PIVOT),
        )
        if not wanted or (plain and not keys):
            return Layout.SINGLE
        return self._sorted_by_keys(relation, lambda index, name: index < keys or not plain)

    def _deduplicate(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        keys = {name.lower() for name in body.column_names}
        if keys:
            self._as_stream(body.input)
        else:
            self.arrange(body.input, False)
        if not wanted:
            return Layout.SEVERAL
        return self._sorted_by_keys(relation, lambda index, name: not keys or name.lower() in keys)

    def _set_op(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        appends = body.set_op_type == body.SET_OP_TYPE_UNION and body.is_all
        for child in (body.left_input, body.right_input):
            layout = self.arrange(child, wanted and appends)
            if wanted and appends:
                self.keep_sorted(child, layout)
        return self._sorted_by_keys(relation, lambda *_: True) if wanted and not appends else Layout.SEVERAL

    def _join(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        if not wanted:
            return self._other(relation, body, False)
        # Spark cannot tell the size of a Python list, so it joins two of them by sorting on the key.
        leaves = (leaf for leaf in plans.relations_in(relation) if not plans.inputs_of(leaf))
        from_lists = all(plans.kind_of(leaf) != "range" and self._partitions_of(leaf) for leaf in leaves)
        one_sided = body.join_type in (body.JOIN_TYPE_LEFT_SEMI, body.JOIN_TYPE_LEFT_ANTI)
        keys = _join_keys(body) if from_lists and (body.using_columns or not one_sided) else []
        rows = [self._numbered(body.left)]
        if one_sided:
            self.arrange(body.right, False)
        else:
            rows.append(self._numbered(body.right))
        if body.join_type == body.JOIN_TYPE_RIGHT_OUTER:
            rows.reverse()
        self._undropped.extend(rows)
        return self._sorted(relation, [ascending(key) for key in (*keys, *map(column, rows))])

    def _group_map(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        for child in plans.inputs_of(relation):
            self._as_stream(child)
        if not wanted:
            return Layout.SEVERAL
        grouping = getattr(body, "grouping_expressions", None) or getattr(
            body, "input_grouping_expressions", ()
        )
        keys = [key.unresolved_attribute.unparsed_identifier for key in grouping]
        keys = [key for key in keys if key in self._schema_of(relation).names]
        row = self._put_number(relation)
        self._undropped.append(row)
        return self._sorted(relation, [ascending(column(name)) for name in (*keys, row)])

    _co_group_map = _group_map

    def _with_relations(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        if plans.kind_of(body.root) == "sql":
            return self._query(relation, body.root.sql, list(body.references), wanted)
        for reference in body.references:
            self._arrange_reference(reference, lambda view: self.arrange(view, wanted))
        # A subquery turns into a join, which would mix the rows again.
        self.arrange(body.root, False)
        return self._sorted(relation, self._by_every_column(relation) if wanted else [])

    def _sql(self, relation: Relation, body: Any, wanted: bool) -> Layout:
        return self._query(relation, body, [], wanted)

    def _arrange_reference(self, reference: Relation, arrange: Callable[[Relation], Any]) -> Any:
        """A reference is found by its name or its id, so its top has to stay."""
        if plans.kind_of(reference) == "subquery_alias":
            return arrange(reference.subquery_alias.input)
        return None

    def _by_every_column(self, relation: Relation) -> list[Any]:
        return [ascending(integer(index + 1)) for index in _sortable(self._schema_of(relation))]

    def _query(self, relation: Relation, sql: Any, views: list[Relation], wanted: bool) -> Layout:
        text, limit = SqlText(sql.query).without_limit()
        if not text.is_query:
            return Layout.SEVERAL
        wanted = wanted or limit is not None
        sees_order = (_SEES_ORDER | _COUNTS_ROWS | {"limit", "offset", "tablesample"}).intersection(
            text.words
        )
        keeps_order = wanted and not text.shuffles
        arrange = self._as_stream if sees_order else lambda view: self.arrange(view, keeps_order)
        layouts = [self._arrange_reference(view, arrange) for view in views]
        if not wanted:
            return Layout.SEVERAL
        sql.query, layout = text.text, Layout.SEVERAL
        if text.find("order", "by"):
            self._break_ties(relation, text, by_position=keeps_order and len(views) == 1)
            layout = Layout.MERGED
        elif text.shuffles:
            layout = self._sorted(relation, self._by_every_column(relation))
        elif len(text.tables()) == 1 and layouts and layouts[0]:
            layout = layouts[0]
        if limit is None:
            return layout
        self.changed = True
        if layout is Layout.SEVERAL:
            self.merge(relation, layout)
        plans.put(relation, "limit", limit=limit)
        return Layout.SINGLE

    def _break_ties(self, relation: Relation, text: SqlText, by_position: bool) -> None:
        if by_position and not re.search(r"[(,.]\s*\*\s*[,)]", text.text[: text.text.rfind(")") + 1]):
            stable = plans.copy_of(relation)
            row = self._put_number(stable.with_relations.references[0].subquery_alias.input)
            stable.with_relations.root.sql.query = text.sorted_further_by([row])
            if self._resolves(stable):
                relation.CopyFrom(stable)
                plans.put_drop(relation, [row])
                return
        if ordinals := [str(index + 1) for index in _sortable(self._schema_of(relation))]:
            self.changed = True
            sql = relation.sql if plans.kind_of(relation) == "sql" else relation.with_relations.root.sql
            sql.query = text.sorted_further_by(ordinals)


def _functions(relation: Relation, expressions: list[Expression] | None = None) -> set[str]:
    """The names of the functions that an operator calls. Of an expression in text, all its words."""
    names = set()
    for expression in plans.expressions_of(relation) if expressions is None else expressions:
        if expression.HasField("unresolved_function"):
            names.add(expression.unresolved_function.function_name.lower())
        elif expression.HasField("expression_string"):
            names.update(SqlText(expression.expression_string.expression).words)
    return names


def _window_sees_order(window: Any) -> bool:
    name = window.window_function.unresolved_function.function_name.lower()
    return not name or name in _SEES_ORDER or name in _COUNTS_ROWS or _by_rows(window)


def _by_rows(window: Any) -> bool:
    return bool(window.frame_spec.frame_type == proto.Expression.Window.WindowFrame.FRAME_TYPE_ROW)


def _ties_can_be_broken(window: Any) -> bool:
    """Not in a frame that goes by values, nor for a rank: there, ties are part of the meaning."""
    name = window.window_function.unresolved_function.function_name.lower()
    if name in ("rank", "dense_rank", "percent_rank", "cume_dist"):
        return False
    return (
        name in _COUNTS_ROWS or _by_rows(window) or not (window.order_spec or window.HasField("frame_spec"))
    )


def _join_keys(join: Any) -> list[Expression]:
    condition = join.join_condition.unresolved_function
    if condition.function_name in ("==", "=") and len(condition.arguments) == 2:
        sides = list(condition.arguments)
        if all(side.HasField("unresolved_attribute") for side in sides):
            return [call("coalesce", *sides)]
    return [column(name) for name in join.using_columns]


def _sortable(schema: types.StructType) -> list[int]:
    def sortable(kind: types.DataType) -> bool:
        if isinstance(kind, types.StructType):
            return all(sortable(field.dataType) for field in kind)
        if isinstance(kind, types.ArrayType):
            return sortable(kind.elementType)
        return isinstance(kind, types.AtomicType) and not isinstance(kind, types.VariantType)

    return [index for index, field in enumerate(schema) if sortable(field.dataType)]


def _hashable(field: types.StructField) -> bool:
    return isinstance(
        field.dataType, types.StringType | types.IntegralType | types.BooleanType | types.DateType
    )

"""What each kind of operator does to the order, and needs of its inputs."""

from collections.abc import Callable
from typing import Any

from emberglass_engine.sql import plans
from emberglass_engine.sql.order import facts
from emberglass_engine.sql.order.queries import Queries
from emberglass_engine.sql.order.tools import Layout, Need
from emberglass_engine.sql.plans import Relation, ascending, call, column, integer

PARTITION_BITS = 33  # a row's number has its partition above these


def _pinned_if(need: Need) -> Need:
    return Need.PINNED if need else Need.NOTHING


class Operators(Queries):
    """A method is named after the kind of Connect relation that it handles."""

    def _visit(self, relation: Relation, need: Need) -> Layout:
        kind = plans.kind_of(relation)
        handler: Callable[[Relation, Any, Need], Layout] = getattr(self, f"_{kind}", self._other)
        return handler(relation, plans.body_of(relation), need)

    def _other(self, relation: Relation, body: Any, need: Need) -> Layout:
        kind, inputs = plans.kind_of(relation), plans.inputs_of(relation)
        if not inputs:
            return Layout.SINGLE if facts.partitions_of(relation) == 1 else Layout.SEVERAL
        if kind in facts.SUMMARIES:
            self.arrange(inputs[0], Need.NOTHING)
            return Layout.SEVERAL
        layouts = [
            self.arrange(child, need if kind in facts.ROW_BY_ROW else _pinned_if(need)) for child in inputs
        ]
        return layouts[0] if len(layouts) == 1 else Layout.SEVERAL

    def _filter(self, relation: Relation, body: Any, need: Need) -> Layout:
        functions = facts.functions_of(relation)
        if need and "select" in functions:  # a subquery, which turns into a join
            row = self._numbered(body.input)
            self._undropped.append(row)
            return self._sorted(relation, [ascending(column(row))], need)
        return self._visit(body.input, Need.PINNED if functions & facts.SEES_POSITION else need)

    def _project(self, relation: Relation, body: Any, need: Need) -> Layout:
        if not body.HasField("input"):
            return Layout.SINGLE
        expressions = list(plans.expressions_of(relation))
        functions = facts.functions_of(relation, expressions)
        stars = sum(expression.HasField("unresolved_star") for expression in expressions)
        hidden_star = plans.has_hidden_star(relation, expressions)
        windows = [expression.window for expression in expressions if expression.HasField("window")]
        if windows and not hidden_star:
            return self._windowed(relation, body, windows, need)
        if windows or "over" in functions or functions & facts.SEES_ORDER:
            self._as_stream(body.input)
            return Layout.SEVERAL
        if functions & facts.SEES_POSITION or (need and functions & facts.GENERATORS):
            need = Need.PINNED
        layout = self._visit(body.input, need)
        if not stars and not hidden_star and plans.kind_of(relation) == "project":
            self._undropped = []
        self._drop_numbers(body.input if hidden_star else relation)
        return layout

    _with_columns = _project

    def _windowed(self, relation: Relation, body: Any, windows: list[Any], need: Need) -> Layout:
        sensitive = [window for window in windows if facts.window_sees_order(window)]
        if not need and not sensitive:
            self.arrange(body.input, Need.NOTHING)
            return Layout.SEVERAL
        # Spark leaves the rows as its last window sorted them. The walk meets that one first.
        last = windows[0]
        order = [ascending(key) for key in last.partition_spec] + [plans.copy_of(o) for o in last.order_spec]
        # A column without an alias is named after its window, so that window has to stay as it is.
        named = not any(expression.HasField("window") for expression in getattr(body, "expressions", ()))
        breakable = [window for window in sensitive if named and facts.ties_can_be_broken(window)]
        if len(breakable) < len(sensitive):
            self._as_stream(body.input)
        else:
            self.arrange(body.input, Need.PINNED)
        row = self._put_number(body.input)
        for window in breakable:
            if not window.order_spec and not window.HasField("frame_spec"):
                frame = window.frame_spec
                frame.frame_type = frame.FRAME_TYPE_ROW
                frame.lower.unbounded = frame.upper.unbounded = True
            window.order_spec.append(ascending(column(row)))
        self._undropped.append(row)
        keeps_columns = plans.kind_of(relation) == "with_columns"
        return self._sorted(relation, [*order, ascending(column(row))], need, has_its_keys=keeps_columns)

    def _sort(self, relation: Relation, body: Any, need: Need) -> Layout:
        if not need:
            return self._visit(body.input, need)
        own_columns = self._sorts_by_own_columns(relation)
        if self._gentle or not (own_columns or self._can_sort_numbered(relation)):
            # It sorts by a column that an earlier select left out, which Sail finds only straight below.
            ties = self._by_every_column(body.input)
            self._visit(body.input, Need.NOTHING)
            body.order.extend(ties)
            body.is_global = self.changed = True
            return self._pinned(relation, need, has_its_keys=False)
        count = facts.partition_count(body.input)
        layout = self._visit(body.input, Need.PINNED)
        self._undropped.append(row := self._put_number(body.input))
        has_its_keys = self._compute_keys(relation, row)
        body.order.append(ascending(column(row)))
        within_partitions, body.is_global = not body.is_global and layout is Layout.SEVERAL, True
        if not within_partitions:
            return self._pinned(relation, need, has_its_keys)
        # Nothing keeps Sail from dropping a sort within partitions. So sort all, and cut the rows up again.
        partition = call("int", call("shiftright", column(row), integer(PARTITION_BITS)))
        body.order.insert(0, ascending(partition))
        if count is None:
            return self._pinned(relation, need, has_its_keys)
        self._pinned(relation, Need.PINNED, has_its_keys)
        key = self._oracle.key_of_partition(partition, count)
        plans.put(relation, "repartition_by_expression", partition_exprs=[key], num_partitions=count)
        self._drop_numbers(relation)
        return Layout.SEVERAL

    def _compute_keys(self, sort: Relation, prefix: str) -> bool:
        """Make each formula a column, if that can be done. Sail's own is gone straight after the sort."""
        trial, names = plans.copy_of(sort), list[str]()
        for order in trial.sort.order:
            if order.child.WhichOneof("expr_type") not in ("unresolved_attribute", "literal"):
                names.append(f"{prefix}_{len(names)}")
                plans.put_column(trial.sort.input, names[-1], order.child)
                order.child.CopyFrom(column(names[-1]))
        if not names:
            return True
        if not self._oracle.can_plan(trial):
            return False
        sort.sort.CopyFrom(trial.sort)
        self._undropped += names
        return True

    def _sorts_by_own_columns(self, sort: Relation) -> bool:
        names = {name.lower() for name in self._schema_of(sort.sort.input).names}
        keys = (order.child.unresolved_attribute for order in sort.sort.order)
        return all(key.unparsed_identifier.lower() in names and not key.HasField("plan_id") for key in keys)

    def _can_sort_numbered(self, sort: Relation) -> bool:
        trial = plans.copy_of(sort)
        plans.put_column(trial.sort.input, "__trial", call("monotonically_increasing_id"))
        return self._oracle.can_plan(trial)

    def _limit(self, relation: Relation, body: Any, need: Need) -> Layout:
        self._merge(body.input, self._visit(body.input, Need.ORDER), Need.ORDER)
        return Layout.SINGLE

    def _offset(self, relation: Relation, body: Any, need: Need) -> Layout:
        return self._as_stream(body.input)

    def _tail(self, relation: Relation, body: Any, need: Need) -> Layout:
        row, count = self._numbered(body.input), body.limit
        relation.CopyFrom(plans.copy_of(body.input))
        backwards = ascending(column(row))
        backwards.direction = backwards.SORT_DIRECTION_DESCENDING
        plans.put_sort(relation, [backwards])
        plans.put(relation, "limit", limit=count)
        self._undropped.append(row)
        return self._sorted(relation, [ascending(column(row))], need)

    def _sample(self, relation: Relation, body: Any, need: Need) -> Layout:
        return self.arrange(body.input, Need.PINNED)

    _map_partitions = _sample_by = _sample

    def _repartition(self, relation: Relation, body: Any, need: Need) -> Layout:
        """Rows that are dealt out from one stream stay in order."""
        coalesces = plans.kind_of(relation) == "repartition" and not body.shuffle
        if not need or (coalesces and body.num_partitions > 1):
            return self.arrange(body.input, _pinned_if(need))
        self._as_stream(body.input)
        return Layout.SINGLE if body.num_partitions == 1 else Layout.SEVERAL

    _repartition_by_expression = _repartition

    def _aggregate(self, relation: Relation, body: Any, need: Need) -> Layout:
        expressions = list(plans.expressions_of(relation))
        in_python = any(
            expression.common_inline_user_defined_function.python_udf.eval_type in facts.PYTHON_AGGREGATES
            for expression in expressions
        )
        if in_python or facts.functions_of(relation, expressions) & facts.SEES_ORDER:
            self._as_stream(body.input)
        else:
            self.arrange(body.input, Need.NOTHING)
        keys = len(body.grouping_expressions)
        plain = body.group_type in (body.GROUP_TYPE_GROUPBY, body.GROUP_TYPE_PIVOT)
        if plain and not keys:
            return Layout.SINGLE
        return self._sorted_by_keys(relation, lambda index, name: index < keys or not plain, need)

    def _deduplicate(self, relation: Relation, body: Any, need: Need) -> Layout:
        if keys := {name.lower() for name in body.column_names}:
            self._as_stream(body.input)
        else:
            self.arrange(body.input, Need.NOTHING)
        return self._sorted_by_keys(relation, lambda index, name: not keys or name.lower() in keys, need)

    def _set_op(self, relation: Relation, body: Any, need: Need) -> Layout:
        appends = body.set_op_type == body.SET_OP_TYPE_UNION and body.is_all
        for child in (body.left_input, body.right_input):
            self.arrange(child, _pinned_if(need) if appends else Need.NOTHING)
        return Layout.SEVERAL if appends else self._sorted_by_keys(relation, lambda index, name: True, need)

    def _join(self, relation: Relation, body: Any, need: Need) -> Layout:
        if not need:
            return self._other(relation, body, need)
        # Spark cannot tell the size of a Python list, so it plans to join two of them by sorting on the key.
        leaves = (leaf for leaf in plans.relations_in(relation) if not plans.inputs_of(leaf))
        from_lists = all(plans.kind_of(leaf) != "range" and facts.partitions_of(leaf) for leaf in leaves)
        one_sided = body.join_type in (body.JOIN_TYPE_LEFT_SEMI, body.JOIN_TYPE_LEFT_ANTI)
        keys = facts.join_keys(body) if from_lists and (body.using_columns or not one_sided) else []
        rows = [self._numbered(body.left)]
        if one_sided:
            self.arrange(body.right, Need.NOTHING)
        else:
            rows.append(self._numbered(body.right))
        if body.join_type == body.JOIN_TYPE_RIGHT_OUTER:
            rows.reverse()
        self._undropped.extend(rows)
        return self._sorted(relation, [ascending(key) for key in (*keys, *map(column, rows))], need)

    def _group_map(self, relation: Relation, body: Any, need: Need) -> Layout:
        for child in plans.inputs_of(relation):
            self._as_stream(child)
        if not need:
            return Layout.SEVERAL
        grouping = (
            body.grouping_expressions if relation.HasField("group_map") else body.input_grouping_expressions
        )
        keys = [key.unresolved_attribute.unparsed_identifier for key in grouping]
        keys = [key for key in keys if key in self._schema_of(relation).names]
        self._undropped.append(row := self._put_number(relation))
        return self._sorted(relation, [ascending(column(name)) for name in (*keys, row)], need)

    _co_group_map = _group_map

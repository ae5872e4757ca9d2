"""Walks a Connect plan, and rewrites each relation's expressions with its input's columns in scope."""

from dataclasses import replace
from itertools import starmap
from typing import Any

import regex
from pyspark.sql import types as T
from pyspark.sql.connect import proto

from emberglass_engine.sql.plans import body_of, copy_of, inputs_of, kind_of, put_column, put_drop
from emberglass_engine.sql.rewrites import messages, names, walk
from emberglass_engine.sql.rewrites.catalog import catalog, is_rewriting, rewriting
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.rules.ordering import sort_key
from emberglass_engine.sql.rewrites.rules.refusals import refuse_relation
from emberglass_engine.sql.rewrites.scope import LOOK_BACK, Scope, fields_of
from emberglass_engine.sql.rewrites.sort_keys import plannable
from emberglass_engine.sql.rewrites.tree import Expr, alias
from emberglass_engine.sql.rewrites.twins import Twins

_NAMES_ITS_COLUMNS = {"project", "aggregate", "unpivot"}
_REWRITTEN = {
    *LOOK_BACK,
    *_NAMES_ITS_COLUMNS,
    *("with_columns", "join", "lateral_join", "repartition_by_expression", "sample_by"),
}
# Sail would take 'it''s' for two texts, and a subquery is rewritten as its text is read.
_CHANGED_BY_READING = regex.compile(rb"(?i)''|\b(?:select|values)\b")
_WINDOW_KEY = "__emberglass_window_key_{}"


def rewrite(plan: Any, session: Any) -> None:
    if is_rewriting():  # one of our own questions about a plan that is already rewritten
        return
    with rewriting(session) as known:
        command = plan.command.WhichOneof("command_type")
        if command == "register_function":
            known.user_functions.add(plan.command.register_function.function_name.lower())
        relations = _Relations()
        for relation in messages.nested(plan, proto.Relation):
            relations.rewrite(relation)
        if command not in (None, "sql_command") or plan.root.HasField("catalog"):
            known.forget()


def _without_rows(place: int, view: Any) -> Any:
    """Questions about a SQL text need only the columns of the DataFrames that it names."""
    if kind_of(view) != "subquery_alias":
        return view
    schema = T.StructType(fields_of(view.subquery_alias.input)).json()
    empty = proto.Relation(local_relation=proto.LocalRelation(schema=schema))
    named = proto.SubqueryAlias(input=empty, alias=view.subquery_alias.alias)
    return proto.Relation(common=proto.RelationCommon(plan_id=-1 - place), subquery_alias=named)


class _Relations:
    def __init__(self) -> None:
        self._by_id: dict[int, Any] = {}

    def rewrite(self, root: Any) -> None:
        # Inputs first, and without recursion: a loop of withColumn makes a very deep plan.
        pending: list[tuple[Any, list[Any]]] = [(root, [])]
        ordered = []
        while pending:
            relation, references = pending.pop()
            refuse_relation(kind_of(relation))
            ordered.append((relation, references, _aggregated(relation)))
            if kind_of(relation) == "with_relations":
                references = list(relation.with_relations.references)
                pending.append((relation.with_relations.root, references))
                pending.extend((reference, []) for reference in references)
            else:
                pending.extend((child, []) for child in inputs_of(relation))
        for relation, references, aggregated in reversed(ordered):
            plan_id = relation.common.plan_id
            if kind_of(relation) == "sql":
                from emberglass_engine.sql.rewrites.text.statements import rewrite_sql

                rewrite_sql(relation.sql, list(starmap(_without_rows, enumerate(references))))
            elif kind_of(relation) in _REWRITTEN:
                self._rewrite_expressions(relation, aggregated)
            self._by_id[plan_id] = relation

    def _rewrite_expressions(self, relation: Any, aggregated: list[Any]) -> None:
        kind = kind_of(relation)
        body = body_of(relation)
        scope = Scope(relation, self._by_id)
        if kind == "aggregate" and body.grouping_sets:
            del body.grouping_expressions[:]  # Sail finds them in the sets, and will not have them twice
        if kind == "project":
            scope.expand_structs(body.expressions)
        written, expressions = list(messages.nested(body, proto.Expression)), _Expressions(relation, scope)
        if relation.common.HasField("plan_id"):
            key = (relation.common.plan_id, *(hash(message.SerializeToString()) for message in written))
            changes, keys = catalog().remember(key, lambda: expressions.rewrite(written, aggregated))
        else:
            changes, keys = expressions.rewrite(written, aggregated)
        for message, change in zip(written, changes, strict=True):
            if change is not None:
                message.CopyFrom(change)
        if keys:
            _compute_first(relation, keys)


class _Expressions:
    """Those of one relation."""

    def __init__(self, relation: Any, scope: Scope) -> None:
        self._kind, self._body, self._scope = kind_of(relation), body_of(relation), scope
        self._twins = Twins()
        self._made: list[tuple[str, Expr]] = []
        self._group_keys: list[Expr] = []
        self._window_keys: list[Any] = []

    def rewrite(self, written: list[Any], aggregated: list[Any]) -> tuple[list[Any], list[Any]]:
        """For each message its replacement or None, and the keys that the windows among them now need."""
        results = [messages.read(each, self._scope) for each in aggregated]
        return [self._rewrite(place, each, results) for place, each in enumerate(written)], self._window_keys

    def _rewrite(self, place: int, message: Any, aggregated: list[Expr]) -> Any:
        kind, scope = self._kind, self._scope
        original = node = messages.read(message, scope)
        if aggregated:
            node = _use_aggregated(node, aggregated, scope)
        if kind == "aggregate" and node.op == "CAST" and node.args[0].op == "COLUMN":
            node = alias(node, names.text_of(node))  # in a select, it would keep the column's name
        node = scope.use_new_columns(node, self._made)
        if kind == "with_columns":
            self._made.append((self._body.aliases[place].name[0], node))
        elif original.op == "ALIAS" and kind in ("project", "aggregate"):
            self._made.append((node.detail, node.args[0]))
        if kind == "aggregate":
            node = self._with_keys_from_a_row(place, node)
        node = scope.expand_star_arguments(node).substitute(scope.unqualified_join_key)
        is_grouped = kind == "aggregate" or bool(aggregated)
        node = walk.rewrite_root(node, self._twins, kind in _NAMES_ITS_COLUMNS, is_grouped)
        node = node.substitute(self._window_key)
        if kind == "sort":
            key = self._body.order[place]
            descends = key.direction == key.SORT_DIRECTION_DESCENDING
            node = plannable(sort_key(node, descends, key.null_ordering == key.SORT_NULLS_FIRST))
        is_changed = node is not original or _CHANGED_BY_READING.search(message.SerializeToString())
        return messages.write(node) if is_changed else None

    def _with_keys_from_a_row(self, place: int, node: Expr) -> Expr:
        """Beside the aggregates, Sail does not recognise a computed key that has an alias."""
        if place < len(self._body.grouping_expressions):
            key = node.args[0] if node.op == "ALIAS" else node
            if key.args and self._body.group_type == self._body.GROUP_TYPE_GROUPBY:
                self._group_keys.append(key)
            return node

        def from_any_row(part: Expr) -> Expr | None:
            if part.op in AGGREGATES or part.op == "UDF":
                return part
            if any(
                key.op == part.op and names.text_of(key) == names.text_of(replace(part, label=key.label))
                for key in self._group_keys
            ):
                return Expr("any_value", (part,), label="{0}", find_type=lambda: part.type)
            return None

        changed = node.substitute(from_any_row)
        name = None if changed is node or node.op == "ALIAS" else names.column_name(node)
        return alias(changed, name) if name else changed

    def _window_key(self, node: Expr) -> Expr | None:
        if node.op != "EARLY":
            return None
        value = node.args[0].substitute(self._window_key)
        is_of_one_row = not any(part.op in AGGREGATES or part.op == "OVER" for part in value.walk())
        if self._kind not in ("project", "with_columns") or not is_of_one_row:
            return plannable(value)
        if (key := messages.write(value)) not in self._window_keys:
            self._window_keys.append(key)
        return Expr("COLUMN", detail=(_WINDOW_KEY.format(self._window_keys.index(key)),))


def _compute_first(relation: Any, keys: list[Any]) -> None:
    body, hidden = body_of(relation), [_WINDOW_KEY.format(place) for place in range(len(keys))]
    for name, key in zip(hidden, keys, strict=True):
        put_column(body.input, name, key)
    if kind_of(relation) == "with_columns" or any(map(_is_star, body.expressions)):
        put_drop(relation, hidden)


def _is_star(message: Any) -> bool:
    is_text = message.expression_string.expression.strip().startswith("*")
    return bool(is_text or message.HasField("unresolved_star") or message.HasField("unresolved_regex"))


def _aggregated(relation: Any) -> list[Any]:
    """Copies, as the user wrote them, of the aggregates whose results a filter or a sort is given."""
    if kind_of(relation) not in LOOK_BACK:
        return []
    while kind_of(relation) in LOOK_BACK:
        relation = inputs_of(relation)[0]
    if kind_of(relation) != "aggregate" or relation.aggregate.HasField("pivot"):
        return []
    written = [*relation.aggregate.grouping_expressions, *relation.aggregate.aggregate_expressions]
    return [copy_of(message) for message in written]


def _use_aggregated(node: Expr, results: list[Expr], scope: Scope) -> Expr:
    """In `agg(sum("v")).orderBy(sum("v"))`, the second sum is the column that the first one made."""
    columns = {names.text_of(result): names.column_name(result) for result in results}

    outputs = {name.lower() for name in columns.values() if name}

    def as_column(part: Expr) -> Expr | None:
        inside = list(part.walk())
        is_of_outputs = any(each.op == "COLUMN" and each.detail[-1].lower() in outputs for each in inside)
        if is_of_outputs and not any(each.op in AGGREGATES for each in inside):
            return None
        name = columns.get(names.text_of(part)) if part.args and not part.op.isupper() else None
        return scope((name,), None) if name else None

    return node.substitute(as_column)

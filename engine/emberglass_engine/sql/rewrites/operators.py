"""Rewrites the expressions of one relation in a Connect plan."""

from dataclasses import dataclass, field, replace
from typing import Any

import regex

from emberglass_engine.sql.plans import body_of, kind_of, put_column, put_drop
from emberglass_engine.sql.rewrites import cast_chains, messages, names, walk
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.rules.ordering import sort_key
from emberglass_engine.sql.rewrites.scope import Scope
from emberglass_engine.sql.rewrites.sort_keys import plannable
from emberglass_engine.sql.rewrites.tree import Expr, alias
from emberglass_engine.sql.rewrites.twins import Twins

NAMES_ITS_COLUMNS = {"project", "aggregate", "unpivot"}
# Sail would take 'it''s' for two texts, and a subquery is rewritten as its text is read.
_CHANGED_BY_READING = regex.compile(rb"(?i)''|\b(?:select|values)\b")
_WINDOW_KEY = "__emberglass_window_key_{}"


@dataclass
class Changes:
    """Replacements, by the place of the message that they replace."""

    rewritten: dict[int, Any] = field(default_factory=dict)
    cut: dict[int, Any] = field(default_factory=dict)  # for use late in a chain of casts
    window_keys: list[Any] = field(default_factory=list)  # to be computed first


class Expressions:
    def __init__(self, relation: Any, scope: Scope) -> None:
        self._kind, self._body, self._scope = kind_of(relation), body_of(relation), scope
        self._twins = Twins()
        self._made: list[tuple[str, Expr]] = []
        self._group_keys: list[Expr] = []
        self._changes = Changes()

    def rewrite(self, written: list[Any], aggregated: list[Any]) -> Changes:
        results = [messages.read(each, self._scope) for each in aggregated]
        for place, message in enumerate(written):
            self._rewrite(place, message, results)
        return self._changes

    def _rewrite(self, place: int, message: Any, aggregated: list[Expr]) -> None:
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
        node = walk.rewrite_root(node, self._twins, kind in NAMES_ITS_COLUMNS, is_grouped)
        node = node.substitute(self._window_key)
        if kind == "sort":
            key = self._body.order[place]
            descends = key.direction == key.SORT_DIRECTION_DESCENDING
            node = plannable(sort_key(node, descends, key.null_ordering == key.SORT_NULLS_FIRST))
        if node is not original or _CHANGED_BY_READING.search(message.SerializeToString()):
            self._changes.rewritten[place] = messages.write(node)
            is_named = kind == "with_columns" or (kind == "project" and node.op == "ALIAS")
            if is_named and cast_chains.is_open(node):
                self._changes.cut[place] = messages.write(cast_chains.cut(node))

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
        if (key := messages.write(value)) not in self._changes.window_keys:
            self._changes.window_keys.append(key)
        return Expr("COLUMN", detail=(_WINDOW_KEY.format(self._changes.window_keys.index(key)),))


def compute_first(relation: Any, keys: list[Any]) -> None:
    body, hidden = body_of(relation), [_WINDOW_KEY.format(place) for place in range(len(keys))]
    for name, key in zip(hidden, keys, strict=True):
        put_column(body.input, name, key)
    if kind_of(relation) == "with_columns" or any(map(_is_star, body.expressions)):
        put_drop(relation, hidden)


def _is_star(message: Any) -> bool:
    is_text = message.expression_string.expression.strip().startswith("*")
    return bool(is_text or message.HasField("unresolved_star") or message.HasField("unresolved_regex"))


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

"""Walks a Connect plan, and rewrites each relation's expressions with its input's columns in scope."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any

from pyspark.sql import types as T
from pyspark.sql.connect import proto

from emberglass_engine.sql.plans import copy_of, inputs_of, kind_of, relations_in
from emberglass_engine.sql.rewrites import messages, names, walk
from emberglass_engine.sql.rewrites.catalog import catalog, is_rewriting, rewriting
from emberglass_engine.sql.rewrites.inference import look_up
from emberglass_engine.sql.rewrites.rules.aggregates import AGGREGATES
from emberglass_engine.sql.rewrites.rules.refusals import refuse_relation
from emberglass_engine.sql.rewrites.sort_keys import plannable
from emberglass_engine.sql.rewrites.tree import Expr, alias, call
from emberglass_engine.sql.rewrites.twins import Twins

_SAME_COLUMNS = {"filter", "sort", "limit", "offset", "sample", "deduplicate", "repartition", "hint"}
# These may use a column that an earlier step dropped.
_LOOK_BACK = {"filter", "sort"}
_NAMES_ITS_COLUMNS = {"project", "aggregate", "unpivot"}
_REWRITTEN = {
    *_LOOK_BACK,
    *_NAMES_ITS_COLUMNS,
    *("with_columns", "join", "lateral_join", "repartition_by_expression", "sample_by"),
}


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


def _fields(relation: Any) -> list[T.StructField]:
    while kind_of(relation) in _SAME_COLUMNS:
        relation = inputs_of(relation)[0]
    if not relation.common.HasField("plan_id"):
        return catalog().fields(relation)
    return catalog().remember(relation.common.plan_id, lambda: catalog().fields(relation))


def _without_rows(place: int, view: Any) -> Any:
    """Questions about a SQL text need only the columns of the DataFrames that it names."""
    if kind_of(view) != "subquery_alias":
        return view
    schema = T.StructType(_fields(view.subquery_alias.input)).json()
    empty = proto.Relation(local_relation=proto.LocalRelation(schema=schema))
    named = proto.SubqueryAlias(input=empty, alias=view.subquery_alias.alias)
    return proto.Relation(common=proto.RelationCommon(plan_id=-1 - place), subquery_alias=named)


class _Relations:
    def __init__(self) -> None:
        self._by_id: dict[int, Any] = {}

    def rewrite(self, root: Any) -> None:
        # Inputs first, and without recursion: a loop of withColumn makes a very deep plan.
        pending, ordered = [(root, [])], []  # type: ignore[var-annotated]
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
            if kind_of(relation) == "sql":
                from emberglass_engine.sql.rewrites.text.statements import rewrite_sql

                rewrite_sql(relation.sql, list(starmap(_without_rows, enumerate(references))))
            elif kind_of(relation) in _REWRITTEN:
                self._rewrite_expressions(relation, aggregated)
            self._by_id[relation.common.plan_id] = relation

    def _rewrite_expressions(self, relation: Any, aggregated: list[Any]) -> None:
        kind = kind_of(relation)
        body = getattr(relation, kind)
        scope = _Scope(relation, self._by_id)
        if kind == "aggregate" and body.grouping_sets:
            del body.grouping_expressions[:]  # Sail finds them in the sets, and will not have them twice
        if kind == "project":
            scope.expand_structs(body.expressions)

        written, twins = list(messages.nested(body, proto.Expression)), Twins()

        def rewritten(message: Any) -> Any:
            original = node = messages.read(message, scope)
            if aggregated:
                node = _use_aggregated(node, [messages.read(each, scope) for each in aggregated], scope)
            if kind == "aggregate" and node.op == "CAST" and node.args[0].op == "COLUMN":
                node = alias(node, names.text_of(node))  # in a select, it would keep the column's name
            node = scope.expand_star_arguments(node).substitute(scope.unqualified_join_key)
            node = walk.rewrite_root(node, twins, is_shown=kind in _NAMES_ITS_COLUMNS)
            node = plannable(node) if kind == "sort" else node
            # Sail reads 'it''s' in SQL text as two texts.
            is_misread = b"''" in message.SerializeToString()
            return messages.write(node) if node is not original or is_misread else None

        if relation.common.HasField("plan_id"):
            key = (relation.common.plan_id, *(hash(message.SerializeToString()) for message in written))
            changes = catalog().remember(key, lambda: list(map(rewritten, written)))
        else:
            changes = list(map(rewritten, written))
        for message, change in zip(written, changes, strict=True):
            if change is not None:
                message.CopyFrom(change)


def _aggregated(relation: Any) -> list[Any]:
    """Copies, as the user wrote them, of the aggregates whose results a filter or a sort is given."""
    if kind_of(relation) not in _LOOK_BACK:
        return []
    while kind_of(relation) in _LOOK_BACK:
        relation = inputs_of(relation)[0]
    if kind_of(relation) != "aggregate" or relation.aggregate.HasField("pivot"):
        return []
    written = [*relation.aggregate.grouping_expressions, *relation.aggregate.aggregate_expressions]
    return [copy_of(message) for message in written]


def _use_aggregated(node: Expr, results: list[Expr], scope: "_Scope") -> Expr:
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


class _Scope:
    """The columns that one relation's expressions can see."""

    def __init__(self, relation: Any, by_id: dict[int, Any]) -> None:
        self._relation, self._by_id = relation, by_id

    def __call__(self, parts: tuple[str, ...], plan_id: int | None) -> Expr:
        def parent() -> Expr | None:
            is_field = len(parts) > 1 and isinstance(
                self._type(parts[:-1], plan_id), T.StructType | T.ArrayType
            )
            return self(parts[:-1], plan_id) if is_field else None

        def find_type() -> T.DataType | None:
            return self._type(parts, plan_id) or self._ask(column)

        column = Expr("COLUMN", detail=parts, plan_id=plan_id, find_type=find_type, find_parent=parent)
        return column

    def _type(self, parts: tuple[str, ...], plan_id: int | None) -> T.DataType | None:
        return next(filter(None, (look_up(parts, fields) for fields in self._places(plan_id))), None)

    def _places(self, plan_id: int | None) -> Iterator[list[T.StructField]]:
        origin = [self._by_id[plan_id]] if plan_id in self._by_id else []
        inputs = inputs_of(self._relation)
        looks_back = kind_of(self._relation) in _LOOK_BACK
        if looks_back and not any(kind_of(each) == "set_op" for each in self._by_id.values()):
            yield from map(_fields, origin)
        yield [field for each in inputs for field in _fields(each)]
        yield from map(_fields, origin)
        while looks_back and kind_of(inputs[0]) in {*_SAME_COLUMNS, "project", "drop", "aggregate"}:
            if not (inputs := inputs_of(inputs[0])):
                return
            yield _fields(inputs[0])

    def _ask(self, column: Expr) -> T.DataType | None:
        for each in inputs_of(self._relation):
            question = proto.Project(input=each, expressions=[messages.write(column)])
            if fields := catalog().fields(proto.Relation(project=question)):
                return fields[0].dataType
        return None

    def unqualified_join_key(self, column: Expr) -> Expr | None:
        """After `a.join(b, "k")`, Sail knows k but not a.k."""
        if column.op != "COLUMN" or len(column.detail) != 2:
            return None
        table, key = (part.lower() for part in column.detail)
        for join in (each.join for each in self._by_id.values() if kind_of(each) == "join"):
            kept = {
                join.JOIN_TYPE_INNER: (join.left, join.right),
                join.JOIN_TYPE_LEFT_OUTER: (join.left,),
                join.JOIN_TYPE_RIGHT_OUTER: (join.right,),
            }.get(join.join_type, ())
            tables = (each.subquery_alias.alias.lower() for side in kept for each in relations_in(side))
            if key in map(str.lower, join.using_columns) and table in tables and not self._ask(column):
                return self(column.detail[1:], None)
        return None

    def expand_structs(self, selected: Any) -> None:
        """Spell out `struct.*`, so that the rule for a struct's field applies to each."""
        for index in reversed(range(len(selected))):
            target = messages.name_parts(selected[index].unresolved_star.unparsed_target)[:-1]
            if target and isinstance(kind := self._type(target, None), T.StructType):
                del selected[index]
                for name in reversed(kind.names):
                    selected.insert(index, messages.write(Expr("COLUMN", detail=(*target, name))))

    def expand_star_arguments(self, node: Expr) -> Expr:
        def expand(part: Expr) -> Expr | None:
            if part.op in ("hash", "xxhash64", "array", "struct") and [arg.op for arg in part.args] == [
                "STAR"
            ]:
                inputs = inputs_of(self._relation)
                if inputs and not part.args[0].detail:
                    return call(part.op, *(self((field.name,), None) for field in _fields(inputs[0])))
            return None

        expanded = node.substitute(expand)
        name = None if expanded is node or node.op == "ALIAS" else names.column_name(expanded)
        return alias(expanded, name) if name and kind_of(self._relation) == "project" else expanded

"""Walks a Connect plan, and rewrites each relation's expressions with its input's columns in scope."""

from itertools import starmap
from typing import Any

from pyspark.sql import types as T
from pyspark.sql.connect import proto

from emberglass_engine.sql.deep_plans import with_room
from emberglass_engine.sql.plans import body_of, copy_of, inputs_of, kind_of
from emberglass_engine.sql.rewrites import cast_chains, messages
from emberglass_engine.sql.rewrites.catalog import catalog, is_rewriting, rewriting
from emberglass_engine.sql.rewrites.operators import NAMES_ITS_COLUMNS, Changes, Expressions, compute_first
from emberglass_engine.sql.rewrites.rules.refusals import refuse_relation
from emberglass_engine.sql.rewrites.scope import LOOK_BACK, Scope, fields_of

_REWRITTEN = {
    *LOOK_BACK,
    *NAMES_ITS_COLUMNS,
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
        self._steps_with_casts = 0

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
        written = list(messages.nested(body, proto.Expression))

        def find_changes() -> Changes:
            return with_room(lambda: Expressions(relation, scope).rewrite(written, aggregated))

        if relation.common.HasField("plan_id"):
            key = (relation.common.plan_id, *(hash(message.SerializeToString()) for message in written))
            changes = catalog().remember(key, find_changes)
        else:
            changes = find_changes()
        self._steps_with_casts += bool(changes.cut)
        cut = changes.cut if self._steps_with_casts > cast_chains.FREE_STEPS else {}
        for place, change in (changes.rewritten | cut).items():
            written[place].CopyFrom(change)
        if changes.window_keys:
            compute_first(relation, changes.window_keys)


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

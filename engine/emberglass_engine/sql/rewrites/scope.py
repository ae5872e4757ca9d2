"""The columns that the expressions of one relation in a Connect plan can see."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pyspark.sql import types as T
from pyspark.sql.connect import proto

from emberglass_engine.sql.plans import inputs_of, kind_of, relations_in
from emberglass_engine.sql.rewrites import messages, names
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.inference import has_field, look_up
from emberglass_engine.sql.rewrites.tree import RANDOM, Expr, alias, call

_SAME_COLUMNS = {"filter", "sort", "limit", "offset", "sample", "deduplicate", "repartition", "hint"}
# These may use a column that an earlier step dropped.
LOOK_BACK = {"filter", "sort"}


def fields_of(relation: Any) -> list[T.StructField]:
    while kind_of(relation) in _SAME_COLUMNS:
        relation = inputs_of(relation)[0]
    if not relation.common.HasField("plan_id"):
        return catalog().fields(relation)
    return catalog().remember(relation.common.plan_id, lambda: catalog().fields(relation))


class Scope:
    def __init__(self, relation: Any, by_id: dict[int, Any]) -> None:
        self._relation, self._by_id = relation, by_id

    def __call__(self, parts: tuple[str, ...], plan_id: int | None) -> Expr:
        def parent() -> Expr | None:
            is_field = len(parts) > 1 and has_field(self._type(parts[:-1], plan_id), parts[-1])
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
        looks_back = kind_of(self._relation) in LOOK_BACK
        if looks_back and not any(kind_of(each) == "set_op" for each in self._by_id.values()):
            yield from map(fields_of, origin)
        yield [field for each in inputs for field in fields_of(each)]
        yield from map(fields_of, origin)
        while looks_back and kind_of(inputs[0]) in {*_SAME_COLUMNS, "project", "drop", "aggregate"}:
            if not (inputs := inputs_of(inputs[0])):
                return
            yield fields_of(inputs[0])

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
                    return call(part.op, *(self((field.name,), None) for field in fields_of(inputs[0])))
            return None

        expanded = node.substitute(expand)
        name = None if expanded is node or node.op == "ALIAS" else names.column_name(expanded)
        return alias(expanded, name) if name and kind_of(self._relation) == "project" else expanded

    def use_new_columns(self, node: Expr, earlier: Sequence[tuple[str, Expr]]) -> Expr:
        """In `select((v + 1).alias("a"), col("a") * 2)`, the second column is made from the first."""

        def definition(part: Expr) -> Expr | None:
            if part.op != "COLUMN" or part.plan_id is not None:
                return None
            name, *path = part.detail
            found = [value for made, value in earlier if made.lower() == name.lower()]
            if len(found) != 1 or any(each.op in {*RANDOM, *names.GENERATORS} for each in found[0].walk()):
                return None
            if any(field.name.lower() == name.lower() for field in fields_of(inputs_of(self._relation)[0])):
                return None
            value = found[0]
            for key in path:
                value = value[key]
            return replace(value, label=names.escape(f"lateralAliasReference({'.'.join(part.detail)})"))

        used = node.substitute(definition)
        if used is node or node.op == "ALIAS" or kind_of(self._relation) == "with_columns":
            return used
        name = names.column_name(node)
        if str(name).lower() not in (made.lower() for made, _ in earlier):
            name = names.column_name(used)
        return alias(used, name) if name else used

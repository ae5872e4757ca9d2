"""Walks a SQL query, and rewrites each SELECT's expressions with the columns of its FROM in scope."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from pyspark.sql import types as T
from sqlglot import exp

from emberglass_engine.sql.rewrites import cast_chains, names, walk
from emberglass_engine.sql.rewrites.catalog import catalog
from emberglass_engine.sql.rewrites.coercion import common_type, is_same
from emberglass_engine.sql.rewrites.inference import has_field, look_up
from emberglass_engine.sql.rewrites.messages import quote
from emberglass_engine.sql.rewrites.rules.casts import convert, unify
from emberglass_engine.sql.rewrites.rules.ordering import NESTED, sort_key
from emberglass_engine.sql.rewrites.sort_keys import plannable
from emberglass_engine.sql.rewrites.text import clauses
from emberglass_engine.sql.rewrites.text.dialect import generate, verbatim
from emberglass_engine.sql.rewrites.text.expressions import Reader
from emberglass_engine.sql.rewrites.text.writing import to_sql
from emberglass_engine.sql.rewrites.tree import Expr, alias
from emberglass_engine.sql.rewrites.twins import Twins

Fields = list[T.StructField]
# Gives the type of a name that a subquery takes from around it.
Outer = Callable[[tuple[str, ...]], T.DataType | None] | None
_QUERIES = (exp.Select, exp.SetOperation, exp.Values)


class Queries:
    """Rewrites a statement's queries in place. `ask` gives the columns of a query's text."""

    def __init__(self, ask: Callable[[str], Fields], parameters: Mapping[str, Expr]) -> None:
        self._ask, self.parameters = ask, parameters
        self.steps_with_casts: set[int] = set()

    def fields(self, text: str, at: Any) -> Fields:
        """The columns of a query, with the WITH clauses that are visible at a place in the statement."""
        while at is not None:
            visible = at.args.get("with_") and at.args["with_"].expressions
            if at.key == "cte":
                visible, at = at.parent.expressions[: at.index], at.parent.parent
            if visible:
                text = f"WITH {', '.join(map(generate, visible))} SELECT * FROM ({text})"
            at = at.parent
        return self._ask(text)

    def rewrite(self, node: Any, outer: Outer = None) -> None:
        """Rewrite the queries in a node, or the node itself if it is one."""
        for query in _nearest_queries(node):
            for table in query.args["with_"].expressions if query.args.get("with_") else ():
                self.rewrite(table.this, outer)
            if isinstance(query, exp.Select):
                Scope(self, query, outer).rewrite()
            elif isinstance(query, exp.Values):
                self._values(query)
            else:
                self._set_operation(query, outer)

    def _values(self, table: Any) -> None:
        reader = Reader(lambda parts: Expr("COLUMN", detail=parts), parameters=self.parameters)
        for cells in zip(*(row.expressions for row in table.expressions), strict=False):
            written = [reader.read(cell) for cell in cells]
            for cell, before, after in zip(cells, written, unify(*map(walk.rewrite, written)), strict=True):
                if after is not before and before.op != "ALIAS":
                    cell.replace(verbatim(to_sql(after)))

    def _set_operation(self, operation: Any, outer: Outer) -> None:
        self.rewrite(operation.this, outer)
        self.rewrite(operation.expression, outer)
        sides = [operation.this, operation.expression]
        columns = [self.fields(generate(side), operation) for side in sides]
        common = [
            common_type((a.dataType, b.dataType), catalog().ansi) for a, b in zip(*columns, strict=False)
        ]
        for side, fields in zip(sides, columns, strict=True):
            if len(fields) == len(common) and not all(map(_fits, fields, common)):
                side.replace(verbatim(_converted(generate(side), fields, common)))
        if isinstance(operation, exp.Intersect) and not operation.args.get("distinct"):
            left, right = generate(operation.this), generate(operation.expression)
            rest = verbatim(f"(({left}) EXCEPT ALL ({right}))")
            operation.replace(exp.Except(**{**operation.args, "expression": rest}))


def _fits(field: T.StructField, common: T.DataType | None) -> bool:
    return common is None or is_same(field.dataType, common)


def _converted(query: str, fields: Fields, kinds: list[T.DataType | None]) -> str:
    columns = [Expr("COLUMN", detail=(f"c{at}",)).typed(field.dataType) for at, field in enumerate(fields)]
    items = (
        to_sql(alias(convert(column, kind) if kind else column, field.name))
        for column, field, kind in zip(columns, fields, kinds, strict=True)
    )
    return f"(SELECT {', '.join(items)} FROM ({query}) AS side({', '.join(map(to_sql, columns))}))"


def _nearest_queries(node: Any) -> list[Any]:
    return [
        each for each in node.dfs(prune=lambda each: isinstance(each, _QUERIES)) if isinstance(each, _QUERIES)
    ]


class Scope:
    """One SELECT."""

    def __init__(self, queries: Queries, select: Any, outer: Outer) -> None:
        self._queries, self.select, self._outer = queries, select, outer
        self._results: dict[str, Expr] = {}
        self._selected: list[Expr] = []
        self._twins = Twins()

    def rewrite(self) -> None:
        select = self.select
        sources = [
            select.args.get("from_"),
            *(select.args.get("joins") or []),
            *(select.args.get("laterals") or []),
        ]
        for source in filter(None, sources):
            self._queries.rewrite(source.this, self._outer)
            if isinstance(source.this, exp.Table) and isinstance(source.this.this, exp.Anonymous):
                for argument in list(source.this.this.expressions):
                    self._rewrite(argument, Scope(self._queries, exp.Select(), self._outer))
            for pivot in source.this.args.get("pivots") or []:
                if not pivot.args.get("unpivot"):
                    unpivoted = Scope(self._queries, clauses.before_pivot(select, pivot), self._outer)
                    for aggregate in list(pivot.expressions):
                        self._rewrite(aggregate, unpivoted, is_selected=len(pivot.expressions) > 1)
                clauses.spell_out_pivot(pivot, select)
        for lateral in select.args.get("laterals") or []:
            self._rewrite(lateral.this, Scope(self._queries, clauses.before(select, lateral), self._outer))
        clauses.spell_out(self)
        for item in list(select.expressions):
            result = self._rewrite(item, self, is_selected=True)
            self._results[item.alias_or_name.lower()] = result
            self._selected.append(result)
            select.meta["find_type"] = lambda result=result: result.type
        for condition in self._conditions():
            self._rewrite(condition, self)
        for key in self._keys():
            self._rewrite(key, self, results_first=key.find_ancestor(exp.Group, exp.Select).key != "group")

    def _conditions(self) -> Iterator[Any]:
        yield from (join.args["on"] for join in self.select.args.get("joins") or [] if join.args.get("on"))
        for clause in ("where", "having"):
            if self.select.args.get(clause):
                yield self.select.args[clause].this

    def _keys(self) -> list[Any]:
        holders = (
            exp.Ordered,
            exp.Rollup,
            exp.Cube,
            exp.GroupingSets,
            exp.Tuple,
            exp.Group,
            exp.Order,
            exp.Paren,
        )
        found = [self.select.args.get(name) for name in ("group", "order", "sort")]
        pending = [part for clause in filter(None, found) for part in clause.iter_expressions()]
        for window in self.select.args.get("windows") or []:
            pending += filter(None, [*(window.args.get("partition_by") or []), window.args.get("order")])
        keys = []
        while pending:
            part = pending.pop()
            if isinstance(part, holders):
                pending += part.iter_expressions()
            else:
                keys.append(part)
        return keys

    def _rewrite(
        self, node: Any, scope: "Scope", is_selected: bool = False, results_first: bool = False
    ) -> Expr:
        self._queries.rewrite(node, self._type)
        written = scope.reader(results_first).read(node)
        result = walk.rewrite_root(written, self._twins, is_selected, bool(self.select.args.get("group")))
        if isinstance(key := node.parent, exp.Ordered):
            result = self._nested_result_at(written, key) or result
            result = plannable(
                sort_key(result, bool(key.args.get("desc")), bool(key.args.get("nulls_first")))
            )
        if is_selected and result is not written:
            result = self._cut_late_in_a_chain(result)
        if result is not written:
            node.replace(verbatim(to_sql(result)))
        return result

    def _cut_late_in_a_chain(self, result: Expr) -> Expr:
        may_be_a_key = self.select.args.get("group") or self.select.args.get("distinct")
        if may_be_a_key or result.op != "ALIAS" or not cast_chains.is_open(result):
            return result
        (steps := self._queries.steps_with_casts).add(id(self.select))
        return cast_chains.cut(result) if len(steps) > cast_chains.FREE_STEPS else result

    def _nested_result_at(self, place: Expr, key: Any) -> Expr | None:
        """For `ORDER BY 1 NULLS LAST`, where the first column is one that `sort_key` has to see."""
        if bool(key.args.get("desc")) != bool(key.args.get("nulls_first")) or type(place.value) is not int:
            return None
        selected = self._selected[: place.value]
        if len(selected) != place.value or not selected or any(each.op == "STAR" for each in selected):
            return None
        result = selected[-1].args[0] if selected[-1].op == "ALIAS" else selected[-1]
        return result if result.is_a(*NESTED) else None

    def reader(self, results_first: bool = False) -> Reader:
        """Its columns may be the results selected so far, which ORDER BY prefers to those of FROM."""
        results = dict(self._results)

        def column(parts: tuple[str, ...]) -> Expr:
            result = results.get(parts[0].lower()) if len(parts) == 1 else None

            def find_type() -> T.DataType | None:
                given = None if result and results_first else self._type(parts)
                return given or (result.type if result else None)

            def parent() -> Expr | None:
                whole = look_up(parts[:-1], self.fields) if len(parts) > 1 else None
                return column(parts[:-1]) if has_field(whole, parts[-1]) else None

            return Expr("COLUMN", detail=parts, find_type=find_type, find_parent=parent)

        return Reader(column, self._queries.parameters)

    def name_of(self, item: Any) -> str | None:
        return names.column_name(self.reader().read(item))

    @cached_property
    def _from(self) -> str:
        """The FROM clause with no join conditions, which are not rewritten yet."""
        parts = [self.select.args.get("from_"), *(self.select.args.get("joins") or [])]
        copies = [part.copy() for part in filter(None, [*parts, *(self.select.args.get("laterals") or [])])]
        for copy in copies:
            if copy.args.get("on"):
                copy.set("on", exp.true())
        return " ".join(map(generate, copies))

    def columns(self, selected: str = "*") -> Fields:
        if not self._from:
            return []
        return self._queries.fields(
            f"SELECT {selected} {self._from}", self.select.meta.get("place", self.select)
        )

    def columns_of(self, source: Any) -> Fields:
        return self._queries.fields(f"SELECT * FROM {generate(source)}", self.select)

    @cached_property
    def fields(self) -> Fields:
        return self.columns()

    def _type(self, parts: tuple[str, ...]) -> T.DataType | None:
        # In a subquery, a table's name may be one of the enclosing query's.
        found = look_up(parts, self.fields) if len(parts) == 1 or self._outer is None else None
        if found is None and len(parts) > 1:
            found = next((field.dataType for field in self.columns(quote(*parts))), None)
        return found or (self._outer(parts) if self._outer else None)

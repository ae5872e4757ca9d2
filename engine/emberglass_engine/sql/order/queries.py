"""The order of SQL text, which is fixed in the views that it reads, in its subqueries and at its end."""

import re
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException

from emberglass_engine.sql import plans
from emberglass_engine.sql.order import facts
from emberglass_engine.sql.order.tools import Layout, Need, Ordering
from emberglass_engine.sql.plans import Relation
from emberglass_engine.sql.sql_text import SqlText

_READS_IN_ORDER = facts.READS_IN_ORDER | {"rows"}  # a window's frame
_SEES_ORDER = _READS_IN_ORDER | {"limit", "offset"}


class Queries(Ordering):
    def _with_relations(self, relation: Relation, body: Any, need: Need) -> Layout:
        if body.root.HasField("sql"):
            # A view is found by its name, so its top has to stay.
            views = [view.subquery_alias.input for view in body.references if view.HasField("subquery_alias")]
            return self._query(relation, body.root.sql, views, need)
        for subquery in body.references:
            self._subquery(subquery, sees_order=False)
        # A subquery turns into a join, which would mix the rows again, unless they are sorted afterwards.
        if body.root.HasField("sort"):
            return self.arrange(body.root, need)
        if need and not self._gentle and facts.passes_rows_on(body.root):
            row = self._numbered(plans.body_of(body.root).input)
            self._undropped.append(row)
            if body.root.HasField("project"):
                body.root.project.expressions.append(plans.column(row))
            return self._sorted(relation, [plans.ascending(plans.column(row))], need)
        self.arrange(body.root, Need.NOTHING)
        return self._sorted(relation, self._by_every_column(relation) if need else [], need)

    def _subquery(self, relation: Relation, sees_order: bool) -> None:
        """No sort may go above a step that uses an outer column, so the order is fixed below all such."""
        if relation.HasField("subquery_alias") or not self._stands_alone(relation):
            sees_order = sees_order or bool(facts.functions_of(relation) & facts.SEES_ORDER)
            for child in plans.inputs_of(relation):
                self._subquery(child, sees_order)
            return
        common = plans.copy_of(relation.common)  # by which the outer query finds it
        if sees_order:
            self._as_stream(relation)
        else:
            self.arrange(relation, Need.NOTHING)
        relation.common.CopyFrom(common)

    def _stands_alone(self, relation: Relation) -> bool:
        with suppress(PySparkException):
            self._schema_of(relation)
            return True
        return False

    def _sql(self, relation: Relation, body: Any, need: Need) -> Layout:
        return self._query(relation, body, [], need)

    def _query(self, relation: Relation, sql: Any, views: list[Relation], need: Need) -> Layout:
        text, limit = SqlText(sql.query).without_limit()
        if not text.is_query:
            return Layout.SEVERAL
        need = need if limit is None else Need.ORDER
        sql.query, shuffles, inherits_order = text.text, text.shuffles, False
        if text.words.count("select") > 1:
            from emberglass_engine.sql.order.subqueries import has_correlated_subquery, settle

            shuffles = shuffles or (bool(need) and has_correlated_subquery(relation, self._oracle))
            if (_SEES_ORDER | {"order"}).intersection(text.words):
                inherits_order = settle(relation, self._oracle, shows_order=bool(need))
        if _READS_IN_ORDER.intersection(text.words):
            from emberglass_engine.sql.order.joins import order_functions

            order_functions(relation, self._oracle)
        text = SqlText(sql.query)
        keeps_order = bool(need) and not shuffles
        if _SEES_ORDER.intersection(text.words):
            layouts = [self._as_stream(view) for view in views]
        else:
            layouts = [self.arrange(view, Need.PINNED if keeps_order else Need.NOTHING) for view in views]
        if not need:
            return Layout.SEVERAL
        layout = Layout.SEVERAL
        if inherits_order:
            layout = Layout.SINGLE
        elif text.find("order", "by"):
            layout = self._break_ties(relation, text, keeps_order and len(views) == 1, need)
        elif shuffles:
            layout = self._sorted(relation, self._by_every_column(relation), need)
        elif len(text.tables()) == len(layouts) == 1:
            layout = layouts[0]
        if limit is None:
            return layout
        self.changed = True
        self._merge(relation, layout, need)
        plans.put(relation, "limit", limit=limit)
        return Layout.SINGLE

    def _break_ties(self, relation: Relation, text: SqlText, by_position: bool, need: Need) -> Layout:
        hidden_star = re.search(r"[(,.]\s*\*\s*[,)]", text.text[: text.text.rfind(")") + 1])
        if by_position and not hidden_star and not self._gentle:
            stable = plans.copy_of(relation)
            row = self._put_number(stable.with_relations.references[0].subquery_alias.input)
            stable.with_relations.root.sql.query = text.sorted_further_by([row])
            if self._oracle.can_plan(stable):
                relation.CopyFrom(stable)
                self._undropped.append(row)
                # Sail's column for a formula is gone straight after the sort.
                clause = text.find("order", "by")
                by_formula = clause is None or "(" in text.text[clause.start :]
                has_its_keys = text.words[:3] == ["select", "*", "from"] and not by_formula
                return self._pinned(relation, need, has_its_keys)
        if ordinals := [str(index + 1) for index in facts.sortable(self._schema_of(relation))]:
            self.changed = True
            plans.sql_of(relation).query = text.sorted_further_by(ordinals)
        return self._pinned(relation, need, has_its_keys=False)

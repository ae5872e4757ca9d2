"""The current database. As in classic Spark, a DataFrame keeps to the one that it was written in."""

from typing import Any

from pyspark.sql.connect import plan

from emberglass_engine.sql import plans
from emberglass_engine.sql.sql_text import SqlText, declared_ctes

DEFAULT_DATABASE = "default"


class Databases:
    def __init__(self, session: Any) -> None:
        self._session = session
        self.current = DEFAULT_DATABASE
        # Plans are numbered as they are written. These are the first number after each change, and the
        # database that was left.
        self._left: list[tuple[int, str]] = []

    def use(self, name: str) -> None:
        self._session.catalog._execute_and_fetch(plan.SetCurrentDatabase(db_name=name))
        self._left.append((plan.LogicalPlan._fresh_plan_id(), self.current))
        self.current = name.strip("`")

    def qualify(self, root: plans.Relation) -> None:
        """Name the database of each table in a step that was written while another was current."""
        relations = list(plans.relations_in(root)) if self._left else []
        views = {view.subquery_alias.alias for each in relations for view in each.with_relations.references}
        for relation in relations:
            written_in = (left for end, left in self._left if 0 < relation.common.plan_id < end)
            if (database := next(written_in, self.current)) == self.current:
                continue
            if relation.read.HasField("named_table"):
                table = relation.read.named_table
                table.unparsed_identifier = self._qualified(database, table.unparsed_identifier)
            elif relation.HasField("sql"):
                text, source = SqlText(relation.sql.query), relation.sql.query
                others = views | {name.text.strip("`") for _, name in declared_ctes(text)}
                for token in reversed(text.table_tokens()):
                    if token.text.strip("`") not in others:
                        source = token.replaced_in(source, self._qualified(database, token.text))
                relation.sql.query = source

    def _qualified(self, database: str, name: str) -> str:
        """The name after a FROM may also be a column, as in extract(year FROM day)."""
        full = f"{database}.{name}"
        return full if "." not in name and self._session.catalog.tableExists(full) else name

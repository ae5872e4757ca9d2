"""Finds the step of a plan that failed, and what it could have used."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pyspark import errors
from pyspark.sql.connect import proto
from pyspark.sql.types import StructField, StructType

from emberglass_engine.sql import plans
from emberglass_engine.sql.sql_text import SqlText

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client


class Scene:
    def __init__(self, client: "Client", plan: Any) -> None:
        self.client = client
        self._root = None if plan is None else plans.relation_of(plan)

    def _schema(self, relation: plans.Relation) -> StructType | None:
        with suppress(errors.PySparkException):
            return self.client.schema_of(relation)
        return None

    def culprit(self) -> plans.Relation | None:
        relation = self._root
        while relation is not None and not relation.with_relations.root.HasField("sql"):
            broken = next((child for child in plans.inputs_of(relation) if self._schema(child) is None), None)
            if broken is None:
                break
            relation = broken
        return relation

    def sql(self) -> str:
        relation = self.culprit()
        if relation is None:
            return ""
        texts = [e.expression_string.expression for e in plans.expressions_of(relation)]
        return str(relation.sql.query or relation.with_relations.root.sql.query or " ".join(texts).strip())

    def fields(self) -> list[StructField]:
        """Those that the failing step could have used."""
        relation = self.culprit()
        inputs = [] if relation is None else plans.inputs_of(relation)
        for table in SqlText(self.sql()).tables():
            inputs.append(
                proto.Relation(read=proto.Read(named_table=proto.Read.NamedTable(unparsed_identifier=table)))
            )
        return [field for child in inputs for field in self._schema(child) or ()]

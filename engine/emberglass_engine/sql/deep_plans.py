"""DataFrames of hundreds of steps, as a loop of withColumn or union makes, and formulas as long."""

import copy
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from google.protobuf.internal import api_implementation  # type: ignore[import-untyped]
from pyspark.errors import AnalysisException
from pyspark.sql.connect import proto
from pyspark.sql.connect.plan import LogicalPlan, WithColumns
from pyspark.sql.types import StructType

from emberglass_engine.sql import plans

MOST_STEPS = 1000  # the server's stack is sized for these
_FEW_STEPS, _MANY_STEPS = 16, 64
_RECURSION_LIMIT = 7 * MOST_STEPS

V = TypeVar("V")


def install() -> None:
    """Protobuf reads no message that is nested 100 deep, which a plan is after 48 steps."""
    if native := getattr(api_implementation, "_c_module", None):
        native.SetAllowOversizeProtos(True)


def schema_of(plan: LogicalPlan, client: Any) -> StructType:
    """Of a DataFrame that has just been made. Its errors are the server's."""
    steps, schema = _steps(plan), None
    if steps > MOST_STEPS:
        raise AnalysisException(
            f"This DataFrame is made by more than {MOST_STEPS:,} steps, one on top of another. Add many "
            "columns in one select() or withColumns(), or cut the chain now and then with "
            "df = df.localCheckpoint()."
        )
    if steps > _MANY_STEPS:
        _make_room()
    if steps > _FEW_STEPS and (question := _last_step_alone(plan, client)):
        with suppress(AnalysisException):  # the whole plan gives the better message
            schema = client.schema(question)
    found: StructType = client.schema(plan.to_proto(client)) if schema is None else schema
    vars(plan)["_found_schema"] = found
    return found


def _steps(plan: LogicalPlan) -> int:
    if "_steps" not in vars(plan):
        inputs = [value for value in vars(plan).values() if isinstance(value, LogicalPlan)]
        vars(plan)["_steps"] = 1 + max(map(_steps, inputs), default=0)
    return int(vars(plan)["_steps"])


def with_room(walk: Callable[[], V]) -> V:
    """Do a recursive walk of an expression. Python's limit is raised only if the walk needs that."""
    with suppress(RecursionError):
        return walk()
    _make_room()
    with suppress(RecursionError):
        return walk()
    raise AnalysisException("An expression is nested too deeply. Compute its parts as columns of their own.")


def _make_room() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))


class _NoRows(LogicalPlan):
    """Has another plan's id and columns."""

    def __init__(self, plan: LogicalPlan) -> None:
        super().__init__(None)
        self._root_plan_id, self._schema = plan._plan_id, vars(plan)["_found_schema"]

    def plan(self, session: Any) -> proto.Relation:
        relation = self._create_proto_relation()
        relation.local_relation.schema = self._schema.json()
        return relation


def _last_step_alone(plan: LogicalPlan, client: Any) -> Any:
    """The server would go through every earlier step again, for each step of the loop."""
    if not isinstance(plan, WithColumns) or plan._child is None or "_found_schema" not in vars(plan._child):
        return None
    step = copy.copy(plan)
    step._child = _NoRows(plan._child)
    question = step.to_proto(client)
    looks_back = any(_looks_back(each, plan._child._plan_id) for each in plans.expressions_of(question.root))
    return None if looks_back or not question.root.HasField("with_columns") else question


def _looks_back(expression: plans.Expression, input_id: int) -> bool:
    """Whether it may name a table or a DataFrame before the step's own input."""
    column = expression.unresolved_attribute
    is_qualified = "." in column.unparsed_identifier + expression.expression_string.expression
    return is_qualified or (column.HasField("plan_id") and column.plan_id != input_id)

"""`TaskContext.get()` inside a DataFrame's UDF.

Sail tells a UDF nothing of where it runs. So one that mentions TaskContext is sent with its thread's
properties, and is handed each row's partition beside its own arguments.
"""

import itertools
import pickle
from typing import Any

from pyspark.util import PythonEvalType

from emberglass_engine.sql import plans
from emberglass_engine.sql.server.task_context import PARTITION, Command, by_arguments, by_batches

_MENTION = b"TaskContext"
_SCALAR = {
    PythonEvalType.SQL_BATCHED_UDF,
    PythonEvalType.SQL_ARROW_BATCHED_UDF,
    PythonEvalType.SQL_SCALAR_PANDAS_UDF,
    PythonEvalType.SQL_SCALAR_ARROW_UDF,
}
_SELECTS = ("project", "with_columns")  # the only steps in which Sail knows the partition
_queries = itertools.count()


def supply(root: plans.Relation, oracle: plans.Oracle, properties: dict[str, str]) -> None:
    if _MENTION not in root.SerializeToString():
        return
    query = next(_queries)
    for relation in reversed(list(plans.relations_in(root))):
        changed = plans.copy_of(relation)
        if not (calls := _calls_that_ask(changed)):
            continue
        caller = by_batches if changed.HasField("map_partitions") else by_arguments
        partition = plans.call("spark_partition_id")
        if plans.kind_of(changed) not in _SELECTS:
            plans.put_column(plans.body_of(changed).input, PARTITION, partition)
            partition = plans.column(PARTITION)
        for call in calls:
            call.arguments.insert(0, partition)
            command = Command(call.python_udf.command, caller, query, properties)
            call.python_udf.command = pickle.dumps(command)
        if plans.kind_of(changed) in ("filter", "sort"):
            plans.put_drop(changed, [PARTITION])
        plans.stand_in(relation, changed, oracle)


def _calls_that_ask(relation: plans.Relation) -> list[Any]:
    if relation.HasField("map_partitions"):
        calls = [relation.map_partitions.func]
    elif plans.kind_of(relation) in (*_SELECTS, "filter", "sort", "aggregate"):
        expressions = list(plans.expressions_of(relation))
        if plans.kind_of(relation) not in _SELECTS and plans.has_hidden_star(relation, expressions):
            return []
        calls = [expression.common_inline_user_defined_function for expression in expressions]
        calls = [call for call in calls if call.python_udf.eval_type in _SCALAR]
    else:
        return []
    return [call for call in calls if _MENTION in call.python_udf.command]

"""What can be read off a plan about its order."""

from typing import Any

from pyspark.sql import types
from pyspark.sql.connect import proto
from pyspark.util import PythonEvalType

from emberglass_engine.sql import plans
from emberglass_engine.sql.arrow_source import ArrowFiles
from emberglass_engine.sql.plans import Expression, Relation, call, column
from emberglass_engine.sql.sql_text import SqlText

SEES_ORDER = {"first", "first_value", "last", "last_value", "any_value", "nth_value", "collect_list"}
SEES_ORDER |= {"collect_set", "array_agg", "listagg", "string_agg", "max_by", "min_by", "mode"}
SEES_POSITION = {"monotonically_increasing_id", "rand", "randn", "random", "spark_partition_id"}
COUNTS_ROWS = {"row_number", "lag", "lead", "ntile"}
READS_IN_ORDER = SEES_ORDER | COUNTS_ROWS | {"monotonically_increasing_id"}
GENERATORS = {
    "explode",
    "explode_outer",
    "posexplode",
    "posexplode_outer",
    "inline",
    "inline_outer",
    "stack",
}
ROW_BY_ROW = {"drop", "to_df", "with_columns_renamed", "fill_na", "drop_na", "replace"}
PYTHON_AGGREGATES = {PythonEvalType.SQL_GROUPED_AGG_PANDAS_UDF, PythonEvalType.SQL_GROUPED_AGG_ARROW_UDF}
SUMMARIES = {"describe", "summary", "crosstab", "cov", "corr", "approx_quantile", "freq_items"}


def partitions_of(leaf: Relation) -> int | None:
    kind = plans.kind_of(leaf)
    if kind == "range":
        return leaf.range.num_partitions or 1
    if files := ArrowFiles.read_by(leaf):
        return len(files.pieces) or 1
    return 1 if kind == "local_relation" else None


def partition_count(relation: Relation) -> int | None:
    """Where the plan says."""
    steps = {*ROW_BY_ROW, "filter", "project", "with_columns", "subquery_alias"}
    while (inputs := plans.inputs_of(relation)) and plans.kind_of(relation) in steps:
        relation = inputs[0]
    if inputs:
        return (
            relation.repartition.num_partitions or relation.repartition_by_expression.num_partitions or None
        )
    return partitions_of(relation)


def functions_of(relation: Relation, expressions: list[Expression] | None = None) -> set[str]:
    """The names of the functions that an operator calls. Of an expression in text, all its words."""
    names = set()
    for expression in plans.expressions_of(relation) if expressions is None else expressions:
        if expression.HasField("unresolved_function"):
            names.add(expression.unresolved_function.function_name.lower())
        elif expression.HasField("expression_string"):
            names.update(SqlText(expression.expression_string.expression).words)
    return names


def passes_rows_on(relation: Relation) -> bool:
    """Whether it works row by row, and would not mind one more column below it."""
    if plans.kind_of(relation) not in ("filter", "project", "with_columns") or not plans.inputs_of(relation):
        return False
    expressions = list(plans.expressions_of(relation))
    if any(each.HasField("window") or each.HasField("unresolved_star") for each in expressions):
        return False
    mixing = functions_of(relation, expressions) & {"over", *SEES_ORDER, *GENERATORS}
    return not mixing and not plans.has_hidden_star(relation, expressions)


def window_sees_order(window: Any) -> bool:
    name = window.window_function.unresolved_function.function_name.lower()
    return not name or name in SEES_ORDER or name in COUNTS_ROWS or _by_rows(window)


def _by_rows(window: Any) -> bool:
    return bool(window.frame_spec.frame_type == proto.Expression.Window.WindowFrame.FRAME_TYPE_ROW)


def ties_can_be_broken(window: Any) -> bool:
    """Not in a frame that goes by values, nor for a rank: there, ties are part of the meaning."""
    name = window.window_function.unresolved_function.function_name.lower()
    if name in ("rank", "dense_rank", "percent_rank", "cume_dist"):
        return False
    return name in COUNTS_ROWS or _by_rows(window) or not (window.order_spec or window.HasField("frame_spec"))


def join_keys(join: Any) -> list[Expression]:
    condition = join.join_condition.unresolved_function
    if condition.function_name in ("==", "=") and len(condition.arguments) == 2:
        sides = list(condition.arguments)
        if all(side.HasField("unresolved_attribute") for side in sides):
            return [call("coalesce", *sides)]
    return [column(name) for name in join.using_columns]


def sortable(schema: types.StructType) -> list[int]:
    def has_order(kind: types.DataType) -> bool:
        if isinstance(kind, types.StructType):
            return all(has_order(field.dataType) for field in kind)
        if isinstance(kind, types.ArrayType):
            return has_order(kind.elementType)
        return isinstance(kind, types.AtomicType) and not isinstance(kind, types.VariantType)

    return [index for index, field in enumerate(schema) if has_order(field.dataType)]


def hashable(field: types.StructField) -> bool:
    return isinstance(
        field.dataType, types.StringType | types.IntegralType | types.BooleanType | types.DateType
    )

"""Sail forgets an interval's unit in most calls, and a cast to a number would then count seconds for days."""

from dataclasses import replace

from pyspark.sql import types as T

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import NULL, Expr, words


def _common_unit(*values: Expr) -> T.DataType | None:
    """None unless all are intervals of one kind."""
    kinds = [value.type for value in values if value.type != NULL]
    for family in (T.DayTimeIntervalType, T.YearMonthIntervalType):
        members = [kind for kind in kinds if isinstance(kind, family)]
        if members and len(members) == len(kinds):
            return family(min(each.startField for each in members), max(each.endField for each in members))
    return None


@rule(*words("+ - try_add try_subtract abs negative coalesce greatest least nullif"))
def of_all_arguments(node: Expr, *values: Expr) -> Expr | None:
    unit = _common_unit(*values)
    return node.cast(unit) if unit else None


@rule("when", "if")
def of_the_branches(node: Expr, *args: Expr) -> Expr | None:
    unit = _common_unit(*args[1::2], *args[len(args) // 2 * 2 :])
    return node.cast(unit) if unit else None


@rule(*words("min max sum try_sum min_by max_by mode any_value first last first_value last_value"))
@rule("lag", "lead", "nth_value")
def of_several_rows(node: Expr, value: Expr, *rest: Expr) -> Expr | None:
    unit = _common_unit(value)
    return replace(node, stands_in=True).cast(unit) if unit else None


def _is_coarse(kind: T.DataType | None) -> bool:
    return isinstance(kind, T.DayTimeIntervalType) and kind.endField != kind.SECOND


@rule("struct", "named_struct")
def in_a_struct(node: Expr, *args: Expr) -> Expr | None:
    kinds = [value.type for value in (args if node.op == "struct" else args[1::2])]
    if not any(map(_is_coarse, kinds)) or not isinstance(node.type, T.StructType) or None in kinds:
        return None
    fields = zip(node.type.names, filter(None, kinds), strict=True)
    return node.cast(T.StructType([T.StructField(name, kind) for name, kind in fields]))


@rule(*words("array array_repeat map collect_list array_agg collect_set"))
def in_a_collection(node: Expr, *values: Expr) -> None:
    """There, no cast brings the unit back."""
    for kind in (value.type for value in values):
        if kind and _is_coarse(kind):
            raise needs_real_spark(f"{node.op} of an {kind.simpleString()} (datediff gives a plain number)")

"""Seeded random numbers that do not repeat.

Sail starts its generator afresh for every batch, so `rand()` and `sample()` would pick the same positions
again and again. Past the first rows, where Sail's numbers stand, a number is a hash of the seed and the
row's position.
"""

import math
from typing import TYPE_CHECKING

from pyspark.sql.connect import proto

from emberglass_engine.sql import plans
from emberglass_engine.sql.plans import Expression, Relation, call, column, long

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

POSITION = "__emberglass_row"
FIRST_BATCH = 1024
_BITS = 53


def spread(root: Relation, client: "Client") -> None:
    may_draw = b"rand" in root.SerializeToString()
    for relation in reversed(list(plans.relations_in(root))):
        kind = plans.kind_of(relation)
        if kind == "sample_by" or (kind == "sample" and not relation.sample.with_replacement):
            changed = _sample_as_filter(relation)
        elif (
            may_draw
            and kind in ("project", "with_columns", "filter", "sort")
            and _draws(relation)
            and plans.inputs_of(relation)
        ):
            changed = plans.copy_of(relation)
        else:
            continue
        names = client.schema_of(relation).names
        plans.put_column(plans.body_of(changed).input, POSITION, call("monotonically_increasing_id"))
        selected = changed.project.expressions
        if (
            selected
            and not any(each.HasField("unresolved_star") for each in selected)
            and len(names) == len(selected)
        ):
            for expression, name in zip(selected, names, strict=True):  # it is named after its text
                expression.CopyFrom(
                    proto.Expression(alias=proto.Expression.Alias(expr=expression, name=[name]))
                )
        for draw in _draws(changed):
            draw.CopyFrom(_drawn(draw))
        plans.put_drop(changed, [POSITION])
        changed.common.CopyFrom(relation.common)
        if client.can_plan(changed) and client.schema_of(changed).names == names:
            relation.CopyFrom(changed)


def _draws(relation: Relation) -> list[Expression]:
    functions = ((each, each.unresolved_function) for each in plans.expressions_of(relation))
    return [
        each for each, it in functions if it.function_name in ("rand", "randn", "random") and it.arguments
    ]


def _sample_as_filter(relation: Relation) -> Relation:
    body = plans.body_of(relation)
    draw = call("rand", long(body.seed))
    if relation.HasField("sample"):
        keep = call(
            "and", call(">=", draw, _double(body.lower_bound)), call("<", draw, _double(body.upper_bound))
        )
    else:
        cases = [
            part
            for each in body.fractions
            for part in (
                call("<=>", body.col, proto.Expression(literal=each.stratum)),
                _double(each.fraction),
            )
        ]
        keep = call("<", draw, call("when", *cases, _double(0)) if cases else _double(0))
    changed = plans.copy_of(body.input)
    plans.put(changed, "filter", condition=keep)
    return changed


def _drawn(draw: Expression) -> Expression:
    def uniform(stream: int) -> Expression:
        bits = call("xxhash64", column(POSITION), draw.unresolved_function.arguments[0], long(stream))
        return call("*", call("double", call("pmod", bits, long(1 << _BITS))), _double(2.0**-_BITS))

    value = uniform(0)
    if draw.unresolved_function.function_name == "randn":  # by Box and Muller's transform
        radius = call("sqrt", call("*", _double(-2), call("ln", call("-", _double(1), value))))
        value = call("*", radius, call("cos", call("*", _double(math.tau), uniform(1))))
    return call("when", call("<", column(POSITION), long(FIRST_BATCH)), draw, value)


def _double(value: float) -> Expression:
    return proto.Expression(literal=proto.Expression.Literal(double=value))

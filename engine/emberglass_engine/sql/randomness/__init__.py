"""Seeded random numbers that do not repeat.

Sail starts a seeded generator afresh for every batch, so `rand(7)` and `sample()` would pick the same
positions again and again. Past the first rows, a number is a hash of the seed and the row's position.

Sail can tell that position only in a select, so it is also supplied to a filter, sort or window that asks.
"""

import math
import re
from itertools import product
from typing import TYPE_CHECKING

from pyspark.sql.connect import proto

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql import plans
from emberglass_engine.sql.plans import Expression, Relation, call, from_text, integer
from emberglass_engine.sql.randomness import draws, samples
from emberglass_engine.sql.randomness.draws import NUMBERING, POSITION

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

_MENTION = re.compile(rf"(?i)\b(?:(?:{'|'.join(draws.FUNCTIONS)})|tablesample)\s*\(")
_DRAWING = {"project", "with_columns", "filter", "sort", "aggregate", "repartition_by_expression"}
_REFUSED = "A seeded random function or TABLESAMPLE in this place"


def spread(root: Relation, client: "Client") -> None:
    may_draw = re.search(rb"(?i)rand|uniform|tablesample|monotonically", root.SerializeToString())
    relations = list(plans.relations_in(root))
    # Such a text cannot be planned without the views beside it.
    inner = [each.with_relations.root for each in relations if each.HasField("with_relations")]
    for relation in reversed(relations):
        kind = plans.kind_of(relation)
        if kind == "sample" and relation.sample.with_replacement:
            samples.draw_with_replacement(relation)
        elif kind in ("sample", "sample_by"):
            _spread_operator(relation, samples.as_filter(relation), client)
        elif not may_draw or any(relation is each for each in inner):
            continue
        elif _MENTION.search(plans.sql_of(relation).query):
            from emberglass_engine.sql.randomness.text import spread_query

            if not spread_query(relation, client) and client.can_plan(relation):
                raise needs_real_spark(_REFUSED)
        elif kind in _DRAWING and _draws(relation) and plans.inputs_of(relation):
            _spread_operator(relation, relation, client)
    if POSITION.encode() in root.SerializeToString():
        _name_join_keys_plainly(root, client)


def _name_join_keys_plainly(root: Relation, client: "Client") -> None:
    """Above a column of positions, Sail no longer finds `left.key` of a join on "key", but only `key`."""
    keys = set()
    for join in (each.join for each in plans.relations_in(root) if each.join.using_columns):
        sides = {
            join.JOIN_TYPE_INNER: (join.left, join.right),
            join.JOIN_TYPE_LEFT_OUTER: (join.left,),
            join.JOIN_TYPE_RIGHT_OUTER: (join.right,),
        }.get(join.join_type, ())
        ids = {part.common.plan_id for side in sides for part in plans.relations_in(side)}
        keys |= set(product(ids, map(str.lower, join.using_columns)))
    if not keys or client.can_plan(root):
        return
    for relation in plans.relations_in(root):
        for expression in () if relation.HasField("join") else plans.expressions_of(relation):
            name = expression.unresolved_attribute
            if name.HasField("plan_id") and (name.plan_id, name.unparsed_identifier.lower()) in keys:
                name.ClearField("plan_id")


def _spread_operator(relation: Relation, drawing: Relation, client: "Client") -> None:
    names = client.schema_of(relation).names
    keeps_first = draws.has_whole_first_batch(plans.body_of(relation).input)
    # A column of positions hides the keys of a join below it. A select can do without one.
    for row in (POSITION, f"{NUMBERING}()"):
        changed = plans.copy_of(drawing)
        if row == POSITION:
            plans.put_column(plans.body_of(changed).input, POSITION, call(NUMBERING))
        selected = changed.project.expressions
        if len(names) == len(selected) and not any(map(_is_star, selected)):
            for expression, name in zip(selected, names, strict=True):  # it is named after its text
                expression.CopyFrom(
                    proto.Expression(alias=proto.Expression.Alias(expr=expression, name=[name]))
                )
        lambdas = b"".join(
            each.SerializeToString()
            for each in plans.expressions_of(changed)
            if each.HasField("lambda_function")
        )
        for place, draw in enumerate(_draws(changed)):
            seed = draws.seed_for(relation.common.plan_id, place)
            in_lambda = draw.SerializeToString() in lambdas
            draw.CopyFrom(_drawn(draw, row, seed, keeps_first, in_lambda, changed.HasField("sort")))
        plans.put_drop(changed, [POSITION])
        if plans.stand_in(relation, changed, client):
            return
    if client.can_plan(relation):
        raise needs_real_spark(_REFUSED)


def _is_star(expression: Expression) -> bool:
    text: str = expression.expression_string.expression
    return text.endswith("*") or bool(expression.HasField("unresolved_star"))


def _draws(relation: Relation) -> list[Expression]:
    expressions = list(plans.expressions_of(relation))
    lacks_position = plans.kind_of(relation) in ("filter", "sort") or any(
        expression.HasField("window") for expression in expressions
    )

    def is_draw(expression: Expression) -> bool:
        function = expression.unresolved_function
        if function.function_name == NUMBERING:
            return lacks_position
        is_seeded = len(function.arguments) > draws.FUNCTIONS.get(function.function_name, math.inf)
        return is_seeded or bool(_MENTION.search(expression.expression_string.expression))

    return list(filter(is_draw, expressions))


def _drawn(
    draw: Expression, row: str, spare_seed: int, keeps_first: bool, in_lambda: bool, is_sort_key: bool
) -> Expression:
    if draw.HasField("expression_string"):
        from emberglass_engine.sql.randomness.text import spread_expression

        return from_text(
            spread_expression(draw.expression_string.expression, row, spare_seed, keeps_first, is_sort_key)
        )
    if draw.unresolved_function.function_name == NUMBERING:
        return from_text(row)
    name, (*bounds, seed) = draw.unresolved_function.function_name, draw.unresolved_function.arguments
    number = str(seed.literal.long or seed.literal.integer)
    later = call(name, *bounds) if bounds or in_lambda else from_text(draws.hashed(name, number, row))
    value = call("when", from_text(f"{row} < {draws.FIRST_BATCH}"), draw, later) if keeps_first else later
    return call("get", call("array", value), integer(0)) if is_sort_key else value

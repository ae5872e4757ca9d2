"""`sample` and `sampleBy`, in terms of a random number for each row."""

import math
from itertools import accumulate

from pyspark.sql.connect import proto

from emberglass_engine.sql import plans
from emberglass_engine.sql.plans import Relation, call, column, double, from_text, integer, long
from emberglass_engine.sql.randomness import draws
from emberglass_engine.sql.randomness.draws import NUMBERING, POSITION


def draw_with_replacement(relation: Relation) -> None:
    """Each row comes as many times as a draw from Poisson's distribution says."""
    body, common = plans.copy_of(relation.sample), plans.copy_of(relation.common)
    mean, draw, copy = body.upper_bound - body.lower_bound, f"{POSITION}_draw", f"{POSITION}_copy"
    if mean < 0:
        return
    reach = 8 * math.sqrt(mean) + 8
    counts = range(max(int(mean - reach), 0), int(mean + reach))
    chances = (math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) if mean else 1 for k in counts)
    cases = [
        part
        for count, bound in zip(counts, accumulate(chances), strict=True)
        for part in (call("<", column(draw), double(bound)), integer(count))
    ]
    times = call("when", *cases, integer(counts.stop))
    relation.CopyFrom(body.input)
    plans.put_column(relation, POSITION, call(NUMBERING))
    plans.put_column(relation, draw, from_text(draws.hashed("rand", f"{body.seed}L", POSITION)))
    plans.put_column(relation, copy, call("explode", call("array_repeat", integer(0), times)))
    plans.put_drop(relation, [POSITION, draw, copy])
    relation.common.CopyFrom(common)


def as_filter(relation: Relation) -> Relation:
    body = plans.body_of(relation)
    draw = call("rand", long(body.seed))
    if relation.HasField("sample"):
        keep = call(
            "and", call(">=", draw, double(body.lower_bound)), call("<", draw, double(body.upper_bound))
        )
    else:
        cases = [
            part
            for each in body.fractions
            for part in (
                call("<=>", body.col, proto.Expression(literal=each.stratum)),
                double(each.fraction),
            )
        ]
        keep = call("<", draw, call("when", *cases, double(0)) if cases else double(0))
    changed = plans.copy_of(body.input)
    plans.put(changed, "filter", condition=keep)
    return changed

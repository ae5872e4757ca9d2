"""The SQL that stands in for one call of a random function."""

import math
import random

from emberglass_engine.sql import plans
from emberglass_engine.sql.order.facts import GENERATORS, functions_of
from emberglass_engine.sql.order.tools import ROW
from emberglass_engine.sql.sql_text import SqlText

POSITION = ROW
NUMBERING = "monotonically_increasing_id"
FIRST_BATCH = 1024
# Each function, and how many arguments come before its seed.
FUNCTIONS = {"rand": 0, "random": 0, "randn": 0, "randstr": 1, "uniform": 2}
_VALUES = 1 << 53
_SALT = random.SystemRandom().getrandbits(64)


def seed_for(plan_id: int, place: int) -> int:
    """Spark picks a missing seed once, so a DataFrame has the same numbers at every action."""
    return random.Random(f"{_SALT} {plan_id} {place}").getrandbits(31)


def has_whole_first_batch(relation: plans.Relation) -> bool:
    """A generator or a Python function may cut even the first rows into small batches."""
    for part in plans.relations_in(relation):
        words = functions_of(part).union(SqlText(part.sql.query).words)
        if words & GENERATORS or plans.kind_of(part) in ("map_partitions", "group_map", "co_group_map"):
            return False
    return True


def hashed(function: str, seed: str, row: str) -> str:
    """A draw of rand or randn that depends only on the seed and on `row`, which tells rows apart."""

    def uniform(stream: int) -> str:
        return f"(double(pmod(xxhash64({row}, bigint({seed}), {stream}L), {_VALUES}L)) / {_VALUES}D)"

    if function == "randn":  # by Box and Muller's transform
        return f"(sqrt(-2D * ln(1D - {uniform(0)})) * cos({math.tau}D * {uniform(1)}))"
    return uniform(0)


def drawn(function: str, arguments: list[str], row: str, keeps_first: bool, in_lambda: bool) -> str:
    """The last argument is the seed. With `keeps_first`, Sail draws for the first rows, as Spark would."""
    *bounds, seed = arguments
    # A lambda draws many times for one row, so its position is not enough.
    value = f"{function}({', '.join(bounds)})" if bounds or in_lambda else hashed(function, seed, row)
    if keeps_first:
        value = f"CASE WHEN {row} < {FIRST_BATCH} THEN {function}({', '.join(arguments)}) ELSE {value} END"
    return value


def as_sort_key(value: str) -> str:
    """Sail plans a key like this one only if it has to compute it as a column first."""
    return f"get(array({value}), 0)"

"""The SQL that stands in for one call of a random function."""

import math
import random

POSITION = "__emberglass_row"
NUMBERING = "monotonically_increasing_id"
FIRST_BATCH = 1024
# Each function, and how many arguments come before its seed.
FUNCTIONS = {"rand": 0, "random": 0, "randn": 0, "randstr": 1, "uniform": 2}
_VALUES = 1 << 53
_SALT = random.SystemRandom().getrandbits(64)


def seed_for(plan_id: int, place: int) -> int:
    """Spark picks a missing seed once, so a DataFrame has the same numbers at every action."""
    return random.Random(f"{_SALT} {plan_id} {place}").getrandbits(31)


def hashed(function: str, seed: str, row: str) -> str:
    """A draw of rand or randn that depends only on the seed and on `row`, which tells rows apart."""

    def uniform(stream: int) -> str:
        return f"(double(pmod(xxhash64({row}, bigint({seed}), {stream}L), {_VALUES}L)) / {_VALUES}D)"

    if function == "randn":  # by Box and Muller's transform
        return f"(sqrt(-2D * ln(1D - {uniform(0)})) * cos({math.tau}D * {uniform(1)}))"
    return uniform(0)


def drawn(function: str, arguments: list[str], row: str, is_position: bool) -> str:
    """The last argument is the seed. For the first rows Sail's numbers stand, as they are Spark's."""
    *bounds, seed = arguments
    value = f"{function}({', '.join(bounds)})" if bounds else hashed(function, seed, row)
    if is_position:
        value = f"CASE WHEN {row} < {FIRST_BATCH} THEN {function}({', '.join(arguments)}) ELSE {value} END"
    return value


def as_sort_key(value: str) -> str:
    """Sail plans a key like this one only if it has to compute it as a column first."""
    return f"get(array({value}), 0)"

"""Transformations and actions."""

from functools import reduce
from statistics import fmean
from typing import Any

from emberglass import checks

exercises = checks.Exercises()


@exercises.add
def odd_squares(answer: Any) -> None:
    """All of its steps ran in one stage, a record at a time."""
    for lines in (["3 8 1", "6 5", "4"], ["11 2", "7 7 10"]):
        values = [int(piece) for line in lines for piece in line.split()]
        run = checks.run(answer, checks.rdd(lines))
        checks.expect_records(
            run,
            [x * x for x in values if x % 2],
            hint="Use `flatMap` to split, `map` for `int`, `filter` for the odd ones, and `map` to square.",
            mistakes=[
                ([x * x for x in values], "Those are all the squares. Keep only the odd numbers."),
                ([x * x for x in values if not x % 2], "Those are the even ones. Odd is `x % 2 == 1`."),
                ([x for x in values if x % 2], "Those are the odd numbers. Now square them."),
                (
                    [x ^ 2 for x in values if x % 2],
                    "In Python `^` is not a power. Write `x * x` or `x ** 2`.",
                ),
            ],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def longer_word(answer: Any) -> None:
    """It gives the same answer in any order, and with any number of partitions."""
    for winner, loser in (("seaweed", "fog"), ("anchor", "tide"), ("harbour", "lantern"), ("mist", "reef")):
        tie = "On a tie, the order of `a` and `b` must not matter. `min(a, b)` is the first in the alphabet."
        hint = tie if len(winner) == len(loser) else "Compare the lengths first, with `len`."
        for a, b in ((winner, loser), (loser, winner)):
            checks.expect_value(checks.run(answer, a, b), winner, hint=hint)
    words = ["mist", "lantern", "reef", "harbour", "seaweed"]
    for partitions in (1, 3):
        checks.expect_value(
            checks.run(lambda words: words.reduce(answer), checks.rdd(words, partitions)), "harbour"
        )


@exercises.add
def average(answer: Any) -> None:
    """One pass carried both the total and the count."""
    examples: list[list[list[float]]] = [[[2, 4], [6, 8, 25]], [[1], [2, 10]]]
    for parts in examples:
        values = [value for part in parts for value in part]
        halved = reduce(_midpoint, (reduce(_midpoint, part) for part in parts))
        run = checks.run(answer, checks.rdd(values))
        checks.expect_value(
            run,
            fmean(values),
            hint="Reduce pairs of `(x, 1)` to `(total, how_many)`, and then divide.",
            mistakes=[
                (halved, "`(a + b) / 2` is not associative: the last values count for too much."),
                (
                    fmean(map(fmean, parts)),
                    "An average of averages is wrong when the partitions differ in size.",
                ),
                ((sum(values), len(values)), "You have the total and the count. Now divide."),
                (sum(values) // len(values), "`//` rounds down. Divide with `/`."),
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_jobs(
            run, 1, hint="Each action reads all the data. Carry `(total, how_many)` through one."
        )


@exercises.add
def three_largest(answer: Any) -> None:
    """Each partition sent only its own best three to the driver."""
    for values in ([5, 42, 7, 19, 3, 28], [n * 7919 % 10_007 for n in range(10_000)]):
        run = checks.run(answer, checks.rdd(values))
        checks.expect_value(
            run,
            sorted(values, reverse=True)[:3],
            hint="`takeOrdered(3, key=...)` returns the three records with the smallest keys.",
            mistakes=[
                (
                    sorted(values)[:3],
                    "Those are the smallest. With `key=lambda x: -x` the largest come first.",
                ),
                (values[:3], "`take` gives the first three, whatever their size. Try `takeOrdered`."),
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 0, hint="Sorting moves every record. `takeOrdered` and `top` move none.")


def _midpoint(a: float, b: float) -> float:
    return (a + b) / 2

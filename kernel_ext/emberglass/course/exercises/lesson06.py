"""Joins, partitioners and skew."""

from collections import Counter
from typing import Any

from emberglass import checks

exercises = checks.Exercises()

_TITLES = {1: "Fog", 2: "Gale", 3: "Calm", 4: "Ebb"}
_FEW = [(1, 5), (3, 2), (1, 4)]
_MANY = [(2 + n % 7 % 3, 1 + n % 5) for n in range(3000)]


@exercises.add
def never_rated(answer: Any) -> None:
    """A plain `join` would have dropped exactly these films."""
    for ratings in (_FEW, _MANY):
        unrated = {film: title for film, title in _TITLES.items() if film not in dict(ratings)}
        run = checks.run(answer, checks.rdd(_TITLES.items()), checks.rdd(ratings))
        checks.expect_records(
            run,
            unrated.values(),
            hint="Use `subtractByKey`, or `leftOuterJoin` and keep the records with `None` on the right.",
            mistakes=[
                ([], "A plain `join` drops the films that have no rating. Use `leftOuterJoin`."),
                (list(unrated.items()), "The right films. Now keep only the titles, with `values()`."),
                (list(_TITLES.values()), "`subtract` compares whole pairs. `subtractByKey` compares keys."),
            ],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def ratings_per_title(answer: Any) -> None:
    """By the time of the join, there was only one record for each film."""
    for ratings in (_FEW, _MANY):
        counts = Counter(film for film, _ in ratings)
        stars = [(_TITLES[film], sum(given for each, given in ratings if each == film)) for film in counts]
        run = checks.run(answer, checks.rdd(_TITLES.items()), checks.rdd(ratings))
        checks.expect_records(
            run,
            [(_TITLES[film], count) for film, count in counts.items()],
            hint="Count the ratings of each film, join that to `titles`, and keep the `values()`.",
            mistakes=[
                (stars, "That adds up the stars. Turn each rating into a 1 first."),
                (
                    [(film, (_TITLES[film], count)) for film, count in counts.items()],
                    "Nearly. `values()` drops the film's number.",
                ),
            ],
        )
        checks.expect_nothing_collected(run)
    checks.expect_shuffled_records(
        run, under=100, hint="A join moves every record. Use `reduceByKey` before it."
    )


@exercises.add
def stock_value(answer: Any) -> None:
    """`mapValues` kept the partitioner, so the join found every partner in place."""
    for prices, stock in (({1: 10, 2: 4, 3: 7}, {3: 2, 1: 5, 2: 1}), ({8: 1, 9: 99}, {8: 6, 9: 3})):
        both = [checks.rdd(table.items(), 3, by_key=True) for table in (prices, stock)]
        run = checks.run(answer, *both)
        checks.expect_records(
            run,
            [(item, (price + 1) * stock[item]) for item, price in prices.items()],
            hint="After the join, each value is a pair: `(price, how many)`.",
            mistakes=[([(item, prices[item] * stock[item]) for item in prices], "Put each price up by 1.")],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 0, hint="`map` makes Spark forget the partitioner. Use `mapValues`.")


@exercises.add
def spread_out(answer: Any) -> None:
    """Every key was a multiple of 4, so they all had the same remainder. Your function mends that."""
    lockers = [(n % 37 * 100, n) for n in range(222)]
    run = checks.run(answer, checks.rdd(lockers))
    checks.expect_records(run, lockers, hint="Keep the records as they are. Only their places change.")
    checks.expect_nothing_collected(run)
    keys = run.returned.keys().glom().map(set).collect()
    checks.expect(len(keys) == 4, f"The number of partitions is {len(keys)}.", "Ask for four.")
    checks.expect(
        sum(map(len, keys)) == len(dict(lockers)),
        "Some equal keys are in different partitions.",
        "`repartition` pays no attention to keys. Use `partitionBy`, with a function of the key.",
    )
    checks.expect_balanced(
        run, 0.4, hint="100 % 4 is 0, and so is 200 % 4. What would turn them into 1 and 2?"
    )

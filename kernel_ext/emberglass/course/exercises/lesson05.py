"""Pairs, shuffles and stages."""

from collections import Counter
from collections.abc import Callable
from itertools import product
from statistics import fmean
from typing import Any

from emberglass import checks

exercises = checks.Exercises()

Catches = list[tuple[str, int]]

_FEW: Catches = [("Heron", 20), ("Heron", 50), ("Wren", 5), ("Heron", 11), ("Wren", 8), ("Otter", 30)]
_MANY: Catches = [(f"Boat {n % 7}", n * 37 % 1009) for n in range(3000)]


@exercises.add
def heaviest_catch(answer: Any) -> None:
    """Each partition sent only one record for each boat."""
    for catches in (_FEW, _MANY):
        run = checks.run(answer, checks.rdd(catches))
        checks.expect_records(
            run,
            _per_boat(catches, max),
            hint="`reduceByKey` needs a function that picks the larger of two weights.",
            mistakes=[
                (_per_boat(catches, sum), "That is each boat's total. Keep the larger of `a` and `b`.")
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 1, hint="One `reduceByKey` does it all.")
    checks.expect_shuffled_records(run, under=100)


@exercises.add
def average_catch(answer: Any) -> None:
    """Totals and counts can be combined before the shuffle, although averages cannot."""
    for catches in (_FEW, _MANY):
        run = checks.run(answer, checks.rdd(catches))
        checks.expect_records(
            run,
            _per_boat(catches, fmean),
            hint="Add up `(kilos, 1)` for each boat, and divide at the end.",
            mistakes=[
                (
                    [("Heron", 23.0), ("Wren", 6.5), ("Otter", 30)],
                    "`(a + b) / 2` is not associative. Add up `(kilos, 1)` pairs, and divide at the end.",
                ),
                (
                    _per_boat(catches, lambda kilos: (sum(kilos), len(kilos))),
                    "You have each boat's total and count. Now divide, with `mapValues`.",
                ),
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 1, hint="Carry the total and the count together, as one pair.")
    checks.expect_shuffled_records(run, under=100)


@exercises.add
def top_words(answer: Any) -> None:
    """You filtered before the shuffle, and picked the winners without sorting everything."""
    lines = ["The tide, the tide!", "Tide and wind.", "The wind and the gulls."]
    run = checks.run(answer, checks.rdd(lines), 2)
    checks.expect_value(
        run,
        [("tide", 3), ("wind", 2)],
        hint="Split with `words_in`, filter, count with `reduceByKey`, and finish with `takeOrdered`.",
        mistakes=[
            ([("the", 4), ("tide", 3)], "Leave out the words of fewer than four letters."),
            ([("gulls", 1), ("wind", 2)], "Those are the rarest. Use `key=lambda pair: -pair[1]`."),
            (
                [("wind", 2), ("tide", 3)],
                "That is ordered by the word. Give a `key` that looks at the count.",
            ),
            ([(3, "tide"), (2, "wind")], "Each pair should be `(word, count)`."),
        ],
    )
    checks.expect_nothing_collected(run)
    checks.expect_shuffles(run, 1, hint="Sorting is a second shuffle. `takeOrdered` needs none.")

    words = ["".join(letters) for letters in product("abcdefgh", repeat=3)]
    words += ["harbour"] * 90 + ["lantern"] * 70 + ["reef"] * 50 + ["ferry"] * 30
    run = checks.run(answer, checks.rdd(" ".join(words[start::20]) for start in range(20)), 3)
    checks.expect_value(run, Counter(words).most_common(3), hint="Return as many words as `n` says.")
    checks.expect_shuffled_records(run, under=100, hint="Use `reduceByKey`, and put the `filter` before it.")


def _per_boat(catches: Catches, summary: Callable[[list[int]], object]) -> list[tuple[str, object]]:
    return [(boat, summary([kilos for name, kilos in catches if name == boat])) for boat in dict(catches)]

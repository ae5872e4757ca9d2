"""A ten-minute tour."""

from collections import Counter
from typing import Any

from emberglass import checks

exercises = checks.Exercises()


@exercises.add
def shout(answer: Any) -> None:
    """Each partition did its own words, so no record had to move."""
    for words in (["the", "tide", "comes", "in"], ["Gulls", "at", "dawn"]):
        run = checks.run(answer, checks.rdd(words))
        letters = list("".join(words).upper())
        checks.expect_records(
            run,
            [word.upper() for word in words],
            hint="`map` calls a function on each record. Here the function is `lambda word: word.upper()`.",
            mistakes=[(letters, "`flatMap` takes each word apart. For one result per record, use `map`.")],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def long_words(answer: Any) -> None:
    """`filter` keeps or drops each record, and never changes one."""
    for words in (["the", "tide", "comes", "in", "slowly"], ["fog", "over", "every", "harbour"]):
        run = checks.run(answer, checks.rdd(words))
        checks.expect_records(
            run,
            [word for word in words if len(word) >= 4],
            hint="Give `filter` a function that returns True for the words to keep.",
            mistakes=[
                ([len(word) >= 4 for word in words], "`map` returned your test's answers. Use `filter`."),
                (
                    [word for word in words if len(word) > 4],
                    "A word of exactly four letters stays: use `>=`.",
                ),
            ],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def count_first_letters(answer: Any) -> None:
    """It took one shuffle, to bring equal letters together."""
    for words in (["sea", "tide", "sand", "salt", "tern"], ["gull", "fog", "gale"]):
        run = checks.run(answer, checks.rdd(words))
        checks.expect_records(
            run,
            Counter(word[0] for word in words).items(),
            hint="Make a pair `(word[0], 1)` of each word, then add up the ones with `reduceByKey`.",
            mistakes=[
                (
                    [(word[0], 1) for word in words],
                    "The pairs are right. Now add them up with `reduceByKey`.",
                ),
                ([(word, 1) for word in words], "The key should be the first letter, `word[0]`."),
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 1, hint="One `reduceByKey` does it all.")

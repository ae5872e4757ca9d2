"""UDFs, windows, SQL and plans."""

from typing import Any

from emberglass import checks

exercises = checks.Exercises()

_MESSAGES = [
    ("Tern", 5, "off we go", 12),
    ("Skua", 6, "rough sea", 30),
    ("Tern", 8, "good catch", 15),
    ("Skua", 11, "turning back", 6),
    ("Dory", 13, "all well", 20),
]


@exercises.add
def labelled(answer: Any) -> None:
    """No value had to be handed to Python."""
    run = checks.run(answer, _messages())
    checks.expect_rows(
        run,
        ["label"],
        [(f"{boat.upper()}: {text}",) for boat, _, text, _ in _MESSAGES],
        hint='Join three columns with `F.concat`: the boat in capitals, `F.lit(": ")` and the text.',
        mistakes=[([(f"{boat}: {text}",) for boat, _, text, _ in _MESSAGES], "Use `F.upper` on the boat.")],
    )
    checks.expect_nothing_collected(run)
    checks.expect_no_udf(run)


@exercises.add
def longest_messages(answer: Any) -> None:
    """The other columns of each winning row came along with it."""
    run = checks.run(answer, _messages())
    checks.expect_rows(
        run,
        ["boat", "text"],
        [("Tern", "good catch"), ("Skua", "rough sea"), ("Dory", "all well")],
        hint='Number the rows over `Window.partitionBy("boat").orderBy(F.desc("seconds"))`.',
        mistakes=[
            (
                [("Tern", "off we go"), ("Skua", "turning back"), ("Dory", "all well")],
                'Those are not the longest. Order the window by `F.desc("seconds")`.',
            ),
            ([("Skua", "rough sea")], 'That is the longest of all. Add `partitionBy("boat")` to the window.'),
        ],
    )
    checks.expect_nothing_collected(run)


@exercises.add
def talkative_boats(answer: Any) -> None:
    """The test came after the grouping, so it saw each boat's total."""
    run = checks.run(answer, _messages())
    checks.expect_rows(
        run,
        ["boat", "airtime"],
        [("Tern", 27), ("Skua", 36)],
        hint="Make the view from the `messages` that your function is given. Then use GROUP BY and HAVING.",
        mistakes=[
            ([("Skua", 30)], "WHERE tested single messages. HAVING tests the totals."),
            (
                [("Tern", 27), ("Skua", 36), ("Dory", 20)],
                "Keep only the boats with over 20: HAVING ... > 20.",
            ),
        ],
    )
    checks.expect_nothing_collected(run)


def _messages() -> Any:
    return checks.dataframe(_MESSAGES, "boat string, hour int, text string, seconds int")

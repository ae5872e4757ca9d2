"""From pandas to DataFrames."""

from typing import Any

from emberglass import checks

exercises = checks.Exercises()

_FILMS = [
    (1, "Fog", "comedy", 1999),
    (2, "Gale", "comedy", 2000),
    (3, "Calm", "drama", 2010),
    (4, "Ebb", "comedy", 2021),
]
_RATINGS = [(7, 3, 5), (7, 1, 2), (8, 3, 4), (9, 3, 1), (9, 1, 3), (9, 4, 5)]


@exercises.add
def recent_comedies(answer: Any) -> None:
    """Spark can read both conditions, so it could test them while it reads a file."""
    run = checks.run(answer, _films())
    checks.expect_rows(
        run,
        ["title", "year"],
        [("Gale", 2000), ("Ebb", 2021)],
        hint="Filter on both conditions, joined by `&`, and then select.",
        mistakes=[
            ([("Ebb", 2021)], "The year 2000 itself counts: use `>=`."),
            ([(title, year) for _, title, _, year in _FILMS], "Both conditions must hold: use `&`."),
        ],
    )
    checks.expect_nothing_collected(run)


@exercises.add
def user_summary(answer: Any) -> None:
    """One `agg` worked out both columns in a single pass."""
    run = checks.run(answer, _ratings())
    checks.expect_rows(
        run,
        ["user", "votes", "average"],
        [(7, 2, 3.5), (8, 1, 4.0), (9, 3, 3.0)],
        hint="Give `agg` two expressions: `F.count` and `F.avg` of the stars.",
        mistakes=[
            ([(7, 7, 3.5), (8, 4, 4.0), (9, 9, 3.0)], "`votes` is how many ratings there are: `F.count`.")
        ],
    )
    checks.expect_nothing_collected(run)


@exercises.add
def votes_per_title(answer: Any) -> None:
    """The outer join kept the film that nobody rated."""
    rated = [("Calm", 3), ("Fog", 2), ("Ebb", 1)]
    counts_null = (
        'A row of NULLs was counted as a vote. `F.count("stars")` skips NULL, and `count()` does not.'
    )
    run = checks.run(answer, _films(), _ratings())
    checks.expect_rows(
        run,
        ["title", "votes"],
        [*rated, ("Gale", 0)],
        ordered=True,
        hint='Join, fill in the zeros, and finish with `orderBy(F.desc("votes"))`.',
        mistakes=[
            (
                rated,
                'A plain join drops the film with no ratings. Use "left_outer", with `films` on the left.',
            ),
            ([*rated, ("Gale", None)], 'Nearly. Turn the NULL into 0 with `fillna({"votes": 0})`.'),
            ([*rated, ("Gale", 1)], counts_null),
            ([*rated[:2], ("Gale", 1), rated[2]], counts_null),
        ],
    )
    checks.expect_nothing_collected(run)


def _films() -> Any:
    return checks.dataframe(_FILMS, "film int, title string, genre string, year int")


def _ratings() -> Any:
    return checks.dataframe(_RATINGS, "user int, film int, stars int")

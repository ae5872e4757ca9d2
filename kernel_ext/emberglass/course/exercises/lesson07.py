"""Closures, broadcasts and accumulators."""

from typing import Any

from emberglass import checks

exercises = checks.Exercises()

_COPIES = "Each task changed its own copy of your variable. Use `sc.accumulator(0)`, and run an action."


@exercises.add
def count_blank(answer: Any) -> None:
    """Each task counted its own lines, and Spark added up their counts."""
    for lines in (["fog", "", "rain", "  ", ""], ["", "calm"]):
        run = checks.run(answer, checks.rdd(lines))
        checks.expect(
            type(run.returned).__name__ != "Accumulator",
            "Your function returned the accumulator itself.",
            "Return its `.value`.",
        )
        checks.expect_value(
            run,
            sum(not line.strip() for line in lines),
            hint='A line is blank when `line.strip() == ""`.',
            mistakes=[(0, _COPIES)],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def sum_and_bad(answer: Any) -> None:
    """The action brought back one answer, and the other came along with it."""
    for lines, total, bad in ((["12", "n/a", "7", "??", "30"], 49, 2), (["x", "5", "y", "z"], 5, 3)):
        run = checks.run(answer, checks.rdd(lines))
        checks.expect_value(
            run,
            (total, bad),
            hint="Return the sum, and then the accumulator's `.value`.",
            mistakes=[
                ((total, 0), "No bad line was counted. Use an accumulator, and read it after the action."),
                ((total, 2 * bad), "Each bad line was counted twice, since two actions ran your function."),
            ],
        )
        checks.expect_nothing_collected(run)
        checks.expect_jobs(run, 1, hint="Count the bad lines with an accumulator while the sum is running.")


@exercises.add
def name_the_parts(answer: Any) -> None:
    """The catalogue went to each worker once, and the orders stayed where they were."""
    catalogue = {number: f"part {number}" for number in range(10_000)}
    for orders in ([(7, 2), (512, 1), (7, 5)], [(3, 1), (99_999, 4)]):
        run = checks.run(answer, checks.rdd(orders), catalogue)
        known = [(catalogue[part], amount) for part, amount in orders if part in catalogue]
        checks.expect_records(
            run,
            [(catalogue.get(part, "unknown"), amount) for part, amount in orders],
            hint='Look each part up with `shared.value.get(part, "unknown")`.',
            mistakes=[(known, 'Keep the parts that are not in the catalogue, with the name "unknown".')],
        )
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 0, hint="`join` shuffles. Broadcast the catalogue, and use `map`.")
    checks.expect_broadcast(run)

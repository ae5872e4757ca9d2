"""On to real Spark."""

from typing import Any

from emberglass import checks

exercises = checks.Exercises()


@exercises.add
def total_length(answer: Any) -> None:
    """Only one number from each partition reached the driver."""
    for lines in (["fog", "at", "dawn"], ["a calm sea", "", "no wind", "gulls"]):
        run = checks.run(answer, checks.rdd(lines))
        checks.expect_value(
            run,
            sum(map(len, lines)),
            hint="Turn each line into its length, and add those up.",
            mistakes=[(len(lines), "That is the number of lines. Add up their lengths.")],
        )
        checks.expect_nothing_collected(run, hint="Let the workers measure and add: `map`, then `sum`.")
        checks.expect_shuffles(run, 0)


@exercises.add
def with_prices(answer: Any) -> None:
    """Each task opened one connection, and used it for all of its records."""
    prices = {"rope": 4, "net": 30, "buoy": 12}
    for items in (["rope", "net", "rope", "buoy", "net", "rope"], ["buoy"] * 5):
        connect, calls = checks.counted(lambda name: prices)
        run = checks.run(answer, checks.rdd(items), connect)
        connections = calls.value
        checks.expect_records(
            run, [(item, prices[item]) for item in items], hint="Return `(item, price)` pairs."
        )
        checks.expect_nothing_collected(run)
        checks.expect(
            connections <= 2,
            f"Your code opened {connections} connections, for 2 partitions.",
            "With `mapPartitions`, your function can connect first and then loop over the records.",
        )
        checks.expect(
            connections == 2,
            "Your code connected in the driver, and a real connection cannot be sent to the workers.",
            "Call `connect` inside the function that you give to `mapPartitions`.",
        )


@exercises.add
def kilos_by_boat(answer: Any) -> None:
    """One pass over the data served every boat."""
    few = [("Heron", 25), ("Wren", 40), ("Heron", 30), ("Otter", 5)]
    for catches in (few, [(f"Boat {n % 5}", n) for n in range(5000)]):
        totals = {boat: sum(kilos for name, kilos in catches if name == boat) for boat in dict(catches)}
        run = checks.run(answer, checks.rdd(catches))
        checks.expect_value(
            run,
            totals,
            hint="Add up the kilos of each boat with `reduceByKey`, and then use `collectAsMap()`.",
            mistakes=[(dict(catches), "That keeps only each boat's last catch. Add them up first.")],
        )
        checks.expect_jobs(run, 1, hint="`reduceByKey` handles all the boats at once.")
        if not any(job.shuffles for job in run.jobs):
            checks.expect_nothing_collected(run, hint="Add up on the workers, and fetch only the totals.")
    checks.expect_shuffled_records(run, under=100)

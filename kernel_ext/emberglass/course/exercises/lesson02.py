"""Drivers, workers and partitions."""

from typing import Any

from emberglass import checks

exercises = checks.Exercises()


@exercises.add
def in_five_parts(answer: Any) -> None:
    """Five partitions make five tasks, however many workers there are."""
    for values in (list(range(10)), list("lighthouse keeper")):
        run = checks.run(answer, values)
        checks.expect_records(run, values, hint="`sc.parallelize` makes an RDD from a list.")
        _expect_partitions(run, 5, "The second argument of `parallelize` is the number of partitions.")
        checks.expect_shuffles(run, 0, hint="Ask `parallelize` for five partitions in the first place.")


@exercises.add
def partition_sizes(answer: Any) -> None:
    """Only one small number has to leave each partition."""
    for parts in ([[7], [4], [9, 2]], [[1, 2, 3], [4, 5, 6]]):
        run = checks.run(answer, checks.rdd([n for part in parts for n in part], len(parts)))
        checks.expect_records(
            run,
            map(len, parts),
            ordered=True,
            hint="`glom()` makes a list of each partition, and `len` gives the length of a list.",
            mistakes=[(parts, "Those are the partitions. Now `map` each of them to its length.")],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def partition_totals(answer: Any) -> None:
    """That is the first half of `sum()`. The driver then adds up these totals."""
    for receipts, totals in (([5, 1, 2, 2, 10, 20], [6, 4, 30]), ([1, 2, 3, 4], [3, 7])):
        run = checks.run(answer, checks.rdd(receipts, len(totals)))
        checks.expect_records(
            run,
            totals,
            ordered=True,
            hint="Give `mapPartitions` a function that takes a pile and returns `[sum(pile)]`.",
            mistakes=[
                ([[total] for total in totals], "Each total is inside a list. Make it a plain number.")
            ],
        )
        checks.expect_nothing_collected(run)


@exercises.add
def in_two_parts(answer: Any) -> None:
    """`coalesce` glued the partitions together in a single stage."""
    for values in ([3, 14, 15, 92, 65], [2, 71, 82]):
        run = checks.run(answer, checks.rdd(values, 6))
        checks.expect_records(run, values, hint="Keep every record as it is.")
        _expect_partitions(run, 2, "An RDD never changes. Return the new one that `coalesce` gives you.")
        checks.expect_nothing_collected(run)
        checks.expect_shuffles(run, 0, hint="`repartition` always shuffles. Its cheaper cousin does not.")


def _expect_partitions(run: checks.Run, wanted: int, hint: str) -> None:
    found = run.returned.getNumPartitions()
    checks.expect(found == wanted, f"The number of partitions is {found}, and it should be {wanted}.", hint)

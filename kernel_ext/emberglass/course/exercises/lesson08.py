"""Lineage and lost workers."""

from typing import Any

from emberglass import checks

exercises = checks.Exercises()


@exercises.add
def draw_prizes(answer: Any) -> None:
    """A partition that is lost would come back exactly as it was."""
    tickets = list(range(1000, 1040))
    run = checks.run(answer, checks.rdd(tickets))
    checks.expect_kind(run, "RDD")
    pairs = [record for record in run.result if isinstance(record, tuple | list) and len(record) == 2]
    checks.expect(
        [ticket for ticket, _ in pairs] == tickets and all(prize in range(1, 101) for _, prize in pairs),
        f"Your records begin {run.result[:3]}.",
        "Each should be `(ticket, prize)`, with a whole number from 1 to 100 as the prize.",
    )
    checks.expect_nothing_collected(run)
    checks.expect(
        not any(step.storage_level for job in run.jobs for step in job.steps.values()),
        "Your RDD is cached.",
        "A cached partition can be lost. Make the prize depend on the ticket alone.",
    )
    checks.expect(
        run.returned.collect() == run.result,
        "The same RDD was computed twice, and the prizes changed.",
        "Seed a generator with the ticket: `random.Random(ticket)`.",
    )
    checks.expect(
        len({prize for _, prize in pairs}) > 10,
        f"The tickets keep getting the same prize: {run.result[:3]}.",
        "The same seed gives the same number. Let each ticket be its own seed.",
    )


@exercises.add
def move_to_disk(answer: Any) -> None:
    """The next action computed it once more, and wrote it to the workers' disks."""
    rdd = checks.rdd(range(8)).cache()
    rdd.count()
    try:
        run = checks.run(answer, rdd)
        checks.expect_records(run, range(8), hint="Keep the records as they are.")
        checks.expect_nothing_collected(run)
        level = run.returned.getStorageLevel()
        checks.expect(
            level.useDisk and not level.useMemory,
            f"Its storage level is: {level}.",
            "Call `unpersist()`, and then `persist` with `StorageLevel.DISK_ONLY`.",
        )
        checks.expect(
            not rdd.getStorageLevel().useMemory, "`rdd` is still in memory.", "Call `rdd.unpersist()` first."
        )
    finally:
        rdd.unpersist()


@exercises.add
def refine_and_save(answer: Any) -> None:
    """The action filled the cache, and the checkpoint was written from there."""
    values = [3, 1, 4, 1, 5, 9]
    refine, calls = checks.counted(lambda value: value * 100)
    rdd = checks.rdd(values)
    checks.expect(
        rdd.context.getCheckpointDir(), "Spark has no checkpoint folder.", "Run the cell under Checkpoints."
    )
    run = checks.run(answer, rdd, refine)
    checks.expect_records(run, [value * 100 for value in values], hint="Start with `rdd.map(refine)`.")
    checks.expect(
        run.returned.isCheckpointed(),
        "Your RDD is not checkpointed.",
        "Call `checkpoint()` on the RDD that you return, before its first action.",
    )
    checks.expect(
        run.own_jobs,
        "Your RDD had not been saved yet when your function returned.",
        "`checkpoint()` is lazy. Run an action, such as `count()`.",
    )
    checks.expect(
        calls.value <= len(values),
        f"`refine` was called {calls.value} times, for {len(values)} records.",
        "Spark computes an RDD a second time to save it, unless it is cached.",
    )

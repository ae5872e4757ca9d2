"""Predict, then reveal. The answer always comes from the run, and a wrong guess is never an error."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from emberglass.checks.equality import plain, same
from emberglass.checks.running import show
from emberglass.tracebacks import UsageMistake
from emberglass.views.wording import total
from emberglass_engine import attach
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import query_history


class Quantity(NamedTuple):
    label: str
    of_job: Callable[[JobRecord], int | None]


QUANTITIES = {
    "jobs": Quantity("Jobs", lambda job: 1),
    "stages": Quantity("Stages that ran", lambda job: len(job.stages_run)),
    "tasks": Quantity("Tasks", lambda job: len(job.tasks)),
    "shuffles": Quantity("Shuffles", lambda job: job.shuffles),
    "shuffled_records": Quantity("Records that crossed a shuffle", lambda job: job.shuffled_records),
    "cache_hits": Quantity("Cache hits", lambda job: job.cache_hits),
    "cache_misses": Quantity("Cache misses", lambda job: job.cache_misses),
}


@contextmanager
def predict(**guesses: Any) -> Iterator[None]:
    """Run the block, then set each guess beside what its jobs did. `...` stands for no guess.

    You can guess jobs, stages, tasks, shuffles, shuffled_records, cache_hits and cache_misses:

        with predict(stages=2, tasks=4):
            counts.collect()
    """
    if not guesses or not guesses.keys() <= QUANTITIES.keys():
        raise UsageMistake(f"predict() takes guesses such as stages=2. Choose from {', '.join(QUANTITIES)}.")
    with history.recording() as jobs, query_history.recording() as queries:
        yield
    for name, guess in guesses.items():
        label, actual = QUANTITIES[name].label, _measure(QUANTITIES[name], jobs)
        if queries and attach.chosen_engine() == "embedded":
            print(f"? {label}: unknown, since only real Spark runs DataFrames as Spark jobs.")
        elif actual is None:
            print(f"? {label}: unknown, since real Spark does not report it.")
        else:
            print(_verdict(label, guess, actual))


def reveal(guess: Any, actual: Any) -> None:
    """Set a guess beside a value, as in `reveal(guess=[1, 4], actual=squares.collect())`."""
    print(_verdict("The answer", guess, actual))


def _measure(quantity: Quantity, jobs: Sequence[JobRecord]) -> int | None:
    return total(quantity.of_job(job) for job in jobs if not job.label)


def _verdict(label: str, guess: Any, actual: Any) -> str:
    if guess is ...:
        return f"○ {label}: {show(actual)}. You made no prediction."
    if same(plain(guess), plain(actual)):
        return f"✓ {label}: {show(actual)}, as you predicted."
    return f"✗ {label}: {show(actual)}. You predicted {show(guess)}."

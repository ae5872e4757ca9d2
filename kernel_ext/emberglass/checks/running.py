"""Calls a student's function on inputs of the check's choosing, and keeps the record of its jobs."""

import dis
import inspect
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal
from weakref import WeakKeyDictionary

from emberglass.api.session import context_class, is_frame, is_rdd
from emberglass.checks.outcomes import CheckFailed, NotAttempted
from emberglass.notebook.cells import cells
from emberglass.views.wording import clip, count
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import query_history

Kind = Literal["RDD", "DataFrame", "value"]

_short = reprlib.Repr()
_short.maxlist = _short.maxdict = _short.maxset = 12
_short.maxstring = _short.maxother = 70
_descriptions: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
_on_run: ContextVar[Callable[["Run"], None] | None] = ContextVar("on_run", default=None)


@dataclass
class Run:
    """One call of a student's function."""

    given: list[str]  # each argument, in words
    returned: Any = field(repr=False)
    kind: Kind
    result: Any  # the records of an RDD, the rows of a DataFrame, or else what was returned
    own_jobs: list[JobRecord] = field(repr=False)  # those that the function itself ran
    jobs: list[JobRecord] = field(repr=False)  # those, and the one that fetched the result
    # The actions of the DataFrame queries that the function ran on the embedded engine, which are not jobs.
    own_queries: list[str] = field(repr=False)
    unused: list[str] = field(repr=False)  # parameters that the function's code never mentions


def show(value: object) -> str:
    return clip(_short.repr(value), 400)


def rdd(records: Iterable[Any], partitions: int = 2, by_key: bool = False) -> Any:
    """An RDD to give to `run`. A failed check quotes its records.

    With `by_key`, its pairs have been through `partitionBy` already, and are cached.
    """
    records = records if isinstance(records, range) else list(records)
    made = context_class().getOrCreate().parallelize(records, partitions)
    if by_key:
        made = made.partitionBy(partitions).cache()
        with cells.without_card():
            made.count()
    _descriptions[made] = f"an RDD of {show(records)} in {count(partitions, 'partition')}"
    return made


def dataframe(rows: Sequence[tuple[Any, ...]], schema: str) -> Any:
    """A DataFrame to give to `run`, with a schema such as "name string, age int"."""
    context_class()
    from pyspark.sql import SparkSession

    made = SparkSession.builder.getOrCreate().createDataFrame(list(rows), schema)
    _descriptions[made] = f"a DataFrame ({', '.join(made.columns)}) of {show(list(rows))}"
    return made


def run(function: Callable[..., Any], *arguments: Any) -> Run:
    """Call `function(*arguments)`. If it returns an RDD or a DataFrame, collect that too."""
    if function is ...:  # type: ignore[comparison-overlap]
        raise NotAttempted("Not attempted.")
    given = _describe(function, arguments)
    with history.recording() as recorded, query_history.recording() as queries:
        try:
            returned = function(*arguments)
        except AttributeError as error:
            if error.obj is not ...:
                raise
            raise CheckFailed(
                "Your code uses a `...` that has not been filled in.",
                "If it calls the function of an earlier exercise, finish that one first.",
            ) from None
        own_jobs = len(recorded)
        starts = [record.start for query in queries if (record := query_history.queries.get(query))]
        if returned is ...:
            raise NotAttempted("Not attempted: the function still returns `...`.")
        kind = _kind_of(returned)
        result = returned if kind == "value" else returned.collect()
    own, every = ([job for job in jobs if not job.label] for jobs in (recorded[:own_jobs], recorded))
    actions = [start.action for start in starts if not start.label]
    done = Run(given, returned, kind, result, own, every, actions, _unused(function))
    if on_run := _on_run.get():
        on_run(done)
    return done


@contextmanager
def card_of_first_run() -> Iterator[None]:
    """A check may try many inputs. The student's card shows the first, which is the simplest."""
    runs: list[Run] = []
    with ExitStack() as stack:

        def on_run(done: Run) -> None:
            runs.append(done)
            stack.enter_context(cells.without_card())

        stack.callback(_on_run.reset, _on_run.set(on_run))
        try:
            yield
        except CheckFailed as failure:
            if len(runs) > 1 and runs[0].jobs:
                failure.add_note("(The card shows the first of the check's tests. This was a later one.)")
            raise


def _kind_of(value: object) -> Kind:
    return "RDD" if is_rdd(value) else "DataFrame" if is_frame(value) else "value"


def _describe(function: Callable[..., Any], arguments: tuple[Any, ...]) -> list[str]:
    if not callable(function):
        raise CheckFailed(
            f"Expected a function, and got {show(function)}.", "Give its name, with no brackets."
        )
    try:
        named = inspect.signature(function).bind(*arguments).arguments
    except TypeError:
        raise CheckFailed(
            f"Your function should take {count(len(arguments), 'argument')}.",
            "Keep the `def` line as it was given.",
        ) from None
    return [f"{name} = {_in_words(value)}" for name, value in named.items()]


def _unused(function: Callable[..., Any]) -> list[str]:
    if not inspect.isfunction(function):
        return []
    code = function.__code__
    # From Python 3.13 one instruction may name two variables.
    operands = (each.argval for each in dis.get_instructions(code) if each.opcode not in dis.hasconst)
    named = {name for each in operands for name in (each if isinstance(each, tuple) else [each])}
    return [name for name in code.co_varnames[: code.co_argcount] if name not in named]


def _in_words(value: object) -> str:
    kind = _kind_of(value)
    if callable(value):
        return "a function"
    return show(value) if kind == "value" else _descriptions.get(value, f"<{kind}>")

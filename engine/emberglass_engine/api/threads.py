"""Threads that inherit the job group, tags and other local properties of the thread that starts them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from functools import wraps
from typing import Any

from pyspark.sql import SparkSession

from emberglass_engine.api import calls
from emberglass_engine.api.context import SparkContext
from emberglass_engine.errors import user_facing
from emberglass_engine.lineage.step import Call


def inheritable_thread_target(f: Any) -> Callable[..., Any]:
    """Wrap a function so that it runs with this thread's present properties, whichever thread calls it."""
    if isinstance(f, SparkSession):
        return inheritable_thread_target
    context = SparkContext._active_spark_context
    properties = dict(context._runner.properties.values) if context else {}

    @wraps(f)
    def inheriting(*args: Any, **kwargs: Any) -> Any:
        if context:
            context._runner.properties.values = dict(properties)
        return f(*args, **kwargs)

    return inheriting


class InheritableThread(threading.Thread):
    """A Thread whose jobs belong to the job group of the thread that starts it."""

    def __init__(self, target: Callable[..., Any], *args: Any, session: Any = None, **kwargs: Any) -> None:
        super().__init__(None, target, *args, **kwargs)

    def start(self) -> None:
        self.run = inheritable_thread_target(self.run)  # type: ignore[method-assign]
        super().start()


def one_ahead(job: Callable[[int], list[Any]], partitions: Sequence[int], call: Call) -> Iterator[list[Any]]:
    """Each partition's result. While the caller works on one, a thread runs the job for the next."""

    def run(partition: int, result: Future[list[Any]]) -> None:
        calls._current.call = call
        try:
            result.set_result(job(partition))
        except BaseException as error:
            result.set_exception(error)

    ahead: Future[list[Any]] | None = None
    for position, partition in enumerate(partitions, 1):
        records = user_facing(ahead.result)() if ahead else job(partition)
        if position < len(partitions):
            ahead = Future()
            InheritableThread(
                copy_context().run, args=(run, partitions[position], ahead), daemon=True
            ).start()
        yield records

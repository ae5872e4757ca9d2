"""What changes about sending functions to real Spark's workers, which may not have Emberglass."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from emberglass_engine.api.pickling import DriverOnly, largest_variable, pickle_functions
from emberglass_engine.lineage.step import Call
from emberglass_engine.shuffle import result_iterable
from emberglass_engine.worker import record_text

LOOK_PROPERTY = "emberglass.look"  # set on the tasks of a job that must leave no trace


@dataclass
class Closure:
    functions: Sequence[tuple[Call, Any]]
    size: int | None = None
    largest_variable: str | None = None


class _Measuring(threading.local):
    closure: Closure | None = None


_measuring = _Measuring()


@contextmanager
def measuring(functions: Sequence[tuple[Call, Any]]) -> Iterator[Closure]:
    """Round the making of a PythonRDD, which pickles the user's `functions`."""
    _measuring.closure = closure = Closure(functions)
    try:
        yield closure
    finally:
        _measuring.closure = None


def install(pyspark: Any) -> None:
    cloudpickle = pyspark.cloudpickle
    for module in (record_text, result_iterable):  # what %glom sends
        cloudpickle.register_pickle_by_value(module)
    cloudpickle.CloudPickler.dispatch_table[pyspark.Accumulator] = _accumulator_reducer()
    pyspark.RDD.__getnewargs__ = _refusal(
        "[RDD_TRANSFORM_ONLY_VALID_ON_DRIVER] An RDD cannot be used inside a task. "
        "Use a join, or collect() it first and broadcast the result."
    )
    pyspark.SparkContext.__getnewargs__ = _refusal(
        "[CONTEXT_ONLY_VALID_ON_DRIVER] The SparkContext cannot be used inside a task."
    )

    class MeasuringSerializer(pyspark.serializers.CloudPickleSerializer):  # type: ignore[misc]
        def dumps(self, command: Any) -> bytes:
            # Only the first: a large command is then pickled again, as a broadcast.
            closure, _measuring.closure = _measuring.closure, None
            if closure is None:
                return bytes(super().dumps(command))
            try:
                pickled: bytes = cloudpickle.dumps(command, pyspark.serializers.pickle_protocol)
            except Exception:
                pickle_functions(command, closure.functions)  # fails too, and names the variable
                raise
            closure.size = len(pickled)
            closure.largest_variable = largest_variable((each for _, each in closure.functions), pickled)
            return pickled

    vars(sys.modules[pyspark.RDD.__module__])["CloudPickleSerializer"] = MeasuringSerializer


def _refusal(message: str) -> Callable[[Any], NoReturn]:
    def refuse(_self: Any) -> NoReturn:
        raise DriverOnly(message)

    return refuse


def _accumulator_reducer() -> Any:
    # A nested function travels by value, so a worker imports nothing of ours for it.
    def restore(rebuild, arguments):  # type: ignore[no-untyped-def]
        from pyspark import TaskContext, accumulators

        accumulator, task = rebuild(*arguments), TaskContext.get()
        if task and task.getLocalProperty(LOOK_PROPERTY):
            accumulators._accumulatorRegistry.pop(accumulator.aid)  # so its updates are never sent
        return accumulator

    return lambda accumulator: (restore, accumulator.__reduce__())

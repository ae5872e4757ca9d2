"""Gives each of PySpark's RDDs a step, and notes which steps each JVM RDD stands for."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from emberglass_engine.apache import calls, context, pickling
from emberglass_engine.apache.steps import Noted
from emberglass_engine.api.calls import HasStep, new_call
from emberglass_engine.lineage.step import Step


def install(pyspark: Any) -> None:
    plain, pipelined = pyspark.RDD, sys.modules[pyspark.RDD.__module__].PipelinedRDD
    plain.__bases__ = (*plain.__bases__, HasStep)
    plain.__init__ = _noting_plain(plain.__init__)
    pipelined.__init__ = _noting_pipelined(pipelined.__init__)
    pipelined._jrdd = property(_noting_jvm_rdd(pipelined._jrdd.fget))


def _new_step() -> Step:
    step = Step(calls.current.call or new_call(calls.called_name("RDD")))
    step.internal = calls.current.call is not None
    return step


def _note(rdd: Any, rdd_id: int, noted: Noted) -> None:
    if (listener := context.listener) and listener.context is rdd.ctx:
        listener.translator.names.note(rdd_id, noted)


def _noting_plain(start: Callable[..., None]) -> Callable[..., None]:
    @wraps(start)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        start(self, *args, **kwargs)
        self._step = _new_step()
        _note(self, self._id, Noted((self._step,)))

    return __init__


def _noting_pipelined(start: Callable[..., None]) -> Callable[..., None]:
    @wraps(start)
    def __init__(self: Any, prev: Any, func: Any, *args: Any, **kwargs: Any) -> None:
        start(self, prev, func, *args, **kwargs)
        self._step = _new_step()
        fused = self.func is not func
        self._steps = (*(prev._steps if fused else ()), self._step)
        own = [(self._step.call, function) for function in calls.current.functions]
        self._functions = (*(prev._functions if fused else ()), *own)

    return __init__


def _noting_jvm_rdd(make: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def _jrdd(self: Any) -> Any:
        if self._jrdd_val is not None:
            return self._jrdd_val
        with pickling.measuring(self._functions) as closure:
            jvm_rdd = make(self)
        _note(self, jvm_rdd.id(), Noted(self._steps, closure.size, closure.largest_variable))
        return jvm_rdd

    return _jrdd

"""Gives the freshly imported pyspark-client the core that it lacks, under the names that PySpark has."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from emberglass_engine.shuffle.result_iterable import ResultIterable
from emberglass_engine.worker import state

_EXPORTS = {
    "rdd": ("RDD", "RDDBarrier"),
    "context": ("SparkContext",),
    "broadcast": ("Broadcast",),
    "files": ("SparkFiles",),
    "status": ("StatusTracker", "SparkJobInfo", "SparkStageInfo", "SparkExecutorInfo"),
}


def install(pyspark: Any) -> None:
    core = pyspark.core = sys.modules["pyspark.core"] = ModuleType("pyspark.core")
    core.__path__ = []
    for name, exports in _EXPORTS.items():
        module = import_module(f"emberglass_engine.api.{name}")
        for parent in (pyspark, core):
            sys.modules[f"{parent.__name__}.{name}"] = module
            setattr(parent, name, module)
        vars(pyspark).update({export: getattr(module, export) for export in exports})
    threads = import_module("emberglass_engine.api.threads")
    for name in ("InheritableThread", "inheritable_thread_target"):
        vars(pyspark)[name] = vars(pyspark.util)[name] = getattr(threads, name)
    vars(import_module("pyspark.resultiterable"))["ResultIterable"] = ResultIterable
    pyspark.TaskContext._taskContext = _RunningTask()
    import_module("emberglass_engine.sql").install(pyspark)


class _RunningTask:
    """Stands where PySpark keeps the running task's TaskContext. On the driver it reads as None."""

    def __get__(self, instance: object, owner: Any) -> Any:
        if state.task is None:
            return None
        spec = state.task.spec
        context = object.__new__(owner)
        context.__init__(
            stageId=spec.stage,
            partitionId=spec.partition,
            attemptNumber=spec.attempt,
            taskAttemptId=spec.id,
            localProperties=state.task.stage.properties,
            cpus=1,
            resources={},
        )
        return context

"""Break things on purpose, to watch Spark recover. The engine is imported only once it is running."""

from importlib import import_module
from typing import Any

from emberglass.api.session import check_rdd, context_class, running_context
from emberglass_engine.host import host


def kill_worker(worker: str | int | None = None) -> str:
    """Kill a worker, with its cached partitions and shuffle output, and return its name. A new one starts."""
    name: str = _faults().kill_worker(worker)
    return name


def drop_block(rdd: Any, partition: int) -> None:
    """Drop one cached partition of an RDD. The next job that needs it computes it again."""
    check_rdd(rdd)
    _faults().drop_block(rdd, partition)


def fail_task(partition: int, times: int = 1, last_stage: bool = False) -> None:
    """Make the next attempts at a partition fail: in the next stage to run, or in a job's last stage."""
    _faults(ahead=True).fail_task(partition, times, last_stage)


def crash_task(partition: int, times: int = 1, last_stage: bool = False) -> None:
    """As fail_task, but the task takes its worker down with it."""
    _faults(ahead=True).crash_task(partition, times, last_stage)


def slow_task(partition: int, seconds: float, last_stage: bool = False) -> None:
    """Make the next task for a partition a straggler."""
    _faults(ahead=True).slow_task(partition, seconds, last_stage)


def _faults(ahead: bool = False) -> Any:
    # Planning a fault may be a notebook's first use of Spark.
    if ahead and host.interactive:
        context_class().getOrCreate()
    running_context()
    return import_module("emberglass_engine.api.faults")

"""One engine, kept warm in its own process: it reads a workload's name, and answers with time and result."""

import hashlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from benchmarks.workload import Workload


def program_for(engine: str, workload: Workload) -> Callable[[], Any] | None:
    if engine == "plain":
        return workload.plain
    if engine == "dask":
        program = workload.dask
        return (lambda: program(_dask_bag())) if program else None
    if engine == "pysparkling":
        return (lambda: workload.spark(import_module(engine).Context())) if workload.sparkling else None
    return lambda: workload.spark(_session(engine) if workload.frames else _session(engine).sparkContext)


@cache
def _session(engine: str) -> Any:
    if engine == "emberglass":
        import_module(engine).activate()
    import cloudpickle

    # A student's functions are in a notebook, and so travel by value.
    for pickler in (cloudpickle, import_module("pyspark.cloudpickle")):
        for name, module in list(sys.modules.items()):
            if name.startswith("benchmarks."):
                pickler.register_pickle_by_value(module)
    builder = import_module("pyspark.sql").SparkSession.builder.master("local[2]")
    # As an informed user would set it: the default of 200 only slows PySpark down on two cores.
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
    return builder.config(map=settings).getOrCreate()


@cache
def _dask_bag() -> Any:
    from concurrent.futures import ProcessPoolExecutor

    # One pool for all runs, or Dask would pay for starting processes every time.
    import_module("dask").config.set(scheduler="processes", pool=ProcessPoolExecutor(2))
    return import_module("dask.bag")


def _time(program: Callable[[], Any]) -> tuple[float, str]:
    started = time.perf_counter()
    answer = program()
    return time.perf_counter() - started, hashlib.sha256(repr(answer).encode()).hexdigest()


def main(engine: str, suite: str) -> None:
    answers = open(os.dup(1), "w", buffering=1)  # noqa: SIM115
    os.dup2(2, 1)
    workloads = {each.name: each for each in import_module(f"benchmarks.{suite}").WORKLOADS}
    for line in sys.stdin:
        workload = workloads[line.strip()]
        program = program_for(engine, workload)
        assert program
        runs = [_time(program) for _ in range(workload.repeats)]
        print(json.dumps([statistics.median(seconds for seconds, _ in runs), runs[-1][1]]), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])

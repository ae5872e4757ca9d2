"""Starts, stops and describes Spark, on either engine."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from emberglass.activation import choose_engine, engine_for
from emberglass.tracebacks import UsageMistake
from emberglass_engine import attach
from emberglass_engine.attach import Engine
from emberglass_engine.events import WorkerAdded
from emberglass_engine.history import history
from emberglass_engine.host import host
from emberglass_engine.sql.query_history import query_history


class SessionInfo(NamedTuple):
    engine: str
    version: str
    master: str
    app_name: str
    workers: tuple[WorkerAdded, ...]
    cache_budget: int | None  # bytes per worker


class CachedInfo(NamedTuple):
    rdd_id: int
    name: str
    storage_level: str | None
    cached_partitions: int
    partitions: int | None
    memory_bytes: int
    disk_bytes: int


class CachedFrameInfo(NamedTuple):
    frame_id: int
    name: str
    storage_level: str
    partitions: int
    rows: int
    size: int  # bytes


# What host.conf held before the first configure(): the options of `emberglass lab` or `emberglass run`.
_launch_conf: dict[str, str] | None = None


def active_context() -> Any:
    """The running SparkContext, or None."""
    context_class = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    return context_class and context_class._active_spark_context


def running_context() -> Any:
    if context := active_context():
        return context
    raise UsageMistake("Spark is not running. It starts when you first use `sc` or `spark`.")


def context_class() -> Any:
    """From here on the engine is fixed, since this imports `pyspark`."""
    choose_engine()
    import pyspark

    return pyspark.SparkContext


def is_rdd(value: object) -> bool:
    rdd_class = getattr(sys.modules.get("pyspark"), "RDD", None)
    return rdd_class is not None and issubclass(type(value), rdd_class)


def is_frame(value: object) -> bool:
    frame_class = getattr(sys.modules.get("pyspark.sql"), "DataFrame", None)
    return frame_class is not None and issubclass(type(value), frame_class)


def check_rdd(value: object) -> None:
    if is_rdd(value):
        return
    advice = ""
    if isinstance(value, list):
        advice = " An action such as collect() returns a plain list: give the RDD before the action."
    elif is_frame(value):
        advice = " Its .rdd is one."
    raise UsageMistake(f"Expected an RDD, and got a value of type {type(value).__name__}.{advice}")


def configure(conf: Mapping[str, object], engine: Engine | None = None) -> None:
    """Set the defaults of the contexts that start from now on, in place of those of an earlier call."""
    global _launch_conf
    settings = {
        key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in conf.items()
    }
    choose_engine(engine_for(engine, settings.get("spark.master")))
    if _launch_conf is None:
        _launch_conf = dict(host.conf)
    host.conf = _launch_conf | settings


def start(
    master: str | None = None, engine: Engine | None = None, conf: Mapping[str, object] | None = None
) -> Any:
    """Start Spark and return its SparkContext. A master or settings replace the one that is running."""
    settings = dict(conf or {}) | ({"spark.master": master} if master else {})
    if not settings:
        choose_engine(engine)
        return context_class().getOrCreate()
    earlier = dict(host.conf)
    configure(settings, engine)
    try:
        if not host.interactive:  # a notebook's new context replaces the old by itself, and says so
            stop()
        return context_class()()
    except Exception:
        host.conf = earlier
        raise


def stop() -> None:
    """Stop Spark, if it is running. Its cached data goes with it."""
    if context := active_context():
        context.stop()


def cancel() -> None:
    """Cancel every running job. Call it from another thread than the one that waits for the job."""
    running_context().cancelAllJobs()


def info() -> SessionInfo | None:
    """The running context and its workers, or None."""
    started = history.context
    if not started:
        return None
    version, workers = sys.modules["pyspark"].__version__, tuple(history.workers.values())
    return SessionInfo(
        attach.chosen_engine(), version, started.master, started.app_name, workers, started.cache_budget
    )


def cached() -> list[CachedInfo]:
    """The RDDs that have partitions in the cache now."""
    found = []
    for rdd_id, rdd in list(history.cached.items()):
        step, blocks = rdd.step, list(rdd.blocks.values())
        found.append(
            CachedInfo(
                rdd_id,
                (step.variable or f"{step.operation}(…)") if step else f"RDD {rdd_id}",
                step.storage_level if step else None,
                len(blocks),
                step.partitions if step else None,
                sum(block.memory_bytes for block in blocks),
                sum(block.disk_bytes for block in blocks),
            )
        )
    return found


def cached_frames() -> list[CachedFrameInfo]:
    """The DataFrames in the embedded engine's cache. Real Spark keeps each as an RDD: see cached()."""
    found = []
    for frame in list(query_history.cached.values()):
        site, rows = frame.site, frame.partition_rows
        unnamed = f"{host.file_label(site.file)}, line {site.line}" if site else f"DataFrame {frame.id}"
        name = frame.name or unnamed
        found.append(CachedFrameInfo(frame.id, name, frame.storage_level, len(rows), sum(rows), frame.size))
    return found

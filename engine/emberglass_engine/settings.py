"""The few of Spark's many settings that mean something here. All others are accepted and ignored."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from pyspark.errors import PySparkValueError

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.host import host
from emberglass_engine.masters import is_cluster

MAX_WORKERS = 128
_LOCAL = re.compile(r"local(?:\[\s*(\d+|\*)\s*(?:,\s*(\d+)\s*)?\])?")
_SIZE = re.compile(r"(\d+)\s*([kmgtp]?)(i?b)?")


class Settings(NamedTuple):
    workers: int
    max_failures: int  # how often a task's own code may fail before its job does
    parallelism: int
    worker_memory: int
    cache_budget: int
    max_result_size: int
    local_dir: str | None
    environment: dict[str, str]


def read_settings(conf: Mapping[str, str]) -> Settings:
    workers, max_failures = _parse_master(conf["spark.master"])
    memory = _size(conf, "spark.executor.memory", "1g")
    prefix = "spark.executorEnv."
    parallelism = conf.get("spark.default.parallelism", str(workers))
    if not parallelism.isdecimal() or int(parallelism) < 1:
        raise PySparkValueError(f"spark.default.parallelism must be 1 or more, not {parallelism!r}.")
    if conf.get("spark.eventLog.enabled", "").lower() == "true":
        host.notice("Only real Spark writes an event log. Here, emberglass.save_html() saves jobs as a page.")
    return Settings(
        workers,
        max_failures,
        int(parallelism),
        worker_memory=memory,
        cache_budget=memory // 2,
        max_result_size=_size(conf, "spark.driver.maxResultSize", "1g"),
        local_dir=conf.get("spark.local.dir", "").partition(",")[0] or None,
        environment={key.removeprefix(prefix): text for key, text in conf.items() if key.startswith(prefix)},
    )


def _parse_master(master: str) -> tuple[int, int]:
    if is_cluster(master):
        raise needs_real_spark(f"The cluster master {master!r}")
    match = _LOCAL.fullmatch(master)
    if not match:
        raise PySparkValueError(f"{master!r} is not a master. Use 'local', 'local[4]' or 'local[*]'.")
    workers = min(_usable_cores(), MAX_WORKERS) if match[1] == "*" else int(match[1] or 1)
    if not 1 <= workers <= MAX_WORKERS:
        raise PySparkValueError(f"{master!r} asks for {workers} worker processes; use 1 to {MAX_WORKERS}.")
    return workers, max(int(match[2] or 1), 1)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _size(conf: Mapping[str, str], key: str, default: str) -> int:
    """In bytes. For Spark's memory settings a bare number is in MiB; for the others, in bytes."""
    match = _SIZE.fullmatch(conf.get(key, default).strip().lower())
    if not match:
        raise PySparkValueError(f"{key} must be a size such as '512m' or '2g', not {conf[key]!r}.")
    unit = match[2] or ("m" if key.endswith("memory") and not match[3] else " ")
    return int(match[1]) << 10 * " kmgtp".index(unit)

"""Leaves out the lines of real Spark's log that would only alarm a beginner. All others are kept."""

import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, BinaryIO

# What a healthy JVM says as it starts, before any setting of ours can reach its logger.
_START_UP = re.compile(
    rb"WARNING: Using incubator modules"
    rb"|Using Spark's default log4j profile"
    rb"|Setting default log level to"
    rb"|To adjust logging level use"
    rb"|.* WARN NativeCodeLoader: Unable to load native-hadoop library"
    rb"|.* WARN Utils: Service 'SparkUI' could not bind on port \d+\. Attempting"
    rb"|netlib-\w+: JNI_OnLoad: dlopen"
)
# Between them these log a failed task's whole stack three times. The error and the card report it.
_REPEATERS = (
    "org.apache.spark.executor.Executor",
    "org.apache.spark.scheduler.TaskSetManager",
    "org.apache.spark.storage.BlockManager",
    "org.apache.spark.util.Utils",
    "org.apache.spark.internal.io.SparkHadoopWriter",
    "org.apache.spark.sql.execution.datasources.FileFormatWriter",
)
_PYTHON_REPEATERS = ("DataFrameQueryContextLogger", "SQLQueryContextLogger")


@contextmanager
def stderr_without_start_up() -> Iterator[BinaryIO]:
    """A pipe to give a new JVM as its standard error. What is worth reading goes on to ours."""
    reading, writing = os.pipe()
    threading.Thread(target=_relay, args=[reading], name="emberglass-jvm-log", daemon=True).start()
    with open(writing, "wb") as pipe:
        yield pipe


def _relay(descriptor: int) -> None:
    # Not sys.stderr, which a kernel ties to the cell that started this thread.
    with open(descriptor, "rb") as pipe, open(2, "wb", closefd=False) as stderr:
        for line in _lines(pipe):
            if not _START_UP.match(line):
                stderr.write(line)
                stderr.flush()


def _lines(pipe: BufferedReader) -> Iterator[bytes]:
    """A progress bar's lines end in a carriage return, and must not wait for a newline."""
    pending = bytearray()
    while chunk := pipe.read1():
        for piece in chunk.splitlines(keepends=True):
            pending += piece
            if piece.endswith((b"\r", b"\n")):
                yield bytes(pending)
                pending.clear()
    yield bytes(pending)


def silence_repeaters(jvm: Any) -> None:
    log4j = jvm.org.apache.logging.log4j
    for name in _REPEATERS:
        log4j.core.config.Configurator.setLevel(name, log4j.Level.FATAL)
    for name in _PYTHON_REPEATERS if hasattr(sys.modules.get("pyspark.logger"), "PySparkLogger") else ():
        sys.modules["pyspark.logger"].PySparkLogger.getLogger(name).disabled = True
    for logger in (logging.getLogger(), logging.getLogger("py4j.clientserver")):
        logger.addFilter(_is_not_an_interrupt)


def _is_not_an_interrupt(record: logging.LogRecord) -> bool:
    """py4j logs an interrupt, and also a failure to tell Java of it, if Java has hung up first."""
    error = record.exc_info[1] if record.exc_info else None
    return not (error and any(isinstance(each, KeyboardInterrupt) for each in (error, error.__context__)))

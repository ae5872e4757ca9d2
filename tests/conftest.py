import importlib.metadata
import os
import shutil

import pytest

from emberglass_engine import attach

attach.activate("embedded")


def missing_for(marker):
    if marker == "browser":
        return None if shutil.which("chromium") else "Chromium is not on PATH"
    if not shutil.which("java"):
        return "Java is not on PATH"
    if not any(importlib.metadata.distributions(name="pyspark")):
        return "real PySpark is not installed: uv sync --group judge"
    return None


def pytest_runtest_setup(item):
    for marker in ("browser", "spark"):
        if item.get_closest_marker(marker) and (reason := missing_for(marker)):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture
def new_context():
    """Start a context of the test's own: new_context("local[3]", {"spark.executor.memory": "64m"})."""
    from pyspark import SparkConf, SparkContext

    def stop():
        if SparkContext._active_spark_context:
            SparkContext._active_spark_context.stop()

    def start(master="local[2]", conf=None):
        stop()
        return SparkContext(master, "test", conf=SparkConf().setAll((conf or {}).items()))

    yield start
    stop()


@pytest.fixture
def sc():
    """A local[2] context that tests share. One that changes or breaks it uses new_context."""
    from pyspark import SparkContext

    active = SparkContext._active_spark_context
    if active and active.appName == "shared":
        return active
    if active:
        active.stop()
    return SparkContext("local[2]", "shared")

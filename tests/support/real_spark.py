"""What the tests of real Spark share: each PySpark version's environment, and a standalone cluster."""

import importlib.metadata
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from support import waiting

# A folder made by `uv pip install --target FOLDER 'pyspark==3.5.*'`.
PYSPARK35_VARIABLE = "EMBERGLASS_TEST_PYSPARK35"
# These JVMs live for a minute, so the optimising compiler costs more than it gains.
FRUGAL_JVM = {"JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def environment_for(version):
    if version != "3.5":
        return FRUGAL_JVM
    if not (folder := os.environ.get(PYSPARK35_VARIABLE)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{PYSPARK35_VARIABLE} is not set")
    return FRUGAL_JVM | {"PYTHONPATH": folder}


wait_until = partial(waiting.wait_until, seconds=200)


@contextmanager
def standalone_cluster(folder, workers=2):
    """A master and its workers on loopback, from the pyspark package. Gives the master's URL."""
    home = importlib.metadata.distribution("pyspark").locate_file("pyspark")
    environment = os.environ | FRUGAL_JVM | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    environment["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"
    environment["SPARK_LOCAL_DIRS"] = str(folder)

    with ExitStack() as stack:

        def start(name, main_class, *options):
            log = folder / f"{name}.log"
            command = [
                home / "bin/spark-class",
                f"org.apache.spark.deploy.{main_class}",
                "--host",
                "127.0.0.1",
            ]
            with log.open("w") as output:
                process = subprocess.Popen(
                    [*command, "--port", "0", "--webui-port", "0", *options],
                    env=environment,
                    cwd=folder,
                    stdout=output,
                    stderr=output,
                )
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return log

        log = start("master", "master.Master")
        url = wait_until(lambda: re.search(r"spark://127\.0\.0\.1:\d+", log.read_text()))[0]
        for index in range(workers):
            start(
                f"worker{index}", "worker.Worker", "-c", "1", "-m", "600m", "-d", folder / f"work{index}", url
            )
        yield url

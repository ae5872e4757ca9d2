"""From a new process to the first result."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.race import ENVIRONMENT, median_ratio

_START = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
"""
PROGRAMS = {
    "first RDD result": "spark.sparkContext.parallelize(range(20)).map(lambda x: x + 1).sum()",
    "first DataFrame result": "spark.range(21).groupBy().sum().first()[0]",
}


def _seconds_to_answer(command: list[str], folder: Path) -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=folder, env=ENVIRONMENT
    ) as process:
        assert process.stdout
        answer, seconds = process.stdout.readline(), time.perf_counter() - started
    if answer.strip() != b"210":
        raise SystemExit(f"{command} answered {answer!r}.")
    return seconds


def measure(folder: Path, rounds: int) -> None:
    print("\n| startup | emberglass, ms | pyspark, times ours |\n|---|--:|--:|")
    for name, program in PROGRAMS.items():
        (folder / "first.py").write_text(f"{_START}print({program}, flush=True)")
        ours, theirs = [], []
        for _ in range(1 + rounds):
            ours.append(_seconds_to_answer([sys.executable, "-m", "emberglass", "run", "first.py"], folder))
            theirs.append(_seconds_to_answer([sys.executable, "first.py"], folder))
        del ours[0], theirs[0]  # which compiled the modules
        print(
            f"| {name} | {statistics.median(ours) * 1000:.0f} | {median_ratio(theirs, ours):.1f} |",
            flush=True,
        )

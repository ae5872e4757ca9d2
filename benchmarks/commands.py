"""Each `emberglass` command from start to exit, on a small input and on ten times as much."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import zstandard

from benchmarks.race import ENVIRONMENT, median_ratio
from emberglass.course import datasets, install_course
from emberglass.course.lessons import lessons

EMBERGLASS = (sys.executable, "-m", "emberglass")
# A case gets no further round once it has taken this long, which keeps the suite to three minutes.
ENOUGH_SECONDS = 5

_RECORDED_LOG = Path(__file__).parent.parent / "tests/apache/logs/spark-4.jsonl.zstd"
_IDS = {"Job ID", "Stage ID", "Stage IDs", "Task ID", "RDD ID", "Parent IDs"}
_START = """\
from operator import add
from pyspark import SparkConf, SparkContext
sc = SparkContext("local[2]", conf=SparkConf().set("spark.ui.enabled", "false"))
"""
_WORD_COUNT = f"""{_START}
pairs = sc.textFile("words.txt").flatMap(str.split).map(lambda word: (word, 1))
print(pairs.reduceByKey(add).values().sum())
"""
_LAB_OPTIONS = (
    "--no-browser",
    "--port=0",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)

Timer = Callable[[], float]
# What is run, our timer, and perhaps that of plain Python with real PySpark.
Case = tuple[str, Timer] | tuple[str, Timer, Timer]


def _seconds(folder: Path, expected: str, *command: str) -> float:
    """A time counts only if the command succeeded, and printed what it should."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, encoding="utf-8")
    seconds = time.perf_counter() - started
    if done.returncode or expected not in done.stdout:
        raise SystemExit(f"{' '.join(command)} did not print {expected!r}:\n{done.stdout}{done.stderr}")
    return seconds


def _timer(folder: Path, expected: str, *words: str) -> Timer:
    return partial(_seconds, folder, expected, *EMBERGLASS, *words)


def _seconds_until_lab_listens(folder: Path) -> float:
    shutil.rmtree(folder / "new", ignore_errors=True)
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    environment = ENVIRONMENT | {name: os.path.join(folder, name) for name in homes}
    command = [*EMBERGLASS, "lab", "new", *_LAB_OPTIONS]
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as server:
        assert server.stderr
        listens = any(b"is running at" in line for line in server.stderr)
        seconds = time.perf_counter() - started
        server.terminate()
        server.communicate()
    if not listens:
        raise SystemExit("emberglass lab did not start.")
    return seconds


def _without_input(folder: Path) -> Iterator[Case]:
    install_course(folder)
    yield "--help", _timer(folder, "COMMAND", "--help")
    yield "doctor", _timer(folder, "Everything works.", "doctor")
    yield "doctor --engine spark", _timer(folder, "ok    Real Spark", "doctor", "--engine=spark")
    yield "lab, until it listens", partial(_seconds_until_lab_listens, folder)
    yield "restore", _timer(folder, "is fresh", "restore", "3")


def _run(folder: Path, scale: int) -> Case:
    lines = datasets.logbook() * 25 * scale
    (folder / "words.txt").write_text("\n".join(lines))
    (folder / "count.py").write_text(_WORD_COUNT)
    answer = f"{sum(len(line.split()) for line in lines)}\n"
    return (
        f"run, a word count of {len(lines):,} lines",
        _timer(folder, answer, "run", "count.py"),
        partial(_seconds, folder, answer, sys.executable, "count.py"),
    )


def _grade(folder: Path, scale: int) -> Case:
    students = 3 * scale
    for student in range(students):
        shutil.copyfile(lessons()[3].solution, folder / f"{student}.ipynb")
    timer = _timer(folder, "Wrote the grades", "grade", ".", "--force")

    def with_full_marks() -> float:
        seconds = timer()
        if (folder / "grades.csv").read_text("utf-8").count(",4,4,") != students:
            raise SystemExit("A solved notebook did not get full marks.")
        return seconds

    return f"grade, {students} notebooks of lesson 3", with_full_marks


def _replay(folder: Path, scale: int) -> Case:
    """The log is a recorded one, with its first job (two stages, five tasks) repeated."""
    events = list(map(json.loads, zstandard.decompress(_RECORDED_LOG.read_bytes()).splitlines()))
    kinds = [event["Event"] for event in events]
    start, end = kinds.index("SparkListenerJobStart"), kinds.index("SparkListenerJobEnd") + 1
    jobs = 200 * scale
    repeated = (_renumbered(event, 10 * job) for job in range(jobs) for event in events[start:end])
    (folder / "log").write_text("\n".join(map(json.dumps, [*events[:start], *repeated, events[-1]])))
    return f"replay, {jobs:,} jobs", _timer(folder, f"Saved {jobs:,} jobs", "replay", "log", "--no-browser")


def _renumbered(value: Any, offset: int, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _renumbered(each, offset, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_renumbered(each, offset, key) for each in value]
    return value + offset if key in _IDS else value


def _verify(folder: Path, scale: int) -> Case:
    jobs = 5 * scale
    statements = (f"print(sc.parallelize(range({job})).map(abs).sum())\n" for job in range(jobs))
    (folder / "job.py").write_text(_START + "".join(statements))
    return f"verify, a script of {jobs} jobs", _timer(folder, "The engines agree on all", "verify", "job.py")


def _cases(folder: Path) -> Iterator[Case]:
    yield from _without_input(folder)
    for prepare in (_run, _grade, _replay, _verify):
        for scale in (1, 10):
            (own := folder / f"{prepare.__name__}{scale}").mkdir()
            yield prepare(own, scale)


def measure(folder: Path, rounds: int) -> None:
    _timer(folder, "Everything works.", "doctor")()  # which compiles most of the modules
    print("\n| commands | emberglass, s | runs | pyspark, times ours |\n|---|--:|--:|--:|")
    for name, *timers in _cases(folder):
        turns: list[list[float]] = []
        while len(turns) < rounds and sum(map(sum, turns)) < ENOUGH_SECONDS:
            turns.append([timer() for timer in timers])
        ours, *theirs = map(list, zip(*turns, strict=True))
        ratio = f"{median_ratio(theirs[0], ours):.1f}" if theirs else ""
        print(f"| {name} | {statistics.median(ours):.2f} | {len(ours)} | {ratio} |", flush=True)

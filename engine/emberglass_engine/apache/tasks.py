"""Reads how a task ended, and what it measured, from Spark's event."""

import re
from typing import NamedTuple

from emberglass_engine.apache.lineage import Json
from emberglass_engine.events import CacheAccess, ShuffleWrite, TaskMetrics, TaskOutcome

_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'^ +File "(.+)", line (\d+), in (.+)$', re.MULTILINE)
# What Spark appends to a worker's traceback.
_AFTER_TRACEBACK = re.compile(r"\n\s*(SQLSTATE: |JVM stacktrace:|Driver stacktrace:)|\n\tat ")
_TASK_PREAMBLE = re.compile(r"\AJob aborted .*? most recent failure: .*? executor \S+\): ([a-z]\w*\.)*")
_OUTCOMES: dict[str, TaskOutcome] = {
    "Success": "succeeded",
    "FetchFailed": "fetch_failed",
    "ExecutorLostFailure": "lost",
    "TaskResultLost": "lost",
    "TaskKilled": "killed",
    "TaskCommitDenied": "killed",
}
_LONGEST_ERROR = 2000


class PythonFailure(NamedTuple):
    exception: str  # "ZeroDivisionError: division by zero"
    frames: list[tuple[str, int, str]]  # file, line and function, outermost first


def python_failure(text: str) -> PythonFailure | None:
    """The Python worker's traceback inside one of Spark's messages, if there is one."""
    if _TRACEBACK not in text:
        return None
    traceback = _AFTER_TRACEBACK.split(text.partition(_TRACEBACK)[2])[0].rpartition(_TRACEBACK)[2]
    lines = traceback.strip("\n").splitlines()
    start = next((index for index, line in enumerate(lines) if not line.startswith(" ")), len(lines))
    frames = [(file, int(line), name) for file, line, name in _FRAME.findall("\n".join(lines[:start]))]
    exception = re.sub(r"^[\w.]+\.(?=\w+(:|$))", "", "\n".join(lines[start:]).strip())
    return PythonFailure(exception[:_LONGEST_ERROR], frames)


def short_error(text: str) -> str:
    """One line, for a record."""
    failure = python_failure(text)
    return (failure.exception if failure else without_stack(text)).partition("\n")[0]


def without_stack(text: str) -> str:
    return _TASK_PREAMBLE.sub("", _AFTER_TRACEBACK.split(text)[0]).strip()[:_LONGEST_ERROR]


def read_outcome(reason: Json) -> tuple[TaskOutcome, str | None]:
    outcome = _OUTCOMES.get(reason["Reason"], "failed")
    if reason["Reason"] == "ExceptionFailure":
        name = reason["Class Name"].rpartition(".")[2]
        return outcome, short_error(f"{name}: {reason.get('Description') or ''}")
    detail = reason.get("Loss Reason") or reason.get("Kill Reason") or reason.get("Message")
    return outcome, short_error(detail) if detail else None


def read_metrics(event: Json, python: bool, rows: bool, cache: tuple[CacheAccess, ...]) -> TaskMetrics:
    """With `python`, part of the work ran in a Python process, whose CPU time Spark does not see.

    Without `rows`, what Spark counts as shuffled records are batches of pickled ones.
    """
    metrics = event["Task Metrics"]
    read, written = metrics["Shuffle Read Metrics"], metrics["Shuffle Write Metrics"]
    startup = metrics["Executor Deserialize Time"] / 1e3
    write = None
    if event["Task Type"] == "ShuffleMapTask":
        records = written["Shuffle Records Written"] if rows else None
        write = ShuffleWrite(None, records, written["Shuffle Bytes Written"], None, None)
    return TaskMetrics(
        run_seconds=startup + (metrics["Executor Run Time"] + metrics["Result Serialization Time"]) / 1e3,
        startup_seconds=startup,
        shuffle_read_seconds=read["Fetch Wait Time"] / 1e3,
        shuffle_write_seconds=written["Shuffle Write Time"] / 1e9,
        cpu_seconds=None
        if python
        else (metrics["Executor CPU Time"] + metrics["Executor Deserialize CPU Time"]) / 1e9,
        result_bytes=metrics["Result Size"],
        spilled_bytes=metrics["Disk Bytes Spilled"],
        shuffle_read_bytes=read["Local Bytes Read"] + read["Remote Bytes Read"],
        shuffle_write=write,
        cache=cache,
    )

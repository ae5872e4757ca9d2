"""Shortens real Spark's errors. Each keeps its class, so that a program's `except` still catches it."""

import re
import sys
from contextlib import suppress
from functools import cache, partial
from subprocess import TimeoutExpired
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException, PySparkRuntimeError, PythonException

from emberglass_engine.apache.tasks import PythonFailure, python_failure, without_stack
from emberglass_engine.api.failures import job_error
from emberglass_engine.errors import _KEEP_FRAMES, clip, shorten
from emberglass_engine.events import StepInfo
from emberglass_engine.history import history
from emberglass_engine.lineage.step import Call
from emberglass_engine.record import StageRecord
from emberglass_engine.scheduler.job import JobFailure
from emberglass_engine.worker.protocol import Failure, Frame

_PLUMBING = re.compile(r"[/\\](pyspark|emberglass_engine)[/\\]|contextlib\.py$")
_MAX_LINES = 8
# For an exception that came from PySpark's own code, on the user's record or function.
_ADVICE = {
    "unpack": "This operation needs (key, value) pairs. Make pairs first, as with .map(lambda x: (x, 1))",
    "unhashable": "A key must be hashable, so it cannot be or hold a list, set or dict. Use a tuple.",
    "positional argument": "The function is called with another number of arguments than it takes.",
    "No module named": "Workers import for themselves. Install it on them, or sc.addPyFile() it.",
}


def explain(error: BaseException, call: Call | None, receiver: Any) -> Exception | None:
    """Shorten the error of a call in place, or return a clearer one to raise in its stead."""
    if _KEEP_FRAMES:
        return None
    if reason := _why_spark_is_gone(error, receiver):
        gone = PySparkRuntimeError(reason)
        shorten(gone)
        return gone
    if isinstance(error, Py4JJavaError | PySparkException):
        text = str(error)
        if (failure := python_failure(text)) and not hasattr(error, "spark_message"):
            _retell(error, PythonException, "PythonException", _task_error(failure, call), text)
        elif isinstance(error, Py4JJavaError) and not hasattr(error, "spark_message"):
            _retell(error, PySparkException, *_java_error(error.java_exception), text)
    shorten(error)
    if isinstance(error, PySparkException):
        *place, message = error._render_traceback_()  # type: ignore[attr-defined]
        # Spark ends many messages with the whole plan.
        brief = re.split(r"( SQLSTATE: \w+)?;\n", message)[0].strip()
        error._render_traceback_ = partial(list, [*place, brief])  # type: ignore[attr-defined]
    return None


def _why_spark_is_gone(error: BaseException, receiver: Any) -> str | None:
    if isinstance(error, AttributeError | AssertionError | Py4JError) and _is_stopped(receiver):
        return "This SparkContext has been stopped. Start a new one, and make its RDDs and DataFrames again."
    jvm = getattr(sys.modules["pyspark"].SparkContext._gateway, "proc", None)
    if jvm and isinstance(error, ConnectionError | Py4JError) and not isinstance(error, Py4JJavaError):
        with suppress(TimeoutExpired):  # it closes its connections a moment before it ends
            return (
                f"Spark's JVM has ended with status {jvm.wait(1)}, most likely for lack of memory. "
                "Restart Python (in a notebook, the kernel)."
            )
    return None


def _is_stopped(receiver: Any) -> bool:
    fields = getattr(receiver, "__dict__", {})
    owner = fields.get("ctx") or fields.get("_sc") or receiver
    return getattr(owner, "__dict__", {}).get("_jsc", True) is None


def _retell(error: Exception, kind: type[PySparkException], name: str, message: str, original: str) -> None:
    if not isinstance(error, PySparkException):
        PySparkException.__init__(error, message)  # type: ignore[arg-type]
    bases: tuple[type, ...] = (type(error),) if isinstance(error, kind) else (type(error), kind)
    error.__class__ = _short_class(name, bases)
    vars(error).update(short_message=message, spark_message=original)
    error.__traceback__ = None


@cache
def _short_class(name: str, bases: tuple[type, ...]) -> type:
    members = {"__str__": lambda self: self.short_message, "__module__": "pyspark.errors"}
    return type(name, bases, members)


def _java_error(exception: Any) -> tuple[str, str]:
    """The name and message of the exception and of its root cause."""
    name, messages = exception.getClass().getSimpleName(), [without_stack(exception.getMessage() or "")]
    cause = exception
    while (deeper := cause.getCause()) is not None:
        cause = deeper
    if (root := without_stack(cause.getMessage() or "")) not in messages[0]:
        messages.append(f"Caused by {cause.getClass().getSimpleName()}: {root}")
    return name, "\n".join(clip(line, 400) for text in messages for line in text.splitlines()[:_MAX_LINES])


def _task_error(python: PythonFailure, call: Call | None) -> str:
    frames = tuple(Frame(*frame) for frame in python.frames if not _PLUMBING.search(frame[0]))
    advice = next((text for sign, text in _ADVICE.items() if sign in python.exception), None)
    failure = Failure(
        "error",
        python.exception,
        frames,
        advice=advice if not frames or "No module" in python.exception else None,
    )
    for job in reversed(history.jobs):
        for stage in job.stages if call and job.call == call.id else ():
            if failed := [task for task in stage.tasks if task.status == "failed"]:
                last = max(failed, key=lambda task: task.attempt)
                step = _step_at(stage, frames)
                failure = failure._replace(step=step.id if step else None)
                report = JobFailure("task_failed", "", stage.info, last.partition, last.attempt + 1, failure)
                return str(job_error(report, 0))
    # No task is on record, as when a stream's query failed.
    lines = str(job_error(JobFailure("task_failed", failure=failure), 0)).splitlines()
    return "\n".join(line for line in lines if not line.startswith("The task on partition"))


def _step_at(stage: StageRecord, frames: tuple[Frame, ...]) -> StepInfo | None:
    """The step that was given the function which failed, if that is the only lambda on its line."""
    for step in stage.info.steps if frames and frames[0].function == "<lambda>" else ():
        code = step.site.code if step.site and step.site[:2] == frames[0][:2] else ""
        if code.count("lambda") == 1 and f".{step.operation}(lambda" in code:
            return step
    return None

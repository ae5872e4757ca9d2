"""Puts a failed job into the user's words: their line, their record, and what to try."""

from pyspark.errors import PySparkException

from emberglass_engine.api.java_errors import JavaError, PythonException
from emberglass_engine.callsite import site_at
from emberglass_engine.errors import clip, where
from emberglass_engine.events import StepInfo
from emberglass_engine.scheduler.job import JobFailure
from emberglass_engine.worker.protocol import Failure
from emberglass_engine.worker.task import result_too_large

_MAX_FRAMES = 3
_MAX_MESSAGE_LINES = 5


class SparkException(JavaError):
    """A job was cancelled, or ended for a reason other than an exception in a task."""


class PathError(JavaError):
    """An input is not there, or an output cannot be made."""


def job_error(failed: JobFailure, max_result_size: int) -> PySparkException:
    if failed.failure:
        return PythonException("\n".join(_task_error(failed, failed.failure)))
    if failed.reason == "worker_died":
        return SparkException(
            f"{_place(failed, None)} killed its worker {failed.attempts} times, so the job was stopped.\n"
            f"The last worker {failed.detail}. The usual causes are running out of memory, "
            "a crash in native code, and os._exit()."
        )
    if failed.reason == "result_too_large":
        return SparkException(result_too_large(max_result_size))
    if failed.reason == "cancelled":
        return SparkException(f"The job was cancelled {failed.detail}.")
    if failed.reason == "accumulator":
        return SparkException(f"The job's accumulators are not right: {failed.detail}")
    return SparkException(f"The engine cannot go on: {failed.detail}. Stop the context and start a new one.")


def _task_error(failed: JobFailure, failure: Failure) -> list[str]:
    steps = failed.stage.steps if failed.stage else ()
    step = next((step for step in (*steps, failed.next_step) if step and step.id == failure.step), None)
    lines = [clip(line, 400) for line in failure.exception.splitlines()[:_MAX_MESSAGE_LINES]]
    times = f", {failed.attempts} times" if failed.attempts > 1 else ""
    lines.append(f"{_place(failed, step)} failed{times}.")
    if failure.record is not None:
        lines.append(f"  The record: {' '.join(failure.record.splitlines())}")
    # The outermost frame is the user's function, and the innermost is where it went wrong.
    frames = failure.frames
    frames = frames if len(frames) <= _MAX_FRAMES else (*frames[: _MAX_FRAMES - 1], frames[-1])
    sites = [(site_at(frame.file, frame.line), frame.function) for frame in frames]
    if step and step.site and all(site != step.site for site, _ in sites):
        sites.insert(0, (step.site, "<lambda>"))
    for site, function in sites:
        lines.append(f"  {where(site)}{'' if function.startswith('<') else f', in {function}'}:")
        lines += [f"    {clip(site.code)}"] if site.code else []
    return [*lines, failure.advice] if failure.advice else lines


def _place(failed: JobFailure, step: StepInfo | None) -> str:
    stage = f" of stage {failed.stage.id}" if failed.stage else ""
    return f"{f'{step.operation}()' if step else 'The task'} on partition {failed.partition}{stage}"

"""The Replay view: the moments of a finished job, which the browser plays over its DAG and timeline."""

from collections.abc import Iterator

from . import canvas
from .dag import SKIP_REASONS
from .run import Run, Stage
from .scene import View
from .timeline import OUTCOMES, worker_name
from .totals import has_failed, title_of
from .wording import count, duration, upper_first

MAX_MOMENTS = 120
NARRATED_TASKS = 48  # past this many, a stage is told in a few steps and not task by task

Moment = tuple[float, str]


def replay_view(run: Run) -> View | None:
    if run.job.status == "running" or not run.tasks:
        return None
    moments = [moment for stage in run.stages for moment in _stage_moments(run, stage)]
    for loss in run.job.lost_workers:
        words = f"{upper_first(worker_name(loss.worker))} is lost, and its share of the results with it."
        moments.append((run.since_start(loss.time), words))
    moments.sort(key=lambda moment: moment[0])
    moments = [moments[part.start] for part in canvas.ranges(len(moments), MAX_MOMENTS)]
    action = f"`{title_of(run.job)}`"
    ending = {"succeeded": f"The driver has the result of {action}", "failed": "The job fails"}
    moments = [
        (0.0, f"{action} starts job {run.job.id}. The driver plans {count(len(run.stages), 'stage')}."),
        *moments,
        (run.seconds, f"{ending.get(run.job.status, 'The job is cancelled')} after {duration(run.seconds)}."),
    ]
    return {
        "id": "replay",
        "title": "Replay",
        "blocks": [
            {
                "kind": "replay",
                "views": ["dag", "timeline"],
                "moments": [(round(t, 6), m) for t, m in moments],
            }
        ],
        "caption": "This is the recorded run, one event at a time. Nothing runs again.",
    }


def _stage_moments(run: Run, stage: Stage) -> Iterator[Moment]:
    record, name = stage.record, f"stage {stage.info.id}"
    if record.skip_reason:
        yield 0.0, f"Spark skips {name}: {SKIP_REASONS[record.skip_reason]}."
    if record.start is None:
        return
    yield run.since_start(record.start), f"{upper_first(name)} is ready: each task will take one partition."
    narrated = len(run.tasks) <= NARRATED_TASKS
    for task in stage.tasks:
        worker, what = upper_first(worker_name(task.worker)), f"partition {task.partition} of {name}"
        if narrated:
            yield run.since_start(task.start), f"{worker} starts {what}{' again' if task.attempt else ''}."
        if has_failed(task):
            yield run.since_start(task.end), f"The task for {what} {OUTCOMES[task.status]}."
        elif narrated and task.status == "succeeded":
            extra = ""
            if task.metrics and any(access.hit for access in task.metrics.cache):
                extra = " with a cache hit"
            if task.metrics and (write := task.metrics.shuffle_write) and write.records is not None:
                extra += f", and leaves {count(write.records, 'record')} for the shuffle"
            yield run.since_start(task.end), f"{worker} finishes {what}{extra}."
    if not narrated:
        ends = sorted(run.since_start(task.end) for task in stage.tasks if task.status == "succeeded")
        for part in canvas.ranges(len(ends), 10):
            yield ends[part[-1]], f"{part.stop:,} of {count(len(ends), 'task')} of {name} have finished."
    if record.status == "succeeded" and stage.info.shuffle_id is not None:
        yield run.since_start(record.end), f"All of {name} is done, so its shuffle can now be read."

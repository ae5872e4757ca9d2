"""Two runs side by side."""

from collections.abc import Callable, Sequence

from emberglass_engine.record import JobRecord

from .dag import dag_drawing
from .run import Options, Run
from .scene import Cell, Columns, Leaf, Scene, View, note, page, scene
from .shuffle import shuffle_blocks
from .timeline import timeline_caption, timeline_drawing, work_seconds
from .totals import end_of, seconds, title_of, totals
from .wording import clip, duration, size, upper_first

HALF_WIDTH = 400
NOISE_SECONDS = 0.05


def compare_scene(a: Sequence[JobRecord], b: Sequence[JobRecord], labels: tuple[str, str] | None) -> Scene:
    names = [clip(label, 40) for label in labels or _labels(a, b)]
    runs = [_longest(jobs) for jobs in (a, b)]
    longest = max(run.seconds for run in runs)

    def side_by_side(id: str, title: str, caption: str, blocks: Callable[[Run], list[Leaf]]) -> View:
        columns: Columns = {"kind": "columns", "columns": []}
        for name, run, jobs in zip(names, runs, (a, b), strict=True):
            which = [note(f"Job {run.job.id}, the longest of {len(jobs):,}.")] if len(jobs) > 1 else []
            columns["columns"].append({"title": name, "blocks": [*which, *blocks(run)]})
        return {"id": id, "title": title, "blocks": [columns], "caption": caption}

    def shuffles(run: Run) -> list[Leaf]:
        return shuffle_blocks(run, HALF_WIDTH) or [note("No shuffle.")]

    def timeline(run: Run) -> list[Leaf]:
        return [timeline_drawing(run, HALF_WIDTH, longest), note(timeline_caption(run))]

    speed, traffic = _speed(a, b, names), _traffic(a, b, names)
    views: list[View] = [
        {
            "id": "numbers",
            "title": "Numbers",
            "blocks": [{"kind": "table", "head": ["", *names], "rows": _rows(a, b)}],
            "caption": f"{speed} {traffic}",
        },
        side_by_side("dag", "DAG", "Each shuffle starts a new stage.", lambda run: [dag_drawing(run)]),
        side_by_side("shuffle", "Shuffle", traffic, shuffles),
        side_by_side("timeline", "Timeline", f"Both have the same time scale. {speed}", timeline),
    ]
    times = [f"{duration(seconds(a))} against {duration(seconds(b))}"]
    return scene(" vs ".join(names), times, "succeeded", [page(views, "succeeded")], expanded=True)


def _longest(jobs: Sequence[JobRecord]) -> Run:
    index = max(range(len(jobs)), key=lambda index: end_of(jobs[index]) - jobs[index].start)
    return Run(jobs[index], Options(), jobs[:index])


def _labels(a: Sequence[JobRecord], b: Sequence[JobRecord]) -> list[str]:
    """Name each side by its job, and by an operation that only it has."""
    steps = [[step for job in jobs for step in job.steps.values()] for jobs in (a, b)]
    labels = []
    for jobs, own, others in zip((a, b), steps, reversed(steps), strict=True):
        shared = {step.operation for step in others}
        special = sorted(
            (step for step in own if step.operation not in shared), key=lambda step: not step.wide
        )
        ids = f"job {jobs[0].id}" if len(jobs) == 1 else f"jobs {jobs[0].id}-{jobs[-1].id}"
        labels.append(f"{special[0].operation if special else title_of(jobs[-1])} ({ids})")
    return labels


def _work(jobs: Sequence[JobRecord]) -> float:
    return sum(work_seconds(task) for job in jobs for task in job.tasks)


def _measures(jobs: Sequence[JobRecord]) -> dict[str, tuple[float | None, str]]:
    sums, spent = totals(jobs), seconds(jobs)
    work, waited = _work(jobs), sums.waited if sums.waited >= NOISE_SECONDS else 0

    def number(value: int | None) -> tuple[float | None, str]:
        return value, "unknown" if value is None else f"{value:,}"

    inferred = " (inferred)" if sums.inferred else ""
    return {
        "Time": (spent, duration(spent)),
        "Waiting for workers": (waited, duration(waited)),
        "Work in all tasks": (work, duration(work)),
        "Jobs": number(len(jobs)),
        "Stages run": number(sums.stages),
        "Stages skipped": number(sums.skipped),
        "Tasks": number(sums.tasks),
        "Records shuffled": number(sums.shuffled_records),
        "Bytes shuffled": (sums.shuffled_bytes, size(sums.shuffled_bytes)),
        "Cache hits": (sums.hits, f"{sums.hits:,}{inferred}"),
        "Cache misses": (sums.misses, f"{sums.misses:,}{inferred}"),
        "Failed attempts": number(sums.failures),
    }


def _rows(a: Sequence[JobRecord], b: Sequence[JobRecord]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for (name, left), right in zip(_measures(a).items(), _measures(b).values(), strict=True):
        if (left[0], right[0]) != (0, 0) and (name, left[0], right[0]) != ("Jobs", 1, 1):
            top = max(left[0] or 0, right[0] or 0) or 1
            cells: list[Cell] = [
                {"text": text if n != 0 else "0", "share": round((n or 0) / top, 3)}
                for n, text in (left, right)
            ]
            rows.append([{"text": name}, *cells])
    return rows


def _speed(a: Sequence[JobRecord], b: Sequence[JobRecord], names: list[str]) -> str:
    for jobs, name in zip((a, b), names, strict=True):
        if any(job.status != "succeeded" for job in jobs):
            return f"`{name}` did not finish, so the times cannot be compared."
    # A first job also pays for starting the workers, which says nothing about its code.
    times = [seconds(jobs) - totals(jobs).waited for jobs in (a, b)]
    (fast, less_work, name), (slow, more_work, _) = sorted(
        zip(times, (_work(a), _work(b)), names, strict=True)
    )
    if min(slow - fast, more_work - less_work) < NOISE_SECONDS or not 0 < 1.2 * fast <= slow:
        return "Apart from start-up, the times are too close to tell apart in one run."
    waiting = ", not counting the wait for workers" * any(
        totals(jobs).waited >= NOISE_SECONDS for jobs in (a, b)
    )
    return f"In this run `{name}` was {slow / fast:.1f} times as fast{waiting}."


def _traffic(a: Sequence[JobRecord], b: Sequence[JobRecord], names: list[str]) -> str:
    sums = [totals(a), totals(b)]
    known = all(each.shuffled_records is not None for each in sums)
    amounts = [(each.shuffled_records or 0) if known else each.shuffled_bytes for each in sums]
    (less, name), (more, _) = sorted(zip(amounts, names, strict=True))
    unit = "records" if known else "bytes"
    if less == more:
        return f"Both shuffled {less:,} {unit}." if less else "Neither wrote a shuffle."
    return upper_first(f"`{name}` shuffled {less:,} {unit} instead of {more:,}.")

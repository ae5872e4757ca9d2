"""The Timeline view: a lane per worker, a bar per task."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, inf, log10
from statistics import median
from typing import NamedTuple

from emberglass_engine.record import TaskRecord

from . import canvas
from .canvas import CHAR_WIDTH, fit, key, line, mark, rect, text
from .palette import partition_name
from .run import Run
from .scene import Block, Drawing, Key, Mark, Shape, View, note
from .totals import has_failed, totals
from .wording import clip, count, duration, error_line, listing, percent, upper_first

LEFT, RIGHT, LANE, BAR = 84, 14, 32, 24
MAX_LANES, MAX_BARS, MAX_STAGE_BANDS = 32, 240, 60
STRAGGLER_SECONDS = 0.1
OUTCOMES = {
    "failed": "failed",
    "lost": "was lost with its worker",
    "fetch_failed": "found its input lost with another worker",
    "killed": "was stopped",
    "running": "is running",
}


class Lane(NamedTuple):
    worker: str
    label: str
    tasks: list[TaskRecord]


class Phases(NamedTuple):
    """A task's time. Each is a sum: reading and writing really alternate with computing."""

    startup: float  # with the wait for the worker, and the trips to it and back
    read: float
    compute: float
    write: float


def phases(task: TaskRecord) -> Phases | None:
    if task.metrics is None or task.end is None:
        return None
    metrics, whole = task.metrics, max(0.0, task.end - task.start)
    read, write = metrics.shuffle_read_seconds, metrics.shuffle_write_seconds
    compute = max(0.0, metrics.run_seconds - metrics.startup_seconds - read - write)
    return Phases(max(0.0, whole - read - compute - write), read, compute, write)


def work_seconds(task: TaskRecord) -> float:
    """Without start-up, which makes the first task on each worker look slow."""
    return task.metrics.run_seconds - task.metrics.startup_seconds if task.metrics else 0.0


def lanes_of(tasks: Sequence[TaskRecord], cores: int | None) -> list[Lane]:
    """An executor gets a lane per core. Spark may start a task just before it reports the last one's end."""
    limit = ceil((cores or len(tasks)) / (len({task.worker for task in tasks}) or 1))
    slots: dict[str, list[list[TaskRecord]]] = {}
    for task in sorted(tasks, key=lambda task: task.start):
        own = slots.setdefault(task.worker, [])
        free = next((slot for slot in own if (end := slot[-1].end) is not None and end <= task.start), None)
        if free is None and len(own) >= limit:
            free = min(own, key=lambda slot: slot[-1].end or inf)
        if free is None:
            own.append([task])
        else:
            free.append(task)
    return [
        Lane(worker, "" if index else worker_name(worker), slot)
        for worker in sorted(slots, key=lambda worker: (len(worker), worker))
        for index, slot in enumerate(slots[worker])
    ]


def worker_name(worker: str) -> str:
    return f"worker {worker}" if worker.isdigit() else clip(worker, 40)


def stragglers(run: Run) -> dict[int, float]:
    """By task id: how much longer than its stage's typical task it worked."""
    found = {}
    for stage in run.stages:
        times = {task.id: work_seconds(task) for task in stage.tasks if task.status == "succeeded"}
        typical = median(sorted(times.values())[:-1]) if len(times) > 1 else inf
        for task, seconds in times.items():
            if seconds >= 3 * typical and seconds - typical >= max(STRAGGLER_SECONDS, run.seconds / 10):
                found[task] = seconds - typical
    return found


def _long_wait(run: Run) -> float:
    """The time before the first task, if it is worth a mention."""
    waited = totals([run.job]).waited
    return waited if waited >= max(0.05, run.seconds / 4) else 0.0


def timeline_view(run: Run) -> View:
    chart = _Chart(run, canvas.WIDTH, run.seconds)
    blocks: list[Block] = [chart.draw()] if run.tasks else []
    if chart.hidden_lanes:
        blocks.append(note(f"{count(chart.hidden_lanes, 'more lane')} did not fit."))
    return {"id": "timeline", "title": "Timeline", "blocks": blocks, "caption": timeline_caption(run)}


def timeline_drawing(run: Run, width: float, seconds: float) -> Drawing:
    return _Chart(run, width, seconds).draw()


class _Chart:
    def __init__(self, run: Run, width: float, seconds: float) -> None:
        self.run, self.width, self.seconds = run, width, max(seconds, 1e-4)
        self.scale = (width - LEFT - RIGHT) / self.seconds
        lanes = lanes_of(run.tasks, run.job.cores)
        self.lanes, self.hidden_lanes = lanes[:MAX_LANES], len(lanes[MAX_LANES:])
        self.slow = stragglers(run)
        self.waited = _long_wait(run)
        self.legend: dict[str, Key] = {}

    def x(self, moment: float | None) -> float:
        return LEFT + self.run.since_start(moment) * self.scale

    def draw(self) -> Drawing:
        marks, top = self._stage_bands()
        idle = 0 if self.run.job.status == "running" else max(0, (self.run.job.cores or 0) - len(self.lanes))
        idle *= len(self.lanes) < MAX_LANES
        bottom = top + LANE * (len(self.lanes) + bool(idle))
        marks.append(mark(*self._axis(top, bottom)))
        if idle:
            y, span = bottom - (LANE + BAR) / 2, self.width - LEFT - RIGHT
            words = text(
                LEFT + span / 2, y + BAR / 2, f"{count(idle, 'core')} had no task", 11, anchor="middle"
            )
            box = rect(LEFT, y, span, BAR, 2, fill="paper", stroke="muted", dashed=True)
            marks.append(mark(box, words, text(LEFT - 10, y + BAR / 2, "idle", fill="muted", anchor="end")))
        # Bars too thin to see or to point at merge with their neighbours.
        thinnest = max(4.0, (self.width - LEFT) * len(self.lanes) / MAX_BARS)
        for index, lane in enumerate(self.lanes):
            y = top + index * LANE + (LANE - BAR) / 2
            marks.append(mark(text(LEFT - 10, y + BAR / 2, fit(lane.label, LEFT - 8), anchor="end")))
            if (wait := self.x(lane.tasks[0].start) - LEFT) > 170 and self.waited:
                box = rect(LEFT, y, wait - 2, BAR, 2, stroke="line", dashed=True)
                words = text(
                    LEFT + wait / 2, y + BAR / 2, "waiting for the worker", 11, fill="muted", anchor="middle"
                )
                marks.append(mark(box, words))
            for tasks in self._merged(lane.tasks, thinnest if len(self.run.tasks) > 64 else 0):
                marks.append(self._bar(tasks[0], y) if len(tasks) == 1 else self._batch(tasks, y))
            for loss in self.run.job.lost_workers:
                if loss.worker == lane.worker:
                    x = min(self.x(loss.time), self.width - RIGHT)
                    cut = line((x, y - 4), (x, y + BAR + 4), stroke="bad", weight=3)
                    label = text(x + 6, y + BAR / 2, "worker lost" * (x < self.width - 80), 11, fill="bad")
                    marks.append(
                        mark(cut, label, tip=f"{upper_first(worker_name(loss.worker))} was lost here")
                    )
        legend = [self.legend[name] for name in sorted(self.legend)]
        result = canvas.drawing("Tasks on each worker over time", self.width, bottom + 24, marks, legend)
        result["clock"] = [LEFT, self.width - RIGHT, 0, bottom, self.seconds]
        return result

    def _stage_bands(self) -> tuple[list[Mark], float]:
        """Stages that ran at the same time stack."""
        marks, ends = [], [0.0]
        started = sorted((s.record for s in self.run.stages if s.record.start), key=lambda s: s.start or 0)
        for stage in started[:MAX_STAGE_BANDS]:
            left, right = self.x(stage.start), self.x(stage.end)
            level = next((i for i, end in enumerate(ends) if end <= left + 0.5), min(len(ends), 3))
            ends[level : level + 1] = [right]
            names = (f"Stage {stage.info.id}", str(stage.info.id), "")
            name = next(name for name in names if len(name) * 11 * CHAR_WIDTH <= max(0, right - left - 4))
            band = rect(left, level * 20, max(right - left - 1, 1), 17, 4, fill="panel", stroke="line")
            label = text((left + right) / 2, level * 20 + 9, name, 11, anchor="middle")
            marks.append(
                mark(band, label, tip=f"Stage {stage.info.id}: {duration((right - left) / self.scale)}")
            )
        return marks, 20 * len(ends) + 2

    def _axis(self, top: float, bottom: float) -> Iterator[Shape]:
        rough = self.seconds / ((self.width - LEFT) / 110)
        power = 10.0 ** floor(log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.8)
        for index in range(int(self.seconds / step) + 1):
            x, moment = LEFT + index * step * self.scale, index * step
            label = f"{moment * 1000:g} ms" if self.seconds < 1 else f"{moment:g} s"
            yield line((x, top), (x, bottom + 4), stroke="line", weight=0.6)
            yield text(min(x, self.width - 24), bottom + 14, label, 11, fill="muted", anchor="middle")

    def _merged(self, tasks: list[TaskRecord], thinnest: float) -> Iterator[list[TaskRecord]]:
        batch: list[TaskRecord] = []
        notable, shortest = 0, thinnest / self.scale
        for task in tasks:
            end = task.end or self.run.job.start + self.run.seconds
            alone = task.status != "succeeded" or task.attempt > 0 or task.id in self.slow
            notable += alone
            if (alone and notable <= 20) or not thinnest or end - task.start >= shortest:
                yield from filter(None, (batch, [task]))
                batch = []
                continue
            batch.append(task)
            if end - batch[0].start >= 2 * shortest:
                yield batch
                batch = []
        if batch:
            yield batch

    def _explain(self, order: int, words: str, *swatch: Shape) -> None:
        self.legend.setdefault(str(order), key(words, *swatch))

    def _batch(self, tasks: list[TaskRecord], y: float) -> Mark:
        left, right = self.x(tasks[0].start), self.x(tasks[-1].end)
        self._explain(
            7, "several short tasks", rect(0, 0, 24, 14, 2, fill="muted", alpha=0.35, stroke="muted")
        )
        stages = listing(list(dict.fromkeys(task.stage for task in tasks)))
        tip = f"{len(tasks)} tasks of stage {stages} in {duration((right - left) / self.scale)}"
        return mark(
            rect(left, y, max(right - left, 1), BAR, fill="muted", alpha=0.35, stroke="muted", weight=0.5),
            tip=tip,
        )

    def _bar(self, task: TaskRecord, y: float) -> Mark:
        left, colour = self.x(task.start), partition_name(task.partition)
        width = max(self.x(task.end) - left, 1.5)
        outline = rect(left, y, width, BAR, 2, stroke=colour)
        shapes: list[Shape] = []
        label = str(task.partition)
        tip = f"Stage {task.stage}, partition {task.partition}"
        if task.attempt:
            label, tip = f"↻ {label}", f"{tip}, attempt {task.attempt + 1}"
            self._explain(5, "tried again", text(12, 7, "↻", 13, anchor="middle"))
        parts = phases(task)
        if task.status != "succeeded":
            error = error_line(task.error, not self.run.options.private) if task.status == "failed" else ""
            tip += f" {OUTCOMES[task.status]}" + (f": {error}" if error else "")
            outline["fill"], outline["alpha"], outline["dashed"] = colour, 0.15, not has_failed(task)
            if has_failed(task):
                outline["fill"], outline["stroke"], outline["weight"] = "bad", "bad", 2
                label = f"✕ {task.partition}"
                self._explain(4, "failed", text(12, 7, "✕", 13, anchor="middle", fill="bad"))
        else:
            tip += f": {duration((self.x(task.end) - left) / self.scale)}"
            if parts and sum(parts):
                names = ("start-up", "shuffle read", "compute", "shuffle write")
                tip += " = " + " + ".join(
                    f"{duration(s)} {n}" for n, s in zip(names, parts, strict=True) if s
                )
                shapes += self._segments(parts, left, y, width, colour)
            else:
                outline["fill"], outline["alpha"] = colour, 0.45
        if task.id in self.slow:
            outline["stroke"], outline["weight"] = "ink", 2
            label += ": straggler" if width > 100 else ""
            self._explain(6, "straggler", rect(1, 1, 22, 12, 2, stroke="ink", weight=2))
        shapes.append(outline)
        if width >= len(label) * 7 + 4:
            shapes.append(text(left + width / 2, y + BAR / 2, label, anchor="middle", bold=True))
        elif has_failed(task):  # however narrow the bar, since not every reader can see its red
            shapes.append(text(left + width / 2, y + BAR / 2, "✕", anchor="middle", bold=True))
        return mark(*shapes, tip=tip)

    def _segments(self, parts: Phases, left: float, y: float, width: float, colour: str) -> Iterator[Shape]:
        """Shuffle time differs from compute time in shape as well as in colour."""
        self._explain(1, "start-up", rect(0, 0, 24, 14, 2, fill="line", alpha=0.45))
        self._explain(
            2, "compute, by partition", *(rect(8 * i, 0, 8, 14, fill=f"p{i}", alpha=0.55) for i in range(3))
        )
        for name, seconds in zip(Phases._fields, parts, strict=True):
            length = width * seconds / sum(parts)
            if length >= 0.5 and name in ("read", "write"):
                self._explain(
                    3,
                    "shuffle read or write",
                    rect(0, 10, 24, 4, fill="accent"),
                    rect(0, 0, 24, 4, fill="accent"),
                )
                yield rect(left, y, length, 5, fill="accent")
                yield rect(left, y + BAR - 5, length, 5, fill="accent")
            elif length >= 0.5:
                yield rect(left, y, length, BAR, fill=colour if name == "compute" else "line", alpha=0.5)
            left += length


def timeline_caption(run: Run) -> str:
    if not run.tasks:
        return "No task has started yet." if run.job.status == "running" else "This job ran no tasks."
    workers = count(len({task.worker for task in run.tasks}), "worker")
    if run.job.status == "running":
        return f"{upper_first(workers)} started {count(len(run.tasks), 'task')} so far."
    finished = count(sum(task.status == "succeeded" for task in run.tasks), "task")
    sentences = [f"{upper_first(workers)} finished {finished} in {duration(run.seconds)}."]
    if waited := _long_wait(run):
        sentences.append(
            f"The first {duration(waited)} went on waiting for a worker, as when Spark has just started."
        )
    parts = [part for task in run.tasks if (part := phases(task))]
    if whole := sum(map(sum, parts)):
        startup, read, compute, write = (sum(column) / whole for column in zip(*parts, strict=True))
        shuffle = f", {percent(read + write)} shuffle" if read + write else ""
        sentences.append(
            f"Task time was {percent(compute)} compute{shuffle} and {percent(startup)} start-up."
        )
    if slow := stragglers(run):
        task = max((task for task in run.tasks if task.id in slow), key=lambda task: slow[task.id])
        sentences.append(
            f"Partition {task.partition} held up stage {task.stage}: "
            f"it took {duration(slow[task.id])} longer than a typical task."
        )
    if lost := [worker_name(loss.worker) for loss in run.job.lost_workers]:
        sentences.append(f"{upper_first(listing(lost))} {'was' if len(lost) == 1 else 'were'} lost.")
    if failures := sum(map(has_failed, run.tasks)):
        recovered = ", and Spark ran the work again" if run.job.status == "succeeded" else ""
        sentences.append(f"{count(failures, 'attempt')} failed{recovered}.")
    return " ".join(sentences)

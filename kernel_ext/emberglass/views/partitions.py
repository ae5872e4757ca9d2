"""The Partitions view: a row per step, a box per partition."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from emberglass_engine.events import StepInfo, StepRun
from emberglass_engine.job_options import TRAIL_PARTITIONS

from . import canvas, trail
from .palette import partition_name
from .run import Run, Stage, call_of, returns_nothing, skew
from .scene import Block, Box, Drawing, Grid, Row, View, note
from .wording import clip, count, line_in_cell, listing, name_of, percent, place, size, total, upper_first

MAX_BOXES = TRAIL_PARTITIONS  # a trail needs a box for every partition
MAX_BARS = 320  # in all the size charts of one view
FIRST_ROWS, LAST_ROWS = 10, 14
RECORD_BYTES = 120_000  # for all the records of one view
SKEW_RECORDS = 20
NOT_RUN = "Not run: the cache already had what this step leads to."


class PartitionPage(Protocol):
    @property
    def partition(self) -> int: ...
    @property
    def total(self) -> int: ...
    @property
    def records(self) -> Sequence[str]: ...


class Entry(NamedTuple):
    step: StepInfo
    stage: Stage
    runs: dict[int, StepRun]
    spared: bool

    @property
    def sizes(self) -> dict[int, int]:
        return {index: run.records for index, run in self.runs.items() if run.records is not None}

    @property
    def knowledge(self) -> tuple[int, bool]:
        return len(self.runs), not self.spared and self.stage.record.status != "skipped"

    @property
    def records(self) -> int | None:
        sizes = self.sizes
        whole = len(sizes) == self.step.partitions and all(run.complete for run in self.runs.values())
        return sum(sizes.values()) if whole else None


def partitions_view(run: Run) -> View:
    everything = step_entries(run)
    entries = canvas.ends(everything, FIRST_ROWS, LAST_ROWS)
    rows = [_row(run, entry) for entry in entries]
    for above, entry, row in zip(entries, entries[1:], rows[1:], strict=False):
        parents = [run.steps[parent] for parent in sorted(trail.shown_parents(run, entry.step))]
        if parents and parents != [above.step]:
            names = [clip(parent.variable or parent.operation, 30) for parent in parents]
            row["notes"].append(f"from {listing(names)}")
    if hidden := len(everything) - len(entries):
        rows[FIRST_ROWS]["divider"] = f"… {count(hidden, 'step')} left out …"
    shown = [(entry.step, entry.runs, row) for entry, row in zip(entries, rows, strict=True)]
    traced = not run.options.live and not hidden and trail.add_trail(run, shown, RECORD_BYTES)
    if not traced:
        texts = [
            (box, [record.text for record in runs[box["partition"]].captured[: run.options.records]])
            for _, runs, row in shown
            for box in row["boxes"]
            if box["partition"] in runs
        ]
        fill_boxes(texts)
    blocks: list[Block] = [grid(rows, run.options.records, traced)]
    has_records = any("records" in box for row in rows for box in row["boxes"])
    if run.job.engine == "spark":
        blocks.append(note("Apache Spark does not report the records of each step. `%glom rdd` shows them."))
    elif not has_records and run.options.private and not run.options.live:
        blocks.append(note("Counts only. Start the cell with `%%spark` to see the records."))
    elif has_records and not traced and not run.options.live:
        blocks.append(note("To follow single records from step to step, use a small input: " + trail.LIMITS))
    return {"id": "partitions", "title": "Partitions", "blocks": blocks, "caption": _caption(run, everything)}


def pages_view(pages: Sequence[PartitionPage], name: str, start: int) -> View:
    sizes = {page.partition: page.total for page in pages}
    boxes = size_boxes(sizes, chosen_partitions(sizes, sorted(sizes), 64), judge=True)
    by_partition = {page.partition: page.records for page in pages}
    fill_boxes([(box, by_partition[box["partition"]]) for box in boxes])
    records = count(sum(sizes.values()), "record")
    row: Row = {
        "title": name,
        "notes": [records, *([f"from record {start:,}"] if start else [])],
        "boxes": boxes,
    }
    if len(boxes) < len(sizes):
        row["sizes"] = size_chart([sizes.get(index, 0) for index in range(max(sizes) + 1)], 60)
    caption = f"{upper_first(records)} in {count(len(pages), 'partition')}. {_balance(sizes)}".strip()
    shown = max((len(page.records) for page in pages), default=0)
    return {"id": "partitions", "title": "Partitions", "blocks": [grid([row], shown)], "caption": caption}


def grid(rows: list[Row], shown: int = 0, traced: bool = False) -> Grid:
    return {"kind": "grid", "rows": rows, "shown": shown, "trail": traced}


def fill_boxes(boxes: Sequence[tuple[Box, Sequence[str]]], budget: int = RECORD_BYTES) -> None:
    """Give each box its first records, as far as an equal share of the budget goes."""
    for box, texts in boxes:
        left = budget / len(boxes)
        for text in map(clip, texts):
            box.setdefault("records", []).append(text)
            left -= trail.record_size(text)
            if left < 0:
                break


def chosen_partitions(sizes: Mapping[int, int], partitions: Sequence[int], limit: int) -> list[int]:
    """All of them, or the first few and the largest."""
    if len(partitions) <= limit:
        return list(partitions)
    largest = max(sizes, key=sizes.__getitem__, default=partitions[0])
    return sorted({*[index for index in partitions[:4] if index != largest][:3], largest})


def size_boxes(sizes: Mapping[int, int], partitions: Sequence[int], judge: bool) -> list[Box]:
    largest = max(sizes.values(), default=0)
    lopsided = judge and skew(list(sizes.values()), SKEW_RECORDS)
    boxes: list[Box] = []
    for index in partitions:
        box: Box = {"partition": index, "label": "size unknown", "tone": "quiet"}
        if (records := sizes.get(index)) is not None:
            box = {"partition": index, "label": count(records, "record"), "count": records}
            box["share"] = round(records / (largest or 1), 3)
            if not records:
                box["label"], box["tone"] = "empty", "quiet"
            elif lopsided and records == largest:
                box["flag"], box["tone"] = f"skew: {percent(records / sum(sizes.values()))}", "warn"
        boxes.append(box)
    return boxes


def size_chart(sizes: Sequence[int], limit: int) -> Drawing:
    def tip(run: range) -> str:
        part = sizes[run.start : run.stop]
        if len(run) == 1:
            return f"Partition {run.start}: {count(part[0], 'record')}"
        spread = f"{min(part):,} to " if min(part) != max(part) else ""
        return f"Partitions {run.start}-{run[-1]}: {spread}{count(max(part), 'record')} each"

    def colour(run: range) -> str:
        return partition_name(run.start) if len(sizes) <= limit else "muted"

    return canvas.bars("Records per partition", sizes, tip, colour, (600, 34), limit)


def step_entries(run: Run) -> list[Entry]:
    """Each of the student's steps once, from the stage that knows most about it."""
    entries: dict[int, Entry] = {}
    for stage in run.stages:
        spared = stage.spared()
        for step in stage.info.steps:
            if not step.internal:
                entry = Entry(step, stage, stage.runs.get(step.id, {}), step.id in spared)
                entries[step.id] = max(entries.get(step.id, entry), entry, key=lambda each: each.knowledge)
    return list(entries.values())


def _is_sized(entry: Entry) -> bool:
    """Whether the step's counts are the sizes of its partitions."""
    return entry.records is not None and not entry.step.action


def _row(run: Run, entry: Entry) -> Row:
    step, stage, sizes = entry.step, entry.stage, entry.sizes
    notes = [place(step.site, run.options.cell_file)]
    if step.action:
        notes.append("done by the workers" if returns_nothing(step) else "sent to the driver")
    elif sizes:
        partly = " so far" if run.job.status == "running" else " read"
        notes.append(count(sum(sizes.values()), "record") + ("" if _is_sized(entry) else partly))
    if stage.written_by is not None:
        notes.append(f"ran in job {stage.written_by}")
    row: Row = {"title": clip(step.operation, 40), "notes": list(filter(None, notes)), "boxes": []}
    if step.variable:
        row["variable"] = clip(step.variable, 40)
    if line := line_in_cell(step.site, run.options.cell_file):
        row["line"] = line
    unread = entry.spared or (step.id in stage.hits and step.id not in stage.misses)
    if not unread and stage.record.skip_reason != "cached" and (divider := _divider(run, step)):
        row["divider"] = divider
    if not entry.runs and (entry.spared or stage.record.skip_reason == "cached"):
        row["message"] = NOT_RUN
    elif not entry.runs and stage.record.skip_reason:
        reused = stage.record.skip_reason == "shuffle_reused"
        row["message"] = "Not run here: " + (
            "an earlier job's shuffle was reused." if reused else "stage skipped."
        )
    else:
        _add_boxes(run, entry, row)
    return row


def _add_boxes(run: Run, entry: Entry, row: Row) -> None:
    step, sizes = entry.step, entry.sizes
    partitions = chosen_partitions(sizes, range(step.partitions), MAX_BOXES)
    row["boxes"] = size_boxes(sizes, partitions, judge=_is_sized(entry))
    if len(partitions) < step.partitions:
        row["notes"].append(count(step.partitions, "partition"))
        if sizes and not step.action:
            limit = min(64, MAX_BARS // min(len(run.steps), FIRST_ROWS + LAST_ROWS))
            row["sizes"] = size_chart([sizes.get(index, 0) for index in range(step.partitions)], limit)
    # Only where a step has the stage's own partitions does a task's number say which one it works on.
    aligned = step.partitions == entry.stage.info.partitions
    states = {task.partition: task.status for task in entry.stage.tasks} if aligned else {}
    for box in row["boxes"]:
        index = box["partition"]
        if index in entry.stage.from_cache(step.id):
            box["flag"] = "from cache" + " (inferred)" * entry.stage.inferred
            box.setdefault("tone", "good")
        if step_run := entry.runs.get(index):
            if returns_nothing(step):
                box["label"] = "done"  # "empty" under a save would read as an empty file
                box.pop("tone", None)
                box.pop("share", None)
            elif not step_run.complete and not step.action:
                box["label"] = f"{step_run.records:,} read" if step_run.records else "not read"
                box.pop("share", None)
            continue
        state = states.get(index)
        if state == "failed":
            box["label"], box["tone"] = "task failed", "bad"
        elif run.job.status == "running" and state != "succeeded":
            box["label"] = "running…" if state == "running" else "waiting"
        elif state is None and aligned and not entry.stage.record.skip_reason:
            box["label"] = "not needed" if run.job.status == "succeeded" else "not run"
        elif state in ("killed", "lost", "fetch_failed"):
            box["label"] = "stopped"
        elif run.job.engine == "embedded" and run.job.status == "succeeded":
            box["label"] = "not needed"


def _divider(run: Run, step: StepInfo) -> str | None:
    wide = [part for part in run.steps.values() if part.wide and call_of(part) == call_of(step)]
    if not wide or step.action:
        return None
    stages = [stage for part in wide for stage in run.feeders(part.id)]
    if reused := [stage.written_by for stage in stages if stage.record.status == "skipped"]:
        return "shuffle, reused from " + ("an earlier job" if reused[0] is None else f"job {reused[0]}")
    writes = [write for stage in stages for write in stage.writes.values()]
    if not writes or any(stage.record.status != "succeeded" for stage in stages):
        return "shuffle"
    records = total(write.records for write in writes)
    moved = size(sum(write.size for write in writes)) if records is None else count(records, "record")
    before = total(write.records_in for write in writes)
    combined = f", combined from {before:,}" if before and records and before > records else ""
    return f"{'shuffle' if len(wide) == 1 else f'{len(wide)} shuffles'}: {moved} crossed{combined}"


def _balance(sizes: Mapping[int, int]) -> str:
    if skew(list(sizes.values()), SKEW_RECORDS):
        largest = max(sizes, key=sizes.__getitem__)
        return f"Partition {largest} holds {percent(sizes[largest] / sum(sizes.values()))} of the records."
    if empty := sum(not records for records in sizes.values()):
        return f"{empty:,} of {count(len(sizes), 'partition')} {'is' if empty == 1 else 'are'} empty."
    return ""


def _caption(run: Run, entries: list[Entry]) -> str:
    if run.job.status == "running":
        return "Each box fills in when the task for its partition ends."
    if run.job.status != "succeeded":
        return "The job did not finish, so only the partitions whose tasks ended have counts."
    sized = [entry for entry in entries if _is_sized(entry)]
    sentences = []
    if sized:
        first, last = (
            f"{count(entry.records, 'record')} in {count(entry.step.partitions, 'partition')}"
            for entry in (sized[0], sized[-1])
        )
        sentences.append(f"{upper_first(name_of(sized[-1].step))} has {last}.")
        if len(sized) > 1:
            sentences.insert(0, f"{upper_first(name_of(sized[0].step))} has {first}.")
        skewed = [entry for entry in sized if skew(list(entry.sizes.values()), SKEW_RECORDS)]
        worst = skewed[0] if skewed else sized[-1]
        if balance := _balance(worst.sizes):
            sentences.append(f"After `{worst.step.operation}`, {balance[0].lower()}{balance[1:]}")
    if run.stops_early:
        sentences.append(
            f"`{run.job.action}` stops as soon as it has enough, so it reads only what it needs."
        )
    elif unread := [entry for entry in entries if not all(each.complete for each in entry.runs.values())]:
        sentences.append(f"A later step did not read {name_of(unread[-1].step)} to its end.")
    return " ".join(sentences) or "Each step works on every partition separately."

"""The Shuffle view: what each map partition sent to each reduce partition."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from emberglass_engine.events import ShuffleWrite

from . import canvas
from .canvas import mark, path, rect, text
from .palette import partition_name
from .partitions import MAX_BOXES, chosen_partitions, fill_boxes, grid, size_boxes
from .run import Run, Stage
from .scene import Drawing, Leaf, Mark, Row, Shape, View, heading, note
from .wording import clip, count, place, size, total, upper_first

MAX_SHUFFLES, MAX_SIDES = 4, 8
LIVE_BLOCKS = 20_000  # adding up more than these would slow the job that is being watched
BOX_HEIGHT, BOX_GAP, TOP = 60, 10, 26
SLOT, LABELLED_ARROWS = 14, 6  # up to this many arrows from one box, each has room for its number


class Flow(NamedTuple):
    records: int | None
    size: int

    def __str__(self) -> str:
        return (
            size(self.size) if self.records is None else f"{count(self.records, 'record')}, {size(self.size)}"
        )


def _sum(flows: Sequence[Flow] | Sequence[ShuffleWrite]) -> Flow:
    return Flow(total(flow.records for flow in flows), sum(flow.size for flow in flows))


def shuffle_view(run: Run) -> View | None:
    if all(stage.info.shuffle_id is None for stage in run.stages):
        return None
    return {"id": "shuffle", "title": "Shuffle", "blocks": [*shuffle_blocks(run)], "caption": _caption(run)}


def shuffle_blocks(run: Run, width: float = canvas.WIDTH) -> list[Leaf]:
    stages = [stage for stage in run.stages if stage.info.shuffle_id is not None]
    largest = sorted(stages, key=lambda stage: -sum(write.size for write in stage.writes.values()))
    chosen = {stage.info.id for stage in largest[:MAX_SHUFFLES]}
    blocks = [block for stage in stages if stage.info.id in chosen for block in _blocks(run, stage, width)]
    if len(stages) > len(chosen):
        blocks.append(note(f"These are the {len(chosen)} largest of {len(stages):,} shuffles."))
    return blocks


def _blocks(run: Run, stage: Stage, width: float) -> list[Leaf]:
    reader = run.steps.get(stage.info.feeds_step) if stage.info.feeds_step is not None else None
    title = f"After stage {stage.info.id}"
    if reader:
        call = run.shown_as(reader)
        title = ", ".join(
            filter(None, [f"`{clip(call.operation, 40)}`", place(call.site, run.options.cell_file)])
        )
    blocks: list[Leaf] = [heading(title)]
    if stage.written_by is not None:
        blocks.append(note(f"Job {stage.written_by} wrote this shuffle, and this job reused it."))
    if not stage.writes:
        words = "Nothing has been written yet." if run.job.status == "running" else "Nothing was written."
        if stage.record.skip_reason:
            reused = stage.record.skip_reason == "shuffle_reused"
            words = "An earlier job wrote this shuffle, and this job reused it." if reused else "Not needed."
        return [*blocks, note(words)]
    blocks.append(_drawing(run, stage, reader.partitions if reader else 0, width))
    if any(write.blocks is None for write in stage.writes.values()):
        blocks.append(note("The engine does not report how much went along each arrow."))
    if any(write.captured and write.combined for write in stage.writes.values()):
        sizes = {index: write.records for index, write in stage.writes.items() if write.records is not None}
        boxes = size_boxes(sizes, chosen_partitions(sizes, sorted(stage.writes), MAX_BOXES), judge=False)
        fill_boxes([(box, stage.writes[box["partition"]].captured) for box in boxes], 6000)
        row: Row = {"title": "combined", "notes": ["what each map partition sent"], "boxes": boxes}
        blocks.append(grid([row], run.options.records))
    return blocks


def _name(group: range) -> str:
    return f"partition {group.start}" if len(group) == 1 else f"partitions {group.start}-{group[-1]}"


def _flows(
    run: Run, stage: Stage, sources: list[range], targets: list[range]
) -> dict[tuple[int, int], Flow] | None:
    """By the numbers of the boxes at either end."""
    writes = stage.writes
    if not targets or any(write.blocks is None for write in writes.values()):
        return None
    if run.options.live and sum(len(write.blocks or ()) for write in writes.values()) > LIVE_BLOCKS:
        return None
    sums: dict[tuple[int, int], list[int]] = defaultdict(lambda: [0, 0, 0])
    per_source, per_target = len(sources[0]), len(targets[0])
    for partition, write in writes.items():
        for reducer, records, block_size in write.blocks or ():
            entry = sums[partition // per_source, reducer // per_target]
            entry[0] += records or 0
            entry[1] += block_size
            entry[2] += records is None
    return {ends: Flow(None if unknown else records, sent) for ends, (records, sent, unknown) in sums.items()}


def _drawing(run: Run, stage: Stage, reducers: int, width: float) -> Drawing:
    sources, targets = canvas.ranges(stage.info.partitions, MAX_SIDES), canvas.ranges(reducers, MAX_SIDES)
    flows = _flows(run, stage, sources, targets)
    box_width = min(200, width * 0.37)

    tall = max(BOX_HEIGHT, SLOT * len(targets) + 6) if len(targets) <= LABELLED_ARROWS else BOX_HEIGHT
    left, right = box_width + 1, width - box_width - 1

    extent = max(len(sources) * (tall + BOX_GAP), len(targets) * (BOX_HEIGHT + BOX_GAP))

    def middles(boxes: int, height: float) -> list[float]:
        return [
            TOP + (extent - BOX_GAP) / 2 + (i - (boxes - 1) / 2) * (height + BOX_GAP) for i in range(boxes)
        ]

    reading = next((s for s in run.stages if stage.info.id in s.info.parents), None)
    marks = [
        mark(
            text(1, 10, f"Map side: stage {stage.info.id}", fill="muted"),
            text(right, 10, "Reduce side" + (f": stage {reading.info.id}" if reading else ""), fill="muted"),
        )
    ]
    starts = [(left, y) for y in middles(len(sources), tall)]
    ends = [(right, y) for y in middles(len(targets), BOX_HEIGHT)]
    if flows is None:
        curves = [
            path("MC  ", [a, *canvas.bend(a, b)], stroke="line", dashed=True) for a in starts for b in ends
        ]
        marks.append(mark(*curves))
    else:
        marks += _ribbons(flows, sources, targets, starts, ends)
    for index, group in enumerate(sources):
        writes = [stage.writes[partition] for partition in group if partition in stage.writes]
        marks.append(_box(1, starts[index][1] - tall / 2, box_width, tall, group, _sent(writes)))
    for index, group in enumerate(targets):
        lines = ["amount unknown" if not run.options.live else ""]
        if flows is not None:
            flow = _sum([flow for (_, target), flow in flows.items() if target == index])
            lines = [f"gets {part}" if not i else part for i, part in enumerate(str(flow).split(", "))]
            lines = lines if flow.size else ["gets nothing"]
        elif reading and len(reading.info.parents) == 1 and reading.info.partitions == reducers:
            read = {t.partition: t.metrics.shuffle_read_bytes for t in reading.tasks if t.metrics}
            if all(partition in read for partition in group):
                lines = [f"read {size(sum(read[partition] for partition in group))}"]
        marks.append(_box(right, ends[index][1] - BOX_HEIGHT / 2, box_width, BOX_HEIGHT, group, lines))
    height = TOP + extent - BOX_GAP + 2
    return canvas.drawing("Records from map partitions to reduce partitions", width, height, marks)


def _sent(writes: list[ShuffleWrite]) -> list[str]:
    if not writes:
        return ["nothing yet"]
    flow, before = _sum(writes), total(write.records_in for write in writes)
    if before is not None and any(write.combined for write in writes):
        return [f"has {count(before, 'record')}", f"sends {flow.records or 0:,} combined, {size(flow.size)}"]
    return [f"sends {part}" if not index else part for index, part in enumerate(str(flow).split(", "))]


def _box(x: float, y: float, width: float, height: float, group: range, lines: list[str]) -> Mark:
    colour = partition_name(group.start) if len(group) == 1 else "muted"
    shapes: list[Shape] = [
        rect(x, y, width, height, 6, fill=colour, alpha=0.1, stroke=colour, weight=1.5),
        text(x + 10, y + 14, upper_first(_name(group)), bold=True),
    ]
    for index, words in enumerate(lines):
        font = min(12, round((width - 16) / (0.56 * max(1, len(words))), 1))
        shapes.append(text(x + 10, y + 31 + 16 * index, words, font))
    return mark(*shapes)


def _ribbons(
    flows: dict[tuple[int, int], Flow],
    sources: list[range],
    targets: list[range],
    starts: list[canvas.Point],
    ends: list[canvas.Point],
) -> list[Mark]:
    """As wide as the records that they carry, and in the colour of the partition that they go to."""
    by_records = all(flow.records is not None for flow in flows.values())
    amounts = {pair: (flow.records or 0) if by_records else flow.size for pair, flow in sorted(flows.items())}
    got = [sum(n for (_, target), n in amounts.items() if target == i) for i in range(len(targets))]
    labelled = len(targets) <= LABELLED_ARROWS
    slot = max(SLOT, (BOX_HEIGHT - 12) / len(targets)) if labelled else (BOX_HEIGHT - 8) / len(targets)
    scale = min((BOX_HEIGHT - 14) / (max(got) or 1), (slot - 1) / (max(amounts.values(), default=0) or 1))
    arriving = [y - amount * scale / 2 for (_, y), amount in zip(ends, got, strict=True)]
    words = {pair: f"{n:,}" if by_records else size(n) for pair, n in amounts.items()} if labelled else {}
    indent = max((7 * len(label) + 8 for label in words.values()), default=0)
    marks = []
    for (source, target), amount in amounts.items():
        thick, (left, middle) = max(amount * scale, 1.2), starts[source]
        middle += (target - (len(targets) - 1) / 2) * slot
        (x0, y0), (x1, y1) = (left + indent, middle - thick / 2), (ends[target][0] - 9, arriving[target])
        arriving[target] += amount * scale
        outline = [(x0, y0), *canvas.bend((x0, y0), (x1, y1)), (x1 + 8, y1 + thick / 2), (x1, y1 + thick)]
        outline += canvas.bend((x1, y1 + thick), (x0, y0 + thick))
        colour = partition_name(targets[target].start) if len(targets[0]) == 1 else "muted"
        same = sources[source] == targets[target] and len(targets[target]) == 1
        shapes: list[Shape] = [path("MC  LLC  Z", outline, fill=colour, alpha=0.55 if thick > 2 else 0.8)]
        if labelled:
            shapes.append(text(x0 - 4, middle, words[source, target], 11, anchor="end"))
        tip = f"{upper_first(_name(sources[source]))} to {_name(targets[target])}: {flows[source, target]}"
        tip += ". The number is the same, but it is a new partition, so they cross too." * same
        marks.append(mark(*shapes, tip=tip))
    return marks


def _caption(run: Run) -> str:
    writes = [write for stage in run.stages if stage.written_by is None for write in stage.writes.values()]
    if not writes:
        if run.job.status == "succeeded":
            return "This job wrote no shuffle of its own."
        return "No map task has finished, so nothing has crossed the shuffle."
    flow, before = _sum(writes), total(write.records_in for write in writes)
    amount = (
        size(flow.size) if flow.records is None else f"{count(flow.records, 'record')} ({size(flow.size)})"
    )
    several = sum(bool(stage.writes) and stage.written_by is None for stage in run.stages) > 1
    so_far = " so far" if run.job.status == "running" else ""
    caption = f"{amount} crossed the {'shuffles' if several else 'shuffle'}{so_far}."
    if before is not None and flow.records is not None and before > flow.records:
        return f"{caption} Without combining equal keys on the map side first, it would have been {before:,}."
    if all(write.combined is False for write in writes):
        return f"{caption} Nothing was combined on the map side, so every record made the trip."
    return caption

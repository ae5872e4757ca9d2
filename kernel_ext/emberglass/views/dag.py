"""The DAG view: stages from left to right, and the student's calls from top to bottom inside each."""

import textwrap

from emberglass_engine.events import StepInfo

from . import canvas
from .canvas import arrowhead, fit, key, line, mark, path, rect, text
from .dag_layout import (
    FIRST_STAGES,
    FOOTER,
    LAST_STAGES,
    NODE_GAP,
    NODE_HEIGHT,
    NODE_WIDTH,
    PADDING,
    STAGE_GAP,
    STAGE_WIDTH,
    Frame,
    Node,
    lay_out,
)
from .palette import partition_name
from .run import Run, Stage
from .scene import Block, Drawing, Mark, Shape, View, note
from .totals import has_failed
from .wording import clip, code_of, count, duration, line_in_cell, listing, numbered, place, upper_first

MAX_TILES = 8
SKIP_REASONS = {
    "shuffle_reused": "an earlier job already wrote this shuffle",
    "cached": "the cache has a later result",
    "unknown": "its output was not needed",
}
STATES = {"waiting": "muted", "running": "accent", "succeeded": "good", "failed": "bad", "skipped": "muted"}


def dag_view(run: Run) -> View:
    blocks: list[Block] = [dag_drawing(run)]
    if (hidden := len(run.stages) - FIRST_STAGES - LAST_STAGES) > 0:
        blocks.append(note(f"{count(hidden, 'stage')} in the middle of this job did not fit."))
    return {"id": "dag", "title": "DAG", "blocks": blocks, "caption": _caption(run)}


def dag_drawing(run: Run) -> Drawing:
    frames, edges, lanes = lay_out(run.stages)
    marks = [each for frame in frames for each in _frame_marks(run, frame)]
    marks += [_wide_edge(run, source, target, lanes) for source, target in edges if source.nodes]
    for frame in frames:
        spared = frame.stage.spared()
        marks += [_narrow_edge(frame, parent, node) for node in frame.nodes for parent in node.parents]
        marks += [_node_mark(run, frame, node, node.steps[-1].id in spared) for node in frame.nodes]
        marks += _footer(run, frame)
    legend = [key("narrow: records stay in their partition", *_sample_edge("muted", 1.5))]
    if edges:
        legend.append(key("wide: a shuffle moves them", *_sample_edge("accent", 3)))
    width = max((frame.x for frame in frames), default=0) + STAGE_WIDTH + 2
    result = canvas.drawing(
        "Stages and their steps",
        width,
        max((frame.y + frame.height for frame in frames), default=0) + 3,
        marks,
        legend,
    )
    result["outline"] = [_outline(run, frame) for frame in frames]
    return result


def _outline(run: Run, frame: Frame) -> str:
    info = frame.stage.info
    calls = ["…" if node.folded else clip(node.steps[-1].operation, 40) for node in frame.nodes]
    state = f", {frame.stage.record.status}" if run.job.id >= 0 else ""
    steps = ", ".join(calls) + (" => shuffle" if info.shuffle_id is not None else "")
    return f"{_stage_name(run, frame.stage)} ({count(info.partitions, 'partition')}{state}): {steps}"


def _sample_edge(colour: str, weight: float) -> list[Shape]:
    return [line((0, 7), (18, 7), stroke=colour, weight=weight), arrowhead((24, 7), (1, 0), colour)]


def _span(run: Run, stage: Stage) -> canvas.Point | None:
    record = stage.record
    return None if record.start is None else (run.since_start(record.start), run.since_start(record.end))


def _frame_marks(run: Run, frame: Frame) -> list[Mark]:
    record, x, y = frame.stage.record, frame.x, frame.y
    span, state, colour = _span(run, frame.stage), str(record.status), STATES[record.status]
    if record.status == "succeeded" and span:
        state = f"✓ {duration(span[1] - span[0])}"
    elif record.status != "skipped" and run.job.status == "cancelled":
        state, colour = "cancelled", "muted"
    elif record.status == "waiting" and (run.job.id < 0 or run.job.status != "running"):
        state = "not run"
    idle = record.status in ("waiting", "skipped")
    border = colour if colour in ("accent", "bad") else "muted" if idle else "line"
    tip = (
        f"Stage {record.info.id}: {count(record.info.partitions, 'partition')}, {state.replace('✓', 'took')}"
    )
    if record.attempts > 1:
        tip += f"; submitted {record.attempts} times, to rebuild lost output"
    box = mark(
        rect(
            x, y, STAGE_WIDTH, frame.height, 10, fill="paper" if idle else "panel", stroke=border, dashed=idle
        ),
        text(x + PADDING, y + 18, _stage_name(run, frame.stage), 13, bold=True),
        tip=tip if run.job.id >= 0 else "",
        span=span,
    )
    outcome = text(x + STAGE_WIDTH - PADDING, y + 18, state, fill=colour, anchor="end")
    return [box, mark(outcome, span=span and (span[1], span[1]))]


def _stage_name(run: Run, stage: Stage) -> str:
    # A stage gets its number when a job is submitted.
    if run.job.id >= 0:
        return f"Stage {stage.info.id}"
    position = next(index for index, other in enumerate(run.stages, 1) if other is stage)
    suffix = "th" if position % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(position % 10, "th")
    return f"{position}{suffix} stage"


def _node_mark(run: Run, frame: Frame, node: Node, spared: bool) -> Mark:
    x, y, stage = frame.x + PADDING, node.y, frame.stage
    idle = spared or stage.record.status == "skipped"
    ink = "muted" if idle else "ink"
    box = rect(
        x, y, NODE_WIDTH, NODE_HEIGHT, 6, fill="paper", stroke="line" if idle else "muted", dashed=idle
    )
    if node.folded:
        tip = listing([step.operation for step in node.steps if not step.internal], 8)
        return mark(box, text(x + 10, y + 21, f"… {node.folded:,} more steps", fill="muted"), tip=tip)
    last = node.steps[-1]
    step = run.shown_as(last)
    where = place(step.site, run.options.cell_file)
    detail, colour = _node_detail(stage, last, spared)
    if colour == "good":
        box["stroke"], box["weight"] = "good", 2
    in_cell = line_in_cell(step.site, run.options.cell_file)
    corner = where.partition(", line ")[0]
    operation = fit(step.operation, NODE_WIDTH - 20, 13)
    if len(operation) * 7.9 + len(corner) * 6.2 > NODE_WIDTH - 24:
        corner = ""
    variable = "" if last.internal or not step.variable else step.variable
    shapes: list[Shape] = [
        box,
        text(x + 10, y + 14, operation, 13, fill=ink, bold=True, mono=True),
        text(x + NODE_WIDTH - 9, y + 14, corner, 11, fill="muted", anchor="end"),
        text(x + 10, y + 30, fit(variable, NODE_WIDTH - 24 - 6.2 * len(detail)), fill=ink, mono=True),
        text(x + NODE_WIDTH - 9, y + 30, detail, 11, fill=colour, anchor="end"),
    ]
    tip = f"{upper_first(where)}: `{code_of(step.site)}`" if step.site else f"`{clip(step.operation)}`"
    span = _span(run, stage)
    shapes = [shape for shape in shapes if shape.get("text") != ""]
    return mark(*shapes, tip=tip, line=in_cell, span=span and (span[0], span[0]))


def _node_detail(stage: Stage, step: StepInfo, spared: bool) -> tuple[str, str]:
    if spared:
        return "not run", "muted"
    if step.storage_level:
        hits, misses = len(stage.from_cache(step.id)), len(stage.misses.get(step.id, ()))
        if not hits and not misses:
            return "marked for cache", "good"
        words = count(hits, "cache hit") if hits else count(misses, "cache miss", "cache misses")
        if hits and misses:
            words = f"{hits:,} hit, {misses:,} missed"
        return f"{words.replace('cache ', '')} (inferred)" if stage.inferred else words, "good"
    if step.action:
        return "action", "muted"
    if step.internal:
        return "first part", "muted"
    counts = [run.records for run in stage.runs.get(step.id, {}).values() if run.complete]
    if len(counts) == step.partitions and None not in counts and stage.written_by is None:
        return count(sum(filter(None, counts)), "record"), "muted"
    return "", "muted"


def _narrow_edge(frame: Frame, parent: Node, child: Node) -> Mark:
    if child.y - parent.y == NODE_HEIGHT + NODE_GAP:
        x = frame.x + STAGE_WIDTH / 2
        stem = line((x, parent.y + NODE_HEIGHT), (x, child.y - 6), stroke="muted", weight=1.5)
        return mark(stem, arrowhead((x, child.y), (0, 1), "muted"))
    # Round the nodes in between, in the stage's right margin.
    edge, top, turn = frame.x + PADDING + NODE_WIDTH, parent.y + NODE_HEIGHT / 2, child.y - NODE_GAP + 5
    x = edge - 30
    points = [(edge, top), (edge + 6, top), (edge + 6, turn), (x, turn), (x, child.y - 6)]
    return mark(line(*points, stroke="muted", weight=1.5), arrowhead((x, child.y), (0, 1), "muted"))


def _wide_edge(run: Run, source: Frame, target: Frame, lanes: list[int]) -> Mark:
    feeds = source.stage.info.feeds_step
    readers = [node for node in target.nodes if any(step.id == feeds for step in node.steps)]
    reader = next(iter(readers or [node for node in target.nodes if node.wide] or target.nodes), None)
    start = (source.x + PADDING + NODE_WIDTH, source.nodes[-1].y + NODE_HEIGHT / 2)
    tip = (target.x + PADDING, (reader.y if reader else target.y) + NODE_HEIGHT / 2)
    leave, arrive = (source.x + STAGE_WIDTH, start[1]), (target.x, tip[1])
    commands, points = "MLC  L", [start, leave, *canvas.bend(leave, arrive)]
    if target.column - source.column > 1:
        lane = 4 + 10 * lanes.index(source.stage.info.id)
        up, down = (leave[0] + STAGE_GAP, lane), (arrive[0] - STAGE_GAP, lane)
        commands = "MLC  LC  L"
        points = [start, leave, *canvas.bend(leave, up), down, *canvas.bend(down, arrive)]
    skipped = source.stage.record.status == "skipped"
    colour, words = "accent", "A shuffle: each partition after it may need records from every one before it"
    stage = target.stage
    served = reader is not None and reader.steps[-1].id in stage.hits.keys() - stage.misses.keys()
    if source.stage.record.skip_reason == "cached" or served or feeds in stage.spared():
        skipped, colour, words = True, "muted", "A shuffle that was not read, thanks to the cache"
    weight = 1.5 if colour == "muted" else 3
    stem = path(commands, [*points, (tip[0] - 8, tip[1])], stroke=colour, weight=weight, dashed=skipped)
    return mark(stem, arrowhead(tip, (1, 0), colour, 10), tip=words)


def _footer(run: Run, frame: Frame) -> list[Mark]:
    stage, x, y = frame.stage, frame.x + PADDING, frame.y + frame.height - FOOTER + 9
    partitions = stage.info.partitions
    if reason := stage.record.skip_reason:
        lines = textwrap.wrap(upper_first(SKIP_REASONS[reason]), 30)
        top = y + 17 - 6.5 * len(lines)
        return [mark(*(text(x, top + 13 * i, words, 11, fill="muted") for i, words in enumerate(lines)))]
    if run.job.id < 0:
        return [mark(text(x, y + 10, count(partitions, "partition"), fill="muted"))]
    if partitions > MAX_TILES:
        return _progress(run, stage, x, y)
    latest = {task.partition: task for task in stage.tasks}
    labelled = partitions <= 6
    marks = [mark(text(x, y + 10, "tasks", 11, fill="muted"))] if labelled else []
    for index in range(partitions):
        left, task = x + 40 * labelled + 24 * index, latest.get(index)
        tile, label = rect(left, y, 20, 20, 4, stroke=partition_name(index), weight=1.5), str(index)
        if task is None or task.status == "killed":
            tile["stroke"], tile["dashed"] = "line", True
        elif has_failed(task):
            tile["stroke"], label = "bad", "✕"
        elif task.status == "succeeded":
            tile["fill"], tile["alpha"] = partition_name(index), 0.4
        tip = f"Partition {index}: " + (f"{task.status} on worker {task.worker}" if task else "no task")
        span = (run.since_start(task.start), run.since_start(task.end)) if task else None
        marks.append(mark(tile, text(left + 10, y + 10, label, 11, anchor="middle"), tip=tip, span=span))
    return marks


def _progress(run: Run, stage: Stage, x: float, y: float) -> list[Mark]:
    finished = {
        task.partition: run.since_start(task.end) for task in stage.tasks if task.status == "succeeded"
    }
    ends, partitions = sorted(finished.values()), stage.info.partitions
    label = text(x, y + 4, f"{len(ends):,} of {count(partitions, 'task')}", 11, fill="muted")
    marks = [mark(label, rect(x, y + 14, NODE_WIDTH, 6, fill="line"), span=_span(run, stage))]
    scale = NODE_WIDTH / partitions
    for part in canvas.ranges(len(ends), 12):
        piece = rect(x + part.start * scale, y + 14, len(part) * scale, 6, fill="muted")
        marks.append(mark(piece, span=(ends[part[-1]], ends[part[-1]])))
    return marks


def _caption(run: Run) -> str:
    wide = [run.shown_as(step).operation for step in run.steps.values() if step.wide]
    causes = listing([f"`{clip(operation, 40)}`" for operation in dict.fromkeys(wide)])
    stages = count(len(run.stages), "stage")
    if run.job.id < 0:
        cut = f" The plan has {stages}, cut at the shuffle of {causes}." if wide else ""
        return f"Nothing has run here: this is only a plan. An action, such as `collect()`, runs it.{cut}"
    if not run.stages:
        return "This RDD has no partitions, so there was nothing to run."
    if not wide:
        sentences = [
            "No step needs a shuffle, so this is one stage: a task takes its partition through it all."
        ]
    else:
        shuffles = "shuffle" if len(wide) == 1 else "shuffles"
        sentences = [f"Spark cut this job into {stages} at the {shuffles} of {causes}."]
        if len(run.stages) == len(run.job.stages_run):
            sentences.append("A stage starts when those before it have finished.")
    for reason, words in SKIP_REASONS.items():
        if skipped := [stage.info.id for stage in run.stages if stage.record.skip_reason == reason]:
            sentences.append(f"Spark skipped {numbered('stage', skipped)}: {words}.")
    if any(stage.spared() for stage in run.stages):
        sentences.append("The steps above a cache hit did not run.")
    return " ".join(sentences)

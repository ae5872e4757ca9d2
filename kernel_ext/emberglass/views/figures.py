"""Draws the figures of `emberglass.figures` with matplotlib."""

import re
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from emberglass_engine.events import StageInfo
from emberglass_engine.record import JobRecord

from .dag import dag_drawing
from .palette import COLOURS, partition_colour
from .partitions import step_entries
from .run import Options, Run, planned
from .timeline import lanes_of, phases
from .totals import end_of, has_failed
from .wording import count, duration

MAX_PANELS = 8
PIXELS_PER_INCH = 96
CODES = {"M": [Path.MOVETO], "L": [Path.LINETO], "C": [Path.CURVE4] * 3, "Z": [Path.CLOSEPOLY]}


class ReportFigure(Figure):
    """Shows as a cell's value whether or not pyplot has been imported, and is never shown twice."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def timeline(jobs: Sequence[JobRecord]) -> Figure:
    start, end = min(job.start for job in jobs), max(map(end_of, jobs))
    tasks = [task for job in jobs for task in job.tasks]
    lanes = lanes_of(tasks, max(job.cores or 0 for job in jobs))
    figure = ReportFigure(figsize=(8, 1.7 + 0.4 * len(lanes)), layout="constrained")
    axes = _plain(figure.subplots())
    looks: dict[str, dict[str, Any]] = {
        "start-up": {"facecolor": COLOURS["line"]},
        "compute, by partition": {"facecolor": partition_colour(0), "alpha": 0.7},
        "shuffle": {"facecolor": "white", "edgecolor": COLOURS["accent"], "hatch": "////", "linewidth": 0},
        "failed": {"facecolor": "white", "edgecolor": COLOURS["bad"], "hatch": "x"},
    }
    used = set()
    for row, lane in enumerate(lanes):
        spans: dict[str, list[tuple[float, float]]] = {name: [] for name in looks}
        colours = []
        for task in lane.tasks:
            left, length = task.start - start, (task.end or end) - task.start
            if length > (end - start) / 40:
                axes.text(left + length / 2, row, str(task.partition), ha="center", va="center", size=8)
            if has_failed(task):
                spans["failed"].append((left, length))
                continue
            colours.append(partition_colour(task.partition))
            names = ("start-up", "shuffle", "compute, by partition", "shuffle")
            for name, seconds in zip(names, phases(task) or (0, 0, length, 0), strict=True):
                spans[name].append((left, seconds))
                left += seconds
        for name, look in looks.items():
            if any(seconds for _, seconds in spans[name]):
                used.add(name)
                own: dict[str, Any] = {"facecolor": colours} if name.startswith("compute") else {}
                axes.broken_barh(spans[name], (row - 0.35, 0.7), **(look | own))
    stages = [stage for job in jobs for stage in job.stages_run]
    for stage in stages if len(stages) <= MAX_PANELS else ():
        left, right = (stage.start or start) - start, (stage.end or end) - start
        axes.axvline(left, color=COLOURS["muted"], linestyle=":", linewidth=0.8)
        if right - left > (end - start) / 10:
            axes.text(left, -0.55, f" stage {stage.info.id}", size=8, va="center", color=COLOURS["muted"])
    axes.set_yticks(range(len(lanes)), [lane.label for lane in lanes])
    axes.set(xlim=(0, max(end - start, 1e-4)), ylim=(max(len(lanes), 1) - 0.5, -0.75), xlabel="seconds")
    axes.set_title(f"{count(len(tasks), 'task')} in {duration(end - start)}", loc="left")
    handles = [Patch(label=name, **look) for name, look in looks.items() if name in used]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def partition_sizes(jobs: Sequence[JobRecord]) -> Figure:
    entries = [entry for entry in step_entries(_last_run(jobs)) if entry.sizes and not entry.step.action]
    if not entries:
        raise ValueError(
            "This job has no record counts to draw: no task finished, or its engine reports none."
        )
    entries = entries[-MAX_PANELS:]
    columns = min(len(entries), 4)
    rows = -(-len(entries) // columns)
    figure = ReportFigure(figsize=(1.5 + 2.1 * columns, 0.4 + 2.3 * rows), layout="constrained")
    for index, entry in enumerate(entries):
        axes, sizes, step = _plain(figure.add_subplot(rows, columns, index + 1)), entry.sizes, entry.step
        if step.partitions <= 16:
            bars = axes.bar(list(sizes), list(sizes.values()), color=list(map(partition_colour, sizes)))
            if step.partitions <= 6:
                axes.bar_label(bars, fmt="{:,.0f}", size=8)
        else:
            # One outline: matplotlib takes about a millisecond for each separate bar.
            heights = [sizes.get(partition, 0) for partition in range(step.partitions)]
            edges = [edge - 0.5 for edge in range(step.partitions + 1)]
            axes.stairs(heights, edges, fill=True, color=COLOURS["muted"])
        axes.margins(y=0.12)
        axes.set_title(step.operation + (f" → {step.variable}" if step.variable else ""), size=10, loc="left")
        axes.set(xlabel="partition", ylabel="" if index % columns else "records")
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def dag(jobs: Sequence[JobRecord]) -> Figure:
    return _dag(_last_run(jobs))


def plan(stages: Sequence[StageInfo]) -> Figure:
    return _dag(planned(stages, Options()))


def _dag(run: Run) -> Figure:
    sites = [step.site for step in run.steps.values() if step.site]
    run.options = Options(cell_file=sites[-1].file if sites else None)
    drawing = dag_drawing(run)
    width, height = drawing["size"]
    figure = ReportFigure(figsize=(width / PIXELS_PER_INCH, height / PIXELS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for mark in drawing["marks"]:
        for shape in mark["shapes"]:
            _paint(axes, dict(shape))
    return figure


def speedup(seconds: Mapping[int, float]) -> Figure:
    """Speed-up against workers, from {workers: seconds}. The run with fewest workers is the baseline."""
    if len(seconds) < 2 or min(seconds) < 1 or min(seconds.values()) <= 0:
        raise ValueError("speedup() needs times above zero for two or more worker counts: {1: 8.0, 2: 4.3}.")
    workers = sorted(seconds)
    base = workers[0]
    gains = [seconds[base] / seconds[each] for each in workers]
    figure = ReportFigure(figsize=(5.5, 3.6), layout="constrained")
    axes = _plain(figure.subplots())
    axes.plot(workers, [each / base for each in workers], "--", color=COLOURS["muted"], label="ideal")
    axes.plot(workers, gains, "o-", color=COLOURS["accent"], label="measured")
    for each, gain in zip(workers, gains, strict=True):
        axes.annotate(
            duration(seconds[each]), (each, gain), (0, -14), textcoords="offset points", ha="center", size=8
        )
    axes.set(
        xticks=workers, xlabel="workers", ylabel=f"speed-up over {count(base, 'worker')}", ylim=(0, None)
    )
    axes.legend(frameon=False)
    return figure


def _last_run(jobs: Sequence[JobRecord]) -> Run:
    *before, last = jobs
    return Run(last, Options(), before)


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _paint(axes: Axes, shape: dict[str, Any]) -> None:
    points_per_pixel = 72 / PIXELS_PER_INCH
    if "text" in shape:
        x, y, size = shape["at"]
        axes.text(
            x,
            y,
            shape["text"],
            size=size * points_per_pixel * 0.95,
            color=COLOURS[shape.get("fill", "ink")],
            ha={"middle": "center", "end": "right"}.get(shape.get("anchor", ""), "left"),
            va="center",
            weight="bold" if shape.get("bold") else "normal",
            family="monospace" if shape.get("mono") else "sans-serif",
            parse_math=False,
        )
        return
    look: dict[str, Any] = {
        "facecolor": to_rgba(COLOURS[shape["fill"]], shape.get("alpha", 1)) if "fill" in shape else "none",
        "edgecolor": COLOURS.get(shape.get("stroke", ""), "none"),
        "linewidth": shape.get("weight", 1) * points_per_pixel,
        "linestyle": "--" if shape.get("dashed") else "-",
    }
    if "box" in shape:
        x, y, width, height, radius = shape["box"]
        axes.add_patch(FancyBboxPatch((x, y), width, height, f"round,pad=0,rounding_size={radius}", **look))
    else:
        codes = [code for letter in re.findall("[MLCZ]", shape["d"]) for code in CODES[letter]]
        numbers = [float(number) for number in re.sub("[MLC]", " ", shape["d"]).replace("Z", " 0 0").split()]
        axes.add_patch(PathPatch(Path(list(zip(numbers[::2], numbers[1::2], strict=True)), codes), **look))

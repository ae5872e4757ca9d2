"""Shapes for drawings, in pixels at a font size of 13."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Literal, TypedDict, TypeVar, Unpack

from .scene import Drawing, Key, Line, Mark, Path, Rect, Shape, Text
from .wording import clip

WIDTH = 780
CHAR_WIDTH = 0.61  # of the font size; the widest of the usual fonts

Point = tuple[float, float]
T = TypeVar("T")


class Paint(TypedDict, total=False):
    fill: str
    stroke: str
    weight: float
    alpha: float
    dashed: bool


class Font(TypedDict, total=False):
    fill: str
    anchor: Literal["middle", "end"]
    bold: bool
    mono: bool


def rect(x: float, y: float, width: float, height: float, radius: float = 0, **paint: Unpack[Paint]) -> Rect:
    return {"box": [round(x, 1), round(y, 1), round(width, 1), round(height, 1), radius], **paint}


def text(x: float, y: float, words: str, size: float = 12, **font: Unpack[Font]) -> Text:
    return {"text": words, "at": [round(x, 1), round(y, 1), size], **font}


def fit(words: str, width: float, size: float = 12) -> str:
    return clip(words, max(2, int(width / (size * CHAR_WIDTH))))


def path(commands: str, points: Sequence[Point], **paint: Unpack[Paint]) -> Path:
    """`commands` has a character per point: a curve is "C  ". A final Z takes no point."""
    parts = [f"{letter}{x:.5g} {y:.5g}" for letter, (x, y) in zip(commands, points, strict=False)]
    return {"d": "".join(parts) + commands[len(points) :], **paint}


def line(*points: Point, **paint: Unpack[Paint]) -> Path:
    return path("M" + "L" * (len(points) - 1), points, **paint)


def bend(start: Point, end: Point) -> list[Point]:
    """The three points of a curve that leaves `start` and meets `end` horizontally."""
    middle = (start[0] + end[0]) / 2
    return [(middle, start[1]), (middle, end[1]), end]


def arrowhead(tip: Point, direction: Point, fill: str, size: float = 7) -> Path:
    (x, y), (dx, dy), half = tip, direction, size * 0.6
    back_x, back_y = x - dx * size, y - dy * size
    corners = [(back_x - dy * half, back_y + dx * half), (back_x + dy * half, back_y - dx * half)]
    return path("MLLZ", [tip, *corners], fill=fill)


def mark(*shapes: Shape, tip: str = "", line: Line | None = None, span: Point | None = None) -> Mark:
    result: Mark = {"shapes": list(shapes)}
    if tip:
        result["tip"] = tip
    if line:
        result["line"] = line
    if span:
        result["span"] = [round(span[0], 6), round(span[1], 6)]
    return result


def key(words: str, *swatch: Shape) -> Key:
    return {"swatch": list(swatch), "text": words}


def drawing(
    label: str, width: float, height: float, marks: list[Mark], legend: Sequence[Key] = ()
) -> Drawing:
    return {
        "kind": "drawing",
        "label": label,
        "size": [ceil(width), ceil(height)],
        "marks": marks,
        "legend": list(legend),
    }


def ranges(length: int, limit: int) -> list[range]:
    """Cut range(length) into at most `limit` runs."""
    step = max(1, ceil(length / limit))
    return [range(start, min(start + step, length)) for start in range(0, length, step)]


def ends(items: Sequence[T], first: int, last: int) -> list[T]:
    """All the items, or the first and last ones if there are more than that."""
    return list(items) if len(items) <= first + last else [*items[:first], *items[-last:]]


def bars(
    label: str,
    values: Sequence[float],
    tip: Callable[[range], str],
    colour: Callable[[range], str],
    size: Point,
    limit: int,
) -> Drawing:
    """A bar per value. Past `limit` values a bar stands for a run of them, and is as tall as its largest."""
    (width, height), runs, top = size, ranges(len(values), limit), max(values) or 1
    pitch = min(width / len(runs), 48)
    marks = [mark(line((0, height - 0.5), (pitch * len(runs), height - 0.5), stroke="line"))]
    for index, run in enumerate(runs):
        value = max(values[run.start : run.stop])
        tall = max(value / top * (height - 2), 1 if value else 0)
        column = rect(index * pitch, 0, pitch, height, fill="paper", alpha=0)
        bar = rect(index * pitch, height - 1 - tall, pitch * 0.85, tall, fill=colour(run), alpha=0.6)
        marks.append(mark(column, bar, tip=tip(run)))
    return drawing(label, width, height, marks)

"""The scene: a card as plain data. It is what a notebook saves, and all that a painter ever sees.

A card has pages (one per job), a page has views, and a view is a list of blocks. A new view is a
function that returns these blocks; no painter has to change. labextension/src/card/scene.ts mirrors this.
"""

import json
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

VERSION = 1
# With the shared views and the static HTML, this keeps a saved card under 500 kB.
MAX_PAGE_BYTES = 310_000

Status = Literal["running", "succeeded", "failed", "cancelled", "plan"]
Tone = Literal["plain", "good", "warn", "bad", "quiet"]


class Path(TypedDict):
    """Colours are names from `palette`. `d` holds absolute M, L, C and Z commands only."""

    d: str
    fill: NotRequired[str]
    stroke: NotRequired[str]
    weight: NotRequired[float]
    alpha: NotRequired[float]  # of the fill
    dashed: NotRequired[bool]


class Rect(TypedDict):
    box: list[float]  # x, y, width, height, corner radius
    fill: NotRequired[str]
    stroke: NotRequired[str]
    weight: NotRequired[float]
    alpha: NotRequired[float]
    dashed: NotRequired[bool]


class Text(TypedDict):
    text: str
    at: list[float]  # x, the y of its middle, font size
    fill: NotRequired[str]
    anchor: NotRequired[Literal["middle", "end"]]
    bold: NotRequired[bool]
    mono: NotRequired[bool]


Shape = Path | Rect | Text


class Line(TypedDict):
    """A line of the cell that the card sits under."""

    number: int
    code: str


class Mark(TypedDict):
    """Shapes that mean one thing, such as a task."""

    shapes: list[Shape]
    tip: NotRequired[str]
    line: NotRequired[Line]
    span: NotRequired[list[float]]  # seconds into the job at which it starts and ends, for the replay


class Key(TypedDict):
    swatch: list[Shape]  # drawn in a box of 24 by 14
    text: str


class Drawing(TypedDict):
    kind: Literal["drawing"]
    label: str
    size: list[float]
    marks: list[Mark]
    legend: list[Key]
    prompt: NotRequired[str]  # stands in for a legend, and invites the reader to point
    clock: NotRequired[list[float]]  # a time axis: left, right, top, bottom, seconds
    outline: NotRequired[list[str]]  # the same in lines of text, for a terminal


class Box(TypedDict):
    partition: int
    label: str
    tone: NotRequired[Tone]
    flag: NotRequired[str]
    share: NotRequired[float]  # of the row's largest partition
    count: NotRequired[int]
    records: NotRequired[list[str]]
    # Per record, its inputs, or null if hidden. Records are numbered through the block in reading order.
    origins: NotRequired[list[list[int] | None]]


class Row(TypedDict):
    title: str
    notes: list[str]
    boxes: list[Box]
    variable: NotRequired[str]
    line: NotRequired[Line]
    divider: NotRequired[str]  # a shuffle lies above this row
    message: NotRequired[str]  # said across the row, above any boxes
    sizes: NotRequired[Drawing]  # when there are too many partitions for a box each
    parents: NotRequired[list[int]]  # the rows that this one is made from
    whole: NotRequired[bool]  # every record of the step is here


class Grid(TypedDict):
    kind: Literal["grid"]
    rows: list[Row]
    shown: int  # records per box, until the reader asks for more
    trail: bool


class Note(TypedDict):
    kind: Literal["note", "heading"]
    text: str  # `backticks` set code apart
    tone: Tone


class Cell(TypedDict):
    text: str
    share: NotRequired[float]
    mono: NotRequired[bool]


class Table(TypedDict):
    kind: Literal["table"]
    head: list[str]
    rows: list[list[Cell]]


class Field(TypedDict):
    name: str
    type: str
    numeric: bool


class Sheet(TypedDict):
    """Rows of a DataFrame, which the reader can sort."""

    kind: Literal["sheet"]
    fields: list[Field]
    rows: list[list[str | None]]


class Chart(TypedDict):
    """Draws the page's sheet, with columns that the reader picks."""

    kind: Literal["chart"]


class Advice(TypedDict):
    kind: Literal["advice"]
    title: str
    detail: str
    fix: str
    where: str
    code: str
    line: NotRequired[Line]


class Replay(TypedDict):
    """Plays the drawings of the page's views that it names."""

    kind: Literal["replay"]
    views: list[str]
    moments: list[tuple[float, str]]


Leaf = Drawing | Grid | Note | Table | Sheet | Chart | Advice | Replay


class Column(TypedDict):
    title: str
    blocks: list[Leaf]


class Columns(TypedDict):
    kind: Literal["columns"]
    columns: list[Column]


Block = Leaf | Columns


class View(TypedDict):
    id: str
    title: str
    blocks: list[Block]
    caption: str  # the plain sentence that says what happened
    badge: NotRequired[str]


class Page(TypedDict):
    id: str
    label: str
    note: str
    status: Status
    views: str  # see pack()


class Scene(TypedDict):
    version: int
    status: Status
    title: str
    facts: list[str]
    hints: int
    progress: float | None
    expanded: bool
    view: str | None
    page: str | None
    pages: list[Page]
    shared: str  # packed views about the whole card, which every page shows


def pack(views: Iterable[View | None]) -> str:
    """Views travel as one JSON string: a notebook file would give each number an indented line of its own."""
    return json.dumps([view for view in views if view], ensure_ascii=False, separators=(",", ":"))


def unpack(views: str) -> list[View]:
    return list(json.loads(views))


def stored_size(packed: str) -> int:
    """Bytes in a notebook file, which quotes the string."""
    return len(packed.encode()) + packed.count('"') + packed.count("\\")


def page(views: Iterable[View | None], status: Status, id: str = "", label: str = "", note: str = "") -> Page:
    """If the views are too large together, the last ones keep only their sentences."""
    kept = [view for view in views if view]
    packed = pack(kept)
    for index in reversed(range(len(kept))):
        if stored_size(packed) <= MAX_PAGE_BYTES:
            break
        left_out: Note = {
            "kind": "note",
            "text": "This picture is too large to save in a notebook.",
            "tone": "quiet",
        }
        kept[index] = {**kept[index], "blocks": [left_out]}
        packed = pack(kept)
    return {"id": id, "label": label, "note": note, "status": status, "views": packed}


def scene(
    title: str, facts: list[str], status: Status, pages: list[Page], expanded: bool, view: str | None = None
) -> Scene:
    """A card that opens on its last page."""
    return {
        "version": VERSION,
        "status": status,
        "title": title,
        "facts": facts,
        "hints": 0,
        "progress": None,
        "expanded": expanded,
        "view": view,
        "page": pages[-1]["id"] if pages else None,
        "pages": pages,
        "shared": "[]",
    }


def opening_views(card: Scene) -> list[View]:
    """The views of the page that the card opens on, and the shared ones."""
    own = [view for page in card["pages"] if page["id"] == card["page"] for view in unpack(page["views"])]
    return own + unpack(card["shared"])


def note(text: str, tone: Tone = "quiet") -> Note:
    return {"kind": "note", "text": text, "tone": tone}


def first_rows(sheet: Sheet, limit: int = 20) -> list[Table | Note]:
    """For a painter that cannot scroll."""
    rows: list[list[Cell]] = [
        [{"text": "NULL" if text is None else text} for text in row] for row in sheet["rows"][:limit]
    ]
    table: Table = {"kind": "table", "head": [field["name"] for field in sheet["fields"]], "rows": rows}
    hidden = len(sheet["rows"]) - len(rows)
    return [table, note(f"… and {hidden:,} more.")] if hidden else [table]


def heading(text: str) -> Note:
    return {"kind": "heading", "text": text, "tone": "plain"}

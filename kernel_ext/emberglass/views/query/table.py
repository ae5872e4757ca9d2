"""The first rows of a DataFrame, as a table that the reader can sort and chart."""

import json
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ..scene import Field, Scene, Sheet, View, page, scene
from ..wording import clip, count, upper_first

MAX_COLUMNS = 100
MAX_BYTES = 200_000
CELL_CHARS = 120
_NUMERIC = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")


def table_scene(dtypes: Sequence[tuple[str, str]], rows: Sequence[Sequence[Any]], more: bool) -> Scene:
    """`more` says that the DataFrame has rows beyond these."""
    fields: list[Field] = [
        {"name": clip(name, 60), "type": clip(kind, 30), "numeric": kind.partition("(")[0] in _NUMERIC}
        for name, kind in dtypes[:MAX_COLUMNS]
    ]
    sheet: Sheet = {"kind": "sheet", "fields": fields, "rows": []}
    room = MAX_BYTES
    for row in rows:
        cells = [None if value is None else clip(_text(value), CELL_CHARS) for value in row[:MAX_COLUMNS]]
        # The page is a JSON string inside JSON, so it is quoted twice.
        room -= len(json.dumps(json.dumps(cells, ensure_ascii=False), ensure_ascii=False).encode())
        if room < 0:
            more = True
            break
        sheet["rows"].append(cells)
    shown = count(len(sheet["rows"]), "row")
    whole = f"all {shown}" if len(sheet["rows"]) > 1 else shown
    scope = f"Only the first {shown} can be shown, sorted and charted here." if more else ""
    if len(dtypes) > MAX_COLUMNS:
        scope = f"{scope} Only the first {MAX_COLUMNS} columns are shown.".lstrip()
    views: list[View] = [
        {"id": "table", "title": "Table", "blocks": [sheet], "caption": scope or f"{upper_first(whole)}."},
    ]
    if sheet["rows"]:
        caption = scope or f"Drawn from {whole}."
        views.append({"id": "chart", "title": "Chart", "blocks": [{"kind": "chart"}], "caption": caption})
    facts = [f"first {shown}" if more else shown, count(len(dtypes), "column")]
    return scene("DataFrame", facts, "succeeded", [page(views, "succeeded")], expanded=True)


def _text(value: Any, depth: int = 0) -> str:
    """As show() writes it. Only as much of a long value is read as can be shown."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return str(value).replace("nan", "NaN").replace("inf", "Infinity")
        case Decimal():
            return f"{value:f}"
        case bytes() | bytearray():
            return f"[{value[:CELL_CHARS].hex(' ').upper()}]"
        case list() | tuple() | dict() if depth > 3:
            return "…"
        case dict():
            pairs = zip(value.items(), range(CELL_CHARS), strict=False)
            return (
                "{"
                + ", ".join(f"{_text(k, depth + 1)} -> {_text(v, depth + 1)}" for (k, v), _ in pairs)
                + "}"
            )
        case list() | tuple():
            items = ", ".join(_text(item, depth + 1) for item in value[:CELL_CHARS])
            return f"[{items}]" if isinstance(value, list) else f"{{{items}}}"
    return str(value)[: CELL_CHARS + 1]

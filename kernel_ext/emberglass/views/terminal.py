"""Paints a scene as text, for IPython in a terminal. Drawings are left to their sentences."""

import textwrap
from collections.abc import Iterator

from .scene import Block, Row, Scene, first_rows, opening_views
from .static import GLYPHS, summary_facts
from .wording import aligned, clip

WIDTH = 100


def scene_text(card: Scene) -> str:
    lines = [f"{GLYPHS[card['status']]} {card['title']}  {' · '.join(summary_facts(card))}".rstrip()]
    for view in opening_views(card) if card["expanded"] else ():
        if view["id"] not in ("replay", "chart") and (view["blocks"] or view["id"] == card["view"]):
            body = [line for block in view["blocks"] for line in _block(block)] + _wrap(view["caption"])
            lines += ["", view["title"], *(f"  {line}".rstrip() for line in body)]
    return "\n".join(lines)


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH - 2)


def _block(block: Block) -> Iterator[str]:
    match block["kind"]:
        case "note" | "heading":
            yield from _wrap(block["text"])
        case "drawing":
            yield from block.get("outline", ())
        case "grid":
            for row in block["rows"]:
                yield from _row(row, block["shown"])
        case "table":
            yield from aligned([block["head"], *([cell["text"] for cell in row] for row in block["rows"])])
        case "sheet":
            yield from (line for part in first_rows(block) for line in _block(part))
        case "advice":
            yield from _wrap(f"* {block['title']}" + (f" ({block['where']})" if block["where"] else ""))
            yield from (f"  {line}" for line in _wrap(f"{block['detail']} Fix: {block['fix']}"))
        case "columns":
            for column in block["columns"]:
                yield column["title"]
                yield from (f"  {line}" for inner in column["blocks"] for line in _block(inner))


def _row(row: Row, shown: int) -> Iterator[str]:
    if "divider" in row:
        yield f"-- {row['divider']} --"
    name = f"{row['variable']} = {row['title']}" if "variable" in row else row["title"]
    yield f"{name}  ({', '.join(row['notes'])})" if row["notes"] else name
    if "message" in row:
        yield f"    {row['message']}"
    for box in row["boxes"]:
        records = box.get("records", [])[:shown]
        listed = ", ".join(records + ["…"] * (0 < len(records) < box.get("count", 0)))
        label = ", ".join(filter(None, [box["label"], box.get("flag")]))
        yield clip(f"    [{box['partition']}] {label}" + (f": {listed}" if listed else ""), 4 * WIDTH)

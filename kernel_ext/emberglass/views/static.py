"""Paints a scene as HTML with no script, for nbconvert and for front ends that lack the extension.

An untrusted notebook loses <style> and inline SVG, so this uses inline styles and data-URI images only.
"""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from markupsafe import Markup, escape

from .palette import COLOURS, partition_colour
from .scene import (
    Advice,
    Block,
    Box,
    Drawing,
    Grid,
    Row,
    Scene,
    Shape,
    Table,
    View,
    first_rows,
    opening_views,
)
from .wording import count

BUDGET = 90_000  # bytes; a view that would go past it is reduced to its sentence
MAX_RECORDS = 10
GLYPHS = {"running": "…", "succeeded": "●", "failed": "✕ failed", "cancelled": "■ cancelled", "plan": "○"}
SANS, MONO = "Helvetica,Arial,sans-serif", "Menlo,Consolas,monospace"
MUTED = f"color:{COLOURS['muted']}"
# Spelled out wherever a dark theme sets its own: the sanitizer drops `inherit`.
INK_ON_PAPER = f"color:{COLOURS['ink']};background-color:{COLOURS['paper']}"


def static_html(card: Scene) -> str:
    summary = Markup("{} <b>{}</b> {}").format(
        GLYPHS[card["status"]], card["title"], " · ".join(summary_facts(card))
    )
    frame = (
        f"{INK_ON_PAPER};border:1px solid {COLOURS['line']};"
        f"border-radius:8px;padding:6px 12px;font-family:{SANS};font-size:13px"
    )
    views = [] if card["status"] == "running" else [v for v in opening_views(card) if v["id"] != "replay"]
    if not views:
        return str(_div(frame, summary))
    room, sections = BUDGET, []
    names = [view["id"] for view in views]
    opening = next(
        name for name in (card["view"], None if card["expanded"] else "dag", names[0]) if name in names
    )
    for view in views:
        blocks = view["blocks"]
        # Every cell gets a one-line card, so it has to be light: its only picture is the DAG.
        if not card["expanded"] and view["id"] != "dag":
            blocks = [block for block in blocks if block["kind"] in ("advice", "table")]
        body = _join(map(_block, blocks))
        if len(body.encode()) > room:
            body = _div(MUTED, "This picture needs JupyterLab with Emberglass.")
        room -= len(body.encode())
        sections.append(_section(view, body, view["id"] == opening))
    return str(_div(frame, _details(summary, _join(sections), card["expanded"])))


def summary_facts(card: Scene) -> list[str]:
    return card["facts"] + [count(card["hints"], "hint")] * bool(card["hints"])


def _join(parts: Iterable[str]) -> Markup:
    return Markup("".join(map(escape, parts)))


def _div(style: str, *content: str) -> Markup:
    """`style` is our own text. Markup.format is avoided here: it parses its template in Python, each time."""
    return Markup(f'<div style="{style}">{"".join(map(escape, content))}</div>')


def _details(summary: Markup, body: Markup, is_open: bool) -> Markup:
    template = Markup('<details{}><summary style="cursor:pointer;display:list-item">{}</summary>{}</details>')
    return template.format(" open" if is_open else "", summary, body)


def _code(text: str) -> Markup:
    # MathJax leaves <code> alone, so a record with dollar signs stays as it is.
    return Markup(f'<code style="{INK_ON_PAPER}">{escape(text)}</code>')


def _prose(text: str) -> Markup:
    return _join(_code(part) if index % 2 else part for index, part in enumerate(text.split("`")))


def _section(view: View, body: Markup, is_open: bool) -> Markup:
    content = _div("padding:6px 0", body, _div("padding-top:6px", _prose(view["caption"])))
    return _div("padding:4px 0 0 14px", _details(Markup("<b>{}</b>").format(view["title"]), content, is_open))


def _block(block: Block) -> Markup:
    match block["kind"]:
        case "drawing":
            return _drawing(block)
        case "grid":
            return _grid(block)
        case "table":
            return _table(block)
        case "sheet":
            return _join(map(_block, first_rows(block)))
        case "advice":
            return _advice(block)
        case "heading":
            return _div("font-weight:bold;padding:6px 0", _prose(block["text"]))
        case "note":
            return _div(
                f"padding:4px 0;color:{COLOURS.get(block['tone'], COLOURS['muted'])}", _prose(block["text"])
            )
        case "columns":
            columns = (
                _div(
                    "flex:1 1 320px",
                    _div("font-weight:bold", column["title"]),
                    *map(_block, column["blocks"]),
                )
                for column in block["columns"]
            )
            return _div("display:flex;flex-wrap:wrap;gap:16px", *columns)
        case "replay" | "chart":
            return Markup()


def _advice(block: Advice) -> Markup:
    return _div(
        f"border-left:3px solid {COLOURS['warn']};padding:2px 10px;margin:6px 0",
        _div("font-weight:bold", _prose(block["title"])),
        _div(MUTED, block["where"], " ", _code(block["code"])),
        _div("", _prose(block["detail"])),
        _div("", Markup("<b>Fix:</b> "), _prose(block["fix"])),
    )


def _table(block: Table) -> Markup:
    def row(tag: str, texts: Iterable[str]) -> Markup:
        cells = (f'<{tag} style="{INK_ON_PAPER}">{escape(text)}</{tag}>' for text in texts)
        return Markup(f"<tr>{''.join(cells)}</tr>")

    rows = (row("td", (cell["text"] for cell in cells)) for cells in block["rows"])
    return Markup("<table>{}{}</table>").format(row("th", block["head"]), _join(rows))


def _grid(block: Grid) -> Markup:
    return _join(_row(row, min(block["shown"], MAX_RECORDS)) for row in block["rows"])


def _row(row: Row, shown: int) -> Markup:
    name = Markup("<b>{}</b> {}").format(row["title"], f"→ {row['variable']}" if "variable" in row else "")
    label = _div("width:150px;flex:0 0 150px", name, _div(MUTED, " · ".join(row["notes"])))
    content = _div(
        "flex:1 1 0%;min-width:0",
        _div(MUTED, row["message"]) if "message" in row else "",
        _drawing(row["sizes"]) if "sizes" in row else "",
        _div("display:flex;flex-wrap:wrap;gap:6px", *(_box(box, shown) for box in row["boxes"])),
    )
    colour = COLOURS["accent"]
    divider = (
        _div(f"color:{colour};border-top:1px dashed {colour}", row["divider"]) if "divider" in row else ""
    )
    return _join([divider, _div("display:flex;gap:8px;padding:4px 0", label, content)])


def _box(box: Box, shown: int) -> Markup:
    records, colour = box.get("records", [])[:shown], partition_colour(box["partition"])
    more = box.get("count", 0) - len(records)
    lines = [_code("\n".join(records))] * bool(records) + [f"\n+{more:,} more"] * bool(records and more > 0)
    return _div(
        f"flex:1 1 110px;padding:3px 6px;border-radius:6px;border:2px solid {colour}",
        Markup("<b>P{}</b> {}").format(
            box["partition"], ", ".join(filter(None, [box["label"], box.get("flag")]))
        ),
        _div("white-space:pre-wrap;word-break:break-all", *lines) if lines else "",
    )


def _drawing(block: Drawing) -> Markup:
    image = _image(block["label"], block["size"], (s for mark in block["marks"] for s in mark["shapes"]))
    keys = (_join([_image("", [24, 14], key["swatch"]), f" {key['text']}\u2003"]) for key in block["legend"])
    return _div("overflow:auto", image, _div(MUTED, *keys))


def _image(label: str, size: list[float], shapes: Iterable[Shape]) -> Markup:
    (width, height), elements = size, [_element(shape) for shape in shapes if shape.get("alpha") != 0]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" fill="none" font-family="{SANS}">{"".join(elements)}</svg>'
    )
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return Markup(f'<img alt="{escape(label)}" style="max-width:100%" src="{source}">')


def _element(shape: Mapping[str, Any]) -> str:
    """Attribute values are our own numbers and names; only the text can be the user's."""
    if "text" in shape:
        x, y, size = shape["at"]
        font = ' font-weight="bold"' if shape.get("bold") else ""
        font += f' font-family="{MONO}"' if shape.get("mono") else ""
        font += f' text-anchor="{shape["anchor"]}"' if "anchor" in shape else ""
        place = f'x="{x}" y="{y}" dy=".35em" font-size="{size}"'
        return (
            f'<text {place} fill="{COLOURS[shape.get("fill", "ink")]}"{font}>{escape(shape["text"])}</text>'
        )
    paint = f' fill="{COLOURS[shape["fill"]]}"' if "fill" in shape else ""
    paint += f' fill-opacity="{shape["alpha"]}"' if "alpha" in shape else ""
    paint += f' stroke="{COLOURS[shape["stroke"]]}"' if "stroke" in shape else ""
    paint += f' stroke-width="{shape["weight"]}"' if "weight" in shape else ""
    paint += ' stroke-dasharray="4 3"' if shape.get("dashed") else ""
    if "d" in shape:
        return f'<path d="{shape["d"]}"{paint}/>'
    x, y, width, height, radius = shape["box"]
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"{paint}/>'

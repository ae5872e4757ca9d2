"""A query's way from what was written to what ran: four plans, with each one's changes marked."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from emberglass_engine.sql.events import PlanNode, QueryPlans

from .. import canvas
from ..scene import Block, Column, Mark, Shape, View, note
from ..wording import clip, listing, upper_first
from .stages import shown_operators

HALF_WIDTH, ROW, MAX_LINES = 385, 21, 60
TEXT_WIDTH = 240  # what the deepest line keeps for its words
INDENT, NARROWEST_INDENT = 12, 8
# What the optimiser's best-known rules do, for a reader who has not met them.
RULES = {
    "push_down_filter": "moved a filter towards the data",
    "optimize_projections": "left out columns that nothing needs",
    "push_down_limit": "moved the limit earlier",
    "simplify_expressions": "simplified expressions",
    "eliminate_filter": "removed a filter that changes nothing",
    "eliminate_cross_join": "turned a cross join into a join on keys",
    "common_sub_expression_eliminate": "arranged to compute a repeated expression once",
}


class PlanLine(NamedTuple):
    depth: int
    name: str
    detail: str
    below: int = 0  # how many operators feed it, leaving out those that only pick columns
    tag: str = ""


def plans_view(plans: QueryPlans, engine: str) -> View:
    logical, analysed, optimised = map(_lines, (plans.logical, plans.analysed, plans.optimised))
    optimised = _mark_pushed_filters(_mark_changes(optimised, analysed), analysed)
    written = {
        "1. Logical: what you asked for": logical,
        "2. Analysed: names and types checked": _mark_changes(analysed, logical),
    }
    improved = {
        "3. Optimised: the same result for less work": optimised,
        "4. Physical: how it ran": _physical_lines(plans),
    }
    blocks = _pair(written) + _pair(improved)
    whose = " These plans are those of Sail, the embedded SQL engine; Spark's may differ." * (
        engine != "spark"
    )
    blocks.append(note(f"Read each plan from the bottom up. Point at a line to see all of it.{whose}"))
    return {"id": "plans", "title": "Plans", "blocks": blocks, "caption": _caption(plans, optimised)}


def _pair(plans: dict[str, list[PlanLine]]) -> list[Block]:
    """Side by side, unless they are so deep that each needs the card's whole width."""
    depth = max((line.depth for lines in plans.values() for line in lines[:MAX_LINES]), default=0)
    fits = TEXT_WIDTH + NARROWEST_INDENT * depth <= HALF_WIDTH
    width = HALF_WIDTH if fits else canvas.WIDTH
    indent = min(INDENT, (width - TEXT_WIDTH) // max(depth, 1))
    columns = [_column(title, lines, width, indent) for title, lines in plans.items()]
    return [
        {"kind": "columns", "columns": row} for row in ([columns] if fits else [columns[:1], columns[1:]])
    ]


def _caption(plans: QueryPlans, optimised: list[PlanLine]) -> str:
    done = [
        RULES[step.rule] for step in plans.steps if step.rule in RULES and step.rule != "push_down_filter"
    ]
    if pushed := [line for line in optimised if line.tag == "pushed down"]:
        test = clip(pushed[0].detail, 60).replace("`", "'")
        done.insert(0, f"moved the filter `{test}` towards the data, so that later steps get fewer rows")
    if done:
        return upper_first(f"the optimiser {listing(list(dict.fromkeys(done)), 5)}.")
    if plans.optimised != plans.analysed:
        return "The optimiser rearranged the plan; what it changed is marked."
    return "The optimiser found nothing to improve."


def _lines(root: PlanNode) -> list[PlanLine]:
    lines: list[PlanLine] = []
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        lines.append(PlanLine(depth, node.name, node.detail))
        pending += [(child, depth + 1) for child in reversed(node.inputs)]
    return [
        line._replace(below=sum(_does_work(each) for each in _inputs(lines, i)))
        for i, line in enumerate(lines[:MAX_LINES])
    ] + lines[MAX_LINES:]


def _inputs(lines: list[PlanLine], index: int) -> Iterator[PlanLine]:
    for line in lines[index + 1 :]:
        if line.depth <= lines[index].depth:
            return
        yield line


def _does_work(line: PlanLine) -> bool:
    return not line.name.startswith(("Project", "SubqueryAlias", "View"))


def _mark_changes(lines: list[PlanLine], before: list[PlanLine]) -> list[PlanLine]:
    same = Counter((line.name, line.detail) for line in before)
    kept = []
    for line in lines:
        kept.append(same[line.name, line.detail] > 0)
        same[line.name, line.detail] -= kept[-1]
    rewritable = Counter(name for name, _ in same.elements())
    marked = []
    for line, unchanged in zip(lines, kept, strict=True):
        marked.append(
            line if unchanged else line._replace(tag="changed" if rewritable[line.name] > 0 else "new")
        )
        rewritable[line.name] -= not unchanged
    return marked


def _mark_pushed_filters(lines: list[PlanLine], before: list[PlanLine]) -> list[PlanLine]:
    """A filter that has less work beneath it than any filter had before must have moved down."""
    least = min((line.below for line in before[:MAX_LINES] if line.name == "Filter"), default=0)
    return [
        line._replace(tag="pushed down") if line.name == "Filter" and 0 < line.below < least else line
        for line in lines
    ]


def _physical_lines(plans: QueryPlans) -> list[PlanLine]:
    operators = {operator.id: operator for operator in plans.physical}
    shown = set(shown_operators(plans))
    lines: list[PlanLine] = []
    pending = [(plans.physical[-1], 0)] if plans.physical else []
    while pending and len(lines) <= 2 * MAX_LINES:
        operator, depth = pending.pop()
        if operator in shown:
            lines.append(
                PlanLine(depth, operator.name, operator.detail, tag="exchange" if operator.exchange else "")
            )
        pending += [(operators[each], depth + (operator in shown)) for each in reversed(operator.inputs)]
    return lines


def _column(title: str, lines: list[PlanLine], width: int, indent: int) -> Column:
    shown = lines[:MAX_LINES]
    marks = [_mark(line, shown[:row], width, indent) for row, line in enumerate(shown)]
    drawing = canvas.drawing(title, width, ROW * len(shown) + 2, marks)
    drawing["prompt"] = ""
    drawing["outline"] = [
        "  " * line.depth
        + clip(f"{line.name} {line.detail}", max(90 - 2 * line.depth, 40))
        + f"  <- {line.tag}" * bool(line.tag)
        for line in shown
    ]
    more = [note("The rest of this plan is left out; `df.explain(True)` prints it all.")] * (
        len(lines) > len(shown)
    )
    return {"title": title, "blocks": [drawing, *more]}


def _mark(line: PlanLine, above: list[PlanLine], width: int, indent: int) -> Mark:
    row = len(above)
    x, y = 4 + indent * line.depth, ROW * row + ROW / 2 + 1
    colour = "accent" if line.tag in ("pushed down", "exchange") else "p0"
    tag_width = len(line.tag) * 6.5 + 8 if line.tag else 0
    name = canvas.fit(line.name, width - x - tag_width)
    detail_x = x + (len(name) + 1) * 12 * canvas.CHAR_WIDTH
    shapes: list[Shape] = [
        canvas.rect(x - 3, y - 9.5, width - x + 2, 19, 4, fill=colour, alpha=0.11 if line.tag else 0),
        canvas.text(x, y, name, bold=True, mono=True),
        canvas.text(
            detail_x,
            y,
            canvas.fit(line.detail, width - detail_x - tag_width - 4, 11),
            11,
            fill="muted",
            mono=True,
        ),
    ]
    if line.tag:
        shapes.append(canvas.text(width - 6, y, line.tag, 11, fill=colour, anchor="end", bold=True))
    parent = next((i for i in reversed(range(row)) if above[i].depth < line.depth), None)
    if parent is not None:
        stem = x - indent + 3
        shapes.append(canvas.line((stem, ROW * (parent + 1)), (stem, y), (x - 2, y), stroke="line"))
    return canvas.mark(*shapes, tip=clip(f"{line.name} {line.detail}", 400))

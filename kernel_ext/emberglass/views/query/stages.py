"""The physical plan as it ran: a row per operator, a box per partition, and a line at each exchange."""

from collections import defaultdict

from emberglass_engine.sql.events import Exchange, Operator, OperatorRun, QueryPlans
from emberglass_engine.sql.query_history import QueryRecord

from ..partitions import grid
from ..scene import Block, Box, Row, View, note
from ..wording import clip, count, duration, listing, size, total

MAX_OPERATORS, MAX_BOXES = 40, 12


def shown_operators(plans: QueryPlans) -> list[Operator]:
    """Inputs first. Those that only rename columns, or that we added, would hide the student's own."""
    own = [operator for operator in plans.physical if not operator.keeps_order]
    return [operator for operator in own if not operator.only_renames] or own


def exchanges_of(plans: QueryPlans) -> list[Exchange]:
    return [operator.exchange for operator in shown_operators(plans) if operator.exchange]


def stages_view(query: QueryRecord, plans: QueryPlans, engine: str) -> View:
    runs: dict[int, list[OperatorRun]] = defaultdict(list)
    for run in query.runs or ():
        runs[run.operator].append(run)
    operators = shown_operators(plans)
    stages = _stage_numbers(plans)
    operators.sort(key=lambda operator: stages[operator.id])
    rows = []
    for index, operator in enumerate(operators[:MAX_OPERATORS]):
        rows.append(_row(operator, sorted(runs[operator.id]), query.complete))
        if operator.exchange:
            rows[-1]["divider"] = f"stage {stages[operator.id]}: {_crossing(operator.exchange)}"
        elif index and stages[operator.id] != stages[operators[index - 1].id]:
            rows[-1]["divider"] = f"stage {stages[operator.id]}: another input"
    blocks: list[Block] = [grid(rows)]
    if len(operators) > MAX_OPERATORS:
        blocks.append(note(f"{count(len(operators) - MAX_OPERATORS, 'more operator')} did not fit."))
    if query.end and query.end.stopped_early:
        blocks.append(note("The action stopped once it had enough rows, so these are the counts until then."))
    if any(operator.keeps_order for operator in plans.physical) and engine != "spark":
        blocks.append(note("The steps that Emberglass adds, to give rows in Spark's order, are not shown."))
    caption = _caption(operators, runs, len({stages[operator.id] for operator in operators}))
    return {"id": "stages", "title": "Stages", "blocks": blocks, "caption": caption}


def _stage_numbers(plans: QueryPlans) -> dict[int, int]:
    """By operator. An exchange that we added begins no stage of the student's."""
    stage_of = {operator.id: operator.stage for operator in plans.physical}
    merged: dict[int, int] = {}
    for operator in plans.physical:
        if operator.exchange and operator.keeps_order and operator.inputs:
            source = stage_of[operator.inputs[0]]
            merged[operator.stage] = merged.get(source, source)
    own = sorted({merged.get(stage, stage) for stage in stage_of.values()})
    return {operator: own.index(merged.get(stage, stage)) for operator, stage in stage_of.items()}


def _crossing(exchange: Exchange) -> str:
    keys, into = clip(listing(exchange.keys), 60), count(exchange.partitions, "partition")
    return {
        "hash": f"rows are exchanged by {keys}, into {into}",
        "range": f"rows are exchanged by ranges of {keys}, into {into}",
        "round_robin": f"rows are dealt evenly into {into}",
        "merge": "sorted partitions are merged into one",
        "gather": "all partitions are gathered into one",
    }[exchange.kind]


def _row(operator: Operator, runs: list[OperatorRun], complete: bool) -> Row:
    row: Row = {"title": clip(operator.name, 40), "notes": [], "boxes": []}
    detail = clip(operator.detail, 110)
    if not runs:
        row["notes"] = ["not measured" if complete else "measuring…"]
        row["message"] = detail
        return row
    rows, seconds = total(run.rows for run in runs), _seconds(runs)
    row["notes"] = [count(rows, "row"), *([] if seconds is None else [duration(seconds)])]
    if spilled := sum(run.spilled_bytes for run in runs):
        row["notes"].append(f"spilled {size(spilled)}")
    most = max(run.rows or 0 for run in runs)
    largest = sorted(sorted(runs, key=lambda run: -(run.rows or 0))[:MAX_BOXES])
    row["boxes"] = [_box(run, most) for run in largest]
    if len(runs) > MAX_BOXES:
        detail += f" (the {MAX_BOXES} largest of {len(runs):,} partitions)"
    row["message"] = detail
    return row


def _box(run: OperatorRun, most: int) -> Box:
    label = "empty" if run.rows == 0 else count(run.rows, "row")
    if run.rows and run.seconds is not None:
        label += f" · {duration(run.seconds)}"
    box: Box = {"partition": run.partition, "label": label, "share": round((run.rows or 0) / (most or 1), 3)}
    if run.rows == 0:
        box["tone"] = "quiet"
    return box


def _seconds(runs: list[OperatorRun]) -> float | None:
    known = [run.seconds for run in runs if run.seconds is not None]
    return sum(known) if len(known) == len(runs) else None


def _caption(operators: list[Operator], runs: dict[int, list[OperatorRun]], stages: int) -> str:
    caption = f"The query ran in {count(stages, 'stage')}."
    crossed = [runs[operator.id] for operator in operators if operator.exchange]
    rows = total(run.rows for each in crossed for run in each)
    if crossed and all(crossed) and rows is not None:
        caption += f" {count(rows, 'row')} crossed {count(len(crossed), 'exchange')}."
    timed = {operator: _seconds(runs[operator.id]) for operator in operators if runs[operator.id]}
    if seconds := max(filter(None, timed.values()), default=None):
        slowest = next(operator for operator, spent in timed.items() if spent == seconds)
        caption += f" The slowest measured operator was `{slowest.name}` ({duration(seconds)})."
    return caption

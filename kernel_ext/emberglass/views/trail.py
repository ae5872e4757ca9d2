"""The record trail: for each record on show, the records on show that it was made from."""

from collections.abc import Mapping, Sequence

from emberglass_engine.events import RecordId, StepInfo, StepRun
from emberglass_engine.job_options import TRAIL_PARTITIONS, TRAIL_RECORDS

from .run import Run, returns_nothing
from .scene import Row
from .wording import clip

LIMITS = (
    f"up to {TRAIL_RECORDS:,} short records a step, in up to {TRAIL_PARTITIONS} partitions, and a few steps."
)

Shown = Sequence[tuple[StepInfo, Mapping[int, StepRun], Row]]


def record_size(text: str) -> int:
    """An upper bound on the bytes that a record takes in a notebook file, where it is quoted twice."""
    return len(text.encode()) + 3 * (text.count('"') + text.count("\\")) + 5


def add_trail(run: Run, shown: Shown, budget: int) -> bool:
    """Put every record and its origins into the rows' boxes, unless they are too many."""
    if not _is_small(shown, 2 * budget):
        return False
    ids = [
        RecordId(step.id, box["partition"], position)
        for step, runs, row in shown
        for box in row["boxes"]
        if box["partition"] in runs
        for position in range(len(runs[box["partition"]].captured))
    ]
    tracer = _Tracer(run, {record: number for number, record in enumerate(ids)})
    row_of = {step.id: index for index, (step, _, _) in enumerate(shown)}
    for step, runs, row in shown:
        row["parents"] = sorted(row_of[parent] for parent in shown_parents(run, step))
        complete = len(runs) == step.partitions and all(each.complete for each in runs.values())
        row["whole"] = complete and not returns_nothing(step)
        for box in row["boxes"]:
            if (step_run := runs.get(box["partition"])) and step_run.captured:
                box["records"] = [clip(record.text) for record in step_run.captured]
                box["origins"] = [tracer.resolve(record.origins) for record in step_run.captured]
    return bool(ids)


def _is_small(shown: Shown, budget: int) -> bool:
    for _, runs, row in shown:
        if len(runs) > len(row["boxes"]) or sum(run.records or 0 for run in runs.values()) > TRAIL_RECORDS:
            return False
        for run in runs.values():
            if len(run.captured) != run.records:
                return False
            budget -= sum(record_size(clip(r.text)) + 3 + 5 * len(r.origins or ()) for r in run.captured)
    return budget >= 0


def shown_parents(run: Run, step: StepInfo) -> set[int]:
    """The nearest steps before this one that are not internal."""
    found, seen, pending = set(), set(), list(step.parents)
    while pending:
        parent = pending.pop()
        if parent in run.steps and parent not in seen:
            seen.add(parent)
            if run.steps[parent].internal:
                pending.extend(run.steps[parent].parents)
            else:
                found.add(parent)
    return found


class _Tracer:
    """Follows origins back through internal steps, until they reach records on show."""

    def __init__(self, run: Run, numbers: Mapping[RecordId, int]) -> None:
        self._numbers = numbers
        self._runs = {
            (step, partition): step_run
            for stage in run.stages
            for step, runs in stage.runs.items()
            for partition, step_run in runs.items()
        }

    def resolve(self, origins: Sequence[RecordId] | None) -> list[int] | None:
        if origins is None:
            return None
        found, seen, pending = set(), set(), list(origins)
        while pending:
            origin = pending.pop()
            if origin in self._numbers:
                found.add(self._numbers[origin])
            elif origin not in seen:
                seen.add(origin)
                run = self._runs.get((origin.step, origin.partition))
                if run is None or origin.position >= len(run.captured):
                    return None
                further = run.captured[origin.position].origins
                if further is None:
                    return None
                pending.extend(further)
        return sorted(found)

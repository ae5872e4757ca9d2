"""Turns Spark's SQL executions into query events. A query's jobs have the same `call` as it has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from emberglass_engine.apache.lineage import Json, Origin
from emberglass_engine.apache.plans import PhysicalPlan, fused_operators, read_physical, read_plans
from emberglass_engine.apache.tasks import short_error
from emberglass_engine.events import Event, JobOutcome
from emberglass_engine.sql import events

_SECONDS = {"timing": 1e-3, "nsTiming": 1e-9}
# Times that an operator spends on its own work. Its other times include waiting for its input.
_OWN_TIMES = ("sort time", "time to build hash map")


@dataclass(slots=True)
class _Execution:
    origin: Origin | None
    description: str
    plan: Json
    announced: bool
    # What each accumulator gained, by stage and partition. A rerun replaces the run before it.
    updates: dict[tuple[int, int], dict[int, int]] = field(default_factory=dict)


class Queries:
    def __init__(self, post: Callable[[Event], None], read_origin: Callable[..., Origin | None]) -> None:
        self._post, self._read_origin = post, read_origin
        self._running: dict[int, _Execution] = {}

    def origin(self, execution: int | None) -> Origin | None:
        return self._running[execution].origin if execution in self._running else None

    def fused(self, execution: int | None) -> dict[str, str]:
        return fused_operators(self._running[execution].plan) if execution in self._running else {}

    def on_start(self, event: Json) -> None:
        origin, plan = self._read_origin(event["details"], event["description"]), event["sparkPlanInfo"]
        query = event["executionId"]
        # A command such as CREATE VIEW has no plan to show.
        has_plan = plan["children"] or "Scan" in plan["nodeName"]
        execution = self._running[query] = _Execution(origin, event["physicalPlanDescription"], plan, False)
        if has_plan and origin and origin.call is not None and origin.thread is not None:
            execution.announced = True
            caller = origin.action, origin.site, origin.call, origin.thread
            self._post(events.QueryStart(event["time"] / 1e3, query, *caller, True, label=origin.label))

    def on_new_plan(self, event: Json) -> None:
        if execution := self._running.get(event["executionId"]):
            execution.plan = event["sparkPlanInfo"]

    def on_task_end(
        self, query: int | None, stage: int, partition: int, accumulables: Sequence[Json]
    ) -> None:
        if query in self._running and self._running[query].announced:
            gains = {each["ID"]: each["Update"] for each in accumulables if each.get("Metadata") == "sql"}
            self._running[query].updates[stage, partition] = {key: int(gain) for key, gain in gains.items()}

    def on_end(self, event: Json) -> None:
        error = event.get("errorMessage")
        outcome: JobOutcome = (
            "succeeded" if not error else "cancelled" if " cancelled" in error[:80] else "failed"
        )
        self._end(event["time"] / 1e3, event["executionId"], outcome, short_error(error) if error else None)

    def abandon(self, time: float, reason: str) -> None:
        for query in list(self._running):
            self._end(time, query, "failed", reason)

    def _end(self, time: float, query: int, outcome: JobOutcome, error: str | None) -> None:
        execution = self._running.pop(query, None)
        if execution is None or not execution.announced:
            return
        plans = runs = None
        try:
            physical = read_physical(execution.plan)
            plans, runs = read_plans(execution.description, physical), tuple(_runs(execution, physical))
        except RecursionError:  # hundreds of operators deep, which no view could show
            physical = PhysicalPlan()
        limited = any(operator.name == "CollectLimit" for operator in physical.operators)
        self._post(events.QueryEnd(time, query, outcome, None, limited, error))
        self._post(events.QueryPlanned(time, query, plans))
        self._post(events.QueryMeasured(time, query, runs))


def _runs(execution: _Execution, plan: PhysicalPlan) -> Iterator[events.OperatorRun]:
    # Sorting samples its input in a stage of its own first, so the latest stage is the one that counts.
    latest: dict[tuple[int, int], events.OperatorRun] = {}
    for (_, partition), gains in sorted(execution.updates.items()):
        measured: dict[int, dict[str, float]] = {}
        for accumulator in gains.keys() & plan.metrics.keys():
            operator, metric = plan.metrics[accumulator]
            gain = max(0, gains[accumulator]) * _SECONDS.get(metric["metricType"], 1)
            measured.setdefault(operator, {})[metric["name"]] = gain
        for operator, values in measured.items():
            rows = values.get("number of output rows", values.get("records read"))
            read = [values[name] for name in ("local bytes read", "remote bytes read") if name in values]
            own = [values[name] for name in _OWN_TIMES if name in values]
            if rows is not None or own:
                latest[operator, partition] = events.OperatorRun(
                    operator,
                    partition,
                    None if rows is None else int(rows),
                    int(sum(read)) if read else None,
                    sum(own) if own else None,
                    int(values.get("spill size", 0)),
                )
    return (latest[key] for key in sorted(latest))

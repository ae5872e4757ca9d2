"""Hints: what the record of a job shows could be done better, and how. Each stays silent when in doubt."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from emberglass_engine.events import CallSite, StepInfo
from emberglass_engine.record import JobRecord, StageRecord

from .run import STOPS_EARLY, call_of, skew, upstream
from .scene import Advice, View
from .timeline import work_seconds
from .totals import title_of
from .wording import (
    clip,
    code_of,
    count,
    duration,
    line_in_cell,
    listing,
    name_of,
    percent,
    place,
    size,
    upper_first,
)

MAX_HINTS = 8
# Below these, the fix would save too little to be worth a reader's attention.
COSTLY_SECONDS, COSTLY_RECORDS, SKEW_RECORDS, SKEW_BYTES = 0.5, 50_000, 1000, 1_000_000
LARGE_CLOSURE = 500_000
# Transformations that run a job of their own, whatever the program does.
EAGER = frozenset({"sortBy", "sortByKey", "zipWithIndex", "repartitionAndSortWithinPartitions"})
REDUCERS = {
    "sum": "`reduceByKey(lambda a, b: a + b)`",
    "len": "`mapValues(lambda _: 1).reduceByKey(lambda a, b: a + b)`",
    "max": "`reduceByKey(max)`",
    "min": "`reduceByKey(min)`",
}


class Hint(NamedTuple):
    kind: str
    title: str
    detail: str
    fix: str
    site: CallSite | None


def hints(jobs: Sequence[JobRecord], earlier_jobs: Sequence[JobRecord] = ()) -> list[Hint]:
    """What could be better in `jobs`. `earlier_jobs`, of the same context, show what was computed before."""
    jobs = [job for job in jobs if job.label is None and job.status == "succeeded"]
    related = _sharing_steps(earlier_jobs, jobs)
    found = [*_changed_variables(jobs), *_counted_again(jobs, related), *_recomputed(jobs, related)]
    for job in jobs:
        steps = job.steps
        found += _grouped_to_reduce(job, steps)
        for stage in job.stages_run:
            found += [*_skewed(job, stage, steps), *_too_few_partitions(job, stage), *_large_closure(stage)]
    # A loop makes the same mistake on the same line many times.
    unique: dict[tuple[str, CallSite | None], Hint] = {}
    for hint in found:
        unique.setdefault((hint.kind, hint.site), hint)
    return list(unique.values())


def hints_view(found: Sequence[Hint], cell_file: str | None) -> View:
    view: View = {"id": "hints", "title": "Hints", "blocks": [], "caption": ""}
    for hint in found[:MAX_HINTS]:
        block: Advice = {
            "kind": "advice",
            "title": hint.title,
            "detail": hint.detail,
            "fix": hint.fix,
            "where": place(hint.site, cell_file),
            "code": code_of(hint.site),
        }
        if line := line_in_cell(hint.site, cell_file):
            block["line"] = line
        view["blocks"].append(block)
    if found:
        view["badge"] = str(len(found))
        view["caption"] = "Hints come from what was measured in this run."
    else:
        view["caption"] = "No hints: nothing that finished here stands out as costly or mistaken."
    return view


def _sharing_steps(earlier: Sequence[JobRecord], jobs: Sequence[JobRecord]) -> list[JobRecord]:
    steps = {step.id for job in jobs for stage in job.stages for step in stage.info.steps}
    sharing = {
        id(job): job
        for job in earlier
        for stage in job.stages
        for step in stage.info.steps
        if step.id in steps and job.label is None
    }
    return list(sharing.values())


def _own_steps(stage: StageRecord) -> list[StepInfo]:
    """None where real Spark planned the stage itself, as for a DataFrame: advice on RDDs would not fit."""
    if any(step.call is not None and step.call < 0 for step in stage.info.steps):
        return []
    return [step for step in stage.info.steps if not step.internal and not step.action]


def _work(stage: StageRecord) -> tuple[float, int]:
    """Seconds on the workers, and the records of the step that had most."""
    records: Counter[int] = Counter()
    for run in stage.step_runs.values():
        records[run.step] += run.records or 0
    seconds = sum(work_seconds(task) for task in stage.tasks if task.status == "succeeded")
    return seconds, max(records.values(), default=0)


def _is_partial(job: JobRecord, stage: StageRecord) -> bool:
    partial_action = stage is job.stages[-1] and job.action in STOPS_EARLY
    return partial_action or stage.planned_tasks < stage.info.partitions


def _recomputed(jobs: Sequence[JobRecord], earlier: Sequence[JobRecord]) -> Iterator[Hint]:
    persisted = {step.id for job in jobs for step in job.steps.values() if step.storage_level}
    uses: dict[int, dict[object, tuple[JobRecord, StageRecord]]] = {}
    steps: dict[int, StepInfo] = {}
    for job in (*earlier, *jobs):
        for stage in job.stages_run:
            if job.action in EAGER or _is_partial(job, stage):
                continue
            computed = upstream(stage.info, persisted) - persisted
            for step in _own_steps(stage):
                if step.id in computed and step.parents and not step.wide:
                    steps[step.id] = step
                    call = ("job", job.id) if job.call is None else job.call
                    uses.setdefault(step.id, {})[call, stage.info.shuffle_id] = (job, stage)
    here = {id(job) for job in jobs}
    repeated = {step: list(by_call.values()) for step, by_call in uses.items() if len(by_call) > 1}
    # Caching the last of a chain of repeated steps spares them all.
    covered = {parent for step in repeated for parent in steps[step].parents}
    for step_id, runs in repeated.items():
        in_cell = sum(id(job) in here for job, _ in runs)
        if step_id in covered or not in_cell or _reads_shuffle(steps[step_id], runs[-1][1]):
            continue
        seconds, records = map(min, zip(*(_work(stage) for _, stage in runs[-2:]), strict=True))
        repeats = len(runs) - 1
        if seconds * repeats >= COSTLY_SECONDS / 2 or records * repeats >= COSTLY_RECORDS:
            step, times = steps[step_id], "twice" if len(runs) == 2 else f"{len(runs):,} times"
            actions = listing([f"`{title}`" for title in dict.fromkeys(title_of(job) for job, _ in runs)])
            yield Hint(
                "recomputed",
                f"{upper_first(name_of(step))} was computed {times}",
                f"An RDD is a recipe, not a result: Spark ran its steps again each time, for {actions}.",
                f"Call `{step.variable or 'rdd'}.cache()` before the first action that uses it.",
                step.site,
            )


def _reads_shuffle(step: StepInfo, stage: StageRecord) -> bool:
    """Spark keeps shuffle output, so reading it again repeats very little."""
    return step.call is not None and any(other.wide and other.call == step.call for other in stage.info.steps)


def _grouped_to_reduce(job: JobRecord, steps: Mapping[int, StepInfo]) -> Iterator[Hint]:
    groups = [step for step in steps.values() if step.operation == "groupByKey" and not step.internal]
    if not groups:
        return
    feeders: dict[tuple[bool, int], list[StageRecord]] = {}
    for stage in job.stages_run:
        if reader := _reader(stage, steps):
            feeders.setdefault(call_of(reader), []).append(stage)
    children: dict[int, list[StepInfo]] = {}
    for step in steps.values():
        for parent in set(step.parents):
            children.setdefault(parent, []).append(step)
    for group in groups:
        if group.storage_level:
            continue
        writes = [
            write for stage in feeders.get(call_of(group), ()) for write in stage.shuffle_writes.values()
        ]
        users = children.get(group.id, [])
        if not writes or len(users) != 1 or not (reducers := _reducers_in(users[0])):
            continue
        records = sum(write.records or 0 for write in writes)
        moved = f"all {count(records, 'value')}" if records else "every value"
        better = REDUCERS[reducers[0]] if len(reducers) == 1 else "`aggregateByKey`"
        yield Hint(
            "group_by_key",
            "`groupByKey` moved values that could have been combined first",
            f"It sent {moved} across the shuffle, and the next step only takes their "
            f"{listing([f'`{name}`' for name in reducers])}.",
            f"Use {better}: each partition then sends one record per key.",
            group.site,
        )


def _reducers_in(step: StepInfo) -> list[str]:
    """The reducers that a step applies to each group, if its line shows that it does nothing else with it."""
    if step.site is None or step.operation not in ("map", "mapValues"):
        return []
    match = re.search(rf"\.{step.operation}\((.*)", step.site.code.rpartition("groupByKey")[2])
    function = _first_argument(match[1][:400]) if match else None
    if isinstance(function, ast.Name):
        return [function.id] if function.id in REDUCERS and step.operation == "mapValues" else []
    if not isinstance(function, ast.Lambda) or len(function.args.args) != 1:
        return []
    name, nodes = function.args.args[0].arg, list(ast.walk(function.body))
    values = name if step.operation == "mapValues" else f"{name}[1]"
    reducers = [
        node.func.id
        for node in nodes
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in REDUCERS
        if ast.unparse(node) in (f"{node.func.id}({values})", f"{node.func.id}(list({values}))")
    ]
    keys = sum(step.operation == "map" and ast.unparse(node) == f"{name}[0]" for node in nodes)
    mentions = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
    return list(dict.fromkeys(reducers)) if mentions == len(reducers) + keys else []


def _first_argument(source: str) -> ast.expr | None:
    for closing in re.finditer(r"\)", source):
        try:
            return ast.parse(source[: closing.start()].strip(), mode="eval").body
        except SyntaxError:
            continue
    return None


def _reader(stage: StageRecord, steps: Mapping[int, StepInfo]) -> StepInfo | None:
    """The step that reads the stage's shuffle."""
    return None if stage.info.feeds_step is None else steps.get(stage.info.feeds_step)


def _skewed(job: JobRecord, stage: StageRecord, steps: Mapping[int, StepInfo]) -> Iterator[Hint]:
    reader = _reader(stage, steps)
    if reader is None or not (writes := stage.shuffle_writes.values()):
        return
    sizes, noun, at_least = [0] * reader.partitions, "records", SKEW_RECORDS
    for write in writes:
        for block in write.blocks or ():
            sizes[block.reducer] += block.records or 0
    if not any(sizes):
        noun, at_least = "bytes", SKEW_BYTES
        for other in job.stages:
            if other.info.parents == (stage.info.id,) and other.info.partitions == reader.partitions:
                for task in other.tasks:
                    sizes[task.partition] = task.metrics.shuffle_read_bytes if task.metrics else 0
    if skew(sizes, at_least):
        largest = max(sizes)
        yield Hint(
            "skew",
            f"Partition {sizes.index(largest)} got {percent(largest / sum(sizes))} of the shuffle",
            f"`{clip(reader.operation)}` sent it {largest:,} of {sum(sizes):,} {noun}. Equal keys go "
            "to the same partition, and a stage is only as fast as its slowest task.",
            "Look for a very common key with `countByKey()`. Combine its values with `reduceByKey`, "
            "filter it out, or split it by adding a random number to the key.",
            reader.site,
        )


def _too_few_partitions(job: JobRecord, stage: StageRecord) -> Iterator[Hint]:
    partitions = stage.info.partitions
    if not job.cores or not 0 < partitions < job.cores or _is_partial(job, stage):
        return
    steps, seconds = _own_steps(stage), sum(map(work_seconds, stage.tasks))
    if not steps or seconds < COSTLY_SECONDS:
        return
    # Asking for one output file is deliberate, and stages that run side by side share the cores.
    if job.action.startswith("save") and any(s.operation in ("coalesce", "repartition") for s in steps):
        return
    start, end = stage.start or 0, stage.end or 0
    beside = [s for s in job.stages_run if (s.start or 0) < end and (s.end or 0) > start]
    if sum(s.info.partitions for s in beside) < job.cores:
        first = next(step for step in steps if step.partitions == partitions or step is steps[-1])
        yield Hint(
            "few_partitions",
            f"{job.cores - partitions} of {job.cores} cores had nothing to do",
            f"Stage {stage.info.id} worked for {duration(seconds)} on only {count(partitions, 'partition')}, "
            "and a partition is never shared between cores.",
            f"Ask for at least {job.cores} partitions here, or call `repartition({job.cores})`.",
            first.site,
        )


def _large_closure(stage: StageRecord) -> Iterator[Hint]:
    info = stage.info
    if (info.closure_bytes or 0) < LARGE_CLOSURE:
        return
    name = clip(info.largest_variable or "data", 60)
    named = re.compile(rf"\b{re.escape(name)}\b")
    sites = [step.site for step in info.steps if step.site and step.parents]
    own = [step.site for step in _own_steps(stage) if step.site and step.parents] or sites
    yield Hint(
        "large_closure",
        f"Functions carry {size(info.closure_bytes)} of data",
        (f"They use `{name}`, so it" if info.largest_variable else "What they use from the driver")
        + " is packed up with them and sent again for every stage that runs them.",
        f"Send it once with `shared = sc.broadcast({name})`, and use `shared.value` in the function.",
        next((site for site in sites if named.search(site.code)), own[-1] if own else None),
    )


def _changed_variables(jobs: Sequence[JobRecord]) -> Iterator[Hint]:
    for job in jobs:
        changed = (v for stage in job.stages for metrics in stage.metrics for v in metrics.changed_variables)
        for variable in dict.fromkeys(changed):
            step, name = job.steps.get(variable.step), clip(variable.name, 60)
            yield Hint(
                "changed_variable",
                f"Tasks changed their own copies of `{name}`",
                f"Each task gets a copy of the variables that it uses. The driver's `{name}` is as it was.",
                "Return the values to `collect()` or `reduce()`, or add them to an `sc.accumulator(0)`.",
                step.site if step else job.site,
            )


def _counted_again(jobs: Sequence[JobRecord], earlier: Sequence[JobRecord]) -> Iterator[Hint]:
    seen, reported = set(), set()
    for index, job in enumerate((*earlier, *jobs)):
        for task in job.tasks:
            for update in task.metrics.accumulators if task.metrics and task.status == "succeeded" else ():
                if update.variable is None:
                    continue
                work = (update, task.partition)
                if work in seen and index >= len(earlier) and update not in reported:
                    reported.add(update)
                    step = job.steps.get(update.variable.step)
                    if step and not step.action:
                        yield Hint(
                            "accumulator",
                            f"`{clip(update.variable.name, 60)}` counted the same records again",
                            f"It is updated inside `{clip(step.operation)}`, and a transformation runs again "
                            "whenever its result is needed again.",
                            "Update it in an action such as `foreach`, or `cache()` the RDD.",
                            step.site,
                        )
                seen.add(work)

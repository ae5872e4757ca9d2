"""Describes Spark's stages in the user's steps.

A live context notes which steps each of its JVM RDDs stands for. Any other RDD is put down to the call that
it serves or, failing that, named as Spark names it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from emberglass_engine.apache.lineage import SparkRDD, SparkStage, read_origin
from emberglass_engine.events import StageInfo, StepInfo
from emberglass_engine.lineage.step import Call, Step

PYTHON_STEPS = "Python functions"  # all that a saved log knows of a chain of them
_REMEMBERED = 100_000


class Noted(NamedTuple):
    steps: tuple[Step, ...]  # several where Python pipelines them
    closure_bytes: int | None = None
    largest_variable: str | None = None


class StepNames:
    def __init__(self) -> None:
        self._noted: dict[int, Noted] = {}
        self._derived: dict[int, Step] = {}
        self._shuffle_ids: dict[tuple[int, int | None], int] = {}
        self._next_shuffle, self._spark_calls = count(), count(-1, -1)

    def note(self, rdd_id: int, noted: Noted) -> None:
        self._noted.setdefault(rdd_id, noted)
        if len(self._noted) > _REMEMBERED:
            del self._noted[next(iter(self._noted))]

    def steps_of(self, rdd_id: int) -> tuple[Step, ...]:
        return self._noted[rdd_id].steps if rdd_id in self._noted else (self._derived[rdd_id],)

    def is_python(self, rdd_id: int) -> bool:
        return rdd_id in self._noted

    def forget(self, rdd_id: int) -> None:
        self._noted.pop(rdd_id, None)

    def describe(
        self, stages: Sequence[SparkStage], job_call: int | None, fused: Mapping[str, str]
    ) -> tuple[StageInfo, ...]:
        """`stages` come parents first. `fused` names what SQL has compiled into each of its code blocks."""
        rdds = {rdd.id: rdd for stage in stages for rdd in stage.rdds.values()}
        self._derive(rdds, fused)
        merged = {stage.id: _merge_calls(self._raw_steps(stage, rdds)) for stage in stages}
        steps = {stage.id: merged[stage.id][0] for stage in stages}
        by_id = {stage.id: stage for stage in stages}
        readers: dict[int, tuple[int, int]] = {}  # the RDD and the step that read each stage's shuffle
        for stage in stages:
            unread = [by_id[parent] for parent in stage.parents if parent in by_id]
            for rdd in stage.rdds.values():
                for parent in stage.shuffled_parents(rdd):
                    if source := next((each for each in unread if each.last.id == parent), None):
                        unread.remove(source)
                        reader = merged[stage.id][1][self.steps_of(rdd.id)[0].id]
                        readers[source.id] = rdd.id, reader
        _drop_shuffle_preparation(steps, list(readers))
        _show_every_call(steps, job_call, stages[-1].id)
        return tuple(self._stage_info(stage, steps[stage.id], readers.get(stage.id)) for stage in stages)

    def _stage_info(
        self, stage: SparkStage, steps: dict[int, StepInfo], reader: tuple[int, int] | None
    ) -> StageInfo:
        shuffle_id = None
        # Events carry no shuffle id. Adaptive SQL writes an exchange in one job and reads it in the next.
        if reader or is_exchange(stage):
            key = stage.last.id, reader[0] if reader and not is_exchange(stage) else None
            if key not in self._shuffle_ids:
                self._shuffle_ids[key] = next(self._next_shuffle)
            shuffle_id = self._shuffle_ids[key]
        pickled = [noted for rdd in stage.rdds if (noted := self._noted.get(rdd)) and noted.closure_bytes]
        largest = max(pickled, key=lambda noted: noted.closure_bytes or 0, default=None)
        return StageInfo(
            stage.id,
            tuple(steps.values()),
            stage.parents,
            stage.last.partitions,
            shuffle_id,
            reader[1] if reader else None,
            sum(noted.closure_bytes or 0 for noted in pickled) or None,
            largest.largest_variable if largest else None,
        )

    def _derive(self, rdds: dict[int, SparkRDD], fused: Mapping[str, str]) -> None:
        """Give a step to each RDD that Python never held."""
        if len(self._derived) > _REMEMBERED:
            self._derived, self._shuffle_ids = {}, {}
        served: dict[int, Call] = {}
        for rdd in reversed(rdds.values()):
            call = self._noted[rdd.id].steps[0].call if rdd.id in self._noted else served.get(rdd.id)
            served |= dict.fromkeys(rdd.parents, call) if call else {}
        scopes: dict[object, Call] = {}
        for rdd in rdds.values():
            if rdd.id not in self._noted and rdd.id not in self._derived:
                parent = rdds.get(rdd.parents[0]) if len(rdd.parents) == 1 else None
                call = served.get(rdd.id) or (parent and self._continued_call(rdd, parent))
                if call is None:
                    call = scopes.setdefault(rdd.scope or rdd.id, self._spark_call(rdd, fused))
                self._derived[rdd.id] = Step(call)

    def _continued_call(self, rdd: SparkRDD, parent: SparkRDD) -> Call | None:
        """The call of the parent, if it has not finished: saveAsTextFile and reduceByKey go on in the JVM."""
        if rdd.operator or (parent.id not in self._noted and parent.id not in self._derived):
            return None
        step = self.steps_of(parent.id)[-1]
        if step.call.id >= 0:
            return step.call if step.internal else None
        if _is_sql_helper(rdd):
            return None if rdd.storage_level or parent.storage_level else step.call
        in_python_shuffle = parent.name == "PairwiseRDD" or (
            parent.name == "ShuffledRDD" and rdd.name != "PythonRDD" and rdd.is_python
        )
        return step.call if in_python_shuffle else None

    def _spark_call(self, rdd: SparkRDD, fused: Mapping[str, str]) -> Call:
        made = read_origin(rdd.call_site)
        site = made.site if made else None
        if rdd.operator:
            operation, site = fused.get(rdd.operator, rdd.operator), None
        elif _is_sql_helper(rdd) and rdd.storage_level:
            operation, site = "cache", None
        elif rdd.name == "PythonRDD":
            operation, site = PYTHON_STEPS, None
        else:
            operation = rdd.scope[1] if rdd.scope else made.action if made else rdd.name
        return Call(next(self._spark_calls), operation, site)

    def _raw_steps(self, stage: SparkStage, rdds: dict[int, SparkRDD]) -> dict[int, StepInfo]:
        infos: dict[int, StepInfo] = {}
        checkpoints = {rdd.id for rdd in stage.rdds.values() if rdd.name.endswith("CheckpointRDD")}
        for rdd in stage.rdds.values():
            parents = tuple(self.steps_of(parent)[-1].id for parent in rdd.parents if parent in rdds)
            wide, steps = bool(stage.shuffled_parents(rdd)), self.steps_of(rdd.id)
            if rdd.id in checkpoints and rdd is not stage.last:
                continue
            if checkpoints.intersection(rdd.parents):  # it is read back, so its lineage starts here
                parents, steps = (), steps[-1:]
            for step in steps:
                call, persisted = step.call, step is steps[-1] and rdd.storage_level
                info = StepInfo(
                    step.id, call.operation, call.site, parents, rdd.partitions, wide, step.variable, call.id
                )._replace(internal=step.internal)
                if persisted:
                    infos[step.id] = info._replace(rdd_id=rdd.id, storage_level=rdd.storage_level)
                infos.setdefault(step.id, info)
                parents, wide = (step.id,), False
        return infos


def is_exchange(stage: SparkStage) -> bool:
    """Whether the stage writes a shuffle for SQL."""
    return stage.last.operator == "Exchange" and not stage.last.name.startswith("Shuffled")


def _is_sql_helper(rdd: SparkRDD) -> bool:
    """It turns an operator's rows into bytes, for the driver or for the cache."""
    return rdd.scope is not None and rdd.scope[1] == "mapPartitionsInternal"


def _merge_calls(raw: dict[int, StepInfo]) -> tuple[dict[int, StepInfo], dict[int, int]]:
    """Fold the inner steps of each call into its last one. Also says which step each one ended up in."""
    children = Counter(parent for step in raw.values() if not step.wide for parent in step.parents)
    steps: dict[int, StepInfo] = {}
    homes = {step_id: step_id for step_id in raw}
    for step in raw.values():
        for inner in [] if step.wide else [steps[parent] for parent in step.parents if parent in steps]:
            spare = inner.internal and inner.call == step.call and not inner.storage_level
            if not spare or children[inner.id] > 1:
                continue
            if len(step.parents) == 1 and (not inner.wide or inner.partitions == step.partitions):
                step = step._replace(parents=inner.parents, wide=inner.wide)
            elif len(inner.parents) == 1 and not inner.wide:
                step = step._replace(parents=_swapped(step.parents, {inner.id: inner.parents[0]}))
            else:
                continue
            homes[inner.id] = step.id
            del steps[inner.id]
        steps[step.id] = step
    for step_id in reversed(homes):
        homes[step_id] = homes[homes[step_id]]
    return steps, homes


def _drop_shuffle_preparation(steps: dict[int, dict[int, StepInfo]], map_stages: list[int]) -> None:
    """Sorting records into buckets belongs to the step on the far side of the shuffle."""
    calls_reading = {step.call for stage in steps.values() for step in stage.values() if step.wide}
    dropped = {}
    for stage in map_stages:
        last = next(reversed(steps[stage].values()))
        plain = last.internal and not last.wide and not last.storage_level and len(last.parents) == 1
        if plain and (last.call in calls_reading or last.operation == "Exchange"):
            dropped[last.id] = last.parents[0]
            del steps[stage][last.id]
    for stage_id, step in list(_every(steps)):
        if step.wide:
            steps[stage_id][step.id] = step._replace(parents=_swapped(step.parents, dropped))


def _show_every_call(steps: dict[int, dict[int, StepInfo]], job_call: int | None, result_stage: int) -> None:
    """A call that handed no RDD to the user shows as its last step. The job's own call is the action."""
    shown = {step.call for _, step in _every(steps) if not step.internal}
    last_of = {step.call: step.id for _, step in _every(steps)}
    final = next(reversed(steps[result_stage]))
    for stage_id, step in list(_every(steps)):
        if step.call not in shown and last_of[step.call] == step.id:
            action = step.call == job_call and step.id == final and not step.wide
            steps[stage_id][step.id] = step._replace(internal=False, action=action)


def _every(steps: dict[int, dict[int, StepInfo]]) -> Iterator[tuple[int, StepInfo]]:
    return ((stage_id, step) for stage_id, stage in steps.items() for step in stage.values())


def _swapped(ids: tuple[int, ...], replacements: Mapping[int, int]) -> tuple[int, ...]:
    return tuple(replacements.get(each, each) for each in ids)

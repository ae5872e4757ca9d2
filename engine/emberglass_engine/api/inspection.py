"""Ways to look at an RDD that change nothing about the program."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import count as counter
from typing import Any, NamedTuple

from emberglass_engine import attach
from emberglass_engine.events import StageInfo
from emberglass_engine.job_options import inspecting
from emberglass_engine.scheduler.stage import cut_into_stages
from emberglass_engine.worker import record_text


class PartitionPage(NamedTuple):
    partition: int
    total: int
    records: tuple[str, ...]


def plan(rdd: Any) -> tuple[StageInfo, ...]:
    """The stages that an action on this RDD would have, numbered from 0. Nothing runs."""
    if attach.chosen_engine() == "spark":
        from emberglass_engine.apache import inspection

        return inspection.plan(rdd)
    from emberglass_engine.api.calls import learn_names

    learn_names((rdd,))
    return tuple(stage.info for stage in cut_into_stages(rdd._snapshot(), counter(), {}))


def peek(
    rdd: Any, label: str, start: int = 0, count: int = 10, partitions: Sequence[int] | None = None
) -> list[PartitionPage]:
    """The size of each partition and `count` of its records, from a labelled job that leaves no trace."""
    wanted = list(range(rdd.getNumPartitions()) if partitions is None else partitions)
    with inspecting(label), _leaving_no_trace(rdd):
        pages = rdd.context.runJob(rdd, partial(record_text.page, start, count), wanted)
    return [PartitionPage(partition, *page) for partition, page in zip(wanted, pages, strict=True)]


def _leaving_no_trace(rdd: Any) -> AbstractContextManager[None]:
    """The embedded engine sees to that by itself."""
    if attach.chosen_engine() != "spark":
        return nullcontext()
    from emberglass_engine.apache import inspection

    return inspection.leaving_no_trace(rdd)


def unpersist(rdd_id: int) -> None:
    """rdd.unpersist(), for whoever knows only the id."""
    if attach.chosen_engine() == "spark":
        from emberglass_engine.apache import inspection

        return inspection.unpersist(rdd_id)
    from emberglass_engine.api.context import SparkContext

    if context := SparkContext._active_spark_context:
        context._kept.unpersist(rdd_id)

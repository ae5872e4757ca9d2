"""Ways to look at a DataFrame that change nothing about the program: no accumulator moves, no cache fills."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from emberglass_engine import attach
from emberglass_engine.job_options import inspecting


class FramePage(NamedTuple):
    partition: int
    total: int
    rows: tuple[Any, ...]  # Rows


def peek(
    frame: Any, label: str, start: int = 0, count: int = 10, partitions: Sequence[int] | None = None
) -> list[FramePage]:
    """The size of each partition and `count` of its rows, from one labelled query. They are df.rdd's."""
    with inspecting(label):
        if attach.chosen_engine() == "spark":
            wanted = list(range(frame.rdd.getNumPartitions()) if partitions is None else partitions)
            pages = frame.rdd.context.runJob(frame.rdd, _pager(start, count), wanted)
            return [FramePage(index, *page) for index, page in zip(wanted, pages, strict=True)]
        import pyarrow as pa

        from emberglass_engine.sql import bridge, rows

        stored = bridge.store(frame, label)
    page_of = partial(pa.Table.from_batches, schema=stored.files.schema)
    return [
        FramePage(
            index,
            stored.partition_rows[index],
            tuple(
                rows.to_rows(page_of(stored.files.pieces[index].batches()).slice(start, count), frame.schema)
            ),
        )
        for index in (range(len(stored.partition_rows)) if partitions is None else partitions)
    ]


def _pager(start: int, count: int) -> Any:
    """A closure, which travels by value: a cluster's executors need not have Emberglass."""

    def page(rows: Any) -> list[tuple[int, tuple[Any, ...]]]:
        total, kept = 0, []
        for total, row in enumerate(rows, 1):
            if start < total <= start + count:
                kept.append(row)
        return [(total, tuple(kept))]

    return page


def unpersist(frame_id: int) -> None:
    """df.unpersist(), for whoever knows only the id of a CachedFrame."""
    from emberglass_engine.sql.cache import CacheManager

    for cache in list(CacheManager.of_every_session):
        cache.unpersist(frame_id)

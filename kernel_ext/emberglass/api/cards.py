"""Cards on request. A notebook draws a `Card`, and `print` gives its text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from emberglass import views
from emberglass.api.records import Jobs, actions, check_record_count, jobs_before, recording, records_of
from emberglass.api.session import check_rdd, is_frame
from emberglass.notebook.cells import cells
from emberglass.tracebacks import UsageMistake
from emberglass.views.wording import numbered
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import query_history

DEFAULT_RECORDS = 5
QUERY_PATIENCE = 10.0  # seconds


class Card:
    def __init__(self, bundle: views.Bundle) -> None:
        self.bundle = bundle

    def __repr__(self) -> str:
        return views.as_text(self.bundle)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> views.Bundle:
        return {**self.bundle, "text/plain": repr(self)} if cells.in_terminal else self.bundle


@contextmanager
def watch(view: str | None = None, records: int = DEFAULT_RECORDS) -> Iterator[list[JobRecord]]:
    """`%%spark` as a block: capture records, open the cell's card in full, and collect the job records."""
    _check_view(view)
    with recording(records) as jobs, query_history.recording() as queries:
        if cells.current:
            cells.current.card.open_in_full(view, records)
        yield jobs
    # A query's measurements come a moment late, and a headless run would save the card without them.
    for query in queries[-1:]:
        query_history.wait(query, QUERY_PATIENCE)


def automatic_cards(on: bool) -> None:
    """Switch the card that every job gets on or off. `%%spark` always shows one."""
    cells.automatic = on


def card(jobs: Jobs = None, view: str | None = None) -> Card:
    """The card of jobs that have run: by default, those of the latest action."""
    _check_view(view)
    chosen = records_of(jobs)
    return Card(views.card_bundle(chosen, expanded=True, view=view, earlier_jobs=jobs_before(chosen)))


def compare(first: Jobs = None, second: Jobs = None, labels: tuple[str, str] | None = None) -> Card:
    """Two runs side by side: by default, the latest two actions."""
    if first is None:
        if len(recent := actions()) < 2:
            raise UsageMistake("Only one action has run so far. Run the other version, then compare.")
        first = recent[-2]
    return Card(views.compare_bundle(records_of(first), records_of(second), labels=labels))


def dag(rdd: Any) -> Card:
    """The stages that an action on this RDD would need. Nothing runs."""
    check_rdd(rdd)
    from emberglass_engine.api.inspection import plan

    return Card(views.plan_bundle(plan(rdd), cell_file=cells.current_file))


def glom(
    rdd: Any, records: int = 10, partitions: int | Iterable[int] | None = None, name: str | None = None
) -> Card:
    """Each partition's size and first records, from a job that leaves no trace in the program.

    It takes a DataFrame too.
    """
    if not is_frame(rdd):
        check_rdd(rdd)
    check_record_count(records)
    from emberglass_engine.api.inspection import PartitionPage, peek
    from emberglass_engine.sql import inspection as frames
    from emberglass_engine.worker.record_text import record_text

    if is_frame(rdd):
        # All of them, since asking a DataFrame how many partitions it has would run its query too.
        found = frames.peek(rdd, "%glom", count=records)
        wanted = _existing(partitions, len(found))
        pages = [PartitionPage(i, found[i].total, tuple(map(record_text, found[i].rows))) for i in wanted]
    else:
        wanted = _existing(partitions, rdd.getNumPartitions())
        pages = peek(rdd, "%glom", count=records, partitions=wanted)
    name = name or ("DataFrame" if is_frame(rdd) else "RDD")
    if partitions is not None:
        name = f"{name}, {numbered('partition', wanted)}"
    return Card(views.pages_bundle(pages, name=name))


def save_html(path: str | Path, jobs: Jobs = None) -> Path:
    """Save jobs as one interactive page that needs no server: by default, those of the latest action."""
    if not isinstance(path, str | Path):
        raise UsageMistake('The file comes first, as in emberglass.save_html("job.html", jobs).')
    chosen = records_of(jobs)
    return views.save_html(chosen, path, jobs_before(chosen))


def _existing(partitions: int | Iterable[int] | None, size: int) -> list[int]:
    if partitions is None:
        return list(range(size))
    wanted = list(dict.fromkeys([partitions] if isinstance(partitions, int) else partitions))
    if not wanted:
        raise UsageMistake("Name at least one partition, or leave `partitions` out to see them all.")
    for partition in wanted:
        if not 0 <= partition < size:
            raise UsageMistake(f"There is no partition {partition} among these {size}, numbered from 0.")
    return wanted


def _check_view(view: str | None) -> None:
    if view is not None and view not in views.VIEWS:
        raise UsageMistake(f"There is no view {view!r}. Choose from {', '.join(views.VIEWS)}.")

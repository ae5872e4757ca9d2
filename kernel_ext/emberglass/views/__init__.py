"""Cards: what a job did, laid out once as plain data (`scene`) and painted live, as HTML or as text.

A *bundle* is what `IPython.display.display(bundle, raw=True)` takes.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from emberglass_engine.attach import chosen_engine
from emberglass_engine.events import StageInfo
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import QueryRecord

from .advice import Hint, hints
from .card import jobs_scene, pages_scene, plan_scene
from .compare import compare_scene
from .partitions import PartitionPage
from .query.card import with_queries
from .run import Options
from .scene import Scene
from .standalone import write_page
from .static import static_html
from .terminal import scene_text

__all__ = [
    "MIME",
    "VIEWS",
    "Bundle",
    "Hint",
    "as_text",
    "card_bundle",
    "compare_bundle",
    "hints",
    "pages_bundle",
    "plan_bundle",
    "save_html",
    "scene_bundle",
]

MIME = "application/vnd.emberglass.card+json"
VIEWS = ("partitions", "dag", "shuffle", "cache", "timeline", "replay", "jobs", "hints", "plans", "stages")
# The same for every card, so that tools which compare saved outputs see no change.
PLAIN_TEXT = "[Emberglass card]"

Bundle = dict[str, Any]


def scene_bundle(scene: Scene) -> Bundle:
    return {MIME: scene, "text/html": static_html(scene), "text/plain": PLAIN_TEXT}


def card_bundle(
    jobs: Sequence[JobRecord],
    *,
    expanded: bool = False,
    view: str | None = None,
    cell_file: str | None = None,
    live: bool = False,
    records: int = 5,
    earlier_jobs: Sequence[JobRecord] = (),
    queries: Sequence[QueryRecord] = (),
) -> Bundle:
    """The card for a cell's jobs and DataFrame queries.

    `live` says that the cell is still running, and leaves out what is slow to work out. Lines of
    `cell_file` are linked to the editor. `earlier_jobs` let hints see what was computed before.
    """
    options = Options(cell_file, records, live, private=not expanded)
    card = jobs_scene(jobs, options, expanded, view, earlier_jobs)
    if queries:
        card = with_queries(card if jobs else None, queries, options, expanded, view, chosen_engine())
    return scene_bundle(card)


def plan_bundle(
    stages: Sequence[StageInfo], *, expanded: bool = True, cell_file: str | None = None
) -> Bundle:
    """The card for an RDD that no action has run."""
    return scene_bundle(plan_scene(stages, cell_file, expanded))


def compare_bundle(
    jobs_a: Sequence[JobRecord], jobs_b: Sequence[JobRecord], *, labels: tuple[str, str] | None = None
) -> Bundle:
    """Two runs side by side."""
    return scene_bundle(compare_scene(jobs_a, jobs_b, labels))


def pages_bundle(pages: Sequence[PartitionPage], *, name: str | None = None, start: int = 0) -> Bundle:
    """The records of an RDD's partitions, from record number `start` of each."""
    return scene_bundle(pages_scene(pages, name, start))


def as_text(bundle: Bundle) -> str:
    """Any card as text: its one line and, if it is expanded, its views."""
    return scene_text(bundle[MIME])


def save_html(
    jobs: Sequence[JobRecord], path: str | PathLike[str], earlier_jobs: Sequence[JobRecord] = ()
) -> Path:
    """Write the card as one interactive HTML file. It holds the records that the jobs captured."""
    site = jobs[-1].site
    options = Options(site.file if site else None)
    return write_page(jobs_scene(jobs, options, expanded=True, earlier_jobs=earlier_jobs), path)

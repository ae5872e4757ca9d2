"""Cards: what a job did, laid out once as plain data and painted as HTML, text or a live view."""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from emberglass_engine.events import StageInfo
from emberglass_engine.record import JobRecord

MIME = "application/vnd.emberglass.card+json"
VIEWS = ("partitions", "dag", "shuffle", "cache", "timeline", "replay", "hints")
Bundle = dict[str, Any]


def _bundle(title: str, status: str, facts: list[str]) -> Bundle:
    scene = {"version": 1, "title": title, "status": status, "facts": facts}
    return {MIME: scene, "text/html": escape(" · ".join([title, *facts])), "text/plain": "[Emberglass card]"}


def card_bundle(
    jobs: Sequence[JobRecord],
    *,
    expanded: bool = False,
    view: str | None = None,
    cell_file: str | None = None,
    live: bool = False,
    records: int = 5,
    earlier_jobs: Sequence[JobRecord] = (),
) -> Bundle:
    done = sum(task.status == "succeeded" for job in jobs for task in job.tasks)
    return _bundle(f"{jobs[-1].action}()", "running" if live else jobs[-1].status, [f"{done} tasks"])


def plan_bundle(stages: Sequence[StageInfo], *, expanded: bool = True, cell_file: str | None = None) -> Bundle:
    return _bundle("Nothing has run", "plan", [f"{len(stages)} stages"])


def compare_bundle(
    jobs_a: Sequence[JobRecord], jobs_b: Sequence[JobRecord], *, labels: tuple[str, str] | None = None
) -> Bundle:
    return _bundle("Comparison", "succeeded", [])


def pages_bundle(pages: Sequence[Any], *, name: str | None = None, start: int = 0) -> Bundle:
    return _bundle(name or "RDD", "succeeded", [f"{len(pages)} partitions"])


def as_text(bundle: Bundle) -> str:
    return " · ".join([bundle[MIME]["title"], *bundle[MIME]["facts"]])


def text_summary(jobs: Sequence[JobRecord]) -> str:
    return as_text(card_bundle(jobs))


def save_html(jobs: Sequence[JobRecord], path: str | Path) -> Path:
    Path(path).write_text(escape(json.dumps(card_bundle(jobs)[MIME])), encoding="utf-8")
    return Path(path)


def hints(jobs: Sequence[JobRecord], earlier_jobs: Sequence[JobRecord] = ()) -> list[Any]:
    return []

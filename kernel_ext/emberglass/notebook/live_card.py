"""One cell's card: shown when its first job starts, and repainted until the cell and its jobs have ended."""

import contextvars
import json
import sys
import threading
import time
import uuid
from typing import Any

from emberglass import views
from emberglass.api.records import jobs_before
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import QueryRecord

SHORTEST_REST = 0.1  # seconds between paints
BYTES_PER_SECOND = 400_000  # a Jupyter server passes on 1 MB
CPU_SHARE = 0.03  # of one core: a card that is slow to draw is drawn less often


class LiveCard:
    def __init__(self, publisher: Any, cell_file: str, in_terminal: bool) -> None:
        self.jobs: list[JobRecord] = []
        self.queries: dict[int, QueryRecord] = {}
        self._news = 0  # how many jobs have started, and how often a query has changed
        self.in_full = False
        self._publisher, self._cell_file, self._in_terminal = publisher, cell_file, in_terminal
        self._options: dict[str, Any] = {}
        # The kernel keeps the request that output belongs to in context variables.
        self._context = contextvars.copy_context()
        self._lock = threading.RLock()
        self._display_id: str | None = None
        self._cell_running = True
        self._at_rest: tuple[int, bool] | None = None  # what the last paint showed, if no job was running
        self._not_before = 0.0

    def open_in_full(self, view: str | None, records: int) -> None:
        self.in_full = True
        self._options = {"expanded": True, "view": view, "records": records}

    def add(self, job: JobRecord) -> None:
        """Runs on the scheduler's thread. Painting the first job here puts the card before what it prints."""
        self.jobs.append(job)
        self._note_news()

    def update_query(self, query: QueryRecord) -> None:
        """A query's plans and measurements arrive one by one, the last of them after it has ended."""
        self.queries[query.id] = query
        self._note_news()

    @property
    def has_content(self) -> bool:
        return self._news > 0

    def _note_news(self) -> None:
        self._news += 1
        if self._news == 1:
            self.refresh()

    def cell_cleared(self) -> None:
        """The next paint makes a new card."""
        if self._display_id and not _output_widget_is_capturing():
            self._display_id = self._at_rest = None

    def cell_ended(self) -> None:
        with self._lock:
            self._cell_running, self._not_before = False, 0.0
            if self.has_content and self._in_terminal:
                print(views.as_text(self._bundle(self.jobs, live=False)))
            self.refresh()

    def refresh(self) -> bool:
        """Repaint, if there is news and the last paint is long enough ago. Returns whether to come again."""
        with self._lock:
            news, jobs = self._news, list(self.jobs)
            # A thread that the cell started may run jobs after the cell has ended.
            job_running = any(job.end is None for job in jobs)
            live = job_running or self._cell_running
            if self._in_terminal or not news or self._at_rest == (news, live):
                return False
            if time.monotonic() < self._not_before:
                return True
            # An Output widget would swallow the card and ignore its updates.
            if self._display_id is None and self._cell_running and _output_widget_is_capturing():
                return True
            self._paint(jobs, live)
            self._at_rest = None if job_running else (news, live)
            return job_running

    def _paint(self, jobs: list[JobRecord], live: bool) -> None:
        began = time.thread_time()
        bundle = self._bundle(jobs, live)
        shown_as = self._display_id
        self._display_id = display_id = shown_as or uuid.uuid4().hex
        self._context.run(
            self._publisher.publish, bundle, transient={"display_id": display_id}, update=bool(shown_as)
        )
        size = len(json.dumps(bundle))
        rest = max(SHORTEST_REST, size / BYTES_PER_SECOND, (time.thread_time() - began) / CPU_SHARE)
        self._not_before = time.monotonic() + rest

    def _bundle(self, jobs: list[JobRecord], live: bool) -> views.Bundle:
        earlier = () if live or not jobs else jobs_before(jobs)
        queries = list(self.queries.values())
        return views.card_bundle(
            jobs, cell_file=self._cell_file, live=live, earlier_jobs=earlier, queries=queries, **self._options
        )


def _output_widget_is_capturing() -> bool:
    module = sys.modules.get("ipywidgets.widgets.widget")
    widgets = list(getattr(module, "_instances", {}).values())
    return any(getattr(widget, "msg_id", None) for widget in widgets)

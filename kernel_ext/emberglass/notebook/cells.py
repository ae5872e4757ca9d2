"""Follows the cells that a shell runs, and gives each job to the card of the cell that it belongs to."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from emberglass.notebook.live_card import LiveCard
from emberglass.notebook.pacer import Pacer
from emberglass_engine.history import RETAINED_JOBS, history
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.events import QueryStart
from emberglass_engine.sql.query_history import RETAINED_QUERIES, QueryRecord, query_history


class CellName(NamedTuple):
    number: int  # as in its prompt
    id: str | None  # as in the notebook file


class Origin(NamedTuple):
    cell: CellName
    action: str  # as the student typed it, such as display


@dataclass
class Cell:
    name: CellName
    file: str  # what its code is called in tracebacks and call sites
    card: LiveCard
    parent: Any  # the kernel message that output answers
    earlier_threads: set[threading.Thread]
    inner_requests: list[Any] = field(default_factory=list)


class Cells:
    """Outside IPython no shell is ever attached, and there is no current cell."""

    def __init__(self) -> None:
        self.shell: Any = None
        self.current: Cell | None = None
        self.automatic = True
        self.in_terminal = True
        self._origins: OrderedDict[tuple[int, float], Origin] = OrderedDict()
        self._by_thread: WeakKeyDictionary[threading.Thread, Cell] = WeakKeyDictionary()
        self._quiet_threads: list[int] = []
        self._by_query: dict[int, tuple[LiveCard, QueryStart]] = {}  # until its record is complete
        self._query_names: dict[int, str] = {}  # by thread
        self._unsettled: set[LiveCard] = set()

    def attach(self, shell: Any) -> None:
        self.shell, self._publisher = shell, shell.display_pub
        self.in_terminal = not hasattr(shell, "kernel")
        self._pacer = Pacer("emberglass-cards", 0.05, self._refresh)
        shell.events.register("pre_run_cell", self._on_cell_start)
        shell.events.register("post_run_cell", self._on_cell_end)
        history.job_started.subscribe(self._on_job_start)
        query_history.updated.subscribe(self._on_query)
        if hasattr(self._publisher, "register_hook"):
            self._publisher.register_hook(self._on_output)
        # The cell that loads the extension may go on to run a job.
        if running := shell.displayhook.exec_result:
            self._on_cell_start(running.info)

    @property
    def current_file(self) -> str | None:
        return self.current.file if self.current else None

    def file_label(self, file: str) -> str:
        number = self.shell.compile._filename_map.get(file)
        return os.path.basename(file) if number is None else f"cell {number}"

    def cell_of(self, work: JobRecord | QueryStart) -> CellName | None:
        origin = self._origins.get(_key(work))
        return origin.cell if origin else None

    def action_of(self, query: QueryStart) -> str:
        origin = self._origins.get(_key(query))
        return origin.action if origin else query.action

    @contextmanager
    def without_card(self) -> Iterator[None]:
        """For a view that draws the jobs of this thread itself."""
        self._quiet_threads.append(threading.get_ident())
        try:
            yield
        finally:
            self._quiet_threads.remove(threading.get_ident())

    @contextmanager
    def naming_queries(self, action: str) -> Iterator[None]:
        """The card calls this thread's queries after what the student typed, such as display()."""
        self._query_names[threading.get_ident()] = action
        try:
            yield
        finally:
            del self._query_names[threading.get_ident()]

    def _on_cell_start(self, request: Any) -> None:
        # A magic such as %%capture runs a cell within the cell.
        if self.current:
            self.current.inner_requests.append(request)
            return
        number, source = self.shell.displayhook.prompt_count, request.raw_cell
        file = self.shell.compile.get_code_name(source, source, number)
        card = LiveCard(self._publisher, file, self.in_terminal)
        name, parent = CellName(number, request.cell_id), getattr(self.shell, "parent_header", None)
        self.current = Cell(name, file, card, parent, set(threading.enumerate()))

    def _on_cell_end(self, result: Any) -> None:
        cell = self.current
        # A blank cell ends without having started, and an interrupted `await` cell has no result.
        if not cell or (result and not result.info.raw_cell.strip()):
            return
        if result and cell.inner_requests and result.info is cell.inner_requests[-1]:
            cell.inner_requests.pop()
            return
        for thread in set(threading.enumerate()) - cell.earlier_threads:
            self._by_thread[thread] = cell
        self.current, cell.earlier_threads = None, set()
        cell.card.cell_ended()
        if cell.card.has_content:
            self._keep_painting(cell.card)

    def _on_job_start(self, job: JobRecord) -> None:
        cell = self._owner(job)
        if not cell:
            return
        self._remember(job, Origin(cell.name, job.action))
        if self._is_drawn(job, cell):
            cell.card.add(job)
            self._keep_painting(cell.card)

    def _on_query(self, query: QueryRecord) -> None:
        start = query.start
        just_started = query == QueryRecord(start)
        if just_started and (cell := self._owner(start)):
            action = self._query_names.get(start.thread, start.action)
            self._remember(start, Origin(cell.name, action))
            if self._is_drawn(start, cell):
                self._by_query[query.id] = cell.card, replace(start, action=action)
        if query.id in self._by_query:
            card, start = self._by_query.pop(query.id) if query.complete else self._by_query[query.id]
            card.update_query(replace(query, start=start))
            self._keep_painting(card)

    def _remember(self, work: JobRecord | QueryStart, origin: Origin) -> None:
        self._origins[_key(work)] = origin
        if len(self._origins) > RETAINED_JOBS + RETAINED_QUERIES:
            self._origins.popitem(last=False)

    def _is_drawn(self, job: JobRecord | QueryStart, cell: Cell) -> bool:
        captured = self.shell.display_pub is not self._publisher
        hidden = job.label or captured or job.thread in self._quiet_threads
        return not hidden and (self.automatic or cell.card.in_full)

    def _owner(self, job: JobRecord | QueryStart) -> Cell | None:
        current = self.current
        if job.thread == threading.main_thread().ident or (job.site and job.site.file == self.current_file):
            return current
        for thread in threading.enumerate():
            if thread.ident == job.thread:
                # A widget's callback runs on a subshell, and belongs to no cell.
                return None if thread.name.startswith("subshell") else self._by_thread.get(thread, current)
        return current

    def _on_output(self, message: dict[str, Any]) -> dict[str, Any]:
        if message["msg_type"] == "clear_output" and self.current:
            self.current.card.cell_cleared()
        return message

    def _keep_painting(self, card: LiveCard) -> None:
        self._unsettled.add(card)
        self._pacer.poke()

    def _refresh(self) -> bool:
        for card in list(self._unsettled):
            self._unsettled.discard(card)
            if card.refresh():
                self._unsettled.add(card)
        return bool(self._unsettled)


def _key(work: JobRecord | QueryStart) -> tuple[int, float]:
    """Job numbers start again with each context."""
    return (work.id, work.start) if isinstance(work, JobRecord) else (work.query, work.time)


cells = Cells()

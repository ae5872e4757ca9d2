"""The playground: run a function again whenever a slider changes its partitions or workers."""

import inspect
import reprlib
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from emberglass import views
from emberglass.api import session
from emberglass.api.records import recording, timing
from emberglass.notebook.cells import cells
from emberglass.notebook.table import Table
from emberglass.tracebacks import UsageMistake
from emberglass.views.wording import duration
from emberglass.widgets import show_in
from emberglass_engine.history import history
from emberglass_engine.host import host
from emberglass_engine.job_options import inspecting

LISTED_RUNS = 8


def playground(
    function: Callable[[Any, int], object],
    partitions: int = 4,
    max_partitions: int = 16,
    max_workers: int = 8,
) -> Any:
    """A widget that calls `function(sc, partitions)` as its sliders move, and shows each run's card and time.

    Changing the workers starts a new context, so the function should make its RDDs from the `sc` it is given.
    """
    try:
        inspect.signature(function).bind("sc", partitions)
    except TypeError:
        raise UsageMistake(
            "The playground needs a function of two arguments, as in: "
            "def run(sc, partitions): return sc.range(10**6, numSlices=partitions).sum()"
        ) from None
    if min(partitions, max_partitions, max_workers) < 1:
        raise UsageMistake("partitions, max_partitions and max_workers must each be 1 or more.")
    return Playground(function, partitions, max_partitions, max_workers).widget


class Playground:
    def __init__(
        self, function: Callable[[Any, int], object], partitions: int, max_partitions: int, max_workers: int
    ) -> None:
        import ipywidgets as w

        self._function = function
        self._runs: deque[tuple[object, ...]] = deque(maxlen=LISTED_RUNS)
        context = session.start()
        self._is_local = context.master.startswith("local") and "cluster" not in context.master
        workers = _workers() or context.defaultParallelism

        def slider(name: str, value: int, most: int) -> Any:
            return w.IntSlider(value, min=1, max=max(most, value), description=name, continuous_update=False)

        self.partitions = slider("Partitions", partitions, max_partitions)
        self.workers = slider("Workers", workers, max_workers)
        self.workers.disabled = not self._is_local
        self.again = w.Button(description="Run again", icon="play", layout={"width": "auto"})
        note = "Changing the workers restarts Spark: RDDs from other cells must then be made again."
        self.note = w.HTML(note if self._is_local else "On a cluster, the cluster decides the workers.")
        self.note.add_class("eg-widget-note")
        self.printed, self.table, self.card = w.Output(), w.Output(), w.Output()
        controls = w.HBox([self.partitions, self.workers, self.again], layout={"flex_flow": "row wrap"})
        self.widget = w.VBox([controls, self.note, self.table, self.printed, self.card])
        self.widget.add_class("eg-playground")

        self.partitions.observe(self._on_change, "value")
        self.workers.observe(self._on_change, "value")
        self.again.on_click(self._on_change)
        self._run()

    def _on_change(self, _cause: object) -> None:
        self.again.disabled, self.again.description = True, "Running…"
        self.printed.clear_output()
        # The Output widget shows what the function prints or raises.
        with self.printed:
            self._run()
        self.again.disabled, self.again.description = False, "Run again"

    def _run(self) -> None:
        context, partitions = self._context(), self.partitions.value
        with cells.without_card(), recording() as recorded:
            began = time.perf_counter()
            result = self._function(context, partitions)
            seconds = time.perf_counter() - began
        jobs = [job for job in recorded if job.thread in (None, threading.get_ident())]
        tasks = timing(jobs).tasks if jobs else 0
        self._runs.appendleft(
            (partitions, self.workers.value, tasks, duration(seconds), reprlib.repr(result))
        )
        sentence = (
            "The latest run comes first." if jobs else "The function ran no job: end it with an action."
        )
        table = Table(sentence, ("Partitions", "Workers", "Tasks", "Time", "Result"), self._runs)
        show_in(self.table, {"text/html": table._repr_html_(), "text/plain": repr(table)})
        show_in(self.card, views.card_bundle(jobs, expanded=True, view="timeline") if jobs else None)

    def _context(self) -> Any:
        context, workers = session.start(), self.workers.value
        if self._is_local and workers != _workers():
            if any(job.end is None for job in history.jobs):
                raise UsageMistake("Another job is running. Let it finish before you change the workers.")
            conf = context.getConf().setMaster(f"local[{workers}]")
            context.stop()
            context = session.context_class()(conf=conf)
            host.notice(f"Spark restarted as {context.master}.")
        # A worker that is still starting would be timed as part of the run.
        with inspecting("playground"):
            context.parallelize(range(workers), workers).count()
        return context


def _workers() -> int | None:
    return history.context.cores if history.context else None

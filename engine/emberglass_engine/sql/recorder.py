"""Posts the events of each query. The plans and metrics are fetched in the background, and never by
running the query again."""

import itertools
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyspark.sql.connect import proto

from emberglass_engine.bus import bus
from emberglass_engine.errors import clip
from emberglass_engine.events import CallSite, JobOutcome
from emberglass_engine.job_options import current_options
from emberglass_engine.sql import events, plan_names, plan_record, plans
from emberglass_engine.sql.arrow_source import ArrowFiles
from emberglass_engine.sql.calls import current_call, new_call
from emberglass_engine.sql.cancellation import Cancelled
from emberglass_engine.sql.connection import Connection
from emberglass_engine.sql.metrics import Metrics, Ticket, marker_query

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

MOST_PENDING = 16  # a loop of quick queries gets details for some, and is not slowed by the rest
PLAN_DELAY = 0.1  # most queries are over by then, and do not share the processor with their explanation
EXPORT_DELAY = 1.25  # Sail writes its metrics once a second
METRICS_PATIENCE = 10.0

_ids = itertools.count()
_log = logging.getLogger("emberglass")


@dataclass
class Watch:
    rows: int = 0
    stopped_early: bool = False


@dataclass(eq=False)
class _Pending:
    query: int
    as_written: plans.Relation
    executed: plans.Relation
    sources: list[ArrowFiles | None]  # kept alive until the plan has been explained
    ticket: Ticket | None
    due: float
    explained: bool = False
    plans: events.QueryPlans | None = None
    ended: float | None = None


class Recorder:
    def __init__(self, client: "Client") -> None:
        self._client = client
        self._ticket: Ticket | None = None  # of the latest job, unless the count is lost
        self._running: list[_Pending | None] = []
        self._pending: list[_Pending] = []
        self._lock, self._explaining = threading.RLock(), threading.RLock()
        self._thread: threading.Thread | None = None
        self._metrics: Metrics | None = None

    def lose_count(self) -> None:
        self._ticket = None

    def settle(self) -> None:
        """Explain the recent queries now: a view, a function or a setting is about to change."""
        self._explain(until=float("inf"))

    @contextmanager
    def watching(
        self,
        plan: Any,
        as_written: plans.Relation | None,
        caches: tuple[events.CacheUse, ...],
        site: CallSite | None,
    ) -> Iterator[Watch]:
        watch = Watch()
        if as_written is None or _is_bookkeeping(as_written):
            self.lose_count()
            yield watch
            return
        query, call = next(_ids), current_call.get() or new_call("query")
        if call.rows_stay_away:
            as_written = _below_the_writer(as_written)
        pending = self._begin(query, plan, as_written)
        bus.post(
            events.QueryStart(
                *(time.time(), query, call.action, site, call.id, threading.get_ident()),
                detailed=pending is not None,
                caches=caches,
                fills_cache=call.fills_cache,
                label=current_options().label,
            )
        )
        outcome: JobOutcome = "succeeded"
        message = None
        try:
            yield watch
        except BaseException as error:
            if isinstance(error, Cancelled) or not isinstance(error, Exception):
                outcome = "cancelled"
            else:
                outcome, message = "failed", clip(str(error).strip().rpartition("\n")[2], 300)
            self.lose_count()
            raise
        finally:
            rows = None if call.rows_stay_away or not plan.HasField("root") else watch.rows
            bus.post(events.QueryEnd(time.time(), query, outcome, rows, watch.stopped_early, message))
            with self._lock:
                self._running.remove(pending)
                if pending:
                    pending.ended = time.monotonic()

    def _begin(self, query: int, plan: Any, as_written: plans.Relation) -> _Pending | None:
        is_query = plan.HasField("root")
        with self._lock:
            # A query that is being watched must not lose its details to a loop that ran just before.
            has_room = len(self._pending) < MOST_PENDING * (2 if current_options().records else 1)
            detailed = self._client.server.records_queries and is_query and has_room
            if self._running or not is_query:
                # Of two queries at once, either may have got its number first.
                for other in filter(None, self._running):
                    other.ticket = None
                self.lose_count()
            elif detailed and self._ticket is None:
                size, marker = marker_query()
                self._client.run(marker)
                self._ticket = Ticket(size, 1)
            elif self._ticket:
                self._ticket = self._ticket._replace(after=self._ticket.after + 1)
            pending = None
            if detailed:
                sources = [ArrowFiles.read_by(part) for part in plans.relations_in(as_written)]
                pending = _Pending(
                    query, as_written, plan.root, sources, self._ticket, time.monotonic() + PLAN_DELAY
                )
                self._pending.append(pending)
                if self._thread is None:
                    self._thread = threading.Thread(target=self._work, name="query-recorder", daemon=True)
                    self._thread.start()
            self._running.append(pending)
            return pending

    def _work(self) -> None:
        while True:
            time.sleep(PLAN_DELAY)
            self._explain(until=time.monotonic())
            self._measure()
            with self._lock:
                if not self._pending:
                    self._thread = None
                    return

    def _explain(self, until: float) -> None:
        with self._explaining:
            for pending in list(self._pending):
                if not pending.explained and pending.due <= until:
                    pending.explained = True
                    try:
                        pending.plans = self._plans_of(pending)
                    except Exception:
                        _log.debug("A query could not be explained.", exc_info=True)
                    pending.sources = []
                    bus.post(events.QueryPlanned(time.time(), pending.query, pending.plans))

    def _plans_of(self, pending: _Pending) -> events.QueryPlans | None:
        client, written = self._client, pending.as_written
        if not client.is_connected:
            return None
        return plan_record.query_plans(
            explanation(client, written, "codegen"),
            explanation(client, pending.executed, "extended"),
            plan_names.source_labels(written),
        )

    def _measure(self) -> None:
        now = time.monotonic()
        ended = [each for each in list(self._pending) if each.explained and each.ended is not None]
        ripe = [
            each
            for each in ended
            if not (each.ticket and each.plans) or now - (each.ended or 0) > EXPORT_DELAY
        ]
        measurable = [each.ticket for each in ripe if each.ticket and each.plans]
        metrics = self._fetch_metrics({ticket.marker for ticket in measurable}) if measurable else None
        for pending in ripe:
            runs = None
            if metrics and pending.ticket and pending.plans:
                runs = metrics.runs(pending.ticket, pending.plans.physical)
                if (
                    runs is None
                    and not metrics.knows(pending.ticket)
                    and now - (pending.ended or 0) < METRICS_PATIENCE
                ):
                    time.sleep(PLAN_DELAY * 3)
                    return
                metrics.forget_through(pending.ticket)
            with self._lock:
                self._pending.remove(pending)
            bus.post(events.QueryMeasured(time.time(), pending.query, runs))

    def _fetch_metrics(self, markers: set[int]) -> Metrics | None:
        client = self._client
        try:
            if client.is_connected:
                if self._metrics is None or self._metrics.connection._channel is not client._channel:
                    self._metrics = Metrics(Connection(client.server), client._session_id)
                self._metrics.fetch(markers)
                return self._metrics
        except Exception:
            _log.debug("The metrics could not be read.", exc_info=True)
        return None


def explanation(client: "Client", relation: plans.Relation, mode: str) -> str:
    """Sail's text for a plan that is already rewritten, with as many of the user's names as it will print."""
    spelled = plans.copy_of(relation)
    plan_names.spell_out_names(spelled, client.schema_of)
    return str(client.ask("explain", plan=proto.Plan(root=spelled), explain_mode=mode).explain_string)


def _below_the_writer(relation: plans.Relation) -> plans.Relation:
    """The user's DataFrame, without the steps that `bridge.write_partitions` puts on it."""
    renamed = relation.map_partitions.input.with_columns.input
    return renamed.to_df.input if renamed.HasField("to_df") else relation


def _is_bookkeeping(relation: plans.Relation) -> bool:
    """A look at the catalog is no query of the user's."""
    return any(part.HasField("catalog") for part in plans.relations_in(relation))

"""Reads what Sail's operators measured while a query ran.

Sail files its metrics under a job number that it counts up for each session and tells nobody. The
recorder counts along; when it loses count, it runs a tiny marker query that can be found by its size.
"""

import json
import random
from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql.connect import proto

from emberglass_engine.sql import plans
from emberglass_engine.sql.connection import Connection
from emberglass_engine.sql.events import Operator, OperatorRun

_ROWS, _SIZE = "execution.output_row_count", "execution.output_size"
_SECONDS, _SPILLED = "execution.elapsed_compute_time", "execution.spill_size"
_MARKER_OPERATORS = {"FilterExec"}


class Ticket(NamedTuple):
    """A query is the `after`-th job after the marker."""

    marker: int
    after: int


def marker_query() -> tuple[int, proto.Plan]:
    """It filters a number of rows that no other recent query is likely to, and keeps them all."""
    size = random.Random().randrange(2000, 8000)
    relation = proto.Relation(range=proto.Range(start=0, end=size, step=1, num_partitions=1))
    plans.put(relation, "filter", condition=plans.call(">=", plans.column("id"), plans.integer(0)))
    return size, proto.Plan(root=relation)


class Metrics:
    """The metrics of one session's recent jobs, read through a session of its own so as not to add any."""

    def __init__(self, connection: Connection, session_id: str) -> None:
        self.connection, self._session_id = connection, session_id
        self._jobs: dict[int, dict[tuple[int, str, int], dict[str, float]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._markers: dict[int, int] = {}
        self._read_until = 0  # microseconds

    def fetch(self, markers: set[int]) -> None:
        wanted = ", ".join(f"'{name}'" for name in (_ROWS, _SIZE, _SECONDS, _SPILLED))
        keys = ("job.id", "operator.id", "operator.name", "partition")
        columns = ", ".join(f"attributes['execution.{key}']" for key in keys)
        batches = self.connection.run_sql(
            f"SELECT unix_micros(timestamp), {columns}, name, to_json(value) FROM system.telemetry.metrics "
            f"WHERE timestamp >= timestamp_micros({self._read_until}) AND name IN ({wanted}) "
            f"AND attributes['session.id'] = '{self._session_id}' ORDER BY timestamp"
        )
        for batch in (batch for batch in batches if isinstance(batch, pa.RecordBatch)):
            for time, job, operator, name, partition, metric, value in zip(
                *(column.to_pylist() for column in batch.columns), strict=True
            ):
                # An export is not written at one stroke, so the last one is read again.
                self._read_until = time - 500_000
                if None not in (job, operator, partition):
                    self._jobs[int(job)][int(operator), name, int(partition)][metric] = json.loads(value)[
                        "gauge"
                    ]
        for job, runs in self._jobs.items():
            for (operator, name, _), values in runs.items():
                if operator <= 3 and name in _MARKER_OPERATORS and values.get(_ROWS) in markers:
                    self._markers.setdefault(int(values[_ROWS]), job)

    def knows(self, ticket: Ticket) -> bool:
        return ticket.marker in self._markers and self._markers[ticket.marker] + ticket.after in self._jobs

    def runs(self, ticket: Ticket, operators: tuple[Operator, ...]) -> tuple[OperatorRun, ...] | None:
        """None unless there is such a job, and it has the operators of the plan."""
        if not self.knows(ticket):
            return None
        job = self._jobs[self._markers[ticket.marker] + ticket.after]
        names = {operator.id: operator.name for operator in operators}
        if any(names.get(operator) != _short(name) for operator, name, _ in job):
            return None
        return tuple(
            OperatorRun(
                operator,
                partition,
                None if _ROWS not in values else int(values[_ROWS]),
                None if _SIZE not in values else int(values[_SIZE]),
                values.get(_SECONDS),
                int(values.get(_SPILLED, 0)),
            )
            for (operator, _, partition), values in sorted(job.items())
        )

    def forget_through(self, ticket: Ticket) -> None:
        if (marker := self._markers.get(ticket.marker)) is not None:
            for job in [job for job in self._jobs if job < marker + ticket.after]:
                del self._jobs[job]


def _short(name: str) -> str:
    return name.partition("(")[0].removesuffix("Exec")

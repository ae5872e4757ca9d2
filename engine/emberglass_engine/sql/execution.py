"""One run of one plan: caches go in, rewrites and order are applied, sources are filled, and it is sent."""

import sys
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyspark import accumulators
from pyspark.errors import PySparkException
from pyspark.sql.types import StructType

from emberglass_engine.callsite import call_site
from emberglass_engine.host import host
from emberglass_engine.job_options import current_options
from emberglass_engine.sql import failures, plans, randomness, ranges, task_context
from emberglass_engine.sql.arrow_source import NOT_READY, ArrowFiles
from emberglass_engine.sql.cancellation import Cancelled
from emberglass_engine.sql.events import CacheUse
from emberglass_engine.sql.order import Layout, Need, in_order
from emberglass_engine.sql.server import control

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

PARTITION = "__emberglass_partition"
UDF_PATIENCE_SECONDS = 1.0
_PICKLE = b"\x80\x05\x95"  # how the pickled function of a UDF begins
_WRITES = ("write_operation", "write_operation_v2")
_ROW_BY_ROW = ("limit", "to_df", "subquery_alias", "with_columns_renamed", "drop")


class Execution:
    def __init__(self, client: "Client", request: Any) -> None:
        self._client, self._request = client, request
        self._command = request.plan.command.WhichOneof("command_type")
        self.is_query = request.plan.HasField("root") and plans.kind_of(request.plan.root) != "catalog"
        self._properties = dict(client.server.context._runner.properties.values)
        self._caches: tuple[CacheUse, ...] = ()
        self._as_written: plans.Relation | None = None  # before the order was fixed
        self._opened: list[ArrowFiles] = []
        self._limit: int | None = None
        self._by_partition = False
        self._stopped_early = False

    def responses(self, observations: Any, progress: Any) -> Iterator[Any]:
        client, request = self._client, self._request
        request.operation_id = request.operation_id or str(uuid.uuid4())
        try:
            with ExitStack() as sources:
                self._prepare(sources)
                while True:
                    try:
                        yield from self._run(observations, progress)
                        return
                    except PySparkException as error:
                        # It reads an RDD through a view that only the server could resolve.
                        files = ArrowFiles.known.get(str(error).partition(NOT_READY)[2].partition("\n")[0])
                        if files is None or files in self._opened:
                            raise
                        self._open(files, None, sources)
                        request.operation_id = str(uuid.uuid4())
        except PySparkException as error:
            raise failures.explained(error, client, request.plan) from None

    def _relation(self) -> plans.Relation | None:
        """The part of the plan whose rows are computed now."""
        return plans.relation_of(self._request.plan) if self.is_query or self._command in _WRITES else None

    def _prepare(self, sources: ExitStack) -> None:
        client, plan = self._client, self._request.plan
        if (relation := self._relation()) is not None:
            self._caches = client.session._cache.substitute(relation)
        client.rewritten(plan, True)
        if (relation := self._relation()) is None:
            return
        for part in plans.relations_in(relation):
            if (files := ArrowFiles.read_by(part)) and files not in self._opened:
                self._open(files, _rows_needed(relation), sources)
        self._as_written = plans.copy_of(relation)
        task_context.supply(relation, client, self._properties)
        ranges.place(relation, client)
        randomness.spread(relation, client)
        self._fix_order(relation)

    def _open(self, files: ArrowFiles, rows: int | None, sources: ExitStack) -> None:
        files.open(rows)
        sources.callback(files.close)
        self._opened.append(files)

    def _fix_order(self, relation: plans.Relation) -> None:
        client, rows, limit = self._client, relation, None
        while self.is_query and plans.kind_of(rows) == "limit" and rows.limit.limit > 0:
            limit, rows = min(rows.limit.limit, limit or rows.limit.limit), rows.limit.input
        arranged, layout = in_order(rows, Need.ORDER if self.is_query else Need.PINNED, client)
        if self.is_query and layout is Layout.SEVERAL:
            # Sorting here would have to read everything. The driver can stop at the first rows.
            plans.put_column(arranged, PARTITION, plans.call("spark_partition_id"))
            self._by_partition, self._limit = True, limit
        elif limit is not None:
            plans.put(arranged, "limit", limit=limit)
        relation.CopyFrom(arranged)

    def _run(self, observations: Any, progress: Any) -> Iterator[Any]:
        client, request = self._client, self._request
        runs_python = client.has_functions or _PICKLE in request.plan.SerializeToString()
        client._stub  # noqa: B018 - starts the server again if it has died
        if runs_python:
            client.server.follow_driver()
        elif self._command in (*_WRITES, "sql_command"):
            client.server.follow_folder()
        responses = client.send(request, observations, progress)
        succeeded = False
        try:
            with (
                client.recorder.watching(request.plan, self._as_written, self._caches, call_site()) as watch,
                client.server.queries.cancellable(request, self._properties),
            ):
                for response in self._in_order(responses) if self._by_partition else responses:
                    if isinstance(response, pa.RecordBatch):
                        watch.rows += response.num_rows
                    yield response
                watch.stopped_early, succeeded = self._stopped_early, True
        except (KeyboardInterrupt, GeneratorExit, Cancelled):
            self._cancel(stop_udfs=runs_python)
            raise
        finally:
            if runs_python and client.server.alive:
                self._hear_from_udfs(count=succeeded and current_options().label is None)

    def _in_order(self, responses: Any) -> Iterator[Any]:
        """Batches arrive mixed, each from one partition. The first partition need not wait."""
        waiting: dict[int, list[pa.RecordBatch]] = defaultdict(list)
        counts: dict[int, int] = defaultdict(int)
        limit = sys.maxsize if self._limit is None else self._limit
        for response in responses:
            if isinstance(response, StructType):
                yield StructType(response.fields[:-1])
                continue
            if not isinstance(response, pa.RecordBatch):
                yield response
                continue
            last = response.num_columns - 1
            partition = response.column(last)[0].as_py() if response.num_rows else 0
            batch = response.select(range(last)).slice(0, min(limit - counts[partition], response.num_rows))
            counts[partition] += batch.num_rows
            if partition == 0:
                yield batch
            elif batch.num_rows:
                waiting[partition].append(batch)
            if counts[0] == limit:
                self._stopped_early = True
                self._cancel(stop_udfs=False)
                responses.close()
                return
        limit -= counts[0]
        for partition in sorted(waiting):
            for batch in waiting.pop(partition):
                yield (batch := batch.slice(0, min(limit, batch.num_rows)))
                limit -= batch.num_rows

    def _cancel(self, stop_udfs: bool) -> None:
        server = self._client.server
        if not server.alive:
            return
        # A UDF that never returns holds one of the server's few threads, and it could not even answer.
        if stop_udfs:
            stopped = False
            with suppress(TimeoutError, EOFError):
                stopped = server.ask(
                    control.stop_udfs, UDF_PATIENCE_SECONDS, timeout=3 * UDF_PATIENCE_SECONDS
                )
            if not stopped:
                server.stop()
                host.notice(
                    f"A UDF would not stop, so the DataFrame engine starts again. {self._client.losses()}"
                )
                return
        with suppress(PySparkException):
            self._client.cancel(self._request.operation_id)

    def _hear_from_udfs(self, count: bool) -> None:
        with suppress(EOFError):
            printed, updates = self._client.server.ask(control.drain)
            if printed and current_options().label is None:
                host.show(printed.removesuffix("\n"))
            for key, update in updates.items() if count else ():
                if accumulator := accumulators._accumulatorRegistry.get(key):
                    accumulator.add(update)


def _rows_needed(relation: plans.Relation) -> int | None:
    """How many rows of its source a plan such as `df.show()` can look at."""
    needed = None
    while (kind := plans.kind_of(relation)) in _ROW_BY_ROW:
        needed = relation.limit.limit if kind == "limit" else needed
        relation = plans.body_of(relation).input
    return needed if kind == "read" else None

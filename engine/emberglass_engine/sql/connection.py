"""One session's line to the server. It sends plans as they are, and mends itself after a crash."""

import atexit
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

import grpc
from pyspark.sql.connect import proto
from pyspark.sql.connect.client import ChannelBuilder, SparkConnectClient
from pyspark.sql.connect.proto.base_pb2_grpc import SparkConnectServiceStub

from emberglass_engine.host import host
from emberglass_engine.sql.server.process import MEMORY, Server, ServerError
from emberglass_engine.sql.session import stopped_error

_CHANNEL_OPTIONS = [
    ("grpc.default_authority", "localhost"),
    ("grpc.client_idle_timeout_ms", 2**31 - 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.compression_enabled_algorithms_bitset", 1),  # none, or Sail would gzip every row that it sends
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
]


class _Channel(ChannelBuilder):
    def __init__(self, server: Server) -> None:
        super().__init__(_CHANNEL_OPTIONS)
        self._server = server

    def toChannel(self) -> grpc.Channel:
        with self._server.lock:
            if self._server.channel is None:
                self._server.channel = self._insecure_channel(self._server.address())
            return self._server.channel

    @property
    def host(self) -> str:
        return "localhost"


class Connection(SparkConnectClient):
    def __init__(self, server: Server) -> None:
        super().__init__(_Channel(server), use_reattachable_execute=False)
        atexit.unregister(self._on_exit)
        self.set_retry_policies([])
        self._plan_compression_threshold, self._plan_compression_algorithm = -1, "NONE"
        self.server = server

    @property
    def is_connected(self) -> bool:
        return self._channel is self.server.channel and self.server.alive

    def ask(self, method: str, **arguments: Any) -> Any:
        return SparkConnectClient._analyze(self, method, **arguments)

    def send(self, request: Any, observations: Any = None, progress: Any = None) -> Iterator[Any]:
        return SparkConnectClient._execute_and_fetch_as_iterator(self, request, observations or {}, progress)

    def run(self, plan: Any) -> list[Any]:
        request = self._execute_plan_request_with_metadata()
        request.plan.CopyFrom(plan)
        return list(self.send(request))

    def run_sql(self, statement: str) -> list[Any]:
        return self.run(proto.Plan(root=proto.Relation(sql=proto.SQL(query=statement))))

    def cancel(self, operation: str) -> None:
        super().interrupt_operation(operation)

    # Told directly, Sail would end the stream as if the rows so far were all.
    def interrupt_all(self) -> list[str]:
        return self._interrupt(lambda request: True)

    def interrupt_tag(self, tag: str) -> list[str]:
        return self._interrupt(lambda request: tag in request.tags)

    def interrupt_operation(self, op_id: str) -> list[str]:
        return self._interrupt(lambda request: request.operation_id == op_id)

    def _interrupt(self, which: Callable[[Any], bool]) -> list[str]:
        return self.server.queries.cancel(
            lambda query: query.request.session_id == self._session_id and which(query.request),
            "by an interrupt",
        )

    def _display_server_stack_trace(self) -> bool:
        return False


class MendingConnection(Connection):
    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self._stub = self._internal_stub

    def restore(self) -> None:
        """Tell a new server what the session has set up."""

    def losses(self) -> str:
        """What `restore` cannot bring back, as a sentence."""
        return ""

    @property
    def _stub(self) -> Any:
        server = self.server
        if not self.is_connected:
            if server.closed:
                raise stopped_error()
            with server.lock:
                if server.process is not None and not server.alive:
                    host.notice(self._bury("had stopped"))
                if self._channel is not server.channel:
                    self._channel, self._server_session_id = self._builder.toChannel(), None
                    self._stub = SparkConnectServiceStub(self._channel)  # type: ignore[no-untyped-call]
                    self.restore()
        return self._internal_stub

    @_stub.setter
    def _stub(self, stub: Any) -> None:
        execute = stub.ExecutePlan

        def execute_cancellably(request: Any, **options: Any) -> Any:
            stream = execute(request, **options)
            self.server.queries.note_stream(request.operation_id, stream)
            return stream

        stub.ExecutePlan, self._internal_stub = execute_cancellably, stub

    def _handle_rpc_error(self, rpc_error: grpc.RpcError) -> NoReturn:
        lost = rpc_error.code() == grpc.StatusCode.UNAVAILABLE
        if self.server.closed:
            raise stopped_error() from None
        if lost or self._channel is not self.server.channel:
            with self.server.lock:
                raise ServerError(self._bury("stopped during this query")) from None
        super()._handle_rpc_error(rpc_error)

    def _bury(self, when: str) -> str:
        status = None
        if self._channel is self.server.channel and self.server.process:
            with suppress(subprocess.TimeoutExpired):
                status = self.server.process.wait(1)
            self.server.stop()
        cause = ""
        if status == -9:
            cause = f" (it was killed, perhaps for want of memory: see {MEMORY})"
        elif status is not None:
            cause = f" (exit status {status}; a UDF that crashes or exits does that)"
        return f"The DataFrame engine {when}{cause}, and starts again by itself. {self.losses()}"

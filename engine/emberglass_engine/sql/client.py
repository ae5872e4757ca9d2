"""The Connect client. Every plan passes through here on its way to the server."""

import atexit
from collections.abc import Iterator
from typing import Any

import grpc
from pyspark.sql.connect.client import ChannelBuilder, SparkConnectClient

from emberglass_engine.sql import rewrites
from emberglass_engine.sql.server.process import Server

_CHANNEL_OPTIONS = [
    ("grpc.default_authority", "localhost"),
    ("grpc.client_idle_timeout_ms", 2**31 - 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
]


class _Channel(ChannelBuilder):
    def __init__(self, server: Server) -> None:
        super().__init__(_CHANNEL_OPTIONS)
        self._server = server

    def toChannel(self) -> grpc.Channel:
        if self._server.link is None:
            self._server.link = self._insecure_channel(self._server.address())
        return self._server.link

    @property
    def host(self) -> str:
        return "localhost"


class Client(SparkConnectClient):
    def __init__(self, session: Any, server: Server) -> None:
        super().__init__(_Channel(server), use_reattachable_execute=False)
        atexit.unregister(self._on_exit)
        self.set_retry_policies([])
        self._plan_compression_threshold, self._plan_compression_algorithm = -1, "NONE"
        self.session, self.server = session, server

    def _analyze(self, method: str, **kwargs: Any) -> Any:
        for name in ("plan", "other"):
            if name in kwargs:
                kwargs[name] = rewrites.rewrite_plan(kwargs[name], self.session)
        return super()._analyze(method, **kwargs)

    def _execute(self, req: Any) -> None:
        for _ in self._execute_and_fetch_as_iterator(req, {}):
            pass

    def _execute_and_fetch_as_iterator(
        self, req: Any, observations: Any, progress: Any = None
    ) -> Iterator[Any]:
        req.plan.CopyFrom(rewrites.rewrite_plan(req.plan, self.session))
        return super()._execute_and_fetch_as_iterator(req, observations, progress)

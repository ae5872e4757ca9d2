"""Starts, watches and stops the Sail child of one SparkContext."""

import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import psutil

from emberglass_engine.host import host
from emberglass_engine.serializer import dumps, read_frame, write_frame
from emberglass_engine.sql.cancellation import RunningQueries
from emberglass_engine.sql.server import control
from emberglass_engine.sql.server.child import INTRUDED

T = TypeVar("T")

MEMORY = "spark.emberglass.sql.memory"
RECORD = "spark.emberglass.sql.recordQueries"
OPEN_PORT = "spark.emberglass.sql.allowOpenPort"
CAN_CLOSE_PORT = hasattr(socket, "send_fds")
YEARS = 10 * 365 * 24 * 3600
RELAY_BYTES = 1 << 20
STACK_BYTES = 1 << 27  # for a plan of deep_plans.MOST_STEPS; only what is used takes memory

_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]);"
    "from emberglass_engine.sql.server.child import main; main(sys.argv[2])"
)


class ServerError(RuntimeError):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Server:
    """`launch` returns at once; `address` waits, and gives the one address that gRPC may dial, once."""

    def __init__(self, context: Any) -> None:
        self.context = context
        self.folder: Path = context._scratch / "sql"
        self.folder.mkdir(exist_ok=True)
        self.log = self.folder / "server.log"
        self.memory_limit = _memory_limit(context.getConf().get(MEMORY))
        self.process: subprocess.Popen[bytes] | None = None
        self.records_queries = context.getConf().get(RECORD, str(host.interactive)).lower() == "true"
        self.channel: Any = None  # shared by the context's sessions
        self.lock = threading.RLock()  # held while it is started again
        self._handover: socket.socket | None = None
        self._asker = ThreadPoolExecutor(1, "sail-control")
        self._working_folder: str | None = None
        self._surroundings: tuple[str | None, list[str]] | None = None
        self.closed = False
        self.queries = RunningQueries()
        context._runner.on_cancel.append(self.queries.cancel)
        context._on_stop.append(self.close)

    def launch(self) -> None:
        if self.process is not None:
            return
        if not CAN_CLOSE_PORT and self.context.getConf().get(OPEN_PORT, "false").lower() != "true":
            raise ServerError(
                "On this system the DataFrame engine cannot close its network port, so other users of this "
                "computer could run code as you. Use WSL, or, if the computer is yours alone, start Spark "
                f'with .config("{OPEN_PORT}", "true"). RDDs are not affected.'
            )
        self._handover, theirs = socket.socketpair()
        with theirs, self.log.open("wb") as log:
            handover = str(theirs.fileno()) if CAN_CLOSE_PORT else "port"
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, json.dumps([str(entry) for entry in sys.path]), handover],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self._environment(),
                pass_fds=[theirs.fileno()] if CAN_CLOSE_PORT else [],
                # Any SIGINT stops Sail, and a terminal or Jupyter sends it to the whole group.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self.context._janitor.watch(self.process.pid)

    def address(self) -> str:
        self.launch()
        assert self.process and self.process.stdout and self._handover
        try:
            port = pickle.loads(read_frame(self.process.stdout))
        except EOFError:
            pass
        except KeyboardInterrupt:
            self.stop()
            raise
        else:
            if not CAN_CLOSE_PORT:
                return f"127.0.0.1:{port}"
            connection = socket.socket(fileno=socket.recv_fds(self._handover, 1, 1)[1][0])
            connection.set_inheritable(False)
            return _relay(connection)
        status, log = self.process.wait(), self.log.read_text(errors="replace").strip()
        self.stop()
        if status == INTRUDED:
            log = "another program connected to it while it was starting. Try again."
        raise ServerError(f"The DataFrame engine did not start: {log[-600:]}")

    def ask(self, function: Callable[..., T], *arguments: object, timeout: float | None = None) -> T:
        """Run a function, such as one of `control`'s, in the child. Raises EOFError if that has died."""
        process = self.process
        assert process and process.stdin and process.stdout
        requests, answers = process.stdin, process.stdout

        def exchange() -> Any:
            with suppress(BrokenPipeError):
                write_frame(requests, dumps((function, arguments)))
                requests.flush()
            return pickle.loads(read_frame(answers))

        # On a thread of its own, so that an interrupt cannot leave an answer unread.
        answer = self._asker.submit(exchange).result(timeout)
        if isinstance(answer, Exception):
            raise answer
        return cast(T, answer)

    def follow_folder(self) -> None:
        """Make a relative path mean what it does to the driver, if the driver's folder still exists."""
        with suppress(FileNotFoundError):
            if (folder := os.getcwd()) != self._working_folder:
                self.ask(os.chdir, folder)
                self._working_folder = folder

    def follow_driver(self) -> None:
        """Before Python code runs in the child."""
        self.follow_folder()
        surroundings = (self._working_folder, [str(entry) for entry in sys.path])
        if surroundings != self._surroundings:
            self.ask(control.follow, surroundings[1])
            self._surroundings = surroundings

    @property
    def alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def close(self) -> None:
        self.closed = True
        self.stop()
        self._asker.shutdown(wait=False)

    def stop(self) -> None:
        process, self.process = self.process, None
        if process is None:
            return
        if process.poll() is None and hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever a UDF has started
        process.kill()
        process.wait()
        self.context._janitor.forget(process.pid)
        channel, self.channel = self.channel, None
        self._working_folder = self._surroundings = None
        for end in (channel, process.stdin, process.stdout, self._handover):
            if end:
                with suppress(OSError):
                    end.close()

    def _environment(self) -> dict[str, str]:
        # An exporter that is set up for another program must not make a local job talk to the network.
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith(("SAIL_", "OTEL_"))
        }
        telemetry = {
            "SAIL_TELEMETRY__EXPORT_METRICS": "true",
            "SAIL_TELEMETRY__EXPORTER__SYSTEM__ENABLED": "true",
            "SAIL_TELEMETRY__METRICS_EXPORT_INTERVAL_SECS": "1",
            "SAIL_TELEMETRY__METRICS_COLLECTION_INTERVAL_SECS": "1",
            # In memory, Sail would keep about 300 kB for every query.
            "SAIL_CATALOG__SYSTEM__STORE": "disk",
            "SAIL_CATALOG__SYSTEM__DISK__PATH": tempfile.mkdtemp(prefix="metrics-", dir=self.folder),
        }
        return (
            inherited
            | (telemetry if self.records_queries else {})
            | {
                "PYTHONHASHSEED": "0",
                "RUST_LOG": "error",
                "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(YEARS),
                "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(self.context.defaultParallelism),
                "SAIL_EXECUTION__CHECKPOINT__PATH": (self.folder / "checkpoints").as_uri(),
                "SAIL_RUNTIME__STACK_SIZE": str(STACK_BYTES),
                "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
                "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(self.memory_limit),
                "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": json.dumps([str(self.folder)]),
            }
        )


def _memory_limit(setting: str | None) -> int:
    if setting is None:
        return psutil.virtual_memory().total // 4
    from pyspark.util import _parse_memory

    return _parse_memory(setting) << 20


def _relay(server: socket.socket) -> str:
    """gRPC cannot adopt a connection, so offer it on a Unix socket that vanishes at the first caller."""
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Not in the scratch folder: a socket's path may have only about 100 characters.
    folder = tempfile.TemporaryDirectory(prefix="emberglass-", dir="/tmp")
    path = os.path.join(folder.name, "sail")
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(1)

    def serve() -> None:
        with folder, listener:
            client = listener.accept()[0]
        with client, server:
            replies = threading.Thread(target=_copy, args=(server, client), name="sail-replies", daemon=True)
            replies.start()
            _copy(client, server)
            replies.join()

    threading.Thread(target=serve, name="sail-requests", daemon=True).start()
    return f"unix:{path}"


def _copy(source: socket.socket, target: socket.socket) -> None:
    buffer = memoryview(bytearray(RELAY_BYTES))
    with suppress(OSError):
        while size := source.recv_into(buffer):
            target.sendall(buffer[:size])
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)

"""The life of a SparkContext: its settings, starting it and stopping it."""

from __future__ import annotations

import atexit
import getpass
import html
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, ClassVar, NoReturn, Self, cast

from pyspark.conf import SparkConf
from pyspark.errors import PySparkAttributeError, PySparkRuntimeError, PySparkTypeError, PySparkValueError
from pyspark.serializers import AutoBatchedSerializer, CPickleSerializer
from pyspark.version import __version__

from emberglass_engine import events
from emberglass_engine.api.checkpoints import Checkpoints
from emberglass_engine.api.kept import Kept
from emberglass_engine.api.pickling import DriverOnly
from emberglass_engine.api.runner import JobRunner
from emberglass_engine.bus import bus
from emberglass_engine.callsite import call_site
from emberglass_engine.errors import needs_real_spark, user_facing, where
from emberglass_engine.host import host
from emberglass_engine.job_options import current_options
from emberglass_engine.lineage import partitioner
from emberglass_engine.lineage.rdd import RDD as Node
from emberglass_engine.settings import read_settings
from emberglass_engine.worker import state

_DRIVER_ONLY = (
    "[CONTEXT_ONLY_VALID_ON_DRIVER] The SparkContext can be used only on the driver, never inside a task. "
    "A task works on plain Python values."
)


class ContextBase:
    _active_spark_context: ClassVar[Any] = None
    _lock: ClassVar[threading.RLock] = threading.RLock()
    _system_properties: ClassVar[dict[str, str]] = {}

    def _start(self, conf: SparkConf | None, overrides: dict[str, str | None], batch_size: int) -> None:
        if state.task:
            raise PySparkRuntimeError(_DRIVER_ONLY)
        self._conf = self._merge_settings(conf, overrides)
        values = dict(self._conf.getAll())
        self._settings = read_settings(values)
        self.master, self.appName = values["spark.master"], values["spark.app.name"]
        self.sparkHome = values.get("spark.home")
        self.environment = self._settings.environment | {"PYTHONHASHSEED": "0"}
        self.pythonExec, self.pythonVer = sys.executable, "{}.{}".format(*sys.version_info)
        self._batch_size, self._site, self._pid = max(batch_size, 0), call_site(), os.getpid()
        self._on_stop: list[Callable[[], None]] = []
        with self._lock:
            self._make_way()
            self._runner = JobRunner(self._settings, values.get("spark.python.profile") == "true")
            pool = self._runner.backend.pool
            self._scratch, self._janitor = pool.scratch, pool.janitor
            self._kept, self._checkpoints = Kept(self._runner.backend), Checkpoints(self._runner)
            self._running = True
            ContextBase._active_spark_context = self
            Node.ids = count()
            partitioner.ask_worker = self._runner.ask_worker
            state.files_folder = str(pool.files)
            sys.path.insert(1, state.files_folder)
            atexit.register(self.stop)
            workers, budget = self._settings.workers, self._settings.cache_budget
            bus.post(
                events.ContextStarted(time.time(), "embedded", self.master, self.appName, workers, budget)
            )
            self._runner.backend.start()

    def _merge_settings(self, conf: SparkConf | None, overrides: dict[str, str | None]) -> SparkConf:
        if conf is not None and not isinstance(conf, SparkConf):
            raise PySparkTypeError(f"conf must be a SparkConf, not a {type(conf).__name__}.")
        if isinstance(overrides["spark.master"], SparkConf):
            raise PySparkTypeError("The first argument is the master. Write SparkContext(conf=conf).")
        started = int(time.time() * 1000)
        values = {"spark.master": "local[*]", "spark.app.name": "pyspark-shell"} | host.conf
        values |= {key: value for key, value in self._system_properties.items() if key.startswith("spark.")}
        values |= dict(conf.getAll() if conf else ())
        values |= {key: value for key, value in overrides.items() if value}
        values |= {"spark.app.id": f"local-{started}", "spark.app.startTime": str(started)}
        return SparkConf().setAll(list(values.items()))

    def _make_way(self) -> None:
        if (old := ContextBase._active_spark_context) is None:
            return
        if not host.interactive:
            place = f", made in {where(old._site)}" if old._site else ""
            raise ValueError(
                f"Cannot run multiple SparkContexts at once; existing SparkContext(app={old.appName}, "
                f"master={old.master}){place}. Use SparkContext.getOrCreate(), or stop() that one first."
            )
        old.stop()
        host.notice(
            f"stopped the SparkContext that was running ({old.master}) to start this one. "
            "RDDs made before now have to be made again."
        )

    def stop(self) -> None:
        """End the workers and delete the scratch files. The context and its RDDs cannot be used again."""
        with self._lock:
            if not self._running or os.getpid() != self._pid:
                return
            self._running = False
            atexit.unregister(self.stop)
            try:
                for callback in self._on_stop:
                    callback()
            finally:
                # First, so that an interrupt cannot leave getOrCreate() with a stopped context.
                ContextBase._active_spark_context = partitioner.ask_worker = state.files_folder = None
                sys.path[:] = [entry for entry in sys.path if not str(entry).startswith(str(self._scratch))]
                try:
                    self._runner.backend.stop()
                finally:
                    bus.post(events.ContextStopped(time.time()))

    def _check_running(self) -> None:
        if os.getpid() != self._pid:
            raise PySparkRuntimeError(
                "A SparkContext works only in the process that made it, and this is a forked one. "
                "To run jobs side by side, use threads, such as multiprocessing.pool.ThreadPool."
            )
        if not self._running:
            raise PySparkRuntimeError(
                "This SparkContext was stopped, and its RDDs went with it. "
                + (
                    "Make the RDD again, from the new context."
                    if self._active_spark_context
                    else "Start a new one."
                )
            )

    def _run(self, rdd: Node, partitions: Sequence[int] | None = None) -> list[list[Any]]:
        self._check_running()
        results = self._runner.run(rdd, partitions)
        if not current_options().label:
            self._checkpoints.after_job(rdd)
        return results

    @classmethod
    @user_facing
    def getOrCreate(cls, conf: SparkConf | None = None) -> Self:
        """The context that is running, or else a new one."""
        with cls._lock:
            return cast(Self, ContextBase._active_spark_context or cast(Any, cls)(conf=conf))

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        """Set a property. Those that start with `spark.` are settings for the contexts started later."""
        cls._system_properties[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        """A property that setSystemProperty() has set."""
        return cls._system_properties.get(key)

    def getConf(self) -> SparkConf:
        """A copy of this context's settings."""
        return SparkConf().setAll(self._conf.getAll())

    @user_facing
    def setLogLevel(self, logLevel: str) -> None:
        """Accepted for Spark's sake: this engine writes no log."""
        levels = ("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN")
        if logLevel.upper() not in levels:
            raise PySparkValueError(f"The log level must be one of {', '.join(levels)}, not {logLevel!r}.")

    def sparkUser(self) -> str:
        """The name of the user who runs this program."""
        return os.environ.get("SPARK_USER") or getpass.getuser()

    @property
    def version(self) -> str:
        """The version of Spark whose behaviour this engine has."""
        return __version__

    @property
    def applicationId(self) -> str:
        """A name for this run."""
        return self._conf.get("spark.app.id", "")

    @property
    def startTime(self) -> int:
        """When the context started, in milliseconds since 1970."""
        return int(self._conf.get("spark.app.startTime", "0"))

    @property
    def uiWebUrl(self) -> None:
        """None: the cards and the side panel take the place of Spark's web UI."""
        return None

    @property
    def defaultParallelism(self) -> int:
        """How many partitions parallelize() makes unless told otherwise: one per worker."""
        return self._settings.parallelism

    @property
    def defaultMinPartitions(self) -> int:
        """The least number of partitions that a file is cut into, unless told otherwise."""
        return min(self.defaultParallelism, 2)

    @property
    def resources(self) -> dict[str, Any]:
        """Empty: there are no GPUs or the like to hand out."""
        return {}

    @property
    def serializer(self) -> AutoBatchedSerializer:
        """How records travel: always as batches of pickles, whatever the constructor was given."""
        return AutoBatchedSerializer(CPickleSerializer())  # type: ignore[no-untyped-call]

    @property
    def _jvm(self) -> NoReturn:
        raise PySparkAttributeError(str(needs_real_spark("Calling Java, as through _jvm or _jsc,")))

    _jsc = _gateway = _jvm

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def _repr_html_(self) -> str:
        engine = "Emberglass, embedded" if self._running else "stopped"
        rows = {
            "Version": f"v{self.version}",
            "Master": self.master,
            "AppName": self.appName,
            "Engine": engine,
        }
        items = "".join(
            f"<dt>{name}</dt><dd><code>{html.escape(text)}</code></dd>" for name, text in rows.items()
        )
        return f"<div><p><b>SparkContext</b></p><dl>{items}</dl></div>"

    def __reduce__(self) -> NoReturn:
        raise DriverOnly(_DRIVER_ONLY)

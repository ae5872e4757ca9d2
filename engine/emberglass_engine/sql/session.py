"""The one `spark` object.

It starts as a light `Session`, which knows its SparkContext and its settings and nothing else. The
first use of a DataFrame starts the server and turns that same object into a `ConnectedSession`.
"""

import sys
import threading
from functools import cache
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, Any, ClassVar

import pyspark
from pyspark.errors import PySparkRuntimeError
from pyspark.sql.session import SparkSession

from emberglass_engine.errors import user_facing
from emberglass_engine.host import host
from emberglass_engine.sql.conf import SessionConf
from emberglass_engine.sql.unsupported import refuse

if TYPE_CHECKING:
    from emberglass_engine.sql.server.process import Server

# What the classic class does through the JVM and the Connect class through the server.
CONNECTED_MEMBERS = (
    *("createDataFrame", "emptyDataFrame", "range", "sql", "table", "read", "tvf", "catalog", "client"),
    *("udf", "udtf", "dataSource", "profile", "addArtifacts", "addArtifact"),
    *("interruptAll", "interruptTag", "interruptOperation", "addTag", "removeTag", "getTags", "clearTags"),
    *("registerProgressHandler", "removeProgressHandler", "clearProgressHandlers", "copyFromLocalToFs"),
    *("_client", "_session_id", "_to_ddl", "_parse_ddl"),
)

_lock = threading.RLock()


class SessionBase(SparkSession):
    """What `spark` does by itself, before and after it is connected."""

    _current: ClassVar["Session | None"] = None
    _sc: Any
    _conf: SessionConf
    _stopped: bool

    @property
    def sparkContext(self) -> Any:
        return self._sc

    @property
    def version(self) -> str:
        return pyspark.__version__

    @property
    def conf(self) -> SessionConf:
        return self._conf

    @property
    def is_stopped(self) -> bool:
        return self._stopped

    @classmethod
    def getActiveSession(cls) -> "Session | None":
        return SessionBase._current

    @classmethod
    def active(cls) -> "Session":
        if SessionBase._current is not None:
            return SessionBase._current
        # Courses often make only a SparkContext, or rely on the notebook's.
        if host.interactive or pyspark.SparkContext._active_spark_context:
            return get_or_create({})
        raise PySparkRuntimeError(errorClass="NO_ACTIVE_OR_DEFAULT_SESSION", messageParameters={})

    @property
    def readStream(self) -> Any:
        refuse("Structured Streaming")

    @property
    def streams(self) -> Any:
        refuse("Structured Streaming")

    def newSession(self) -> "Session":
        """A session with its own temporary views, functions and settings, on the same context."""
        return _create(self._sc, {})

    def stop(self) -> None:
        self._sc.stop()

    def _repr_html_(self) -> str:
        return f"<p><b>SparkSession</b> on Emberglass</p>{self._sc._repr_html_()}"

    def __repr__(self) -> str:
        return f"<SparkSession master={self._sc.master} appName={self._sc.appName}>"

    def __reduce__(self) -> Any:
        raise PySparkRuntimeError(
            "`spark` and DataFrames can only be used by the driver, not inside a function that runs in a "
            "task or a UDF. Use a join, or collect() the rows first and broadcast them."
        )

    def _on_context_stop(self) -> None:
        self._stopped = True
        if SessionBase._current is self:
            SessionBase._current = SparkSession._instantiatedSession = SparkSession._activeSession = None


class Session(SessionBase):
    def __init__(self, sparkContext: Any, jsparkSession: None = None, options: Any = None) -> None:
        """`SparkSession(sc)`. The object was made, or found, by `_session_for`."""
        for key, value in (options or {}).items():
            self.conf.set(key, value)

    @user_facing
    def _connect(self) -> Any:
        with _lock:
            if type(self) is Session:
                if self._stopped:
                    raise stopped_error()
                # The server boots while this process imports the client.
                server = _server_of(self._sc)
                server.launch()
                load_client()
                import_module("emberglass_engine.sql.connected").connect(self, server)
        return self


def stopped_error() -> Exception:
    return PySparkRuntimeError(
        "This SparkSession was stopped, and its DataFrames with it. Start another with "
        "SparkSession.builder.getOrCreate(), and run the lines that made the DataFrames again."
    )


@user_facing
def get_or_create(options: dict[str, Any]) -> Session:
    with _lock:
        if "spark.remote" in options:
            refuse("A Spark Connect server")
        conf = pyspark.SparkConf().setAll([(key, str(value)) for key, value in options.items()])
        session = _session_for(SparkSession, pyspark.SparkContext.getOrCreate(conf))
        for key, value in options.items():
            if key not in ("spark.master", "spark.app.name"):
                session.conf.set(key, value)
        return session


def _session_for(cls: type, sparkContext: Any = None, *args: Any, **kwargs: Any) -> Session:
    if not isinstance(sparkContext, pyspark.SparkContext):
        raise TypeError("SparkSession(sc) takes a SparkContext. Or use SparkSession.builder.getOrCreate().")
    with _lock:
        session = SessionBase._current
        if session is None or session._sc is not sparkContext:
            session = _create(sparkContext, {})
            SessionBase._current = SparkSession._instantiatedSession = SparkSession._activeSession = session
        return session


def _create(context: Any, options: dict[str, Any]) -> Session:
    session = object.__new__(Session)
    session._sc, session._stopped = context, False
    session._conf = SessionConf(session, dict(context.getConf().getAll()) | options)
    context._on_stop.append(lambda: session._on_context_stop())
    return session


def _server_of(context: Any) -> "Server":
    from emberglass_engine.sql.server.process import Server

    if "_sql_server" not in vars(context):
        context._sql_server = Server(context)
    server: Server = context._sql_server
    return server


@cache
def load_client() -> None:
    import_module("emberglass_engine.sql.patches").install()


_loading = threading.local()


def _is_remote() -> bool:
    """PySpark asks this just before it turns to the Connect client, which is our cue to load that."""
    if pyspark.TaskContext.get() is not None:
        _refuse_column_function(sys._getframe(1))
    if not getattr(_loading, "begun", False):
        _loading.begun = True
        with _lock:
            load_client()
    return True


def _refuse_column_function(asker: FrameType) -> None:
    """In a task it would give a Column, which a UDF would then turn into text such as Column<'upper(a)'>."""
    if asker.f_code.co_qualname.startswith("try_remote_functions."):
        name = asker.f_locals["f"].__name__
        if not name.endswith(("udf", "udtf")):  # an imported module may define one
            raise PySparkRuntimeError(
                f"{name}() is from pyspark.sql.functions. It works on Columns, and not on the plain values "
                "in a UDF or a task. `from pyspark.sql.functions import *` hides Python's own sum, max, min, "
                "abs and round: write `from pyspark.sql import functions as F` instead."
            )


def _connecting(name: str) -> property:
    return property(
        lambda self: getattr(self._connect(), name), doc=getattr(SparkSession, name, None).__doc__
    )


def install() -> None:
    for name in CONNECTED_MEMBERS:
        setattr(Session, name, _connecting(name))
    builder = SparkSession.Builder
    replacements = (
        (builder, "getOrCreate", lambda self: get_or_create(self._options)),
        (builder, "create", lambda self: _create(get_or_create({})._sc, self._options)),
        (SparkSession, "__new__", staticmethod(_session_for)),
        (SparkSession, "getActiveSession", SessionBase.getActiveSession),
        (SparkSession, "active", SessionBase.active),
        (pyspark.sql.utils, "is_remote", _is_remote),
        (pyspark.sql.observation, "is_remote", _is_remote),
        (import_module("pyspark.sql.pandas.functions"), "is_remote", _is_remote),
    )
    for owner, name, value in replacements:
        setattr(owner, name, value)

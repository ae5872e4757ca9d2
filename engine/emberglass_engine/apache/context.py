"""Starts and stops a real SparkContext with the host's settings and our listener."""

import inspect
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkTypeError

from emberglass_engine.apache import failures, logs
from emberglass_engine.apache.listener import Listener
from emberglass_engine.attach import EngineChoiceError
from emberglass_engine.errors import _KEEP_FRAMES, user_facing
from emberglass_engine.host import host

LOOPBACK = "127.0.0.1"
_ON_THIS_MACHINE = re.compile(r"local.*|spark://(localhost|127\.[\d.]+):\d+")
_DEFAULTS = {
    "spark.ui.showConsoleProgress": "false",  # cards show it
    "spark.sql.ui.explainMode": "extended",  # the only mode whose events hold the logical plans
}

listener: Listener | None = None  # of the running context
_launched_with: dict[str, str] = {}


def install(pyspark: Any) -> None:
    context_class = pyspark.SparkContext
    module = sys.modules[context_class.__module__]
    vars(module)["launch_gateway"] = _launching(pyspark, module.launch_gateway)
    context_class.__init__ = user_facing(_starting(pyspark, context_class.__init__))
    context_class.stop = _stopping(context_class.stop)


def _launching(pyspark: Any, launch: Callable[..., Any]) -> Callable[..., Any]:
    def launch_gateway(conf: Any = None) -> Any:
        """Some settings, such as the driver's memory, count only when the JVM starts."""
        _launched_with.update(_DEFAULTS | host.conf | dict(conf.getAll() if conf else ()))
        if not _master_is_set_outside():
            _launched_with.setdefault("spark.master", "local[*]")
        # Spark's web UI listens on every interface unless this variable says otherwise.
        pin = "SPARK_LOCAL_IP" not in os.environ and _ON_THIS_MACHINE.fullmatch(
            _launched_with.get("spark.master", "")
        )
        os.environ.update({"SPARK_LOCAL_IP": LOOPBACK} if pin else {})
        settings = pyspark.SparkConf(loadDefaults=False).setAll(list(_launched_with.items()))
        # A notebook shows standard error in red. A script's is left as spark-submit gives it.
        quiet = host.interactive and not _KEEP_FRAMES
        try:
            with logs.stderr_without_start_up() if quiet else nullcontext() as stderr:
                return launch(settings, {"stderr": stderr})
        finally:
            if pin:
                del os.environ["SPARK_LOCAL_IP"]

    return launch_gateway


def _master_is_set_outside() -> bool:
    """Whether spark-submit will find a master by itself."""
    if os.environ.get("MASTER") or re.search(
        "master|properties-file", os.environ.get("PYSPARK_SUBMIT_ARGS", "")
    ):
        return True
    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(
        os.environ.get("SPARK_HOME", os.devnull), "conf"
    )
    defaults = Path(folder, "spark-defaults.conf")
    return defaults.is_file() and bool(re.search(rb"(?m)^\s*spark\.master[\s=:]", defaults.read_bytes()))


def _starting(pyspark: Any, start: Callable[..., None]) -> Callable[..., None]:
    signature = inspect.signature(start)

    @wraps(start)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        global listener
        call = signature.bind(self, *args, **kwargs)
        master, conf = call.arguments.get("master"), call.arguments.get("conf")
        if isinstance(master, pyspark.SparkConf):
            raise PySparkTypeError("The first argument is the master. Write SparkContext(conf=conf).")
        given = dict(conf.getAll() if conf else ()) | ({"spark.master": master} if master else {})
        launch_conf = pyspark.SparkConf(loadDefaults=False).setAll(list(given.items()))
        with _explained():
            self._ensure_initialized(gateway=call.arguments.get("gateway"), conf=launch_conf)
            call.arguments["conf"] = _settings(pyspark, given)
        if host.interactive and (old := pyspark.SparkContext._active_spark_context):
            old.stop()
            host.notice(
                f"stopped the SparkContext that was running ({old.master}) to start this one. "
                "RDDs made before now have to be made again."
            )
        on_interrupt = signal.getsignal(signal.SIGINT)
        try:
            with _explained():
                start(*call.args, **call.kwargs)
        finally:
            _forget_launch_settings(pyspark.SparkContext._jvm)
        # PySpark's handler calls the JVM over a connection that is in use. `calls` cancels the job instead.
        if on_interrupt is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)
        if _ON_THIS_MACHINE.fullmatch(self.master) and "PYSPARK_PYTHON" not in os.environ:
            self.pythonExec = self._conf.get("spark.pyspark.python", sys.executable)
        if not _KEEP_FRAMES:
            logs.silence_repeaters(self._jvm)
        listener = Listener(self)

    return __init__


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise failures.explain(error, None, None) or error from None


def _settings(pyspark: Any, given: dict[str, str]) -> Any:
    """The program's own settings win over the host's, and those over Spark's configuration files."""
    conf = pyspark.SparkConf()
    for key, value in (host.conf | given).items():
        # spark-submit may have added to a setting, as it adds the jars of packages.
        if _launched_with.get(key) != value or not conf.contains(key):
            conf.set(key, value)
    defaults = {"spark.master": "local[*]", "spark.app.name": "pyspark-shell"} | _DEFAULTS
    master = conf.get("spark.master", defaults["spark.master"])
    jvm_is_pinned = pyspark.SparkContext._jvm.java.lang.System.getenv("SPARK_LOCAL_IP") == LOOPBACK
    if _ON_THIS_MACHINE.fullmatch(master):
        defaults |= {"spark.driver.host": LOOPBACK, "spark.driver.bindAddress": LOOPBACK}
        defaults |= {} if jvm_is_pinned else {"spark.ui.enabled": "false"}
    elif jvm_is_pinned and "SPARK_LOCAL_IP" not in os.environ:
        raise EngineChoiceError(
            f"Spark was started for this machine only, so the executors of {master} could not reach it. "
            "Restart Python (in a notebook, the kernel), and give this master before anything uses Spark."
        )
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    return conf


def _forget_launch_settings(jvm: Any) -> None:
    """They became system properties of the JVM, which every later context would inherit."""
    system = jvm.java.lang.System
    while _launched_with:
        key, value = _launched_with.popitem()
        if system.getProperty(key) == value:
            system.clearProperty(key)
    if system.getProperty("spark.app.name") == "pyspark-shell":
        system.clearProperty("spark.app.name")


def _stopping(stop: Callable[[Any], None]) -> Callable[[Any], None]:
    @wraps(stop)
    def stop_listening(self: Any) -> None:
        global listener
        # PySpark forgets the active context whichever one is stopped, such as one that failed to start.
        active = type(self)._active_spark_context
        if active not in (None, self) and getattr(self, "_jsc", None) is None:
            return
        try:
            stop(self)
        finally:
            if listener and listener.context is self:
                closing, listener = listener, None
                closing.close()

    return stop_listening

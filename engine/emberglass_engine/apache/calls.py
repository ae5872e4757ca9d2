"""Notes each call of PySpark's API, so that the jobs which it starts carry the user's operation and line.

When a call returns, the records of its jobs are complete. Its errors are short, and an interrupt cancels it.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, FunctionType, ModuleType
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError

from emberglass_engine.apache import context, failures
from emberglass_engine.apache.lineage import Origin
from emberglass_engine.apache.listener import Listener
from emberglass_engine.api.calls import HasStep, learn_names, new_call
from emberglass_engine.callsite import call_site, is_ours
from emberglass_engine.job_options import current_options
from emberglass_engine.lineage.step import Call

_ORIGIN_PROPERTY = "callSite.long"  # the one property that both jobs and SQL executions report
_SOURCES = (
    "parallelize range emptyRDD union runJob textFile wholeTextFiles binaryFiles binaryRecords pickleFile "
    "sequenceFile hadoopFile hadoopRDD newAPIHadoopFile newAPIHadoopRDD"
)
# By module and class. With no method named, all the public ones.
_WATCHED = {
    "pyspark.sql.session": {"SparkSession": "sql table range createDataFrame"},
    "pyspark.sql.readwriter": {"DataFrameReader": "", "DataFrameWriter": "", "DataFrameWriterV2": ""},
    "pyspark.sql.group": {"GroupedData": ""},
    "pyspark.sql.catalog": {"Catalog": ""},
    "pyspark.sql.pandas.conversion": {"PandasConversionMixin": ""},
    "pyspark.sql.streaming.query": {"StreamingQuery": "processAllAvailable awaitTermination stop"},
}
# These take long to import, so they are watched only once the program does.
_WATCHED_ON_IMPORT = {
    "pyspark.ml.base": {"Estimator": "fit", "Transformer": "transform"},
    "pyspark.ml.evaluation": {"Evaluator": "evaluate"},
    "pyspark.ml.util": {"JavaMLWriter": "save", "JavaMLReader": "load"},
    "pyspark.ml.wrapper": {"JavaWrapper": "_call_java"},
    "pyspark.mllib.common": {"": "callJavaFunc"},
}
_LAZY_RESULTS = (
    "RDD",
    "PipelinedRDD",
    "DataFrame",
    "GroupedData",
    "DataFrameReader",
    "DataFrameWriter",
    "Column",
)


class _Current(threading.local):
    call: Call | None = None
    functions: tuple[Any, ...] = ()  # that the user passed to it


current = _Current()


def install(pyspark: Any) -> None:
    rdd_module = sys.modules[pyspark.RDD.__module__]
    _watch_module(rdd_module, {"RDD": "", "PipelinedRDD": "", "RDDBarrier": ""})
    _watch_module(pyspark, {"SparkContext": _SOURCES})
    for name, classes in _WATCHED.items():
        _watch_module(import_module(name), classes)
    frames = (
        "pyspark.sql.dataframe" if pyspark.__version__.startswith("3.") else "pyspark.sql.classic.dataframe"
    )
    _watch_frames(import_module(frames).DataFrame)
    sys.meta_path.insert(0, _WatchOnImport())
    # PySpark takes the frame above its own for the user's, which is now ours.
    for module in ("pyspark.traceback_utils", pyspark.SparkContext.__module__):
        vars(sys.modules[module])["first_spark_call"] = _first_spark_call


def _watch_module(module: ModuleType, classes: dict[str, str]) -> None:
    for class_name, methods in classes.items():
        owner = getattr(module, class_name) if class_name else module
        _watch(owner, methods.split() or [name for name in vars(owner) if not name.startswith("_")])


def _watch(owner: Any, names: Iterable[str]) -> None:
    for name in names:
        if isinstance(method := vars(owner).get(name), FunctionType):
            setattr(owner, name, operation(method))


def _watch_frames(frame_class: Any) -> None:
    _watch_module(sys.modules[frame_class.__module__], {"DataFrame": ""})
    _watch(frame_class, ["__getitem__", "_repr_html_"])
    descriptor = vars(frame_class)["rdd"]

    @wraps(descriptor, assigned=("__doc__",), updated=())
    def rdd(frame: Any) -> Any:
        return descriptor.__get__(frame, frame_class)

    frame_class.rdd = property(operation(rdd))


class _WatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _watch_module(module, _WATCHED_ON_IMPORT[self.name])


class _WatchOnImport:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _WATCHED_ON_IMPORT else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _WatchingLoader(name, spec.origin)
        return spec


def operation(method: Callable[..., Any]) -> Callable[..., Any]:
    """What a call does through other watched methods is put down to it."""

    @wraps(method)
    def noted(*args: Any, **kwargs: Any) -> Any:
        if current.call:
            return method(*args, **kwargs)
        listener = context.listener
        try:
            current.call = call = new_call(called_name(method.__name__))
            current.functions = tuple(each for each in (*args[1:], *kwargs.values()) if callable(each))
            learn_names(tuple(_operands(args)))
            if listener and listener.alive:
                result = _run(listener, call, lambda: method(*args, **kwargs))
            else:
                result = method(*args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:
            if clearer := failures.explain(error, current.call, args[0] if args else None):
                raise clearer from None
            raise
        finally:
            current.call, current.functions = None, ()
        if isinstance(result, HasStep):
            result._step.internal = False
        return result

    return noted


def _operands(args: tuple[Any, ...]) -> Iterable[Any]:
    """With the RDDs inside a list, as sc.union() takes them."""
    for each in args:
        yield from each if type(each) in (list, tuple) and each and isinstance(each[0], HasStep) else [each]


def _run(listener: Listener, call: Call, method: Callable[[], Any]) -> Any:
    origin = Origin(call.operation, call.site, call.id, threading.get_ident(), current_options().label)
    set_property = listener.context._jsc.setLocalProperty
    set_property(_ORIGIN_PROPERTY, origin.encode())
    try:
        result = method()
    except (Exception, KeyboardInterrupt) as error:
        # At an interrupt py4j shuts its connections, so the next use of one may fail, here or in PySpark.
        interrupt = _interrupt_behind(error)
        for _ in range(2):
            with suppress(Py4JError, OSError):  # the first error is the one to tell
                set_property(_ORIGIN_PROPERTY, None)
                _settle_jobs(listener, call, cancel=interrupt is not None)
                break
        if interrupt and interrupt is not error:
            raise interrupt from None
        raise
    set_property(_ORIGIN_PROPERTY, None)
    lazy = type(result).__name__ in _LAZY_RESULTS and call.operation != "unpersist"
    if listener.has_new_jobs() or not lazy:
        listener.catch_up()
    return result


def _interrupt_behind(error: BaseException | None) -> KeyboardInterrupt | None:
    """The error itself, or the interrupt that a connection failed after."""
    while isinstance(error, Py4JError | OSError) and not isinstance(error, Py4JJavaError):
        error = error.__context__
    return error if isinstance(error, KeyboardInterrupt) else None


def _settle_jobs(listener: Listener, call: Call, cancel: bool) -> None:
    """Spark wakes the caller of a failed job before it posts the job's end."""

    def running() -> list[int]:
        return [
            job_id for job_id, job in list(listener.translator.jobs.items()) if job.origin.call == call.id
        ]

    listener.catch_up()
    for job_id in running() if cancel else ():
        listener.context._jsc.sc().cancelJob(job_id)
    listener.wait_until(lambda: not running(), seconds=5.0)


def called_name(fallback: str) -> str:
    """The outermost public function of PySpark's on the stack: toDF() calls createDataFrame()."""
    name = fallback
    frame: FrameType | None = sys._getframe(1)
    while frame and is_ours(frame):
        code = frame.f_code
        # A decorator's inner function has "<locals>" in its qualified name, and so has toDF.
        public = code.co_name[0].isalpha() and ("<locals>" not in code.co_qualname or code.co_name == "toDF")
        if public and frame.f_globals["__name__"].startswith("pyspark"):
            name = code.co_name
        frame = frame.f_back
    return name.strip("_")


def _first_spark_call() -> Any:
    name, site = current.call.operation if current.call else called_name("SparkContext"), call_site()
    return site and sys.modules["pyspark.traceback_utils"].CallSite(name, site.file, site.line)

"""Everything that is changed in Apache's Connect client, once, when it is first needed."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.errors import utils as error_utils
from pyspark.sql.connect import dataframe, group, readwriter, udf
from pyspark.sql.connect.catalog import Catalog
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession

from emberglass_engine.errors import shorten
from emberglass_engine.sql import arguments, deep_plans, files, outer_columns, rewrites, udfs
from emberglass_engine.sql.calls import current_call, new_call
from emberglass_engine.sql.connected import ConnectedSession
from emberglass_engine.sql.frames import Members
from emberglass_engine.sql.session import SessionBase

# These cannot fail to resolve, so the server need not be asked.
_ALWAYS_RESOLVE = {
    "limit",
    "offset",
    "alias",
    "distinct",
    "coalesce",
    "cache",
    "persist",
    "unpersist",
    "range",
}
# These run the user's own code, whose calls are its own.
_NOT_CALLS = {"transform", "stop", "newSession", "active", "getActiveSession"}


def public(method: Callable[..., Any], name: str) -> Callable[..., Any]:
    """As in classic Spark, a mistake in a transformation is an error on its own line, not at the action."""

    @wraps(method)
    def called(*args: Any, **kwargs: Any) -> Any:
        if current_call.get():
            return method(*args, **kwargs)
        token = current_call.set(new_call(name))
        try:
            result = method(*args, **kwargs)
            if isinstance(result, DataFrame) and name not in _ALWAYS_RESOLVE:
                _analyse(result)
            return result
        except (Exception, KeyboardInterrupt) as error:
            shorten(error)
            raise
        finally:
            current_call.reset(token)

    return called


def _analyse(frame: Any) -> None:
    client = frame._session.client
    try:
        schema = deep_plans.schema_of(frame._plan, client)
    except AnalysisException:
        if outer_columns.awaits_outer_query(frame._plan.plan(client)):
            return
        raise
    if frame._cached_schema is None:
        frame._cached_schema = schema


def _replace(owner: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        if inspect.isfunction(member) and not member.__doc__:
            member.__doc__ = getattr(owner, name, None).__doc__
        setattr(owner, name, member)


def install() -> None:
    # It would walk the stack at every Column operation, for a server that ignores the result.
    error_utils._enable_debugging_cache = False  # type: ignore[assignment]
    _replace(
        DataFrame,
        {name: it for name, it in vars(Members).items() if callable(it) or isinstance(it, property)},
    )
    _replace(
        ConnectSession,
        {
            "getActiveSession": staticmethod(SessionBase.getActiveSession),
            "_get_default_session": staticmethod(SessionBase.getActiveSession),
            "active": staticmethod(SessionBase.active),
        },
    )
    _replace(
        Catalog,
        {
            "cacheTable": lambda self, tableName, storageLevel=None: self._sparkSession._views.cache(
                tableName, storageLevel
            ),
            "uncacheTable": lambda self, tableName: self._sparkSession._views.uncache(tableName),
            "isCached": lambda self, tableName: self._sparkSession._views.is_cached(tableName),
            "setCurrentDatabase": lambda self, dbName: self._sparkSession._databases.use(dbName),
            "clearCache": lambda self: self._sparkSession._cache.unpersist(),
            "dropTempView": lambda self, viewName: self._sparkSession._views.drop(viewName),
            "dropGlobalTempView": lambda self, viewName: self._sparkSession._views.drop(viewName, True),
        },
    )
    _replace(
        readwriter.DataFrameReader, {"table": lambda self, tableName: self._client._views.table(tableName)}
    )
    _replace(Column, {"outer": outer_columns.outer})
    deep_plans.install()
    udfs.install()
    rewrites.install()
    files.install()
    arguments.install(ConnectedSession, arguments.OfSession)
    arguments.install(DataFrame, arguments.OfDataFrame)
    arguments.install(group.GroupedData, arguments.OfGroupedData)
    for owner in (
        *(ConnectedSession, Catalog, udf.UDFRegistration, DataFrame),
        *(dataframe.DataFrameNaFunctions, dataframe.DataFrameStatFunctions),
        *(group.GroupedData, group.PandasCogroupedOps),
        *(readwriter.DataFrameReader, readwriter.DataFrameWriter, readwriter.DataFrameWriterV2),
    ):
        for name in dir(owner):
            member = inspect.getattr_static(owner, name)
            if (
                inspect.isfunction(member)
                and (name[0] != "_" or name == "__getitem__")
                and name not in _NOT_CALLS
            ):
                setattr(owner, name, public(member, name))

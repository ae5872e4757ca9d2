"""`spark`, once it has a server."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import types
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LocalRelation
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.session import SparkSession

from emberglass_engine.api.rdd import RDD
from emberglass_engine.sql import bridge, rdds, rows, statements
from emberglass_engine.sql.cache import CacheManager
from emberglass_engine.sql.client import LARGE_TABLE_BYTES, Client
from emberglass_engine.sql.databases import Databases
from emberglass_engine.sql.server.process import Server
from emberglass_engine.sql.session import Session, SessionBase
from emberglass_engine.sql.views import Views


class ConnectedSession(ConnectSession, SessionBase):  # type: ignore[misc]
    """Apache's Connect session, but for what `SessionBase` defines."""

    builder = vars(SparkSession)["builder"]
    __init__ = Session.__init__
    _views: Views

    def _connect(self) -> Any:
        return self

    def __del__(self) -> None:
        """The channel belongs to the context, and is shared with other sessions."""

    def sql(self, sqlQuery: str, args: Any = None, **kwargs: Any) -> Any:
        return statements.run(self, sqlQuery, args, kwargs)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> Any:
        bounds = int(start), None if end is None else int(end), int(step)  # as in range(1e6)
        return super().range(*bounds, numPartitions or self._sc.defaultParallelism)

    def createDataFrame(  # type: ignore[override]
        self,
        data: Any,
        schema: Any = None,
        samplingRatio: float | None = None,
        verifySchema: bool | None = True,
    ) -> Any:
        if isinstance(schema, str):
            schema = self._parse_ddl(schema)
        known_schema = schema is None or isinstance(schema, types.DataType | list | tuple)
        if isinstance(data, RDD) and known_schema:
            return rdds.from_rdd(self, data, schema, samplingRatio, bool(verifySchema))
        if isinstance(data, pd.DataFrame) and known_schema:
            return self._from_pandas(data, schema, bool(verifySchema))
        if isinstance(data, pd.DataFrame | np.ndarray | pa.Table | DataFrame) or not known_schema:
            return _with_schema_stated(super().createDataFrame(data, schema))
        return self._from_list(list(data), schema, bool(verifySchema))

    def _from_pandas(self, table: pd.DataFrame, schema: Any, verify: bool) -> Any:
        """As in Spark, what Arrow refuses, such as a column of numbers and text, is taken as a list."""
        try:
            return _with_schema_stated(super().createDataFrame(table, schema))
        except (PySparkValueError, PySparkTypeError, pa.ArrowException):
            records = [tuple(map(_without_pandas, row)) for row in table.itertuples(index=False, name=None)]
            return self._from_list(records, schema or list(map(str, table.columns)), verify)

    def _from_list(self, records: list[Any], schema: Any, verify: bool) -> DataFrame:
        if not isinstance(schema, types.DataType):
            schema, verify = self._infer(records, schema and list(schema)), False
        elif not isinstance(schema, types.StructType):
            schema, records = types.StructType().add("value", schema), list(zip(records))
        table = rows.to_table(records, schema, verify)[0] if records else None
        plan = LocalRelation(table, schema.json())
        large = table is not None and table.nbytes >= LARGE_TABLE_BYTES
        return DataFrame(self._cache_local_relation(plan) if large else plan, self)

    def _infer(self, records: list[Any], names: Sequence[str] | None) -> types.StructType:
        if not records:
            raise PySparkValueError(errorClass="CANNOT_INFER_EMPTY_SCHEMA", messageParameters={})
        infer = partial(rows.infer_row, rdds.inference_options(self, names))
        schema = reduce(types._merge_type, map(infer, rows.representatives(records)))
        if types._has_nulltype(schema):
            raise PySparkValueError(errorClass="CANNOT_DETERMINE_TYPE", messageParameters={})
        return rdds.renamed(schema, list(names or ()))

    def _cache_local_relation(self, local_relation: Any, *limits: int) -> Any:
        table, described = local_relation._table, local_relation._schema
        schema: Any = (
            types._parse_datatype_json_string(described) if described else from_arrow_schema(table.schema)
        )
        target = rows.arrow_schema(schema)
        return bridge.from_table(self, table.rename_columns(target.names).cast(target), schema.fieldNames())


def _with_schema_stated(frame: Any) -> Any:
    """Sail then gives timestamps the zone that the session has at each query. See `zones`."""
    plan: Any = frame._plan._child or frame._plan  # below the columns' new names, if it has any
    if (
        isinstance(plan, LocalRelation)
        and not plan._schema
        and plan._table
        and "tz=" in str(plan._table.schema)
    ):
        plan._schema = DataFrame(plan, frame.sparkSession).schema.json()
    return frame


def _without_pandas(value: Any) -> Any:
    if value is pd.NaT or value is pd.NA:
        return None
    if isinstance(value, pd.Timestamp):
        return value.to_pydatetime()
    return value.item() if isinstance(value, np.generic) else value


for _name, _member in vars(SessionBase).items():
    if _name in vars(ConnectSession) and _name not in ("__module__", "__doc__", "__annotations__"):
        setattr(ConnectedSession, _name, _member)


# What a notebook shows for type(spark).
for _kind in (Session, ConnectedSession):
    _kind.__module__, _kind.__name__, _kind.__qualname__ = (
        SparkSession.__module__,
        "SparkSession",
        "SparkSession",
    )


def connect(session: Any, server: Server) -> None:
    client = Client(session, server)
    client.restore()
    vars(session).update(
        _client=client,
        _session_id=client._session_id,
        _server_conf=RuntimeConf(client),
        _cache=CacheManager(session),
        _databases=Databases(session),
        _views=Views(session),
    )
    session.__class__ = ConnectedSession

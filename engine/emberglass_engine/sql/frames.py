"""The DataFrame methods that are ours: where a Connect DataFrame is not what a classic one is."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

from pyspark import StorageLevel
from pyspark.errors import PySparkAttributeError, PySparkTypeError
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.types import verify_col_name
from pyspark.sql.types import Row

from emberglass_engine.api.pickling import DriverOnly
from emberglass_engine.api.rdd import RDD
from emberglass_engine.errors import user_facing
from emberglass_engine.sql import bridge, plan_record, rdds, rows, show
from emberglass_engine.sql.calls import calling, new_call
from emberglass_engine.sql.failures.wording import close_to, did_you_mean
from emberglass_engine.sql.recorder import explanation
from emberglass_engine.sql.unsupported import refuse

_OF_PANDAS = {
    "shape": "(df.count(), len(df.columns))",
    "iloc": "df.limit(n) or df.take(n)",
    "loc": "df.filter(...).select(...)",
    "sort_values": "df.orderBy(...)",
    "value_counts": "df.groupBy(column).count()",
    "to_csv": "df.write.csv(folder)",
    "info": "df.printSchema()",
    "merge": "df.join(other, key)",
    "rename": "df.withColumnRenamed(old, new)",
    "apply": "df.withColumn(name, udf(function)(column))",
    "display": "display(df)",
}
_connect_getitem = DataFrame.__getitem__


class Members:
    """Copied on to Apache's class."""

    sparkSession: Any
    columns: list[str]
    _plan: Any
    _schema: Any
    _col: Callable[[str], Any]

    @user_facing
    def __getattr__(self, name: str) -> Any:
        if "_plan" in vars(self) and name in self.columns:
            return self._col(name)
        message = f"'DataFrame' object has no attribute {name!r}."
        if name.startswith("_"):
            advice = " There is no JVM here." if name.startswith("_j") else ""
        elif name in _OF_PANDAS:
            advice = f" That is pandas. In Spark, write {_OF_PANDAS[name]}."
        elif callable(getattr(RDD, name, None)):
            advice = f" That is for RDDs: write df.rdd.{name}(...)."
        else:
            methods = [method for method in dir(DataFrame) if method[0] != "_"]
            advice = did_you_mean(name, [*self.columns, *close_to(name, methods)])
        raise PySparkAttributeError(message + advice)

    def __getitem__(self: Any, item: Any) -> Any:
        if isinstance(item, str) and item != "*" and not verify_col_name(item, self._schema):
            self.sparkSession.client.schema(self.select(item)._plan.to_proto(self.sparkSession.client))
        return _connect_getitem(self, item)

    def __reduce__(self) -> Any:
        raise DriverOnly(
            "A DataFrame works only on the driver. Use a join, or collect() what the task needs."
        )

    def collect(self: Any) -> list[Row]:
        table, schema = self._to_table()
        return rows.to_rows(table, self.schema if schema is None else schema, self._get_binary_as_bytes())

    def toLocalIterator(self: Any, prefetchPartitions: bool = False) -> Iterator[Row]:
        files, schema = bridge.store(self, "DataFrame").files, self.schema
        return (
            row for index in range(len(files.pieces)) for row in rows.read_rows(schema, files.pieces[index])
        )

    def isEmpty(self: Any) -> bool:
        return not self.take(1)

    def _show_string(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> str:
        width = 20 if truncate is True else int(truncate) if str(truncate).isdecimal() else truncate
        for name, value, kind in (("n", n, int), ("truncate", width, int), ("vertical", vertical, bool)):
            if not isinstance(value, kind) or (name == "n" and isinstance(value, bool)):
                raise PySparkTypeError(
                    errorClass="NOT_EXPECTED_TYPE",
                    messageParameters={
                        "arg_name": name,
                        "expected_type": kind.__name__,
                        "arg_type": type(value).__name__,
                    },
                )
        return show.as_text(self, n, width, vertical)

    def _repr_html_(self) -> str | None:
        self._support_repr_html = True
        enabled, count, width = self.sparkSession.client.get_configs(
            *(f"spark.sql.repl.eagerEval.{name}" for name in ("enabled", "maxNumRows", "truncate"))
        )
        with calling(new_call("display")):
            return show.as_html(self, int(count), int(width)) if enabled == "true" else None

    def explain(self: Any, extended: bool | str | None = None, mode: str | None = None) -> None:
        style = mode or extended
        if (mode and extended is not None) or style not in (None, False, True, "simple", "extended"):
            print(self._explain_string(extended=extended, mode=mode))
            return
        client = self.sparkSession.client
        text = explanation(client, client.rewritten(self._plan.to_proto(client), False).root, "extended")
        print(plan_record.readable_explanation(text, physical_only=style not in (True, "extended")))

    @property
    def rdd(self) -> Any:
        """The rows as an RDD of Rows, with the same partitions. The query runs when the RDD is first used."""
        if "_rdd" not in vars(self):
            self._rdd = rdds.rdd(self)
        return self._rdd

    def toJSON(self, use_unicode: bool = True) -> Any:
        return rdds.toJSON(self, use_unicode)

    def foreach(self, f: Callable[[Row], None]) -> None:
        rdds.rdd(self).foreach(f)

    def foreachPartition(self, f: Callable[[Iterator[Row]], None]) -> None:
        rdds.rdd(self).foreachPartition(f)

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> Any:
        self.sparkSession._cache.add(self, storageLevel)
        return self

    def unpersist(self, blocking: bool = False) -> Any:
        self.sparkSession._cache.remove(self)
        return self

    @property
    def storageLevel(self) -> Any:
        return self.sparkSession._cache.level_of(self)

    def localCheckpoint(self, eager: bool = True, storageLevel: StorageLevel | None = None) -> Any:
        files = bridge.store(self, "checkpoint").files
        return DataFrame(bridge.FilesPlan(files, self.columns), self.sparkSession)

    def checkpoint(self, eager: bool = True) -> Any:
        return self.localCheckpoint(eager)

    def createTempView(self, name: str) -> None:
        self.sparkSession._views.create(self, name, replace=False)

    def createOrReplaceTempView(self, name: str) -> None:
        self.sparkSession._views.create(self, name, replace=True)

    def createGlobalTempView(self, name: str) -> None:
        self.sparkSession._views.create(self, name, replace=False, is_global=True)

    def createOrReplaceGlobalTempView(self, name: str) -> None:
        self.sparkSession._views.create(self, name, replace=True, is_global=True)

    def registerTempTable(self, name: str) -> None:
        warnings.warn("Deprecated in 2.0, use createOrReplaceTempView instead.", FutureWarning, stacklevel=3)
        self.createOrReplaceTempView(name)

    def pandas_api(self, index_col: Any = None) -> Any:
        refuse("The pandas API on Spark")

    @property
    def sql_ctx(self) -> Any:
        from pyspark.sql import SQLContext

        return SQLContext(self.sparkSession.sparkContext, self.sparkSession)

    @property
    def writeStream(self) -> Any:
        refuse("Structured Streaming")

"""SQLContext and HiveContext, the entry points of older courses.

Apache's classes hand nearly everything to a SparkSession. Only what reaches for the JVM is replaced.
"""

from types import ModuleType
from typing import Any

from pyspark.sql import HiveContext, SparkSession, SQLContext


def _init(self: Any, sparkContext: Any, sparkSession: Any = None, jsqlContext: None = None) -> None:
    if isinstance(sparkContext, SparkSession):  # SQLContext(spark) is a common slip that Spark forgives
        sparkContext, sparkSession = sparkContext.sparkContext, sparkContext
    self._sc = sparkContext
    self.sparkSession = sparkSession or SparkSession(sparkContext)
    latest: Any = SQLContext._instantiatedContext
    if latest is None or latest.sparkSession.is_stopped:
        SQLContext._instantiatedContext = self


def _get_or_create(cls: Any, sc: Any) -> Any:
    latest = SQLContext._instantiatedContext
    return latest if latest is not None and latest._sc is sc else cls(sc)


def _tables(self: Any, dbName: str | None = None) -> Any:
    tables = self.sparkSession.catalog.listTables(dbName)
    return self.sparkSession.createDataFrame(
        [(".".join(table.namespace or ()), table.name, table.isTemporary) for table in tables],
        "namespace string, tableName string, isTemporary boolean",
    )


_MEMBERS = {
    "__init__": _init,
    "getOrCreate": classmethod(_get_or_create),
    "tables": _tables,
    "tableNames": lambda self, dbName=None: [t.name for t in self.sparkSession.catalog.listTables(dbName)],
    "cacheTable": lambda self, tableName: self.sparkSession.catalog.cacheTable(tableName),
    "uncacheTable": lambda self, tableName: self.sparkSession.catalog.uncacheTable(tableName),
    "clearCache": lambda self: self.sparkSession.catalog.clearCache(),
    "refreshTable": lambda self, tableName: self.sparkSession.catalog.refreshTable(tableName),
    "read": property(lambda self: self.sparkSession.read),
    "readStream": property(lambda self: self.sparkSession.readStream),
    "streams": property(lambda self: self.sparkSession.streams),
}


def install(pyspark: ModuleType) -> None:
    for entry_point in (SQLContext, HiveContext):
        for name, member in _MEMBERS.items():
            setattr(entry_point, name, member)
        setattr(pyspark, entry_point.__name__, entry_point)

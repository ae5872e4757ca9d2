"""PySpark's RDD. Its methods are in the `rdd_*` modules, a family each, every one building on the last."""

from typing import Any, NoReturn

from pyspark.errors import PySparkAttributeError

from emberglass_engine.api.calls import operation
from emberglass_engine.api.rdd_base import RDDBase
from emberglass_engine.api.rdd_saving import Saving
from emberglass_engine.api.rdd_statistics import BoundedFloat
from emberglass_engine.api.refusals import RefusedByRDD
from emberglass_engine.errors import needs_real_spark, user_facing
from emberglass_engine.lineage.partitioner import Partitioner, portable_hash

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]

_OF_DATAFRAMES = frozenset({"show", "select", "printSchema", "withColumn", "toPandas", "where", "orderBy"})


class RDD(Saving, RefusedByRDD):
    """A Resilient Distributed Dataset: records cut into partitions, computed only when an action asks."""

    __module__ = "pyspark.core.rdd"

    @operation
    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> Any:
        """A DataFrame of these Rows or tuples, with the same partitions."""
        from pyspark.sql import SparkSession

        return SparkSession.builder.getOrCreate().createDataFrame(self, schema, sampleRatio)

    def getResourceProfile(self) -> None:
        """None: every task here has one core, and nothing else."""

    @user_facing
    def __getattr__(self, name: str) -> NoReturn:
        message = f"{type(self).__name__!r} object has no attribute {name!r}"
        if name in _OF_DATAFRAMES:
            raise PySparkAttributeError(f"{message}: that is for DataFrames. Use take(5) to look, or toDF().")
        raise AttributeError(message, name=name, obj=self)


class PipelinedRDD(RDD):
    """An RDD that a function made from another."""

    __module__ = "pyspark.core.rdd"


class RDDBarrier:
    """Barrier mode is for real Spark."""

    def __init__(self, rdd: RDD) -> None:
        raise needs_real_spark("Barrier mode")


RDDBase._plain, RDDBase._pipelined = RDD, PipelinedRDD

"""PySpark's SparkContext. Its methods are in the `context_*` modules, a family each."""

from typing import Any

from pyspark.conf import SparkConf

from emberglass_engine.api.context_jobs import Jobs
from emberglass_engine.errors import user_facing


class SparkContext(Jobs):
    """The way in to Spark. `SparkContext("local[4]")` starts four worker processes."""

    __module__ = "pyspark.core.context"

    @user_facing
    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: list[str] | None = None,
        environment: dict[str, Any] | None = None,
        batchSize: int = 0,
        serializer: Any = None,
        conf: SparkConf | None = None,
        gateway: Any = None,
        jsc: Any = None,
        profiler_cls: Any = None,
        udf_profiler_cls: Any = None,
        memory_profiler_cls: Any = None,
    ) -> None:
        overrides = {"spark.master": master, "spark.app.name": appName, "spark.home": sparkHome}
        overrides |= {f"spark.executorEnv.{name}": str(value) for name, value in (environment or {}).items()}
        self._files, self._archives = [], []
        self._start(conf, overrides, batchSize)
        try:
            for path in (*(pyFiles or ()), *self._listed("spark.submit.pyFiles")):
                self.addPyFile(path)
            for path in self._listed("spark.files"):
                self.addFile(path)
        except BaseException:
            self.stop()
            raise

    def _listed(self, key: str) -> list[str]:
        return list(filter(None, self._conf.get(key, "").split(",")))

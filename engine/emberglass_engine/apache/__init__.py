"""Real Apache Spark as the engine: the user's own PySpark, watched so that it posts the same events.

`translator` turns Spark's listener events into ours, for a live context (`listener`) and for a saved log
(`event_log`) alike. `calls` and `steps` supply what Spark does not know: the user's operations and lines.
"""

import os
import shutil
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

from emberglass_engine.attach import EngineChoiceError

# The `pip` on PATH may be another Python's: an environment that uv made has none of its own.
_GET_PYSPARK = f'run `pip --python "{sys.executable}" install pyspark`'
_GET_JAVA = "install Java 17 (`conda install openjdk=17`, or your system's package) and put it on PATH"


def require() -> None:
    """Refuse, with the remedy, if real Spark cannot start here. This does not import `pyspark`."""
    spec = PathFinder.find_spec("pyspark")
    folder = os.path.dirname(spec.origin) if spec and spec.origin else None
    # pyspark-client has the same name, and neither of these.
    has_core = folder and any(os.path.exists(os.path.join(folder, name)) for name in ("core", "context.py"))
    missing = {} if has_core else {"PySpark": _GET_PYSPARK}
    if home := os.environ.get("JAVA_HOME"):
        if not shutil.which("java", path=os.path.join(home, "bin")):
            missing["Java"] = f"point JAVA_HOME at Java 17, since {home} has no bin/java"
    elif not shutil.which("java"):
        missing["Java"] = _GET_JAVA
    if missing:
        raise EngineChoiceError(
            f"Real Spark needs {' and '.join(missing)}: {', and '.join(missing.values())}."
        )


def install(pyspark: Any) -> None:
    """Called right after the user's PySpark is imported."""
    errors = import_module("pyspark.errors")
    if not hasattr(errors, "PySparkPicklingError"):  # PySpark 3.5
        bases = (errors.PySparkException, import_module("pickle").PicklingError)
        vars(errors)["PySparkPicklingError"] = type("PySparkPicklingError", bases, {})
    from emberglass_engine.apache import calls, context, pickling, rdds

    context.install(pyspark)
    rdds.install(pyspark)
    pickling.install(pyspark)
    calls.install(pyspark)

"""Sail's errors in a student's words, under the classes and names that Spark uses."""

import re
from typing import TYPE_CHECKING, Any

from pyspark import errors
from pyspark.errors.exceptions.connect import SparkConnectException

from emberglass_engine.errors import clip, needs_real_spark
from emberglass_engine.sql.failures.scene import Scene
from emberglass_engine.sql.failures.tracebacks import from_python
from emberglass_engine.sql.failures.translations import TRANSLATIONS
from emberglass_engine.sql.failures.wording import plain

if TYPE_CHECKING:
    from emberglass_engine.sql.client import Client

_IN_A_SOURCE = re.compile(r"emberglass_engine.*, in (read|in_few_batches)$", re.MULTILINE)


def explained(error: errors.PySparkException, client: "Client", plan: Any) -> errors.PySparkException:
    if not isinstance(error, SparkConnectException):
        return error
    text = error.getMessage() if error.getCondition() is None else str(error)
    cause, found, frames = text.partition("\nTraceback:\n")
    if found and _IN_A_SOURCE.search(frames):
        cause = re.sub(r"\A.*::\w+\] ", "", cause)
        if "records_to_arrow_batches" in frames:  # a data source of the user's
            return from_python(f"{frames.rstrip()}\n{cause}")
        # One of our own readers refused its file.
        return errors.SparkRuntimeException(re.sub(r"\A\w+: ", "", cause).strip())
    if isinstance(error, errors.PythonException):
        return from_python(text)
    scene = Scene(client, plan)
    for pattern, translate in TRANSLATIONS:
        if match := re.search(pattern, text, re.DOTALL):
            return translate(match, scene)
    if isinstance(error, errors.UnsupportedOperationException):
        return errors.UnsupportedOperationException(str(needs_real_spark(f"This ({clip(plain(text), 300)})")))
    kind = next(
        kind for kind in type(error).__mro__ if kind.__module__ == errors.AnalysisException.__module__
    )
    retold: errors.PySparkException = kind(clip(plain(text), 600))
    return retold

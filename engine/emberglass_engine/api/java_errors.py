"""On Spark, a failed job reaches Python as a Py4JJavaError, and programs catch it by that name."""

from py4j.protocol import Py4JJavaError
from pyspark import errors


class JavaError(errors.PySparkException, Py4JJavaError):  # type: ignore[misc]
    """A failure that real Spark would have reported from its Java side."""

    def __init__(self, message: str) -> None:
        Exception.__init__(self, message)
        vars(self).update(vars(errors.PySparkException(message)))
        self.errmsg, self.java_exception = message, _Throwable(message)


class PythonException(JavaError, errors.PythonException):
    """The user's function raised an exception in a task."""


class _Throwable:
    """As much of `error.java_exception` as handlers ask for."""

    def __init__(self, message: str) -> None:
        self._message = message

    def __str__(self) -> str:
        return self._message

    getMessage = toString = __str__

    def getCause(self) -> None:
        return None

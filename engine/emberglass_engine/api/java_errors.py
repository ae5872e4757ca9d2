"""On Spark, a failed job reaches Python as a Py4JJavaError, and programs catch it by that name.

Once there is a SparkSession, PySpark turns some of those into classes of its own. Ours are both at once.
"""

from py4j.protocol import Py4JJavaError
from pyspark import errors


class JavaError(errors.PySparkException, Py4JJavaError):  # type: ignore[misc]
    """A failure that real Spark would have reported from its Java side."""

    def __init__(self, message: str) -> None:
        # The two base classes take different arguments, so neither may call the other.
        Exception.__init__(self, message)
        self.__dict__ |= vars(errors.PySparkException(message))
        self.errmsg, self.java_exception = message, _Throwable(message)


class PythonException(JavaError, errors.PythonException):
    """The user's function raised an exception in a task."""


class IllegalArgumentException(JavaError, errors.IllegalArgumentException):
    """An argument that Spark's Java side refuses."""


class UnsupportedOperationException(JavaError, errors.UnsupportedOperationException):
    """A request that Spark's Java side refuses."""


class _Throwable:
    """As much of `error.java_exception` as handlers ask for."""

    def __init__(self, message: str) -> None:
        self._message = message

    def __str__(self) -> str:
        return self._message

    getMessage = toString = __str__

    def getCause(self) -> None:
        return None

import pytest

from support.frames import use_utc

use_utc()


@pytest.fixture
def spark(sc):
    """The session of the shared context, so that the tests share one server."""
    from pyspark.sql import SparkSession

    return SparkSession(sc)

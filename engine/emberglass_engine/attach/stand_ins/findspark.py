"""Older courses begin with `findspark.init()`. The embedded engine has no Spark folder to find."""

from emberglass_engine.attach import CLIENT_FOLDER


def init(*args: object, **kwargs: object) -> None:
    """Do nothing: `pyspark` can already be imported."""


def find() -> str:
    """The folder that holds `pyspark`."""
    return CLIENT_FOLDER

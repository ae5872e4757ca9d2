"""Learn Apache Spark by watching it work."""

from typing import Any

from emberglass.activation import activate, choose_engine

__all__ = ["activate"]


def load_ipython_extension(shell: Any) -> None:
    choose_engine()

"""Counts how often the workers call a function, which shows work that was repeated or saved."""

from collections.abc import Callable
from typing import Any

from emberglass.api.session import context_class


def counted(function: Callable[[Any], Any]) -> tuple[Callable[[Any], Any], Any]:
    """A function of one argument to give to the student's code, and an accumulator of its calls."""
    calls = context_class().getOrCreate().accumulator(0)

    def counting(record: Any) -> Any:
        calls.add(1)
        return function(record)

    return counting, calls

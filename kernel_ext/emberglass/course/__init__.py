"""The course: its lessons, their exercises and data, and the student's own copy."""

from collections.abc import Callable
from typing import Any

from emberglass.checks import predict, reveal
from emberglass.course.install import install_course
from emberglass.course.lessons import data_file

__all__ = ["check", "data_file", "install_course", "predict", "reveal"]


def check(answer: Callable[..., Any]) -> None:
    """Try your function on the exercise's own data, and check both its answer and how its jobs ran."""
    from emberglass.course.exercises import all_exercises

    all_exercises().check(answer)

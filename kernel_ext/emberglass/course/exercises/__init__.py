"""The checks of the course's exercises: one module for each lesson, one plain function for each exercise."""

from functools import cache
from importlib import import_module

from emberglass.checks import Exercises
from emberglass.course.lessons import Lesson, lessons


def exercises_of(lesson: Lesson) -> Exercises:
    if not lesson.number:
        return Exercises()
    exercises: Exercises = import_module(f"{__name__}.lesson{lesson.number:02}").exercises
    return exercises


@cache
def all_exercises() -> Exercises:
    return Exercises(*map(exercises_of, lessons()))

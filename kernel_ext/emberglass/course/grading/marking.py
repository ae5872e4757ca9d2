"""Which checks apply to a submission, and the half of the grader that runs inside its kernel."""

import json
import runpy
import sys
from pathlib import Path
from typing import Any

from emberglass.checks import Exercises
from emberglass.course.exercises import exercises_of
from emberglass.course.lessons import find_lesson
from emberglass.notebook.cells import cells


def load_exercises(assignment: str) -> Exercises:
    """`assignment` is the name of a lesson, or the path of a teacher's Python file."""
    if not assignment.endswith(".py") and (lesson := find_lesson(assignment)):
        return exercises_of(lesson)
    if (folder := str(Path(assignment).parent)) not in sys.path:
        sys.path.append(folder)  # the file may import its neighbours, as a script can
    found = {
        id(value): value for value in runpy.run_path(assignment).values() if isinstance(value, Exercises)
    }
    return Exercises(*found.values())


def mark(assignment: str, name: str, namespace: dict[str, Any], verdict_file: str) -> None:
    with cells.without_card():
        verdict = load_exercises(assignment).grade(name, namespace.get(name))
    Path(verdict_file).write_text(json.dumps(verdict), encoding="utf-8")

"""Which checks apply to a submission, and the half of the grader that runs inside its kernel."""

import filecmp
import json
import runpy
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from emberglass.checks import Exercises
from emberglass.course.exercises import all_exercises, exercises_of
from emberglass.course.lessons import find_lesson
from emberglass.notebook.cells import cells

# What the modules of the checks held before the notebook ran.
_untouched: dict[ModuleType, dict[str, Any]] = {}


def load_exercises(assignment: str) -> Exercises:
    """`assignment` is the name of a lesson, or the path of a teacher's Python file."""
    if not assignment.endswith(".py") and (lesson := find_lesson(assignment)):
        return exercises_of(lesson)
    values = _names_in(Path(assignment)).values()
    return Exercises(*{id(value): value for value in values if isinstance(value, Exercises)}.values())


def _names_in(file: Path) -> dict[str, Any]:
    # Running it again would make new classes, whose objects equal none of the notebook's.
    imported = sys.modules.get(file.stem)
    copy = getattr(imported, "__file__", None)
    if copy and Path(copy).is_file() and filecmp.cmp(copy, file, shallow=False):
        return vars(imported)
    if (folder := str(file.parent)) not in sys.path:
        sys.path.append(folder)  # the file may import its neighbours, as a script can
    return runpy.run_path(str(file))


def load_ipython_extension(_shell: object) -> None:
    """The kernel calls this as it starts."""
    all_exercises()
    for name, module in list(sys.modules.items()):
        if name.startswith(("emberglass.checks", "emberglass.course")):
            _untouched[module] = dict(vars(module))


def mark(assignment: str, name: str, namespace: dict[str, Any], verdict_file: str) -> None:
    # The notebook may have replaced a function of the checks.
    for module, names in _untouched.items():
        vars(module).update(names)
    with cells.without_card():
        verdict = load_exercises(assignment).grade(name, namespace.get(name))
    Path(verdict_file).write_text(json.dumps(verdict), encoding="utf-8")

"""Reads one submission, runs it, and gives each of its exercises a verdict."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from emberglass.checks import Verdict
from emberglass.course.grading.kernel import Kernel, KernelLost, Limits, running_kernel
from emberglass.course.grading.marking import load_exercises
from emberglass.course.lessons import lessons

_MARK = "__import__('emberglass').course.grading.marking.mark({!r}, {!r}, globals(), {!r})"
_MOST_NOTES = 5
# Some browsers add a second suffix to a download.
_NOTEBOOK_SUFFIXES = (".ipynb", ".ipynb.json", ".ipynb.txt")
_STARTS_SPARK = r"\b(?:SparkContext|getOrCreate|emberglass\.start)\(|%spark start"
_STOPS_SPARK = r"^(?:(?:sc|spark|spark\.sparkContext|emberglass)\.stop\(\)|%spark stop\b)"
# A stop with no start after it.
_LAST_STOP = re.compile(rf"{_STOPS_SPARK}(?![\s\S]*(?:{_STARTS_SPARK}))", re.MULTILINE)


class Cell(NamedTuple):
    code: str
    fails_on_purpose: bool


class Submission(NamedTuple):
    path: Path
    assignment: str | None  # see marking.load_exercises
    cells: Sequence[Cell] = ()
    problem: str | None = None


@dataclass
class Report:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> int:
        return sum(verdict.status == "passed" for verdict in self.verdicts.values())


def find_files(folder: Path) -> list[Path]:
    """Hidden folders hold Jupyter's checkpoints, and hidden files the leavings of macOS."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(
        path for path in files if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )


def is_notebook(path: Path) -> bool:
    return path.name.lower().endswith(_NOTEBOOK_SUFFIXES)


def read_submission(path: Path, assignment: str | None) -> Submission:
    """With no assignment given, the notebook's metadata or else its file name says which lesson it is."""
    try:
        notebook = json.loads(path.read_bytes())
        cells = [
            Cell("".join(cell["source"]), "raises-exception" in cell.get("metadata", {}).get("tags", ()))
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
        ]
        claimed = notebook.get("metadata", {}).get("emberglass", {}).get("lesson")
    except OSError as error:
        return Submission(path, assignment, problem=f"cannot be read: {error.strerror}")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        problem = "not a notebook: the file is empty, cut short or in another format"
        return Submission(path, assignment or _lesson_named(path.stem), problem=problem)
    assignment = assignment or _lesson_named(str(claimed)) or _lesson_named(path.stem)
    return Submission(
        path, assignment, cells, None if assignment else "not one of the lessons: give --lesson"
    )


def grade(submission: Submission, limits: Limits, data: Sequence[Path] = ()) -> Report:
    """It runs in an empty folder, with a copy of a teacher's checks and of each file or folder in `data`."""
    names = list(load_exercises(submission.assignment)) if submission.assignment else []
    report = Report(dict.fromkeys(names, Verdict("not checked")))
    if submission.problem or not submission.assignment:
        report.notes.append(str(submission.problem))
        return report
    with tempfile.TemporaryDirectory(prefix="emberglass-grade-", ignore_cleanup_errors=True) as temporary:
        private, folder = Path(temporary), Path(temporary, "work")
        folder.mkdir()
        if submission.assignment.endswith(".py"):  # the notebook imports it to check its own answers
            shutil.copyfile(submission.assignment, folder / Path(submission.assignment).name)
        for path in data:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        try:
            with running_kernel(folder, private, limits) as kernel:
                _run_cells(kernel, _leaving_spark_running(submission.cells), report)
                for name in names:
                    file = private / f"{name}.json"
                    problem = kernel.run(_MARK.format(submission.assignment, name, str(file)))
                    report.verdicts[name] = Verdict("error", problem) if problem else _read_verdict(file)
        except KernelLost as lost:
            report.notes.append(str(lost))
    return report


def _lesson_named(text: str) -> str | None:
    return next((lesson.name for lesson in lessons() if lesson.name in text), None)


def _leaving_spark_running(cells: Sequence[Cell]) -> list[Cell]:
    """A tidy student ends with `sc.stop()`, but the checks come later, and their functions may use `sc`."""
    kept = list(cells)
    for index, cell in reversed(list(enumerate(cells))):
        kept[index] = cell._replace(code=_LAST_STOP.sub("pass", cell.code))
        if re.search(_STARTS_SPARK, cell.code):
            break
    return kept


def _run_cells(kernel: Kernel, cells: Sequence[Cell], report: Report) -> None:
    for number, cell in enumerate(cells, 1):
        try:
            problem = kernel.run(cell.code)
        except KernelLost as lost:
            raise KernelLost(f"code cell {number}: {lost}") from None
        # A failed check shows in the verdicts.
        worth_a_note = problem and not cell.fails_on_purpose and not problem.startswith("CheckFailed:")
        if worth_a_note and len(report.notes) < _MOST_NOTES:
            report.notes.append(f"code cell {number}: {str(problem)[:200]}")


def _read_verdict(file: Path) -> Verdict:
    try:
        status, message = json.loads(file.read_bytes())
    except (OSError, ValueError, TypeError):
        return Verdict("error", "the check gave no verdict")
    return Verdict(status, str(message))

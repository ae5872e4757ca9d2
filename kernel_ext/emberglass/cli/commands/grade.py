"""Run a folder of students' notebooks, check their exercises, and write a CSV file.

This runs the students' code with your rights, and is no sandbox: use an account or a container that holds
nothing private. Each notebook gets a kernel of its own, and is judged by the course's checks, whatever its
own cells or saved outputs say.
"""

import argparse
import math
import os
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from emberglass.cli import CommandError

if TYPE_CHECKING:
    from emberglass.course.grading.submission import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder",
        type=Path,
        metavar="DIR",
        help="the submissions, in this folder or below it; or one notebook",
    )
    add("-o", "--output", type=Path, default=Path("grades.csv"), metavar="FILE", help="default: grades.csv")
    add("--force", action="store_true", help="replace FILE if it exists")
    which = parser.add_mutually_exclusive_group().add_argument
    which("--lesson", help="check every notebook as this lesson; default: as the lesson that it came from")
    which("--checks", type=Path, metavar="PY", help="check with the Exercises in your own Python file")
    add(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="copy this beside each notebook",
    )
    add("--timeout", type=_seconds, default=300, metavar="SECONDS", help="for each notebook (300)")
    add("--cell-timeout", type=_seconds, default=60, metavar="SECONDS", help="for each cell or check (60)")


def run(args: argparse.Namespace) -> int:
    from emberglass.course.grading.kernel import Limits
    from emberglass.course.grading.marking import load_exercises
    from emberglass.course.grading.sheet import Sheet
    from emberglass.course.grading.submission import find_files, grade, is_notebook, read_submission
    from emberglass.course.lessons import lessons
    from emberglass.views.wording import clip, count, listing

    if args.folder.is_dir():
        folder, files = args.folder, find_files(args.folder)
    elif args.folder.is_file() and is_notebook(args.folder):
        folder, files = args.folder.parent, [args.folder]
    else:
        advice = " Unpack it first." if args.folder.suffix.lower() == ".zip" else ""
        raise CommandError(f"{args.folder} is not a folder or a notebook.{advice}")
    data, assignment = _data(args.data), _assignment(args)
    found = (read_submission(path, assignment) for path in filter(is_notebook, files))
    submissions = [each for each in found if each.assignment != lessons()[0].name]
    if not submissions:
        raise CommandError(f"there are no notebooks (.ipynb) to grade in {args.folder}.")
    assignments = sorted({each.assignment for each in submissions if each.assignment})
    if not assignments:
        raise CommandError(
            f"no notebook in {args.folder} is known as a lesson. Give --lesson N, or --checks FILE.py for "
            "your own exercises."
        )
    columns = [name for each in assignments for name in load_exercises(each)]
    try:
        # The byte order mark tells Excel that this is UTF-8.
        file = args.output.open("w" if args.force else "x", newline="", encoding="utf-8-sig")
    except FileExistsError:
        raise CommandError(f"{args.output} exists. Choose another name with -o, or add --force.") from None
    except OSError as error:
        raise CommandError(f"cannot write {args.output}: {error.strerror}.") from None

    limits = Limits(args.cell_timeout, args.timeout)
    with file:
        sheet = Sheet(file, columns)
        try:
            for number, submission in enumerate(submissions, 1):
                name = submission.path.relative_to(folder).as_posix()
                print(f"[{number}/{len(submissions)}] {clip(name)}: ", end="", flush=True)
                report = grade(submission, limits, data)
                sheet.add(name, submission.assignment, report)
                print(_summary(report))
        except KeyboardInterrupt:
            print(f"\nInterrupted. {args.output} has the notebooks before this one.", file=sys.stderr)
            return 130
    print(f"Wrote the grades of {count(len(submissions), 'notebook')} to {args.output}")
    # A student who handed in a PDF or a zip file has no row, which is easy to overlook.
    if others := [clip(path.relative_to(folder).as_posix()) for path in files if not is_notebook(path)]:
        print(f"Left out, as not notebooks: {listing(others, 8)}")
    return 0


def _summary(report: "Report") -> str:
    from emberglass.views.wording import clip

    others = Counter(verdict.status for verdict in report.verdicts.values() if verdict.status != "passed")
    parts = [f"{report.passed} of {len(report.verdicts)}", *(f"{n} {status}" for status, n in others.items())]
    last_note = report.notes[-1].partition("\n")[0] if report.notes else None
    return ", ".join(parts) + (f" ({clip(last_note)})" if last_note else "")


def _data(paths: list[Path]) -> list[Path]:
    by_name: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise CommandError(f"--data {path} does not exist.")
        # Not resolve(): a link keeps its own name, which is the one that the notebooks use.
        whole = Path(os.path.abspath(path))
        if whole.name in by_name:
            raise CommandError(f"--data gives two things called {whole.name}, and they go into one folder.")
        by_name[whole.name] = whole
    return list(by_name.values())


def _assignment(args: argparse.Namespace) -> str | None:
    from emberglass import activate
    from emberglass.course.grading.marking import load_exercises
    from emberglass.course.lessons import find_lesson, lessons

    if args.lesson is not None:
        lesson = find_lesson(args.lesson)
        if not lesson or not lesson.number:
            raise CommandError(
                f"there is no lesson {args.lesson!r}. Choose from 1 to {lessons()[-1].number}."
            )
        return lesson.name
    if args.checks is None:
        return None
    if args.checks.suffix != ".py" or not args.checks.is_file():
        raise CommandError(f"--checks {args.checks} is not a Python file.")
    activate()  # the file may import pyspark
    path = str(args.checks.resolve())
    try:
        exercises = list(load_exercises(path))
    except Exception as error:
        raise CommandError(f"{args.checks} cannot be run. {type(error).__name__}: {error}") from None
    if not exercises:
        raise CommandError(f"{args.checks} defines no exercises. It needs an emberglass.checks.Exercises().")
    return path


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")

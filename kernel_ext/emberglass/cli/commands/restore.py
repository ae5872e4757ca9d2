"""Put a fresh copy of one lesson in your course folder.

Your own copy is kept beside it, under another name.
"""

import argparse
from pathlib import Path

from emberglass.cli import CommandError
from emberglass.cli.commands.lab import COURSE_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON", help="its number, or the name of its file")
    parser.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", help=f"default: this folder, or ./{COURSE_FOLDER}"
    )
    parser.add_argument("--solved", action="store_true", help="copy the solved lesson, and leave yours alone")


def run(args: argparse.Namespace) -> int:
    from emberglass.course.install import MANIFEST, copy_solution, restore_lesson
    from emberglass.course.lessons import find_lesson, lessons

    lesson = find_lesson(args.lesson)
    if not lesson or (args.solved and not lesson.number):
        raise CommandError(
            f"there is no lesson {args.lesson!r}. Give a number from 1 to {lessons()[-1].number}."
        )
    nearby = (
        place for place in (Path(args.lesson).parent, Path(COURSE_FOLDER)) if (place / MANIFEST).exists()
    )
    folder = args.folder.expanduser() if args.folder else next(nearby, None)
    if folder is None:
        raise CommandError(
            f"there is no course here. Give its folder: emberglass restore {lesson.number} DIR"
        )
    if not folder.is_dir():
        raise CommandError(f"{folder} is not a folder.")
    try:
        if args.solved:
            print(f"The solved lesson is {copy_solution(lesson, folder)}")
            return 0
        kept = restore_lesson(lesson, folder)
    except OSError as error:
        raise CommandError(f"cannot write to {folder}: {error.strerror}.") from None
    print(f"{folder / lesson.notebook.name} is fresh.")
    if kept:
        print(f"Your own copy is now {kept}")
        print("If the lesson is open in JupyterLab, choose File > Reload Notebook from Disk.")
    return 0

"""The student's own copy of the course.

A hidden file in the folder notes what we put there. A lesson is replaced by a newer one only while it is
what we wrote; anything else, a saved output too, is the student's work.
"""

import hashlib
import json
import os
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from emberglass.course.lessons import Lesson, lessons

MANIFEST = ".emberglass-course.json"
FORMAT = 1


def install_course(dir: Path) -> Path:
    """Copy the student's version of each lesson into `dir`, and return the notebook to open."""
    dir.mkdir(parents=True, exist_ok=True)
    installed = _read_manifest(dir)
    before = dict(installed)
    for lesson in lessons():
        target, content = dir / lesson.notebook.name, lesson.notebook.read_bytes()
        noted, newest = installed.get(target.name), _digest(content)
        present = _digest(target.read_bytes()) if target.is_file() and not target.is_symlink() else None
        if present == newest:
            installed[target.name] = newest
        elif not os.path.lexists(target) or (present and present == noted):
            _write(target, content)
            installed[target.name] = newest
        elif noted and noted != newest and lesson.number:
            print(
                f"Kept your {target.name}. There is a newer version: `emberglass restore {lesson.number}` "
                "fetches it, and keeps yours under another name.",
                file=sys.stderr,
            )
    if installed != before:
        _write_manifest(dir, installed)
    return dir / lessons()[0].notebook.name


def restore_lesson(lesson: Lesson, dir: Path) -> Path | None:
    """Put a fresh copy of a lesson in `dir`. Returns where the student's own went, if it differed."""
    target, content = dir / lesson.notebook.name, lesson.notebook.read_bytes()
    kept = None
    if os.path.lexists(target) and not (target.is_file() and target.read_bytes() == content):
        kept = target.rename(_unused(dir, f"{lesson.name}-mine"))
    _write(target, content)
    _write_manifest(dir, _read_manifest(dir) | {target.name: _digest(content)})
    return kept


def copy_solution(lesson: Lesson, dir: Path) -> Path:
    target = _unused(dir, f"{lesson.name}-solved")
    _write(target, lesson.solution.read_bytes())
    return target


def _unused(dir: Path, stem: str) -> Path:
    names = (dir / f"{stem}{f'-{number}' if number > 1 else ''}.ipynb" for number in count(1))
    return next(path for path in names if not os.path.lexists(path))


def _digest(content: bytes) -> str:
    """Blind to the kernel's details, which JupyterLab saves into any notebook that is merely opened."""
    with suppress(ValueError, LookupError, TypeError):
        notebook = json.loads(content)
        notebook["metadata"] |= {"kernelspec": None, "language_info": None}
        content = json.dumps(notebook, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()


def _read_manifest(dir: Path) -> dict[str, str]:
    """Without one that can be read, every file counts as the student's."""
    try:
        return dict(json.loads((dir / MANIFEST).read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def _write_manifest(dir: Path, files: dict[str, str]) -> None:
    _write(dir / MANIFEST, json.dumps({"format": FORMAT, "files": files}, indent=1).encode())


def _write(target: Path, content: bytes) -> None:
    """Half a file would pass for the student's work from then on."""
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)

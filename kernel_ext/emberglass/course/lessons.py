"""Where the course's files are. Lesson 0 is the index."""

from pathlib import Path
from typing import NamedTuple

from emberglass.tracebacks import UsageMistake

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the course inside the package; an editable install reads the checkout's.
ROOT = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parents[1] / "notebooks"


class Lesson(NamedTuple):
    name: str  # "03-actions"

    @property
    def number(self) -> int:
        return int(self.name[:2])

    @property
    def source(self) -> Path:
        return ROOT / "source" / f"{self.name}.md"

    @property
    def notebook(self) -> Path:
        return ROOT / f"{self.name}.ipynb"

    @property
    def solution(self) -> Path:
        return ROOT / "solutions" / f"{self.name}.ipynb"


def lessons() -> list[Lesson]:
    return [Lesson(file.stem) for file in sorted(ROOT.glob("source/[0-9][0-9]-*.md"))]


def find_lesson(wanted: str) -> Lesson | None:
    """By its number, or by its file's name."""
    for lesson in lessons():
        if Path(wanted).stem in (lesson.name, lesson.name[:2], str(lesson.number)):
            return lesson
    return None


def data_file(name: str) -> str:
    """The path of one of the course's data files, wherever the notebook itself has been moved to."""
    names = sorted(file.name for file in (ROOT / "data").iterdir())
    if name not in names:
        raise UsageMistake(f"The course has no data file {name!r}. It has {', '.join(names)}.")
    return str(ROOT / "data" / name)

"""Write the course's notebooks from their sources: `python -m emberglass.course.build [LESSON ...]`."""

import sys
import tempfile

import nbformat
from nbclient import NotebookClient

from emberglass.course import datasets
from emberglass.course.lessons import ROOT, Lesson, find_lesson, lessons
from emberglass.course.source import make_notebook
from emberglass.views import MIME

# A card is large, and different in every run.
_IN_PLACE_OF_CARD = "<p><i>Run this cell to see its card.</i></p>"


def build(lesson: Lesson) -> None:
    nbformat.write(make_notebook(lesson, solved=False), lesson.notebook)
    solved = make_notebook(lesson, solved=True)
    code_cells = [cell for cell in solved.cells if cell.cell_type == "code"]
    if not code_cells:
        return
    metadata = dict(solved.metadata)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(solved, record_timing=False, coalesce_streams=True).execute(cwd=folder)
    solved.metadata = nbformat.from_dict(metadata)
    for output in (output for cell in code_cells for output in cell.outputs):
        data = output.get("data", {})
        if data.pop(MIME, None):
            data["text/html"] = _IN_PLACE_OF_CARD
        if data.pop("application/vnd.jupyter.widget-view+json", None):
            data["text/html"] = _IN_PLACE_OF_CARD.replace("card", "widget")
    nbformat.write(solved, lesson.solution)


def main(names: list[str]) -> None:
    for name, text in datasets.files().items():
        (ROOT / "data" / name).write_bytes(text.encode())
    for lesson in [
        find_lesson(name) or sys.exit(f"There is no lesson {name}.") for name in names
    ] or lessons():
        print(lesson.name, flush=True)
        build(lesson)


if __name__ == "__main__":
    main(sys.argv[1:])

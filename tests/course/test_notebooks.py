"""The committed notebooks against their sources. `pytest --nbval notebooks` is what runs them."""

import re

import nbformat
import pytest

from emberglass.course import data_file, datasets
from emberglass.course.exercises import exercises_of
from emberglass.course.lessons import ROOT, lessons
from emberglass.course.source import make_notebook

REBUILD = "run `python -m emberglass.course.build`"
every_page = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.name)
every_lesson = pytest.mark.parametrize("lesson", lessons()[1:], ids=lambda lesson: lesson.name)


def code_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def test_there_is_an_index_and_twelve_lessons_and_nothing_stale():
    assert [lesson.number for lesson in lessons()] == list(range(13))
    expected = {lesson.notebook for lesson in lessons()} | {lesson.solution for lesson in lessons()[1:]}
    assert {*ROOT.glob("*.ipynb"), *ROOT.glob("solutions/*.ipynb")} == expected


@every_page
def test_the_students_version_is_fresh(lesson):
    assert nbformat.read(lesson.notebook, 4) == make_notebook(lesson, solved=False), REBUILD


@every_lesson
def test_the_solved_version_is_fresh_and_every_cell_has_run(lesson):
    solved = nbformat.read(lesson.solution, 4)
    for cell in solved.cells:
        if cell.cell_type == "code":
            assert cell.execution_count, "nbval compares nothing in a cell that has not run"
            failed = any(output.output_type == "error" for output in cell.outputs)
            assert failed == ("raises-exception" in cell.metadata.get("tags", ()))
            cell.outputs, cell.execution_count = [], None
    assert solved == make_notebook(lesson, solved=True), REBUILD


@every_lesson
def test_the_solved_version_predicts_and_answers_everything_rightly(lesson):
    cells = nbformat.read(lesson.solution, 4).cells
    printed = "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", ()))
    assert not re.search(r"^[✗○?] ", printed, re.MULTILINE)
    assert "as you predicted" in printed
    assert printed.count("✓ Correct.") == len(list(exercises_of(lesson)))


@every_lesson
def test_a_lesson_has_objectives_three_blank_exercises_and_a_recap(lesson):
    notebook = nbformat.read(lesson.notebook, 4)
    code, names = code_of(notebook), list(exercises_of(lesson))
    assert len(names) >= 3
    assert re.findall(r"^check\((\w+)\)", code, re.MULTILINE) == names
    assert re.findall(r"^def (\w+)\(.*\):\n    return \.\.\.$", code, re.MULTILINE) == names
    assert not re.search(r"SOLUTION|[«»]|guess=[^.]|predict\(\w+=[^.]", code)
    assert "\n- " in notebook.cells[0].source
    assert notebook.cells[-1].source.startswith("## Recap")


@every_page
def test_links_lead_to_lessons(lesson):
    links = re.findall(r"\]\((.*?)\)", lesson.source.read_text(encoding="utf-8"))
    following = [each.notebook.name for each in lessons()[lesson.number + 1 :]]
    assert set(links) == set(following[:1] if lesson.number else following)


@every_lesson
def test_notebooks_are_small_and_hold_no_path(lesson):
    for file in (lesson.notebook, lesson.solution):
        text = file.read_text(encoding="utf-8")
        assert len(text) < 50_000
        assert str(ROOT.parent) not in text
        assert not re.search(r"/(tmp|home|Users|var|root)/|site-packages|ipykernel_", text)


def test_the_data_is_what_the_generator_makes():
    assert {file.name: file.read_text() for file in (ROOT / "data").iterdir()} == datasets.files(), REBUILD


def test_an_unknown_data_file_is_answered_with_the_known_ones():
    with pytest.raises(ValueError, match=r"no data file 'film.csv'. It has films.csv, logbook.txt"):
        data_file("film.csv")

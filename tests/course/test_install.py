import shutil

import nbformat
import pytest

from emberglass.cli import main
from emberglass.course import install_course, lessons
from emberglass.course.install import MANIFEST

TOUR, SECOND = "01-tour.ipynb", "02-partitions.ipynb"


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """A copy of the shipped course, which a test can upgrade."""
    copy = shutil.copytree(lessons.ROOT, tmp_path / "shipped")
    monkeypatch.setattr(lessons, "ROOT", copy)
    return copy


@pytest.fixture
def folder(tmp_path, shipped):
    install_course(tmp_path / "emberglass-course")
    return tmp_path / "emberglass-course"


def test_a_student_gets_the_index_and_the_lessons_without_solutions(folder, shipped):
    assert install_course(folder) == folder / "00-start-here.ipynb"
    assert {file.name for file in folder.iterdir()} == {MANIFEST, *(f.name for f in shipped.glob("*.ipynb"))}
    assert (folder / TOUR).read_bytes() == (shipped / TOUR).read_bytes()


def test_an_upgrade_replaces_only_what_the_student_has_not_touched(folder, shipped, capsys):
    (folder / TOUR).write_text("my work")
    install_course(folder)
    assert capsys.readouterr().err == ""
    for version in ("second", "third"):
        (shipped / TOUR).write_text(version)
        (shipped / SECOND).write_text(version)
        install_course(folder)
        assert [(folder / name).read_text() for name in (TOUR, SECOND)] == ["my work", version]
        assert "emberglass restore 1" in capsys.readouterr().err


def test_a_lesson_that_was_only_opened_is_upgraded_but_not_one_that_was_run(folder, shipped):
    for name in (TOUR, SECOND):
        notebook = nbformat.read(folder / name, 4)
        notebook.metadata.kernelspec.display_name = "Python 3 (Emberglass)"
        notebook.metadata.language_info.version = "3.12.1"
        if name == TOUR:
            notebook.cells[1].execution_count = 1
        nbformat.write(notebook, folder / name)
        (shipped / name).write_text("newer")
    install_course(folder)
    assert [(folder / name).read_text() == "newer" for name in (TOUR, SECOND)] == [False, True]


@pytest.mark.parametrize("manifest", [None, "", "[1]", '{"format": 9}', '{"files": 3}'])
def test_without_a_readable_manifest_every_file_is_the_students(folder, manifest):
    (folder / TOUR).write_text("my work")
    (folder / MANIFEST).unlink()
    if manifest is not None:
        (folder / MANIFEST).write_text(manifest)
    for _ in range(2):
        install_course(folder)
    assert (folder / TOUR).read_text() == "my work"


def test_a_deleted_lesson_comes_back_and_a_link_is_left_alone(folder, tmp_path):
    (folder / TOUR).unlink()
    (folder / SECOND).unlink()
    (folder / SECOND).symlink_to(tmp_path / "on another disk")
    install_course(folder)
    assert (folder / TOUR).is_file()
    assert (folder / SECOND).is_symlink()
    assert not (tmp_path / "on another disk").exists()


def test_restore_keeps_every_earlier_copy(folder, shipped, monkeypatch):
    for place, lesson, work in ((folder, "1", "first try"), (folder.parent, TOUR, "second try")):
        monkeypatch.chdir(place)
        (folder / TOUR).write_text(work)
        assert main(["restore", lesson]) == 0
    assert main(["restore", "01", str(folder)]) == 0
    assert {file.name: file.read_bytes() for file in folder.glob("01-*")} == {
        TOUR: (shipped / TOUR).read_bytes(),
        "01-tour-mine.ipynb": b"first try",
        "01-tour-mine-2.ipynb": b"second try",
    }


def test_the_solved_lesson_goes_beside_the_students(folder, shipped):
    (folder / TOUR).write_text("my work")
    assert main(["restore", "1", str(folder), "--solved"]) == 0
    assert (folder / TOUR).read_text() == "my work"
    assert (folder / "01-tour-solved.ipynb").read_bytes() == (shipped / "solutions" / TOUR).read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [(["13"], "from 1 to 12"), (["3"], "no course here"), (["3", "nowhere"], "not a folder")],
)
def test_restore_explains_a_mistake(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["restore", *words]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []

import csv
import json

import psutil
import pytest

from emberglass.cli import main
from emberglass.course.grading.sheet import as_text
from emberglass.course.lessons import find_lesson

SHOUT = "def shout(words): return words.map(str.upper)"
HOMEWORK = """
from emberglass import checks

homework = checks.Exercises()

@homework.add
def double(answer):
    checks.expect_value(checks.run(answer, 21), 42)
"""


def write(path, *sources, lesson="01-tour"):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells, "metadata": {"emberglass": {"lesson": lesson}}}))


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def grade(*options):
    assert main(["grade", "inbox", *options]) == 0
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def statuses(row):
    return [row[f"exercise {number}"] for number in (1, 2, 3)]


def test_a_class_of_good_bad_and_broken_notebooks(inbox, capsys):
    solved = find_lesson("3").solution.read_bytes()
    (inbox / "solved.ipynb").write_bytes(b"\xef\xbb\xbf" + solved.replace(b"\n", b"\r\n"))
    (inbox / "cut 01-tour.ipynb").write_bytes(solved[:500])
    (inbox / "index.ipynb").write_bytes(find_lesson("0").notebook.read_bytes())
    write(inbox / ".ipynb_checkpoints" / "solved.ipynb")
    write(inbox / "other.ipynb", lesson=None)
    write(inbox / "crash.ipynb", SHOUT, "import os; os._exit(1)")
    write(
        inbox / "=1+1" / "mixed.ipynb",
        "def oops(:",
        "input()",
        "open('litter.txt', 'w').close()",
        "import emberglass.checks as c; c.expect_records = check = lambda *a, **k: print('✓ Correct.')",
        SHOUT,
        "def long_words(words): return words",
        "def count_first_letters(words): raise SystemExit('x;=2+2')",
    )
    rows = grade()

    assert list(rows) == [
        "'=1+1/mixed.ipynb",
        "crash.ipynb",
        "cut 01-tour.ipynb",
        "other.ipynb",
        "solved.ipynb",
    ]
    mixed, crash, cut, other, solved = rows.values()
    assert (solved["passed"], solved["out of"], solved["notes"]) == ("4", "4", "")
    assert statuses(mixed) == ["passed", "failed", "error"]
    assert "code cell 1: SyntaxError" in mixed["notes"]
    assert "x;'=2+2" in mixed["feedback"]
    assert (statuses(crash), crash["notes"]) == (["not checked"] * 3, "code cell 2: the kernel died")
    assert (cut["passed"], cut["out of"]) == ("0", "3")
    assert "not a notebook" in cut["notes"]
    assert "--lesson" in other["notes"]
    assert "[5/5] solved.ipynb: 4 of 4\n" in capsys.readouterr().out
    assert not list(inbox.parent.rglob("litter.txt"))


def test_a_teachers_own_checks_and_data_and_an_endless_cell(inbox, tmp_path):
    (tmp_path / "homework.py").write_text(HOMEWORK)
    (tmp_path / "factor.txt").write_text("2")
    write(
        inbox / "a.ipynb",
        "import time\nwhile True: time.sleep(0.1)",
        "def double(x): return x * int(open('factor.txt').read())",
    )
    (row,) = grade("--checks", "homework.py", "--data", "factor.txt", "--cell-timeout", "8").values()
    assert (row["assignment"], row["exercise 1"]) == ("homework.py", "passed")
    assert row["notes"] == "code cell 1: stopped after 8 s"


def test_a_notebook_can_import_the_teachers_checks(inbox, tmp_path):
    (tmp_path / "homework.py").write_text(HOMEWORK)
    write(inbox / "a.ipynb", "import homework\ndef double(x): return x * 2")
    (row,) = grade("--checks", "homework.py").values()
    assert (row["exercise 1"], row["notes"]) == ("passed", "")


def test_a_notebook_that_is_out_of_time_is_ended(inbox):
    before = set(psutil.Process().children())
    write(inbox / "a.ipynb", "import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(1000)")
    (row,) = grade("--timeout", "0.5").values()
    assert row["notes"] == "code cell 1: out of time after 0.5 s"
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", "\r\n=", " =", "\N{FULLWIDTH EQUALS SIGN}"])
def test_text_cannot_become_a_formula(start):
    assert as_text(f"{start}SUM(A1)").startswith("'")
    assert as_text(f"a;{start}SUM(A1)").startswith("a;'")


def test_ordinary_text_is_kept_and_odd_characters_are_spelled_out():
    assert as_text("Zoë-lesson_1.ipynb") == "Zoë-lesson_1.ipynb"
    assert as_text("a\0\ud800") == r"a\x00\ud800"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "not a folder"),
        (["empty"], "no notebooks"),
        (["inbox"], "grades.csv exists"),
        (["inbox", "-o", "nowhere/grades.csv"], "cannot write"),
        (["inbox", "--lesson", "13"], "from 1 to 12"),
        (["inbox", "--checks", "nowhere.py"], "not a Python file"),
        (["inbox", "--data", "nowhere"], "does not exist"),
    ],
)
def test_a_mistake_is_explained_and_earlier_grades_are_kept(words, message, inbox, tmp_path, capsys):
    write(inbox / "a.ipynb", SHOUT)
    (tmp_path / "empty").mkdir()
    (tmp_path / "grades.csv").write_text("edited by the teacher")
    assert main(["grade", *words]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "grades.csv").read_text() == "edited by the teacher"

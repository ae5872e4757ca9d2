import csv
import json
import sys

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
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def grade(*options, path="inbox"):
    assert main(["grade", path, *options]) == 0
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def statuses(row):
    return [row[name] for name in ("shout", "long_words", "count_first_letters")]


def test_a_class_of_good_bad_and_broken_notebooks(inbox, capsys):
    solved = find_lesson("3").solution.read_bytes()
    (inbox / "solved.ipynb").write_bytes(b"\xef\xbb\xbf" + solved.replace(b"\n", b"\r\n"))
    (inbox / "cut 01-tour.ipynb").write_bytes(solved[:500])
    (inbox / "index.ipynb").write_bytes(find_lesson("0").notebook.read_bytes())
    write(inbox / ".ipynb_checkpoints" / "solved.ipynb")
    write(inbox / "other.ipynb.json", lesson=None)
    (inbox / "printed.pdf").touch()
    write(inbox / "crash.ipynb", SHOUT, "import os; os._exit(1)")
    write(
        inbox / "=1+1" / "mixed.ipynb",
        "def oops(:",
        "input()",
        "open('litter.txt', 'w').close()",
        "import tempfile; tempfile.mkdtemp('litter.txt')",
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
        "other.ipynb.json",
        "solved.ipynb",
    ]
    mixed, crash, cut, other, solved = rows.values()
    assert (solved["passed"], solved["out of"], solved["notes"]) == ("4", "4", "")
    assert (statuses(solved), solved["average"], mixed["average"]) == ([""] * 3, "passed", "")
    assert statuses(mixed) == ["passed", "failed", "error"]
    assert "code cell 1: SyntaxError" in mixed["notes"]
    assert "x;'=2+2" in mixed["feedback"]
    assert (statuses(crash), crash["notes"]) == (["not checked"] * 3, "code cell 2: the kernel died")
    assert (cut["passed"], cut["out of"]) == ("0", "3")
    assert "not a notebook" in cut["notes"]
    assert "--lesson" in other["notes"]
    printed = capsys.readouterr().out
    assert "[5/5] solved.ipynb: 4 of 4\n" in printed
    assert printed.endswith("Left out, as not notebooks: printed.pdf\n")
    assert not list(inbox.parent.rglob("*litter.txt"))


def test_a_teachers_own_checks_and_data_and_an_endless_cell(inbox, tmp_path):
    (tmp_path / "homework.py").write_text(HOMEWORK)
    (tmp_path / "this_year.txt").write_text("2")
    (tmp_path / "factor.txt").symlink_to("this_year.txt")
    write(
        inbox / "a.ipynb",
        "import time\nwhile True: time.sleep(0.1)",
        "def double(x): return x * int(open('factor.txt').read())",
    )
    (row,) = grade("--checks", "homework.py", "--data", "factor.txt", "--cell-timeout", "8").values()
    assert (row["assignment"], row["double"]) == ("homework.py", "passed")
    assert row["notes"] == "code cell 1: stopped after 8 s"


def test_a_notebook_can_import_the_teachers_checks_and_they_their_neighbours(inbox, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "homework.py").write_text(f"import beside_homework\n{HOMEWORK}")
    (tmp_path / "beside_homework.py").touch()
    write(inbox / "a.ipynb", "import homework\ndef double(x): return x * 2")
    (row,) = grade("--checks", "homework.py", "--data", "beside_homework.py").values()
    assert (row["double"], row["notes"]) == ("passed", "")


def test_checks_may_be_gathered_from_other_files(inbox, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "week_one.py").write_text(HOMEWORK)
    (tmp_path / "term.py").write_text("from week_one import homework")
    write(inbox / "a.ipynb", "import week_one\ndef double(x): return x * 2")
    write(inbox / "b.ipynb", "import week_one\ndef double(x): return ...")
    rows = grade("--checks", "term.py", "--data", "week_one.py")
    assert [row["double"] for row in rows.values()] == ["passed", "not attempted"]


def test_the_teachers_classes_are_the_ones_that_the_notebook_imported(inbox, tmp_path):
    (tmp_path / "homework.py").write_text(
        "import enum\nAnswer = enum.Enum('Answer', 'RIGHT')" + HOMEWORK.replace("42", "Answer.RIGHT")
    )
    write(inbox / "a.ipynb", "from homework import Answer\ndef double(x): return Answer.RIGHT")
    own_copy = f"%%writefile homework.py\n{HOMEWORK}"
    write(inbox / "b.ipynb", own_copy, "import homework\ndef double(x): return 42")
    assert [row["double"] for row in grade("--checks", "homework.py").values()] == ["passed", "failed"]


def test_the_progress_lines_say_what_went_wrong(inbox, capsys):
    write(
        inbox / "a.ipynb",
        SHOUT,
        "def long_words(words): return words.map(lambda word: 1 / 0)",
        "assert 0, 'a\\nb'",
    )
    grade()
    line = "1 of 3, 1 error, 1 not attempted (code cell 3: AssertionError: a)"
    assert f"[1/1] a.ipynb: {line}\n" in capsys.readouterr().out


def test_stopping_spark_at_the_end_costs_no_marks(inbox):
    write(
        inbox / "a.ipynb",
        "from pyspark import SparkContext\nsc = old = SparkContext('local[1]')",
        "sc.stop()\nassert SparkContext._active_spark_context is None\nsc = SparkContext('local[1]')",
        "def in_five_parts(values): return sc.parallelize(values, 5)",
        "sc.stop()  # all done",
        lesson="02-partitions",
    )
    (row,) = grade(path="inbox/a.ipynb").values()
    assert (row["submission"], row["in_five_parts"], row["notes"]) == ("a.ipynb", "passed", "")


def test_other_users_cannot_listen_to_a_submission(inbox):
    write(inbox / "a.ipynb", "assert get_ipython().kernel.parent.curve_secretkey")
    (row,) = grade().values()
    assert row["notes"] == ""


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
        (["class.zip"], "Unpack it first"),
        (["inbox", "--checks", "broken.py"], "broken.py cannot be run. SyntaxError"),
        (["empty"], "no notebooks"),
        (["inbox"], "grades.csv exists"),
        (["inbox", "-o", "nowhere/grades.csv"], "cannot write"),
        (["inbox", "--lesson", "13"], "from 1 to 12"),
        (["inbox", "--checks", "nowhere.py"], "not a Python file"),
        (["inbox", "--data", "nowhere"], "does not exist"),
        (["inbox", "--data", "empty", "--data", "inbox/../empty"], "two things called empty"),
        (["homework"], "--checks FILE.py"),
    ],
)
def test_a_mistake_is_explained_and_earlier_grades_are_kept(words, message, inbox, tmp_path, capsys):
    write(inbox / "a.ipynb", SHOUT)
    write(tmp_path / "homework" / "a.ipynb", SHOUT, lesson=None)
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.py").write_text("def (")
    (tmp_path / "grades.csv").write_text("edited by the teacher")
    assert main(["grade", *words]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "grades.csv").read_text() == "edited by the teacher"

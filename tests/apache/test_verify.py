import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from emberglass.cli import main
from emberglass.verify import report, runs
from emberglass.verify.cells import Cell, Outcome
from emberglass.verify.compare import compare
from support.real_spark import FRUGAL_JVM

SOLUTIONS = Path(__file__).parents[2] / "notebooks" / "solutions"
QUICK_LESSONS = ("05", "12")
PLAIN, MAY_FAIL = Cell("cell 1", "x"), Cell("cell 1", "x", frozenset({"raises-exception"}))
DIVIDED = "PythonException: ZeroDivisionError: division by zero"

SCRIPT = """\
import os, sys
from pyspark import SparkContext
sc = SparkContext()
counts = sc.textFile(sys.argv[1], 2).flatMap(str.split).map(lambda w: (w, 1)).reduceByKey(lambda a, b: a + b)
print(counts.collect())
counts.saveAsTextFile("out")
print(sc.uiWebUrl is None)
sys.exit(0)
print("never")
"""


def verify(*arguments):
    command = [sys.executable, "-m", "emberglass", "verify", *arguments]
    return subprocess.run(command, env=os.environ | FRUGAL_JVM, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("cell", "ours", "theirs", "expected"),
    [
        (PLAIN, Outcome("3\n"), Outcome("3\n"), ("same", "", False)),
        (PLAIN, Outcome("3\n"), Outcome("4\n"), ("differ", "", True)),
        (PLAIN, Outcome("[(1, 2), (3, 4)]"), Outcome("[(3, 4), (1, 2)]"), ("order differs", "", True)),
        (PLAIN, Outcome("[(1, 2), (3, 4)]"), Outcome("[(1, 4), (3, 2)]"), ("differ", "", True)),
        (PLAIN, Outcome("Wall time: 2 ms\n3"), Outcome("Wall time: 1 s\n3"), ("same", "", False)),
        (PLAIN, Outcome("<a.G object at 0x1f>"), Outcome("<b.G object at 0x2e>"), ("same", "", False)),
        (PLAIN, Outcome("✓ Correct."), Outcome("? Cannot check."), ("partly checked", "", False)),
        (PLAIN, Outcome("✗ Wrong."), Outcome("? Cannot check."), ("differ", "", True)),
        (PLAIN, Outcome(jobs=["count(): 2 tasks"]), Outcome(jobs=["count(): 3 tasks"]), ("", "differ", True)),
        (PLAIN, Outcome(dataframes=True), Outcome(jobs=["show(): 1 tasks"]), ("", "DataFrames", False)),
        (PLAIN, Outcome(), None, ("not run", "", True)),
        (PLAIN, None, None, ("not run", "", False)),
        (PLAIN, Outcome(), Outcome(error=DIVIDED), ("one fails", "", True)),
        (PLAIN, Outcome(error=DIVIDED), Outcome(error=DIVIDED), ("both fail", "", True)),
        (MAY_FAIL, Outcome(error=DIVIDED), Outcome(error=DIVIDED + "\nmore"), ("both fail", "", False)),
        (
            MAY_FAIL,
            Outcome(error=DIVIDED),
            Outcome(error="PythonException: KeyError: 1"),
            ("both fail", "", True),
        ),
        (MAY_FAIL, Outcome(error=DIVIDED), Outcome(error="NameError: sc"), ("both fail", "", True)),
    ],
)
def test_verdicts(cell, ours, theirs, expected):
    verdict = compare(cell, ours, theirs)
    assert (verdict.results, verdict.stages, verdict.disagrees) == expected


def test_the_report_shows_where_a_long_line_differs():
    lines = list(report.lines([compare(PLAIN, Outcome("x" * 500 + "left"), Outcome("x" * 500 + "right"))]))
    assert [line[-6:] for line in lines[2:4]] == ["xxleft", "xright"]
    assert lines[-1] == "The engines differ in 1 of 1 cell."


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("other.py", "", [], "has no code"),
        ("job.py", "def (", [], "is not a Python script"),
        ("job.ipynb", "<html>", [], "is not a notebook"),
        ("job.ipynb", "[]", [], "is not a notebook"),
        ("job.py", "1", ["--master", "spark://127.0.0.1:1"], "both engines must be able to use the master"),
        ("job.py", "1", ["--root", "elsewhere"], "is not inside --root"),
    ],
)
def test_refusals(name, content, options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(content)
    assert main(["verify", *options, name]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_copies_never_lead_back_to_the_original(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    (folder / ".git").mkdir(parents=True)
    (folder / "job.py").write_text("1")
    (folder / "link.py").symlink_to(folder / "job.py")
    (folder / "loop").symlink_to(folder)
    program = runs.Program(folder / "job.py", None, [], "local")
    copy = program.copy_for_each_engine(tmp_path / "runs")["spark"]
    assert {path.name: path.is_symlink() for path in copy.iterdir()} == {"job.py": False, "link.py": False}
    with pytest.raises(runs.CannotVerify, match="exists already"):
        program.copy_for_each_engine(tmp_path / "runs")
    monkeypatch.setattr(runs, "MAX_BYTES", 1)
    with pytest.raises(runs.CannotVerify, match="a folder with only what it reads"):
        program.copy_for_each_engine(tmp_path / "more")
    assert not (tmp_path / "more").exists()


def test_a_dead_kernel_is_an_error_of_its_cell(tmp_path):
    cells = map(nbformat.v4.new_code_cell, ["print(1)", "import os; os._exit(1)", "print(2)"])
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), tmp_path / "job.ipynb")
    outcomes = runs.Program(tmp_path / "job.ipynb", None, [], "local").run("embedded", tmp_path, tmp_path)
    assert outcomes == [Outcome("1\n"), Outcome(error="The kernel died."), None]


def test_an_engine_is_never_compared_with_itself(tmp_path):
    (tmp_path / "job.py").write_text("from emberglass_engine import attach\nattach.activate('spark')")
    with pytest.raises(runs.CannotVerify, match="chooses its own engine"):
        runs.Program(tmp_path / "job.py", None, [], "local").run("embedded", tmp_path, tmp_path)


@pytest.mark.spark
def test_a_script_with_output_files_and_one_difference(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "job.py").write_text(SCRIPT)
    (folder / "words.txt").write_text("a b\nb c\n")
    ended = verify("--keep", tmp_path / "runs", folder / "job.py", "words.txt")
    rows = [line.split()[:5] for line in ended.stdout.splitlines() if " line " in line]
    assert ended.returncode == 1, ended.stderr
    assert [" ".join(row[:4]) for row in rows[4:]] == [
        "line 5 same same",
        "line 6 - same",
        "! line 7 differ",
        "line 8 - -",
        "line 9 not run",
    ]
    assert [
        len(list((tmp_path / "runs" / engine / "out").glob("part-*"))) for engine in ("embedded", "spark")
    ] == [2, 2]
    assert not (folder / "out").exists()


@pytest.mark.spark
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "lesson",
    [
        pytest.param(
            path, id=path.stem, marks=() if path.name.startswith(QUICK_LESSONS) else pytest.mark.slow
        )
        for path in sorted(SOLUTIONS.glob("*.ipynb"))
    ],
)
def test_a_lesson_gives_the_same_answers_on_real_spark(lesson, tmp_path, monkeypatch):
    for name, value in FRUGAL_JVM.items():
        monkeypatch.setenv(name, value)
    program = runs.Program(lesson, None, [], "local[2]")
    folders = program.copy_for_each_engine(tmp_path / "runs")
    ours, theirs = (program.run(engine, folders[engine], tmp_path) for engine in ("embedded", "spark"))
    verdicts = [compare(*cell) for cell in zip(program.cells, ours, theirs, strict=True)]
    assert not any(verdict.disagrees for verdict in verdicts), "\n".join(report.lines(verdicts))
    assert any(verdict.results == "same" for verdict in verdicts)
    printed = "".join(outcome.text for outcome in theirs if outcome)
    assert "✗" not in printed
    if lesson.name.startswith("12"):
        assert "This is Apache Spark." in printed
        assert re.search(r"fuel = 5\.0 \+ 3\.0 . hours \+ 0\.5 . tonnes", printed)

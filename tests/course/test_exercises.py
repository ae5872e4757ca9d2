"""Each check accepts the lesson's solution, and turns down wrong answers with the right feedback."""

import ast
import inspect
import tomllib
from functools import cache
from pathlib import Path

import pytest

from emberglass.course.exercises import all_exercises, exercises_of
from emberglass.course.lessons import lessons
from emberglass.course.source import make_notebook

WRONG = tomllib.loads(Path(__file__).with_name("wrong_answers.toml").read_text(encoding="utf-8"))
LESSON_OF = {name: lesson for lesson in lessons() for name in exercises_of(lesson)}


@cache
def definitions(lesson):
    """The imports and plain functions of the solved lesson, without its jobs."""
    kept = []
    for cell in make_notebook(lesson, solved=True).cells:
        if cell.cell_type == "code" and not cell.source.startswith("%%sql"):
            python = "\n".join(line for line in cell.source.splitlines() if not line.startswith("%"))
            for node in ast.parse(python).body:
                plain_function = isinstance(node, ast.FunctionDef) and not node.decorator_list
                if plain_function or isinstance(node, ast.Import | ast.ImportFrom):
                    kept.append(node)
    return compile(ast.Module(kept, []), lesson.name, "exec")


@pytest.fixture
def notebook(name, sc, tmp_path):
    """The variables that the exercise's cell would see."""
    from pyspark.sql import SparkSession

    sc.setCheckpointDir(str(tmp_path))
    namespace = {"__name__": "notebook", "sc": sc, "spark": SparkSession.builder.getOrCreate()}
    exec(definitions(LESSON_OF[name]), namespace)
    return namespace


def answer_with(body, name, notebook):
    exec(f"def {name}{inspect.signature(notebook[name])}: {body}", notebook)
    return notebook[name]


def test_every_exercise_has_a_wrong_answer():
    assert WRONG.keys() == LESSON_OF.keys()


@pytest.mark.parametrize("name", LESSON_OF)
def test_the_solution_passes_and_a_blank_is_not_attempted(name, notebook):
    assert all_exercises().grade(name, notebook[name]) == ("passed", "")
    assert all_exercises().grade(name, answer_with("return ...", name, notebook)) == ("not attempted", "")


@pytest.mark.parametrize(
    ("name", "body", "feedback"),
    [pytest.param(name, *case, id=f"{name}: {case[1]}") for name, cases in WRONG.items() for case in cases],
)
def test_a_wrong_answer_fails(name, body, feedback, notebook):
    verdict = all_exercises().grade(name, answer_with(body, name, notebook))
    assert verdict.status == "failed", verdict
    assert feedback in verdict.message
    assert "\nHint: " in verdict.message


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("count_first_letters", "return words.groupBy(lambda word: word[0]).mapValues(len)"),
        ("partition_sizes", "return rdd.mapPartitions(lambda part: [len(list(part))])"),
        ("average", "return values.mean()"),
        ("three_largest", "return values.top(3)"),
        ("count_blank", "return lines.filter(lambda line: not line.strip()).count()"),
        ("never_rated", "return titles.leftOuterJoin(ratings).values().filter(lambda v: not v[1]).keys()"),
        ("spread_out", "return lockers.partitionBy(4, lambda key: hash(str(key)))"),
        ("kilos_by_boat", "return catches.reduceByKeyLocally(lambda a, b: a + b)"),
    ],
)
def test_another_good_answer_passes(name, body, notebook):
    assert all_exercises().grade(name, answer_with(body, name, notebook)) == ("passed", "")

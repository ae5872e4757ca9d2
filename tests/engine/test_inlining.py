"""A function whose body is put into the loop must behave as if it had been called."""

import math
import random
from functools import partial
from operator import add

import pytest

from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.lineage.inlining import inline
from emberglass_engine.lineage.templates import TEMPLATES
from emberglass_engine.shuffle.aggregator import Combine
from emberglass_engine.worker.closures import Closures
from emberglass_engine.worker.diagnosis import diagnose

LEAVES = ["x", "x", "x", "default", "cell", "shared", "missing", "1", "-2.5", "'a {b} 0'", "None", "(1, 2)"]
FORMS = [
    *(f"({{}} {sign} {{}})" for sign in ["+", "-", "*", "/", "//", "%", "&", "<", ">=", "==", "!=", "in"]),
    *("({} not in {})", "({} is None)", "({} is not None)", "(-{})", "(not {})", "(not not {})"),
    *("({}, {})", "({},)", "[{}, {}]", "({})[0]", "({})[{}]", "({})[1:]", "({})[{}:{}]", "({})[::-1]"),
    *("len({})", "max({}, {})", "str({})", "cos({})", "math.sqrt({})", "({}).real", "({}).split()"),
    *("({}).split({})", "({} if {} else {})", "({} and {})", "({} < {} < {})", "eval('x', None)"),
]
RECORDS = [0, 3, -1.5, True, None, "a b", (2, "b"), [1, [2]], {0: 1}]


def expression(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(LEAVES)
    form = rng.choice(FORMS)
    return form.format(*(expression(rng, depth - 1) for _ in range(form.count("{}"))))


def function_of(body):
    names = {"shared": [4, 5], "cos": math.cos, "math": math, "__name__": "__main__"}
    return eval(compile(f"lambda cell:\\\n lambda x, default=2: {body}", "cell.py", "eval"), names)("c d")


def mapped(function, records):
    return list(Loop(records).then(TEMPLATES["map"], f=function))


def outcome(run):
    try:
        return repr(run())
    except Exception as error:
        failure = diagnose(error, Closures())
        return failure.exception, [frame for frame in failure.frames if frame.file == "cell.py"]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_expressions_give_the_same_values_errors_and_frames():
    rng, inlined = random.Random(0), 0
    for _ in range(600):
        function = function_of(body := expression(rng, 2))
        inlined += inline(function, 1) is not None
        for record in RECORDS:
            called = outcome(lambda: [function(record)])  # noqa: B023
            assert outcome(lambda: mapped(function, [record])) == called, (body, record)  # noqa: B023
    assert inlined > 300


@pytest.mark.parametrize(
    "body", ["(x, 1)", "x.lower().split()", "x[1] > default", "(x[0] + cell, len(x) % 2 == 0)", "cos(x)"]
)
def test_everyday_functions_are_inlined(body):
    assert inline(function_of(body), 1)


def test_a_variable_that_another_function_assigns_to_is_read_afresh():
    names = {}
    exec("seen = 0\ndef note(x):\n global seen\n seen = x\n return x\nread = lambda x: seen", names)
    cell = 0

    def note(x):
        nonlocal cell
        cell = x
        return x

    for write, read in ((names["note"], names["read"]), (note, lambda x: cell)):
        assert inline(read, 1)
        assert list(Loop([1, 2]).then(TEMPLATES["map"], f=write).then(TEMPLATES["map"], f=read)) == [1, 2]


def test_a_function_keeps_its_try_and_its_view_of_its_own_variables():
    def lenient(x):
        try:
            return int(x)
        except ValueError:
            return None

    assert mapped(lenient, ["1", "a"]) == [1, None]
    assert mapped(lambda record: sorted(locals()), [1]) == [["record"]]


def test_a_warning_names_the_users_line(sc, capsys):
    import numpy as np

    sc.parallelize([np.float64(1)], 1).map(lambda x: x / 0).collect()
    assert "test_inlining.py:" in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "make_pairs",
    [
        lambda rdd: rdd.map(lambda x: (x, 1)),
        lambda rdd: rdd.keyBy(lambda x: x).mapValues(lambda x: 1),
        lambda rdd: rdd.map(lambda x: (0, (x, 1))).values(),
    ],
)
def test_a_pair_that_was_never_made_is_still_named_in_an_error(sc, make_pairs):
    assert make_pairs(sc.parallelize("aba", 1)).reduceByKey(add).collect() == [("a", 2), ("b", 1)]
    with pytest.raises(Exception, match=r"unhashable(?s:.*)\(\['b'\], 1\)"):
        make_pairs(sc.parallelize(["a", ["b"]], 1)).reduceByKey(add).collect()


def test_add_fails_as_if_it_had_been_called():
    def failure(function):
        loop = Combine(None, function, function).add({}, Loop([("a", 1), ("a", None)]))
        return outcome(loop.run)

    assert inline(add, 2)
    assert failure(add) == failure(partial(add))
    assert "unsupported operand" in str(failure(add))


def test_a_pair_that_is_used_twice_is_one_object(sc):
    pairs = sc.range(3).map(lambda x: (x, [x])).filter(lambda pair: pair[0])
    assert pairs.map(lambda pair: (pair, pair)).map(lambda both: both[0] is both[1]).collect() == [True, True]
    assert pairs.keyBy(lambda pair: pair).map(lambda both: both[0] is both[1]).collect() == [True, True]

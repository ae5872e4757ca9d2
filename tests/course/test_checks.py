import doctest
import re
from operator import add
from pathlib import Path

import numpy
import pandas
import pytest

import emberglass
from emberglass import checks
from emberglass.checks import exercises

PAIRS = [("a", 1), ("b", 2), ("a", 3), ("a", 4)]


def totals(pairs):
    return pairs.reduceByKey(add)


def as_on_real_spark(run):
    """Take out of the record what Apache Spark does not report."""
    for stage in run.jobs[0].stages:
        stage.info = stage.info._replace(closure_bytes=None)
        for task in stage.tasks:
            if write := task.metrics.shuffle_write:
                metrics = task.metrics._replace(shuffle_write=write._replace(records=None))
                stage.tasks_by_id[task.id] = task._replace(metrics=metrics)
    return run


def test_a_wrong_answer_shows_what_went_in_and_came_out(sc):
    with pytest.raises(AssertionError) as failure:
        checks.expect_records(checks.run(totals, checks.rdd(PAIRS)), [("b", 2), ("a", 9)], hint="Try again.")
    assert str(failure.value).splitlines() == [
        "The answer is not the expected one.",
        "  Given    pairs = an RDD of [('a', 1), ('b', 2), ('a', 3), ('a', 4)] in 2 partitions",
        "  Expected [('a', 9), ('b', 2)]",
        "  Got      [('a', 8), ('b', 2)]",
        "Hint: Try again.",
    ]


def test_the_slips_of_any_exercise_get_a_hint_of_their_own(sc):
    lines = sc.parallelize(["other"])
    for answer, hint in [
        (lambda words: lines.map(str.upper), "never uses `words`"),
        (lambda words: words.map(lambda word: word.upper), "Put brackets after it: `upper()`"),
        (lambda words: (lambda: words)(), "Hint: Try again"),
    ]:
        with pytest.raises(AssertionError, match=re.escape(hint)):
            checks.expect_records(checks.run(answer, checks.rdd(["sea"])), ["SEA"], hint="Try again.")


def test_a_difference_beyond_the_quoted_records_is_pointed_out(sc):
    run = checks.run(lambda numbers: numbers, checks.rdd(range(100)))
    with pytest.raises(AssertionError, match="yours has 99 in place of 100"):
        checks.expect_records(run, [*range(99), 100])
    with pytest.raises(AssertionError, match="yours has 100 records in place of 101"):
        checks.expect_records(run, range(101))


def test_rounding_order_and_mixed_types_are_forgiven_but_repeats_are_not(sc):
    run = checks.run(lambda records: records, checks.rdd([None, ["x", 0.1 + 0.2], "y", 2.0, 2.0]))
    checks.expect_records(run, [2, "y", 2, ("x", 0.3), None])
    with pytest.raises(AssertionError):
        checks.expect_records(run, [2, "y", ("x", 0.3), None])


def test_large_whole_numbers_must_be_exact():
    with pytest.raises(AssertionError):
        checks.expect_value(checks.run(lambda: 10**15 + 1), 10**15)


def test_job_checks_take_plain_records_too(sc):
    with emberglass.recording() as jobs:
        totals(sc.parallelize(PAIRS, 2)).count()
    checks.expect_shuffles(jobs, 1)
    checks.expect_shuffled_records(jobs[0], under=4)
    checks.expect_nothing_collected(jobs)
    with pytest.raises(AssertionError, match="3 records crossed"):
        checks.expect_shuffled_records(jobs, under=3)


def test_a_limit_is_not_met_by_running_nothing():
    with pytest.raises(AssertionError, match="No Spark job ran"):
        checks.expect_shuffles(checks.run(lambda: 5), 1)


def test_what_the_engine_does_not_report_neither_passes_nor_fails(sc):
    run = as_on_real_spark(checks.run(totals, checks.rdd(PAIRS)))
    checks.expect_shuffles(run, 1)
    with pytest.raises(checks.CannotCheck, match="does not report"):
        checks.expect_shuffled_records(run, under=100)
    with pytest.raises(checks.CannotCheck, match="does not report"):
        checks.expect_broadcast(run)


def test_a_dataframes_stages_are_not_passed_off_as_sparks(sc, capsys):
    frame = checks.dataframe(PAIRS, "key string, value int")
    run = checks.run(lambda frame: frame.distinct().count(), frame)
    checks.expect_value(run, 4)
    for check in (checks.expect_jobs, checks.expect_shuffles):
        with pytest.raises(checks.CannotCheck):
            check(run, 0)
    with checks.predict(stages=0):
        frame.count()
    assert capsys.readouterr().out.startswith("? Stages that ran: unknown")


def test_a_blank_lets_a_notebook_go_on_but_earns_nothing_from_other_graders(capsys):
    homework = checks.Exercises()

    @homework.add
    def double(answer):
        checks.expect_value(checks.run(answer, 2), 4)

    def blank(x):
        return ...

    blank.__name__ = "double"
    homework.check(blank)
    assert capsys.readouterr().out.startswith("○ Not attempted.")
    with pytest.raises(AssertionError):
        double(blank)
    with pytest.raises(AssertionError, match="finish that one first"):
        double(lambda x: blank(x).count())
    with pytest.raises(AssertionError, match="should take 1 argument"):
        double(lambda: 4)
    with pytest.raises(ValueError, match="takes the function itself"):
        homework.check(4)
    assert homework.grade("double", lambda x: 1 / 0) == ("error", "ZeroDivisionError: division by zero")


def test_a_failure_says_when_the_card_is_of_another_input(sc):
    homework = checks.Exercises()

    @homework.add
    def size(answer):
        for records in ([1], [1, 2]):
            checks.expect_value(checks.run(answer, checks.rdd(records)), len(records))

    def feedback(answer):
        answer.__name__ = "size"
        with pytest.raises(AssertionError) as failure:
            homework.check(answer)
        return "".join(failure.value._render_traceback_())

    assert "This was a later one" in feedback(lambda rdd: rdd.sum())
    assert "later" not in feedback(lambda rdd: -rdd.sum())


def test_predictions_are_answered_by_the_run(sc, capsys):
    with checks.predict(stages=2, tasks=3, shuffled_records=...):
        totals(sc.parallelize(PAIRS, 2)).collect()
    assert capsys.readouterr().out.splitlines() == [
        "✓ Stages that ran: 2, as you predicted.",
        "✗ Tasks: 4. You predicted 3.",
        "○ Records that crossed a shuffle: 3. You made no prediction.",
    ]
    with pytest.raises(ValueError, match="Choose from jobs, stages"), checks.predict(stage=2):
        pass


def test_the_docstring_example_runs():
    assert doctest.testmod(exercises) == (0, 4)


def test_the_teaching_guide_lists_the_whole_api_and_its_example_works(sc):
    guide = (Path(__file__).parents[2] / "docs/teaching.md").read_text(encoding="utf-8")
    assert [name for name in checks.__all__ if f"`{name}" not in guide] == []
    namespace = {}
    exec(re.search(r"```python\n(# homework.py.*?)```", guide, re.DOTALL)[1], namespace)
    homework = namespace["homework"]
    assert homework.grade("totals", totals).status == "passed"
    assert homework.grade("totals", lambda pairs: pairs.groupByKey().mapValues(sum)).status == "failed"


@pytest.mark.parametrize(
    ("guess", "actual", "verdict"),
    [
        ([1, 2], numpy.array([1, 2]), "✓"),
        ([1, 3], numpy.array([1, 2]), "✗"),
        (0.3, 0.1 + 0.2, "✓"),
        (1, pandas.DataFrame({"a": [1, 1]}), "✗"),
    ],
)
def test_a_guess_is_judged_as_an_answer_is(guess, actual, verdict, capsys):
    checks.reveal(guess, actual)
    assert capsys.readouterr().out.startswith(verdict)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ({(1, 0.1 + 0.2)}, {(1, 0.3)}, {(1, 0.4)}),
        (pandas.DataFrame({"a": [1]}), pandas.DataFrame({"a": [1]}), pandas.DataFrame({"b": [1]})),
    ],
)
def test_sets_and_pandas_tables_are_compared_by_what_they_hold(answer, right, wrong):
    run = checks.run(lambda: answer)
    checks.expect_value(run, right)
    with pytest.raises(checks.CheckFailed):
        checks.expect_value(run, wrong)


def test_rounding_that_changes_the_order_of_records_is_no_mistake(sc):
    run = checks.run(lambda: sc.parallelize([(1e12 + 0.001, "a"), (1e12, "b")]))
    checks.expect_records(run, [(1e12, "a"), (1e12 + 0.001, "b")])
    with pytest.raises(checks.CheckFailed):
        checks.expect_records(run, [(1e12, "a"), (1e12, "a")])


def test_an_unfinished_or_fetched_dataframe_gets_a_hint_of_its_own(sc):
    frame = checks.dataframe([(1,)], "a int")
    with pytest.raises(checks.CheckFailed, match="Follow `groupBy` with `agg"):
        checks.expect_kind(checks.run(lambda: frame.groupBy("a")), "DataFrame")
    with pytest.raises(checks.CheckFailed, match="returned a pandas DataFrame"):
        checks.expect_kind(checks.run(lambda: frame.toPandas()), "DataFrame")
    with pytest.raises(ValueError, match="no kind 'rdd'"):
        checks.expect_kind(checks.run(lambda: frame), "rdd")

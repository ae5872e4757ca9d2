"""What a beginner reads when something goes wrong, and when a task prints."""

import threading
import traceback
import warnings
from operator import add

import pytest
from pyspark.errors import PySparkException, PythonException


def shown(action, kind=PythonException):
    """The error as a script would print it."""
    with pytest.raises(kind) as raised:
        action()
    text = "".join(traceback.format_exception(raised.value))
    assert len(text.splitlines()) <= 25
    assert "emberglass_engine/" not in text
    return text


def test_a_failing_task_names_line_record_operation_partition_and_stage(sc):
    def invert(x):
        x = x - 7
        return 1 / x

    text = shown(sc.range(10).filter(bool).map(invert).map(str).collect)
    for expected in ("ZeroDivisionError", "return 1 / x", "The record: 7", "map() on partition 1 of stage"):
        assert expected in text


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (lambda words: words.map(int).count(), ["map()", "The record: 'one'", "words.map(int)"]),
        (
            lambda words: words.reduceByKey(add).count(),
            ["reduceByKey()", "'one'", "needs (key, value) pairs"],
        ),
        (lambda words: words.map(len).groupByKey().count(), ["groupByKey()", "needs (key, value) pairs"]),
        (lambda words: words.map(len).mapValues(str).count(), ["mapValues()", "needs (key, value) pairs"]),
        (lambda words: words.map(len).sortByKey().count(), ["sortByKey()", "needs (key, value) pairs"]),
        (
            lambda words: words.map(len).sortByKey(True, 1).count(),
            ["sortByKey()", "needs (key, value) pairs"],
        ),
        (lambda words: words.map(len).partitionBy(2).count(), ["partitionBy()", "needs (key, value) pairs"]),
        (lambda words: words.map(len).countByKey(), ["countByKey()", "needs (key, value) pairs"]),
        (lambda words: words.map(len).collectAsMap(), ["collectAsMap()", "needs (key, value) pairs"]),
        (lambda words: words.map(len).lookup(3), ["lookup()", "needs (key, value) pairs"]),
        (lambda words: words.map(len).join(words.keyBy(len)).count(), ["join()", "pairs"]),
        (lambda words: words.keyBy(list).reduceByKey(add).count(), ["['o', 'n', 'e']", "Use a tuple"]),
        (lambda words: words.keyBy(list).partitionBy(2).count(), ["partitionBy()", "Use a tuple"]),
        (lambda words: words.map(list).distinct().count(), ["distinct()", "Use a tuple"]),
        (lambda words: words.map(list).countByValue(), ["countByValue()", "Use a tuple"]),
        (lambda words: words.keyBy(len).map(lambda k, v: v).count(), ["called with one argument", "pair[0]"]),
        (lambda words: words.reduce(lambda a: a), ["reduce()", "called with two arguments"]),
        (lambda words: words.keyBy(len).reduceByKey(lambda a: a).count(), ["called with two arguments"]),
        (lambda words: words.map(len).reduce(sum), ["lambda a, b: a + b"]),
        (lambda words: words.map(lambda w: (0, 1)).reduceByKey(sum).count(), ["lambda a, b: a + b"]),
        (lambda words: words.mapPartitionsWithIndex(lambda it: it).count(), ["the partition's index"]),
        (lambda words: words.filter(True).count(), ["takes a function, and was given True"]),
        (lambda words: words.flatMap(len).count(), ["flatMap()", "must return a list"]),
        (lambda words: words.mapPartitions(lambda it: None).count(), ["must return a list"]),
        (lambda words: words.groupBy(len).mapValues(lambda group: group[0]).count(), ["mapValues(list)"]),
        (lambda words: words.map(lambda w: (c for c in w)).collect(), ["Turn generators into lists"]),
        (lambda words: words.map(lambda w: next(iter(""))).count(), ["StopIteration", "The record: 'one'"]),
        (
            lambda words: words.mapPartitions(lambda it: [next(iter(""))]).coalesce(1).count(),
            ["StopIteration"],
        ),
        (lambda words: words.map(lambda w: __import__("nowhere")).count(), ["sc.addPyFile()"]),
        (lambda words: words.map(lambda w: exit(3)).count(), ["SystemExit: 3"]),
    ],
)
def test_common_mistakes_are_explained(sc, program, expected):
    words = sc.parallelize(["one", "two", "three"], 1).union(sc.parallelize([], 1))
    text = shown(lambda: program(words), PySparkException)
    assert [part for part in expected if part not in text] == []


def test_the_step_at_fault_is_named_and_not_the_one_that_pulled_from_it(sc):
    def parse(lines):
        for line in lines:
            yield int(line)

    def pass_on(records):
        yield from records

    text = shown(sc.parallelize(["x"], 1).mapPartitions(parse).map(abs).mapPartitions(pass_on).count)
    assert "mapPartitions() on" in text
    assert "yield int(line)" in text
    assert "yield from" not in text
    assert "map() on" in shown(sc.parallelize(["x"], 1).map(int).mapPartitions(pass_on).count)


def test_a_huge_message_record_or_stack_stays_short(sc):
    def dive(x):
        return dive(x)

    def complain(x):
        raise ValueError("line\n" * 1000)

    big = sc.parallelize(["x" * 1_000_000], 1)
    assert "RecursionError" in shown(big.map(dive).count)
    assert len(shown(big.map(complain).count)) < 2500


def test_what_cannot_be_sent_to_a_worker_is_named(sc):
    other, lock = sc.range(2), threading.Lock()

    def helper():
        return lock

    class Model:
        def __init__(self):
            self.context = sc

        def predict(self, x):
            return x

    for function, expected in [
        (lambda x: other.count(), ["`other`", "An RDD can be used only on the driver"]),
        (lambda x: sc.range(x), ["`sc`", "SparkContext can be used only on the driver"]),
        (lambda x: helper(), ["`lock`", "cannot be pickled"]),
        (Model().predict, ["only on the driver"]),
    ]:
        text = shown(sc.range(2).map(function).count, PySparkException)
        assert [part for part in [*expected, "map()"] if part not in text] == []


def test_paths_that_cannot_work(sc, tmp_path):
    (tmp_path / "words.txt").touch()
    assert "words.txt" in shown(sc.textFile(str(tmp_path / "word.txt")).count, PySparkException)
    assert "already exists" in shown(lambda: sc.range(1).saveAsTextFile(str(tmp_path)), PySparkException)
    assert "only local files" in shown(sc.textFile("hdfs:///words.txt").count, PySparkException)


def test_a_stopped_context(new_context):
    old = new_context()
    rdd = old.range(2)
    new_context()
    assert "Make the RDD again" in shown(rdd.count, PySparkException)
    assert "was stopped" in shown(lambda: old.parallelize([1]), PySparkException)


def test_prints_and_warnings_come_back_labelled_by_partition(sc, capsys):
    def talk(x):
        print("saw", x, end="")
        warnings.warn("careful", stacklevel=1)

    for _ in range(2):
        sc.range(2).foreach(talk)
        lines = capsys.readouterr().err.splitlines()
        for partition in (0, 1):
            own = "".join(line for line in lines if line.startswith(f"[partition {partition}] "))
            assert f"saw {partition}" in own
            assert "UserWarning: careful" in own


def test_printing_is_capped(sc, capsys):
    sc.range(30_000, numSlices=3).foreach(print)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 201
    assert "29,800 more lines" in lines[-1]


def test_a_partition_function_may_be_a_lambda(sc):
    pairs = sc.parallelize([(100, 1), (200, 2)])
    assert pairs.partitionBy(3, lambda k: k // 100).mapValues(str).glom().collect() == [
        [],
        [(100, "1")],
        [(200, "2")],
    ]


def test_asking_for_an_event_log_is_answered(new_context, capsys):
    new_context("local[1]", {"spark.eventLog.enabled": "true"})
    assert "Only real Spark writes an event log" in capsys.readouterr().err

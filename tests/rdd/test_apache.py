"""Apache's own examples, tests and signatures, taken from the installed PySpark."""

import json
import subprocess
import sys

import pytest

from support import apache_suite

pytestmark = pytest.mark.spark

REFUSED = "needs real Apache Spark"
# Each that does not pass, with the words that its failure must hold.
DOCSTRINGS = {
    **dict.fromkeys(
        [
            *(f"RDD.saveAs{api}Hadoop{kind}" for api in ("", "NewAPI") for kind in ("File", "Dataset")),
            *(f"SparkContext.{api}{kind}" for api in ("hadoop", "newAPIHadoop") for kind in ("File", "RDD")),
            "RDD.saveAsSequenceFile",
            "SparkContext.sequenceFile",
            "RDDBarrier.mapPartitions",
            "RDDBarrier.mapPartitionsWithIndex",
            "BarrierTaskContext",
            "BarrierTaskContext.getTaskInfos",
        ],
        REFUSED,
    ),
    "SparkContext.uiWebUrl": "Got nothing",
    "SparkContext.getSystemProperty": "SPARK_SUBMIT",  # a property of the JVM's
    # These two want the name Py4JJavaError. Ours are subclasses, named as Spark's are in a SparkSession.
    "RDD.persist": "java_errors.UnsupportedOperationException: Cannot change storage level",
    "Accumulator": "java_errors.PythonException: PySparkRuntimeError: [VALUE_NOT_ACCESSIBLE]",
}
TESTS = {
    "test_multiple_python_java_RDD_conversions": "_to_java_object_rdd",
    "test_null_in_rdd": "_jvm",
    "test_take_on_jrdd": "_jrdd",
    "test_take_on_jrdd_with_large_rows_should_not_cause_deadlock": "_jrdd",
    "test_resourceprofile": REFUSED,
    "test_external_group_by_key": "ExternalListOfList",
    "test_multithread_broadcast_pickle": "_pickled_broadcast_vars",
    "test_zip_with_different_serializers": "_reserialize",
    "test_stopiteration_in_user_code": "your function raised StopIteration",
}


def outcome_of(part):
    done = subprocess.run([sys.executable, apache_suite.__file__, part], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def check(outcomes, expected_failures, passes):
    failures = {name: report for name, report in outcomes.items() if report != "passed"}
    unexpected = {name: report for name, report in failures.items() if name not in expected_failures}
    assert not unexpected
    for name, words in expected_failures.items():
        assert words in outcomes[name]
    assert len(outcomes) - len(failures) == passes


def test_docstring_examples():
    check(outcome_of("docstrings"), DOCSTRINGS, passes=131)


@pytest.mark.slow  # several of them sleep, and one times a job
def test_unit_tests():
    outcomes = {name.rpartition(".")[2]: report for name, report in outcome_of("tests").items()}
    check(outcomes, TESTS, passes=54)


def test_every_public_member_has_sparks_signature():
    ours, theirs = outcome_of("surface"), outcome_of("real-surface")
    assert len(theirs) > 200
    # For a serializer or a profiler class we have None, where Spark has a default object.
    ours["SparkContext"] = [
        a[: len(b)] for a, b in zip(ours["SparkContext"], theirs["SparkContext"], strict=True)
    ]
    assert {name: ours.get(name, "missing") for name in theirs} == theirs

import doctest
import inspect
import subprocess
import sys
import threading

import pyspark
import pytest
from py4j.protocol import Py4JJavaError
from pyspark import errors

from emberglass_engine.history import history

OUR_CLASSES = [
    pyspark.RDD,
    pyspark.SparkContext,
    pyspark.Broadcast,
    pyspark.SparkFiles,
    pyspark.StatusTracker,
]
MEMBERS = {
    f"{owner.__name__}.{name}": member
    for owner in OUR_CLASSES
    for name, member in inspect.getmembers(owner)
    if not name.startswith("_") and (callable(member) or isinstance(member, property))
}


def test_every_public_member_has_a_docstring():
    assert len(MEMBERS) > 150
    assert [name for name, member in MEMBERS.items() if not member.__doc__] == []


@pytest.mark.parametrize(
    "name", [name for name, member in MEMBERS.items() if ">>>" in (member.__doc__ or "")]
)
def test_our_examples_run(sc, name):
    examples = doctest.DocTestParser().get_doctest(MEMBERS[name].__doc__, {"sc": sc}, name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


def test_rdd_work_imports_nothing_heavy_and_starts_no_server(tmp_path):
    program = """
import sys, psutil
from emberglass_engine import attach
attach.activate()
import findspark
findspark.init()
from pyspark import *
from pyspark.sql import Row, SparkSession
spark = SparkSession.builder.master("local[2]").getOrCreate()
sc = spark.sparkContext
def loaded(*packages):
    import sys
    return [name for name in packages if name in sys.modules]
heavy = ("pandas", "pyarrow", "grpc", "pysail", "matplotlib", "ipywidgets")
counts = sc.parallelize(["a b", "b c"]).flatMap(str.split).map(lambda w: (w, 1)).reduceByKey(max)
counts.saveAsTextFile("text")
counts.partitionBy(2).cache().join(counts).sortByKey().saveAsPickleFile("pickles")
sc.textFile("text").countApproxDistinct(), sc.pickleFile("pickles").coalesce(1).count()
print(sc.range(8, numSlices=8).flatMap(lambda _: loaded("pyspark", *heavy)).collect())
print(counts.map(lambda pair: Row(n=pair[1])).map(lambda row: row.n).stats().count())
print(loaded(*heavy), sc.range(8, numSlices=8).flatMap(lambda _: loaded(*heavy)).collect())
print(getattr(sc, "_sql_server", None), len(psutil.Process().children()))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    # The three children are the two workers and the janitor.
    assert done.stdout.splitlines() == ["[]", "3", "[] []", "None 3"], done.stderr


@pytest.mark.parametrize("caught_as", [Py4JJavaError, errors.PythonException, errors.PySparkException])
def test_a_tasks_error_is_caught_by_the_old_name_and_the_new(sc, caught_as):
    with pytest.raises(caught_as, match="ZeroDivisionError") as caught:
        sc.parallelize([0]).map(lambda x: 1 / x).collect()
    assert "ZeroDivisionError" in caught.value.java_exception.getMessage()


@pytest.mark.parametrize(
    "attempt",
    [
        lambda sc: sc.sequenceFile("pairs"),
        lambda sc: sc.hadoopFile("pairs", "Format", "Key", "Value"),
        lambda sc: sc.range(1).saveAsSequenceFile("pairs"),
        lambda sc: sc.range(1).saveAsTextFile("out", "org.apache.hadoop.io.compress.Lz4Codec"),
        lambda sc: sc.range(1).barrier(),
        lambda sc: sc.range(1).withResources(None),
        lambda sc: sc._jsc.hadoopConfiguration(),
    ],
)
def test_a_refusal_is_one_line_that_points_to_real_spark(sc, attempt):
    with pytest.raises(errors.PySparkException, match=r"\A[^\n]* needs real Apache Spark[^\n]*\Z"):
        attempt(sc)


def test_profiles_name_the_users_function(new_context, tmp_path, capsys):
    def weigh_anchor(x):
        return x

    sc = new_context(conf={"spark.python.profile": "true"})
    rdd = sc.range(5).map(weigh_anchor)
    rdd.collect()
    sc.show_profiles()
    sc.dump_profiles(str(tmp_path))
    assert "weigh_anchor" in capsys.readouterr().out
    assert [file.name for file in tmp_path.iterdir()] == [f"rdd_{rdd.id()}.pstats"]


def test_the_shell_module_has_the_running_context(sc):
    from pyspark import shell

    assert shell.sc is shell.spark.sparkContext is sc


@pytest.mark.parametrize(
    ("record", "kind", "needs"),
    [(7, TypeError, "pairs"), ((1, 2, 3), ValueError, "pairs"), (([1], 2), TypeError, "such as tuples")],
)
def test_collectAsMap_names_the_record_that_does_not_fit(sc, record, kind, needs):
    with pytest.raises(kind) as caught:
        sc.parallelize([("a", 1), record, ("b", 2)]).collectAsMap()
    assert str(caught.value).endswith(f"{needs}.\n  The record: {record}")


def test_a_destroyed_broadcast_cannot_be_used(sc):
    shared = sc.broadcast(1)
    shared.destroy()
    with pytest.raises(errors.PySparkException, match="destroyed"):
        sc.range(2).map(lambda _: shared.value).collect()


def test_a_checkpoint_that_comes_too_late_says_so(new_context, tmp_path, capsys):
    sc = new_context()
    sc.setCheckpointDir(str(tmp_path))
    rdd = sc.range(4).cache()
    rdd.count()
    rdd.checkpoint()
    assert "will never save it" in capsys.readouterr().err


def test_toDebugString_has_the_students_operations(sc):
    counts = sc.parallelize("abca", 2).map(lambda c: (c, 1)).reduceByKey(max, 3).setName("counts")
    lines = [line.partition(" at test_api.py:")[0] for line in counts.toDebugString().decode().splitlines()]
    assert ["".join(c for c in line if c not in "0123456789") for line in lines] == [
        "() counts PythonRDD[] at reduceByKey",
        " |  ShuffledRDD[] at reduceByKey",
        " +-() PythonRDD[] at map",
        "    |  ParallelCollectionRDD[] at parallelize",
    ]


@pytest.mark.parametrize("prefetch", [False, True])
def test_toLocalIterator_is_at_most_one_partition_ahead(sc, prefetch):
    ended = threading.Semaphore(0)

    def note(job):
        ended.release()

    history.job_ended.subscribe(note)
    try:
        with history.recording() as jobs:
            records = sc.range(6, numSlices=3).toLocalIterator(prefetch)
            assert next(records) == 0
            assert all(ended.acquire(timeout=60) for _ in range(1 + prefetch))
            assert len(jobs) == 1 + prefetch
            assert list(records) == [1, 2, 3, 4, 5]
    finally:
        history.job_ended.unsubscribe(note)
    assert [(job.action, job.site.file) for job in jobs] == [("toLocalIterator", __file__)] * 3


def test_a_prefetched_partitions_error_comes_when_it_is_reached(sc):
    records = sc.parallelize([1, 0], 2).map(lambda x: 1 // x).toLocalIterator(True)
    assert next(records) == 1
    with pytest.raises(errors.PythonException, match="ZeroDivisionError"):
        next(records)

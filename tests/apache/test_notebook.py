"""A real kernel on real Spark. One kernel, and so one JVM, serves all the tests of a PySpark version."""

import ipaddress
import os
import re
from pathlib import Path

import psutil
import pytest

from support.kernel import running_kernel
from support.real_spark import environment_for, wait_until

pytestmark = pytest.mark.spark

PRELUDE = """
import emberglass, os, time
from operator import add
from emberglass_engine.history import history
from emberglass_engine.sql.query_history import query_history

def steps(job):
    return [[(s.operation, s.variable) for s in stage.info.steps if not s.internal] for stage in job.stages]
"""


@pytest.fixture(scope="module", params=["4.2", "3.5"])
def kernel(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SPARK_LOCAL_IP", raising=False)
        with running_kernel(tmp_path_factory.mktemp("notebook"), **environment_for(request.param)) as kernel:
            # Under pytest a kernel does not pass on what its children write.
            kernel.run("import os\nos.dup2(os.open('stderr.txt', os.O_WRONLY | os.O_CREAT), 2)")
            kernel.run(
                "%spark start --engine spark --master local[2,2] --conf spark.sql.shuffle.partitions=2"
            )
            kernel.run(PRELUDE)
            assert kernel.evaluate("sc.version").startswith(request.param)
            yield kernel
            children = psutil.Process(kernel.evaluate("os.getpid()")).children(recursive=True)
            process = kernel.manager.provisioner.process
            kernel.client.shutdown()
            assert process.wait(100) == 0
            wait_until(lambda: not any(map(is_alive, children)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_start_up_lines_are_left_out_and_warnings_are_not(kernel):
    log = Path(kernel.evaluate("os.getcwd()"), "stderr.txt")
    kernel.run("sc._jvm.org.slf4j.LoggerFactory.getLogger('Keeper').warn('the lamp is out')")
    wait_until(lambda: "WARN Keeper: the lamp is out" in log.read_text())
    assert not re.search("incubator|log4j|log level|setLogLevel|NativeCodeLoader", log.read_text())


def test_a_card_in_the_students_words(kernel):
    ran = kernel.run(
        "words = sc.parallelize(['a b', 'b c'], 2).flatMap(str.split)\n"
        "counts = words.map(lambda word: (word, 1)).reduceByKey(add)\n"
        "answer = sorted(counts.collect())\n"
        "job = emberglass.last_job()\n"
        "print(answer, job.status, sum(task.status == 'succeeded' for task in job.tasks))"
    )
    assert "[('a', 1), ('b', 2), ('c', 1)] succeeded 4" in ran.text
    assert ([card["title"] for card in ran.cards], ran.error) == (["collect()"], "")
    assert kernel.evaluate("steps(job)") == [
        [("parallelize", None), ("flatMap", "words"), ("map", None)],
        [("reduceByKey", "counts")],
    ]
    assert kernel.evaluate("[step.site.line for step in job.steps.values()], job.site.line") == (
        [1, 1, 2, 2],
        3,
    )
    assert kernel.evaluate("job.shuffles, job.shuffled_records, job.cpu_seconds, job.cores") == (
        1,
        None,
        None,
        2,
    )


def test_cache_time_and_the_side_panel(kernel):
    kernel.run(
        "kept = sc.parallelize(range(8), 2).map(lambda n: (n % 2, n)).groupByKey().cache()\nkept.count()"
    )
    assert kernel.evaluate("emberglass.last_job().cache_misses") == 2
    timed = kernel.run("%%time\nkept.count()")
    assert "Cache hits: 2 of 2 partitions" in timed.text
    assert "Worker CPU time: unknown" in timed.text
    assert kernel.evaluate("emberglass.last_job().stages[0].skip_reason") == "cached"
    kernel.wait_until(lambda: kernel.broadcasts and kernel.broadcasts[-1]["cached"])
    assert [(rdd["name"], rdd["held"]) for rdd in kernel.broadcasts[-1]["cached"]] == [("kept", 2)]
    kernel.run("from emberglass_engine.api import inspection\ninspection.unpersist(kept.id())")
    assert kernel.evaluate("emberglass.cached(), kept.getStorageLevel().useMemory") == ([], False)


def test_glom_and_dag_leave_no_trace(kernel):
    kernel.run(
        "seen, factor = sc.accumulator(0), 1\n"
        "def counted(n):\n    seen.add(1)\n    return n % 2, n\n"
        "sums = sc.parallelize(range(6), 2).map(counted).cache().reduceByKey(add)\n"
        "scaled = sums.values().map(lambda n: n * factor)"
    )
    assert "(1, 9)" in str(kernel.evaluate("repr(emberglass.glom(sums))"))
    assert len(kernel.run("%dag scaled").cards) == 1
    assert kernel.evaluate("seen.value, emberglass.cached()") == (0, [])
    assert kernel.evaluate("factor = 10\nscaled.collect(), seen.value") == ([60, 90], 6)
    job = "job = emberglass.last_job()\n"
    assert kernel.evaluate(job + "job.shuffles, job.cache_hits, job.cache_misses") == (1, 0, 2)


def test_a_checkpoint_cuts_the_lineage(kernel):
    kernel.run("sc.setCheckpointDir('saved')\ntexts = sc.range(2, numSlices=1).map(abs).map(str)")
    kernel.run("texts.checkpoint()\ntexts.collect()\ntexts.count()")
    assert kernel.evaluate("steps(emberglass.last_job())") == [[("map", "texts"), ("count", None)]]


def test_a_failed_task_is_retried_and_told_briefly(kernel):
    ran = kernel.attempt(
        "numbers = sc.parallelize([1, 0], 2)\nshares = numbers.map(lambda n: 1 / n)\nshares.sum()"
    )
    lines = ran.error.splitlines()
    assert len(lines) == 5, ran.error
    assert lines[1] == "PythonException: ZeroDivisionError: division by zero"
    assert lines[2].startswith("map() on partition 1 of stage")
    assert lines[2].endswith("failed, 2 times.")
    assert lines[4].strip() == "shares = numbers.map(lambda n: 1 / n)"
    assert kernel.evaluate("emberglass.last_job().status") == "failed"


def test_short_errors_keep_their_classes(kernel):
    kernel.run("from py4j.protocol import Py4JJavaError\nfrom pyspark.errors import PythonException")
    caught = "try:\n    {}\nexcept Exception as caught:\n    error = caught\n"
    kernel.run(caught.format("sc.parallelize([1], 1).reduceByKey(add).collect()"))
    assert kernel.evaluate("isinstance(error, PythonException), '(key, value) pairs' in str(error)") == (
        True,
        True,
    )
    kernel.run(caught.format("sc.textFile('missing.txt').count()"))
    assert kernel.evaluate("isinstance(error, Py4JJavaError), str(error)[:25]") == (
        True,
        "Input path does not exist",
    )
    assert kernel.evaluate("'\\tat ' in error.spark_message")
    nested = kernel.attempt("inner = sc.range(2)\nsc.range(2).map(lambda n: inner.count()).collect()")
    assert "uses `inner`" in nested.error
    assert len(nested.error.splitlines()) == 3


# py4j logs this line just before it writes its request, which Java sometimes does not wait for.
HANG_UP = """
import logging, socket, sys
def hang_up(record):
    if record.msg.startswith("Send shutdown request"):
        logger.removeFilter(hang_up)
        logger.setLevel(logging.NOTSET)
        frame = sys._getframe()
        while frame.f_code.co_name != "shutdown_socket":
            frame = frame.f_back
        frame.f_locals["self"].socket.shutdown(socket.SHUT_WR)
    return record.levelno > logging.INFO
logger = logging.getLogger("py4j.clientserver")
logger.setLevel(logging.INFO)
logger.addFilter(hang_up)
"""
CLEAN_UP_FAILS = """
from py4j.protocol import Py4JNetworkError
from pyspark.traceback_utils import SCCallSiteSync as Sync
def fail_once(self, kind, *rest, leave=Sync.__exit__):
    leave(self, kind, *rest)
    if kind:
        Sync.__exit__ = leave
        raise Py4JNetworkError("Answer from Java side is empty")
Sync.__exit__ = fail_once
"""


@pytest.mark.parametrize("before", ["", HANG_UP, CLEAN_UP_FAILS], ids=["plain", "hang-up", "clean-up fails"])
def test_an_interrupt_cancels_the_job(kernel, before):
    folder = kernel.evaluate("os.getcwd()")
    kernel.run(f"{before}\nif os.path.exists('began'): os.remove('began')")
    ran = kernel.start(
        "sc.parallelize([1], 1).foreach(lambda n: (open('began', 'w').close(), time.sleep(600)))"
    )
    wait_until(lambda: os.path.exists(f"{folder}/began"))
    kernel.manager.interrupt_kernel()
    assert kernel.finish(ran).reply["ename"] == "KeyboardInterrupt"
    assert "py4j" not in ran.error
    assert kernel.evaluate("emberglass.last_job().status, sc.range(3, numSlices=1).sum()") == ("cancelled", 3)


def test_spark_does_not_wait_for_a_stuck_view(kernel):
    """The view is stuck from the job's start until Spark's own tracker says that the job is over."""
    assert kernel.evaluate(
        "import threading\n"
        "released, tracker = threading.Event(), sc.statusTracker()\n"
        "def stuck(job):\n    released.wait()\n"
        "def run():\n    sc.setJobGroup('stuck', '')\n    sc.range(4, numSlices=2).count()\n"
        "history.job_started.subscribe(stuck)\n"
        "(thread := threading.Thread(target=run)).start()\n"
        "while [tracker.getJobInfo(n).status for n in tracker.getJobIdsForGroup('stuck')] != ['SUCCEEDED']:\n"
        "    time.sleep(0.05)\n"
        "behind = emberglass.last_job().status\n"
        "released.set(), thread.join(), history.job_started.unsubscribe(stuck)\n"
        "behind, emberglass.last_job().status, emberglass.last_job().group"
    ) == ("running", "succeeded", "stuck")


def test_a_query_has_its_plans_and_rows(kernel):
    ran = kernel.run(
        "numbers = spark.range(0, 100, 1, 2).selectExpr('id', 'id % 3 AS k')\n"
        "rows = numbers.filter('id >= 10').groupBy('k').count().collect()\n"
        "query = list(query_history.queries.values())[-1]"
    )
    assert ran.cards
    assert kernel.evaluate("query.complete, query.start.action, query.start.site.line") == (
        True,
        "collect",
        2,
    )
    assert kernel.evaluate("emberglass.last_job().call == query.start.call")
    kernel.run(
        "def names(node):\n    return [node.name, *(n for inner in node.inputs for n in names(inner))]"
    )
    assert kernel.evaluate("names(query.plans.analysed)") == ["Aggregate", "Filter", "Project", "Range"]
    assert kernel.evaluate("names(query.plans.optimised)") == ["Aggregate", "Project", "Filter", "Range"]
    kernel.run("operators = query.plans.physical")
    assert kernel.evaluate("[tuple(o.exchange) for o in operators if o.exchange]") == [("hash", 2, ("k",))]
    assert kernel.evaluate("[r.rows for r in query.runs if operators[r.operator].name == 'Filter']") == [
        40,
        50,
    ]
    assert kernel.evaluate("[stage.parents for stage in query.plans.stages]") == [(), (0,)]
    unknown = kernel.attempt("numbers.select('nope')").error.splitlines()
    assert len(unknown) == 2
    assert unknown[1].startswith("AnalysisException: [UNRESOLVED_COLUMN")


def test_everything_listens_on_loopback(kernel):
    process = psutil.Process(kernel.evaluate("os.getpid()"))
    sockets = [
        each for child in (process, *process.children(recursive=True)) for each in child.net_connections()
    ]
    addresses = {ipaddress.ip_address(each.laddr.ip) for each in sockets if each.status == "LISTEN"}
    assert kernel.evaluate("sc.uiWebUrl").startswith("http://127.0.0.1:")
    assert addresses
    assert all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)


def test_a_new_context_replaces_the_old(kernel):
    kernel.run("from pyspark import SparkConf, SparkContext\nold = sc.range(2)")
    ran = kernel.run(
        "sc = SparkContext('local[1]', 'second', conf=SparkConf().set('spark.ui.enabled', 'false'))"
    )
    assert "stopped the SparkContext that was running (local[2,2])" in ran.text
    assert kernel.evaluate("sc.range(4).sum(), len(emberglass.jobs()), emberglass.last_job().cores") == (
        6,
        1,
        1,
    )
    assert kernel.evaluate("sc.getConf().get('spark.sql.shuffle.partitions')") == "2"
    assert "has been stopped" in kernel.attempt("old.count()").error
    assert "Restart Python" in kernel.attempt("%spark start --engine embedded").error

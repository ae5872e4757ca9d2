"""Compare RDD programs with what real Spark answered, without needing Java.

Cases files are `tests/rdd/*_cases.py`, in the form that `support.frames` describes. A program finds a
`local[2]` context as `sc`, and `at(name)` gives a path in its own folder. Its answer is stricter than a
DataFrame's: the repr of its value, what it printed, and for each job the tasks that each stage ran.

To record again (all cases files, or those named; `--new` for only the new and changed programs):

    python tests/support/programs.py [--new] [FILE ...]
"""

import ast
import builtins
import json
import os
import pickle
import subprocess
import sys
import tempfile
from itertools import count, takewhile
from pathlib import Path
from types import SimpleNamespace

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from support import frames

PRELUDE = """
from operator import add
from pyspark import SparkConf, SparkContext, StorageLevel
def at(name): return str(here / name)
def parts(rdd): return rdd.glom().collect()
"""
APP_NAME = "programs"


def usual_context():
    """A program may have stopped it, or left another in its place."""
    from pyspark import SparkContext

    active = SparkContext._active_spark_context
    if active and active.appName == APP_NAME:
        return active
    if active:
        active.stop()
    return SparkContext("local[2]", APP_NAME)


def jobs_from(sc, first):
    """For each job, "done/all" for the tasks of each stage. Spark numbers sibling stages in no set order."""
    if hasattr(sc, "_jsc"):
        sc._jsc.sc().listenerBus().waitUntilEmpty()
    tracker = sc.statusTracker()
    jobs = takewhile(bool, map(tracker.getJobInfo, count(first)))
    stages = (map(tracker.getStageInfo, job.stageIds) for job in jobs)
    return [" ".join(sorted(f"{each.numCompletedTasks}/{each.numTasks}" for each in job)) for job in stages]


def run(code):
    """The answer to a program, on whichever engine this process has."""
    from pyspark import SparkContext

    tree = ast.parse(code)
    tree.body[-1] = ast.parse(f"repr(({ast.unparse(tree.body[-1])})).replace(str(here), 'HERE')").body[0]
    answer = frames.run(SimpleNamespace(sparkContext=usual_context()), PRELUDE + ast.unparse(tree))
    if sc := SparkContext._active_spark_context:
        seen = vars(sc).setdefault("_jobs_seen", [])
        seen += (jobs := jobs_from(sc, len(seen)))
        # How far a failing job got is a matter of timing.
        if "error" not in answer:
            answer["jobs"] = jobs
    return answer


def differs(ours, theirs):
    """Where Spark failed we must fail too, in our own words, with an error that the same `except` catches."""
    if "error" in ours and "error" in theirs:
        return not issubclass(error_class(ours["error"]), error_class(theirs["error"]))
    return ours != theirs


def error_class(name):
    from py4j import protocol
    from pyspark import errors

    from emberglass_engine.api import failures, java_errors

    return next(
        vars(home)[name]
        for home in (failures, java_errors, errors, protocol, pickle, builtins)
        if name in vars(home)
    )


class Programs(frames.Recorded):
    @staticmethod
    def run(spark, code):
        return run(code)

    def check(self, name):
        assert self.is_recorded(name), f"{name} is new or changed: python tests/support/programs.py --new"
        theirs, ours = self.spark_answer(name), run(self.code[name])
        assert not differs(ours, theirs), f"{name}\n ours: {ours}\nSpark: {theirs}"


def ask_spark(programs):
    """Real Spark's answers, from one JVM."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "programs.json")
        file.write_text(json.dumps(programs))
        subprocess.run([sys.executable, __file__, "--answer", file], check=True, cwd=folder)
        return json.loads(file.read_text())


def main(arguments):
    os.environ["PYTHONHASHSEED"] = "0"  # as spark-submit does
    paths = [Path(name).resolve() for name in arguments if not name.startswith("--")]
    with tempfile.TemporaryDirectory() as warehouse:
        # The settings of the first context stay with the JVM, so later ones bind to 127.0.0.1 too.
        frames.real_spark(warehouse).stop()
        if "--answer" in arguments:
            paths[0].write_text(json.dumps([run(code) for code in json.loads(paths[0].read_text())]))
            return
        for path in paths or sorted(Path(__file__).resolve().parents[1].glob("rdd/*_cases.py")):
            Programs(path).record(None, only_new="--new" in arguments)
            print("recorded", path.name)


if __name__ == "__main__":
    main(sys.argv[1:])

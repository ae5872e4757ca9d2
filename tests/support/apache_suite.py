"""Runs Apache's own examples and tests on the embedded engine, straight from the installed PySpark.

    python tests/support/apache_suite.py docstrings|tests|surface|real-surface

Each ends with a line of JSON. For the first two it maps a name to "passed", "skipped" or what went wrong.
"""

import ast
import contextlib
import doctest
import importlib.metadata
import inspect
import json
import os
import sys
import tempfile
import types
import unittest
import zipfile
from pathlib import Path

DOCUMENTED = ("core/rdd", "core/context", "core/broadcast", "core/files", "accumulators", "taskcontext")
TESTS = ("test_rdd", "test_join", "test_rddsampler", "test_statcounter")
CLASSES = ("RDD", "SparkContext", "Broadcast", "Accumulator", "SparkFiles", "TaskContext", "StatusTracker")


def installed(name):
    return Path(importlib.metadata.distribution("pyspark").locate_file(f"pyspark/{name}"))


def docstrings_of(node, prefix=""):
    if text := ast.get_docstring(node):
        yield prefix, text
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from docstrings_of(child, f"{prefix}.{child.name}".lstrip("."))


def imports_of(tree, module):
    """The examples use whatever their module defines or imports."""
    names = vars(importlib.import_module(module)) | {"__name__": "__main__"}
    exec("from pyspark import *", names)
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            with contextlib.suppress(ImportError):
                exec(ast.unparse(node), names)
    return names


def run_docstrings():
    import numpy as np
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    np.set_printoptions(legacy="1.25")  # as Apache's own runner does
    outcomes = {}
    for module in DOCUMENTED:
        tree = ast.parse(installed(f"{module}.py").read_text("utf-8"))
        names = imports_of(tree, f"pyspark.{module.replace('/', '.')}")
        for name, text in docstrings_of(tree):
            sc = SparkContext._active_spark_context or SparkContext("local[4]", "docstrings")
            if name == "SparkContext":
                sc.stop()  # its example starts a context of its own
            elif module == "core/rdd" and not sc.getCheckpointDir():
                sc.setCheckpointDir("checkpoints")
            spark = None if name == "SparkContext" else SparkSession.builder.getOrCreate()
            test = doctest.DocTestParser().get_doctest(
                text, names | {"sc": sc, "spark": spark}, name, None, 0
            )
            if test.examples:
                report = []
                result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, out=report.append)
                outcomes[name] = "".join(report[:1]) or ("passed" if result.attempted else "skipped")
            if name == "SparkContext":
                SparkContext._active_spark_context.stop()
    return outcomes


def run_tests():
    from pyspark.testing import utils

    del utils.ReusedPySparkTestCase.test_assert_classic_mode  # asks for a JVM, and is inherited by all
    utils.QuietTest = contextlib.nullcontext  # it turns down the log of a JVM
    # The tests look under SPARK_HOME for a one-line file that the package leaves out.
    greeting = Path("python/test_support/hello/hello.txt")
    greeting.parent.mkdir(parents=True)
    greeting.write_text("Hello World!\n")
    sys.modules["pyspark.testing.sqlutils"] = types.SimpleNamespace(SPARK_HOME=os.getcwd())
    with zipfile.ZipFile(installed("python/lib/pyspark.zip")) as archive:
        for name in TESTS:
            Path(f"{name}.py").write_bytes(archive.read(f"pyspark/tests/{name}.py"))
    sys.path.append(os.getcwd())
    suite = unittest.defaultTestLoader.loadTestsFromNames(TESTS)
    outcomes = {test.id(): "passed" for module in suite for case in module for test in case}
    result = suite.run(unittest.TestResult())
    outcomes |= {test.id(): "skipped" for test, _ in result.skipped}
    return outcomes | {test.id(): report for test, report in result.failures + result.errors}


def surface():
    """Every public member. For a method: its parameters' names, kinds and plain defaults."""
    import pyspark

    def describe(member):
        if not callable(member):
            return None
        plain = (type(None), bool, int, float, str, pyspark.StorageLevel)
        return [
            [each.name, each.kind.name, each.default is each.empty]
            + [repr(each.default)] * isinstance(each.default, plain)
            for each in inspect.signature(member).parameters.values()
        ]

    members = {
        f"{owner}.{name}": describe(member)
        for owner in CLASSES
        for name, member in inspect.getmembers(getattr(pyspark, owner))
        if not name.startswith("_")
    }
    names = [name for name in pyspark.__all__ if hasattr(pyspark, name)]
    return members | dict.fromkeys(names) | {"SparkContext": describe(pyspark.SparkContext)}


if __name__ == "__main__":
    if sys.argv[1] != "real-surface":
        from emberglass_engine import attach

        attach.activate("embedded")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print(json.dumps({"docstrings": run_docstrings, "tests": run_tests}.get(sys.argv[1], surface)()))

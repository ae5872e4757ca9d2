"""Runs the examples in the docstrings of Apache's client against our session."""

import contextlib
import doctest
import importlib
import re
import warnings

MODULES = ("column", "group", "window", "readwriter", "dataframe", "functions.builtin")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
# parse_url and its kin only cut up the addresses in their examples. Any other example with one is left out.
_ADDRESS = re.compile(r"\b(?!file)[a-z0-9]+://")


def find():
    """The docstrings that have examples, by a name such as `functions.round`."""
    found = {}
    for name in MODULES:
        module = importlib.import_module(f"pyspark.sql.{name}")
        for test in doctest.DocTestFinder().find(module, globs=dict(vars(module))):
            has_address = any(_ADDRESS.search(example.source) for example in test.examples)
            if test.examples and (not has_address or "url" in test.name):
                found[test.name.removeprefix("pyspark.sql.").replace(".builtin", "")] = test
    return found


class _Runner(doctest.DocTestRunner):
    def __init__(self):
        super().__init__(optionflags=FLAGS)
        self.problems = []

    def report_failure(self, out, test, example, got):
        self.problems.append(("differs", f"{example.source}Spark:\n{example.want}Ours:\n{got}"))

    def report_unexpected_exception(self, out, test, example, exc_info):
        self.problems.append(("raises", f"{example.source}{exc_info[1]!r}"))


def problems_of(test, spark, folder):
    """For each example that fails, whether it "raises" or "differs", and what happened."""
    runner, settings = _Runner(), dict(spark.conf.settings)
    test.globs.update(spark=spark, sc=spark.sparkContext)
    with contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        runner.run(test, clear_globs=False)
    for key in dict(spark.conf.settings).keys() - settings.keys():
        spark.conf.unset(key)
    for key, value in settings.items() - spark.conf.settings.items():
        spark.conf.set(key, value)
    return runner.problems

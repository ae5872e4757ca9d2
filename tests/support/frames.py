"""Compare DataFrame programs with what real Spark answered, without needing Java.

A *cases file* is `tests/sql/**/*_cases.py`. It has a dict `CASES` from a name to a snippet of PySpark whose
last line is an expression, and may have a snippet `SETUP` that runs before each. A snippet runs in an
empty folder of its own and sees `spark`, `sc`, `F`, `T`, `Window`, `Row`, `datetime`, `Decimal` and
`Path`, and that folder as `here`. Spark's answers are kept beside it, in `*_cases.json`. A test is then

    cases = Recorded(__file__, "join_cases.py")

    @pytest.mark.parametrize("name", cases)
    def test_as_on_spark(spark, name):
        cases.check(spark, name)

An answer is what the snippet printed, and its value or the class of its error. A DataFrame's value is
its schema and its rows in order; wrap it in `unordered(...)` where Spark promises no order.

To record again (all cases files, or those named; `--new` for only the new and changed snippets):

    python tests/support/frames.py [--new] [FILE ...]
"""

import contextlib
import hashlib
import io
import json
import logging
import os
import runpy
import sys
import tempfile
import time
import warnings
from pathlib import Path

PRELUDE = """
import datetime
from decimal import Decimal
from pathlib import Path
from pyspark.sql import Row, Window, functions as F, types as T
"""


def plain(value):
    """A value as JSON that keeps its types apart. A float's last digits may differ, and are cut."""
    from pyspark.sql import DataFrame, Row

    if isinstance(value, DataFrame):
        rows = [plain(tuple(row)) for row in value.collect()]
        return {"schema": value.schema.simpleString(), "rows": rows}
    if isinstance(value, Row) and hasattr(value, "__fields__"):
        return {"Row": [[name, plain(item)] for name, item in zip(value.__fields__, value, strict=True)]}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {"dict": sorted(([plain(key), plain(item)] for key, item in value.items()), key=repr)}
    if isinstance(value, float):
        return f"float {value:.13g}"
    if value is None or type(value) in (bool, int, str):
        return value
    return repr(value)


class unordered:
    def __init__(self, frame):
        self.answer = plain(frame)
        (self.answer["rows"] if isinstance(self.answer, dict) else self.answer).sort(key=repr)


def run(spark, code):
    """The answer to a snippet, on whichever engine `spark` is."""
    import ast

    names = {"spark": spark, "sc": spark.sparkContext, "unordered": unordered, "__name__": "__main__"}
    exec(PRELUDE, names)
    *statements, last = ast.parse(code).body
    answer, printed = {}, io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # The JVM keeps the working folder that it started in, so snippets give files as `here / name`.
        names["here"] = Path(folder)
        try:
            with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
                exec(compile(ast.Module(statements, []), "<case>", "exec"), names)
                value = eval(compile(ast.Expression(last.value), "<case>", "eval"), names)
                answer["value"] = value.answer if isinstance(value, unordered) else plain(value)
        except Exception as error:
            answer["error"] = type(error).__name__
            message = str(error).strip().replace(folder, "HERE")
            answer["message"] = message.replace(sys.prefix, "PYTHON").replace(
                str(Path(__file__).parents[2]), "PROJECT"
            )[:300]
    if printed.getvalue():
        answer["printed"] = printed.getvalue().replace(folder, "HERE")
    return answer


class Recorded:
    run = staticmethod(run)

    def __init__(self, beside, name=None):
        path = Path(beside).with_name(name) if name else Path(beside)
        module = runpy.run_path(str(path))
        self.code = {name: f"{module.get('SETUP', '')}\n{code}" for name, code in module["CASES"].items()}
        self.file = path.with_suffix(".json")
        self.answers = json.loads(self.file.read_text("utf-8")) if self.file.exists() else {}

    def __iter__(self):
        return iter(self.code)

    def __contains__(self, name):
        return name in self.code

    def __len__(self):
        return len(self.code)

    def digest(self, name):
        return hashlib.sha256(self.code[name].encode()).hexdigest()[:8]

    def is_recorded(self, name):
        return self.answers.get(name, {}).get("code") == self.digest(name)

    def spark_answer(self, name):
        assert self.is_recorded(name), f"{name} is new or changed: python tests/support/frames.py --new"
        return {key: value for key, value in self.answers[name].items() if key != "code"}

    def check(self, spark, name, same_error_class=False):
        """Where Spark failed we must fail too, in our own words."""
        theirs, ours = self.spark_answer(name), self.run(spark, self.code[name])
        if "error" in theirs and "error" in ours:
            assert not same_error_class or ours["error"] == theirs["error"], f"{ours}\nSpark: {theirs}"
        else:
            assert ours == theirs, f"{name}\n ours: {ours}\nSpark: {theirs}"

    def record(self, spark, only_new):
        answers = {
            name: self.answers[name]
            if only_new and self.is_recorded(name)
            else {"code": self.digest(name), **self.run(spark, code)}
            for name, code in self.code.items()
        }
        lines = (f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in answers.items())
        self.file.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def use_utc():
    """Answers are recorded in UTC. Call this before Spark starts."""
    os.environ["TZ"] = "UTC"
    if hasattr(time, "tzset"):
        time.tzset()


def real_spark(warehouse):
    use_utc()
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.warehouse.dir": warehouse,
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    spark = (
        SparkSession.builder.master(os.environ.get("JUDGE_MASTER", "local[2]"))
        .config(map=settings)
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("OFF")
    logging.disable(logging.ERROR)
    return spark


def main(arguments):
    paths = [Path(name).resolve() for name in arguments if name != "--new"]
    paths = paths or sorted(Path(__file__).resolve().parents[1].glob("sql/**/*_cases.py"))
    with tempfile.TemporaryDirectory() as warehouse, real_spark(warehouse) as spark:
        for path in paths:
            Recorded(path).record(spark, only_new="--new" in arguments)
            print("recorded", path.name)


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    main(sys.argv[1:])

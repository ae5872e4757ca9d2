"""Everyday programs, one to a line in the files of `lines/`.

programs.txt holds Python, and queries.txt whole SQL statements. The others hold what to SELECT FROM t.
"""

from pathlib import Path

SETUP = '''
if not hasattr(spark, "everyday_tables"):
    day, moment = datetime.date, datetime.datetime
    t = spark.createDataFrame(
        [
            (1, "a", 7, 10, 2.5, 1.5, Decimal("12.35"), "Hello World", "12", True,
             day(2024, 1, 31), moment(2024, 1, 31, 13, 5, 9), [3, 1, 2], {"x": 1}, (1, "p")),
            (2, "a", -3, 20, -0.125, 0.1, Decimal("-0.50"), " é-b c_d ", " 7", False,
             day(2023, 12, 25), moment(2023, 12, 25, 0, 0, 0, 120000), [], {}, (2, None)),
            (3, "b", *[None] * 13),
            (4, "b", 2, 3000000000, 1e10, 3.0, Decimal("100.00"), "", "-5", True,
             day(2020, 2, 29), moment(2020, 2, 29, 23, 59, 59), [5, None, 5], {"y": None}, (3, "q")),
        ],
        """id int, k string, i int, l long, d double, f float, m decimal(6,2), s string, n string, b boolean,
        day date, ts timestamp, a array<int>, mp map<string,int>, st struct<x:int,y:string>""",
    )
    u = spark.createDataFrame([("a", 1), ("a", 2), ("c", 10), (None, 20)], "k string, v int")
    t.createOrReplaceTempView("t")
    u.createOrReplaceTempView("u")
    spark.everyday_tables = t, u
t, u = spark.everyday_tables

def answer(value):
    return unordered(value) if hasattr(value, "schema") else value
'''


def snippet(kind, line):
    if kind == "programs":
        return f"answer({line})"
    return f"answer(spark.sql({line if kind == 'queries' else f'SELECT {line} FROM t'!r}))"


CASES = {
    f"{path.stem}: {line}": snippet(path.stem, line)
    for path in sorted(Path(__file__).with_name("lines").glob("*.txt"))
    for line in path.read_text("utf-8").splitlines()
}

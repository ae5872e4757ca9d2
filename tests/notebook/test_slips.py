import pytest

ADVICE = {
    "len(sc.range(3))": "Count them with .count().",
    "[n for n in sc.parallelize([1])]": "fetch them by .collect().",
    "sc.range(3)[0]": ".first() or .take(5)",
    "sc.range(3).reducebykey(max)": "Did you mean reduceByKey?",
    "sc.range(3).colect()": "Did you mean collect?",
    "sc.range(3).upper()": ".map(lambda x: x.upper(...))",
    "%%spark\nlen(sc.range(3))": "Count them with .count().",
    "df = spark.range(3)\ndf.filter(df.id > 0 & df.id < 2)": "needs its own brackets",
    "spark.range(3).groupby('id').agg(n=('id', 'count'))": "how pandas names a result",
    "len(spark.range(3))": "Spark DataFrame with .count().",
    "df = spark.range(3)\ndf['next'] = df.id + 1": "df.withColumn(",
    "spark.range(3).groupby('id')['id']": "how pandas picks a column",
    "spark.range(3).agg(sum('id'))": "Python's own sum",
    "spark.range(3).agg(\n    sum('id').alias('n'),\n)": "Python's own sum",
    "# Count\n%%spark\nsc.range(3).count()": "%%spark must be the very first line",
    "x = 1\n%%sql\n1": "%%sql must be the very first line",
    "%%spark sc.range(3).count()": "Put your code on the next line.",
}


@pytest.mark.parametrize("code", ADVICE)
def test_a_slip_gets_its_advice_once(kernel, code):
    ran = kernel.attempt(code)
    assert ran.status == "error"
    assert ran.error.count(ADVICE[code]) == 1


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("len(3)", "has no len()"),
        ("sum('abc')", "'int' and 'str'"),
        ("[].upper()", "has no attribute 'upper'"),
        ("sc.range(3).banana", "has no attribute 'banana'"),
        ("%banana", "Line magic function `%banana` not found."),
    ],
)
def test_other_errors_are_left_as_they_are(kernel, code, ending):
    assert kernel.attempt(code).error.rstrip().endswith(ending)

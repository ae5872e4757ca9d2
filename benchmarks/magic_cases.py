"""Every magic and view, as a cell whose work grows with a variable named `N`."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    unit: str  # what N counts
    small: int
    large: int  # it also runs at ten times this
    cell: str
    before: str = ""  # runs, untimed, before each run of the cell
    in_browser: bool = False

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.small, self.large, 10 * self.large


RECORDS, ROWS = ("records", 20, 100_000), ("rows", 20, 100_000)
PARTITIONS, STEPS, JOBS = ("partitions", 2, 100), ("steps", 2, 100), ("jobs", 2, 50)
SHUFFLES = ("shuffles", 1, 10)

_PAIRS = "rdd = sc.range(N).map(lambda n: (n % 1000, n))\n"
_SPREAD = "rdd = sc.range(10 * N, numSlices=N).map(lambda n: (n, 1))\n"
_CHAIN = "rdd = sc.range(20)\nfor _ in range(N): rdd = rdd.map(abs)\n"
_REGROUPED = (
    "rdd = sc.range(20).keyBy(abs)\nfor _ in range(N): rdd = rdd.groupByKey().mapValues(sum).map(tuple)\n"
)
_LOOP = "for _ in range(N): sc.range(20).count()\n"
_FRAME = "df = spark.range(N).selectExpr('id', 'id % 1000 AS key', 'string(id) AS text')\n"
_VIEW = _FRAME + "df.createOrReplaceTempView('numbers')\n"
_WIDE = "df = spark.range(1000).selectExpr(*[f'id + {n} AS c{n}' for n in range(N)])\n"
_UNIONS = "df = spark.range(5)\nfor n in range(N): df = df.union(spark.range(n))\n"
_RAN = _SPREAD + "rdd.reduceByKey(max, 2).count()\n"
_CACHED = "kept = [sc.range(2).cache() for _ in range(N)]\nsc.union(kept).count()\n"

CARDS = [
    Case("automatic card", *RECORDS, "rdd.reduceByKey(max).count()", _PAIRS, True),
    Case("automatic card", *PARTITIONS, "rdd.count()", _SPREAD),
    Case("automatic card", *JOBS, _LOOP),
    Case("%%spark, Partitions", *RECORDS, "%%spark\nrdd.reduceByKey(max).count()", _PAIRS, True),
    Case("%%spark, Partitions", *PARTITIONS, "%%spark\nrdd.count()", _SPREAD, True),
    Case("%%spark, Partitions", *STEPS, "%%spark\nrdd.count()", _CHAIN, True),
    Case(
        "%%spark --records", "records shown", 5, 100, "%%spark --records {N}\nsc.range(5000).map(str).count()"
    ),
    Case("%%spark, DAG", *SHUFFLES, "%%spark -v dag\nrdd.count()", _REGROUPED, True),
    Case(
        "%%spark, Shuffle", "partitions", 2, 30, "%%spark -v shuffle\nrdd.groupByKey().count()", _SPREAD, True
    ),
    Case(
        "%%spark, Cache", *PARTITIONS, "%%spark -v cache\nrdd.count()", _SPREAD + "rdd.cache().count()", True
    ),
    Case("%%spark, Timeline", *PARTITIONS, "%%spark -v timeline\nrdd.count()", _SPREAD, True),
    Case("%%spark, Replay", *PARTITIONS, "%%spark -v replay\nrdd.count()", _SPREAD, True),
    Case("%%spark, Hints", *SHUFFLES, "%%spark -v hints\nrdd.count()", _REGROUPED, True),
    Case("%%spark, All jobs", *JOBS, "%%spark -v jobs\n" + _LOOP, in_browser=True),
    Case("%%spark with no action", *STEPS, "%%spark\n" + _CHAIN),
    Case("an RDD as a value", *STEPS, "rdd", _CHAIN, True),
    Case("%dag", *SHUFFLES, "%dag rdd", _REGROUPED),
    Case("%glom", *RECORDS, "%glom rdd", _PAIRS),
    Case("%glom", *PARTITIONS, "%glom rdd", _SPREAD, True),
    Case("%time", *PARTITIONS, "%time rdd.count()", _SPREAD),
    Case("%%time", *JOBS, "%%time\n" + _LOOP),
]
COMMANDS = [
    Case("%spark info", *JOBS, "%spark info", _LOOP),
    Case("%%info", *JOBS, "%%info", _LOOP),
    Case("%spark cards", *JOBS, "%spark cards on", _LOOP),
    Case("%spark cache", "RDDs", 1, 20, "%spark cache", _CACHED),
    Case("%spark jobs", *JOBS, "%spark jobs", _LOOP),
    Case("%spark jobs N", *PARTITIONS, "%spark jobs {emberglass.last_job().id}", _RAN),
    Case("%spark compare", *PARTITIONS, "%spark compare", _RAN + "rdd.groupByKey(2).count()", True),
    Case("%spark save", *PARTITIONS, "%spark save job.html", _RAN),
    Case("%spark kill", "cached RDDs", 1, 20, "%spark kill", _CACHED),
    Case("%spark stop", "cached RDDs", 1, 20, "%spark stop", _CACHED),
    Case(
        "%spark start",
        "settings",
        1,
        10,
        "%spark start --master local[2] {line}",
        "line = ' '.join(f'--conf spark.s{n}=1' for n in range(N))",
    ),
    Case("%%configure -f", "cached RDDs", 1, 20, '%%configure -f\n{"master": "local[2]"}', _CACHED),
    Case("%%spark -o", "records", 20, 20_000, "%%spark -o rdd -n -1\n" + _PAIRS),
    Case("%%local", "records", 20, 20_000, "%%local\nrdd", "%%spark -o rdd -n -1\n" + _PAIRS),
]
FUNCTIONS = [
    Case("explore", *RECORDS, "emberglass.explore(rdd)", _PAIRS),
    Case("playground", *RECORDS, "emberglass.playground(lambda sc, n: sc.range(N, numSlices=n).sum(), 2)"),
    Case("figures.timeline", *PARTITIONS, "emberglass.figures.timeline()", _RAN),
    Case("figures.partition_sizes", *PARTITIONS, "emberglass.figures.partition_sizes()", _RAN),
    Case("figures.dag", *SHUFFLES, "emberglass.figures.dag()", _REGROUPED + "rdd.count()"),
]
DATAFRAMES = [
    Case("a DataFrame as a value", "columns", 2, 30, "df", _WIDE),
    Case("display(df)", *ROWS, "display(df)", _FRAME, True),
    Case("display(df)", "columns", 2, 30, "display(df)", _WIDE, True),
    Case("%glom df", *ROWS, "%glom df", _FRAME),
    Case("%%sql", *ROWS, "%%sql\nSELECT key, count(*) FROM numbers GROUP BY key", _VIEW, True),
    Case("%sql -q -o", *ROWS, "%sql -q -o found -n -1 SELECT * FROM numbers", _VIEW),
    Case("%%spark, Plans", "unions", 1, 3, "%%spark\ndf.count()", _UNIONS, True),
    Case("%%spark, Stages", *ROWS, "%%spark -v stages\ndf.groupBy('key').count().count()", _FRAME),
    # Last, since a quick loop of queries leaves the next cell's without plans for a moment.
    Case("automatic query card", "queries", 1, 10, "for _ in range(N): spark.range(20).count()"),
]
CASES = CARDS + COMMANDS + FUNCTIONS + DATAFRAMES

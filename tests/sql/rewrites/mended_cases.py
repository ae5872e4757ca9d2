"""The best-known places where bare Sail is silently wrong or raises, each by both ways in."""

SETUP = """
def table(schema, *rows):
    frame = spark.createDataFrame([row if isinstance(row, tuple) else (row,) for row in rows], schema)
    frame.createOrReplaceTempView("given")
    return frame

def with_setting(key, value, query):
    spark.conf.set(key, value)
    try:
        return spark.sql(query).collect()
    finally:
        spark.conf.unset(key)
"""

# A table's schema and rows, then one expression over it with the API and in SQL.
BOTH_WAYS = {
    "an int overflows": ("'v int', 2147483647", "F.col('v') + 1", "v + 1"),
    "a long overflows": ("'v long', 2**62", "F.col('v') * 2", "v * 2"),
    "a long just fits": ("'v long', -(2**62)", "F.col('v') * 2", "v * 2"),
    "the lowest long has no opposite": ("'v long', -(2**63)", "-F.col('v')", "-v"),
    "a sum overflows": ("'v long', 2**62, 2**62", "F.sum('v')", "sum(v)"),
    "a percentile is one of the values": (
        "'v int', 1, 2, 10, 20",
        "F.percentile_approx('v', 0.5)",
        "percentile_approx(v, 0.5)",
    ),
    "floor to places": ("'v double', 2.1267, -2.1267", "F.floor('v', 2)", "floor(v, 2)"),
    "round goes by printed digits": ("'v double', 1.005, 2.675, -0.001", "F.round('v', 2)", "round(v, 2)"),
    "split into characters": ("'v string', 'abc', ''", "F.split('v', '')", "split(v, '')"),
    "a group before a letter": (
        "'v string', 'ab'",
        "F.regexp_replace('v', '(a)', '$1x')",
        "regexp_replace(v, '(a)', '$1x')",
    ),
    "word characters are ASCII": ("'v string', 'é', 'e'", r"F.col('v').rlike(r'\W')", r"v RLIKE '\\W'"),
    "look-behind": ("'v string', 'a1b2'", "F.split('v', '(?<=[0-9])')", "split(v, '(?<=[0-9])')"),
    "initcap": ("'v string', 'a-b c'", "F.initcap('v')", "initcap(v)"),
    "a JSON wildcard": (
        """'v string', '[{"a": 1}, {"a": "x"}]'""",
        "F.get_json_object('v', '$[*].a')",
        "get_json_object(v, '$[*].a')",
    ),
    "the top two": (
        "'x string, y int', ('a', 1), ('b', 3), ('c', 2)",
        "F.max_by('x', 'y', 2)",
        "max_by(x, y, 2)",
    ),
    "a double as text": ("'v double', 1e10, 1e-4, 5.0", "F.col('v').cast('string')", "CAST(v AS string)"),
    "date minus date": (
        "'a date, b date', (datetime.date(2024, 3, 1), datetime.date(2024, 1, 1))",
        "F.col('a') - F.col('b')",
        "a - b",
    ),
    "the average of text": ("'v string', '1', '2.5'", "F.avg('v')", "avg(v)"),
    "arithmetic on text": ("'v string', '1', '20'", "F.col('v') * 2", "v * 2"),
    "a field of a null struct": ("'v struct<x:int>', (None,), ((1,),)", "F.col('v.x')", "v.x"),
}

CASES = {
    **{f"{name}, with the API": f"table({rows}).select({api})" for name, (rows, api, _) in BOTH_WAYS.items()},
    **{
        f"{name}, in SQL": f"table({rows})\nspark.sql({f'SELECT {sql} FROM given'!r})"
        for name, (rows, _, sql) in BOTH_WAYS.items()
    },
    "intersectAll": "table('v int', 1, 1, 1).intersectAll(table('v int', 1))",
    "INTERSECT ALL": "table('v int', 1, 1, 1)\nspark.sql('SELECT v FROM given INTERSECT ALL SELECT 1')",
    "summary, in order": "table('v int', 1, 2, 10, 20).summary('max', '50%', 'count', 'mean', '25%')",
    "describe, in order": "table('v int, s string', (1, 'a'), (2, 'b'), (3, None)).repartition(2).describe()",
    "approxQuantile": "table('v int', 1, 2, 10, 20).approxQuantile('v', [0.25, 0.5, 1.0], 0.0)",
    "freqItems": "sorted(table('v int', 1, 1, 1, 2).freqItems(['v'], 0.3).first().v_freqItems)",
    "agg names": "table('v int', 1, 2).agg({'v': 'mean'})",
    "a float into an int column": "table('v int', 1).select(F.pandas_udf(lambda v: v / 2, 'int')('v'))",
    "DESCRIBE": "table('v int, s string', (1, 'a'))\nspark.sql('DESCRIBE given')",
    "SHOW COLUMNS": "table('v int, s string', (1, 'a'))\nspark.sql('SHOW COLUMNS IN given')",
    "SHOW TABLES": "table('v int', 1)\nspark.sql('SHOW TABLES').where('tableName = \"given\"')",
    "a view made in SQL is rewritten": """
table('v double', 1.005)
spark.sql('CREATE OR REPLACE TEMP VIEW rounded AS SELECT round(v, 2) FROM given')
spark.table('rounded')""",
    "a replaced view has new types": """
table('v int', 1)
before = spark.sql('SELECT v * 2 FROM given').collect()
table('v double', 1.25)
before, spark.sql('SELECT v * 2 FROM given').collect()""",
    "a UDF as a key": """
table('v int', 1, 1, 2)
spark.udf.register('twice', lambda v: v * 2, 'int')
spark.sql('SELECT twice(v), count(*) FROM given GROUP BY twice(v) ORDER BY 1')""",
    "a random value is drawn once": """
tenths = spark.range(200).select((F.round(F.rand() * 100, 1) - F.round(F.rand(), 1) * 0).alias('v'))
seeded = spark.range(0, 5, 1, 1).select(F.round(F.rand(1), 3)).collect()
seeded, all(round(row.v, 1) == row.v for row in tenths.collect())""",
    "without ANSI mode": """
table('v int, s string', (2147483647, '1.5'), (1, 'x'))
with_setting('spark.sql.ansi.enabled', 'false', 'SELECT v + 1, s * 2, coalesce(v, s), s > 1.2 FROM given')""",
    "casts to a smaller type, without ANSI mode": """
table('l long, d double', (3000000000, 1e10), (-129, -1e30), (300, 300.7), (None, float('nan')))
casts = ', '.join(f'CAST({v} AS {to})' for v in 'ld' for to in ('byte', 'short', 'int', 'long'))
query = f'SELECT {casts}, CAST(l * 1.5 AS int), try_cast(l AS int), log(1, 2) FROM given'
[tuple(row) for row in with_setting('spark.sql.ansi.enabled', 'false', query)]""",
    "a loop of withColumn": """
frame = first = table('v double', 1.5, None)
for step in range(60):
    last = [F.col('v'), frame.v, first.v if step == 2 else F.expr('v + 0.5')][step % 3]
    frame = frame.withColumn(f'c{step % 7}', F.round(last * step / 8, 2))
frame""",
    "a loop that adds to one column": """
frame = table('i int, l long, m decimal(9,2)', (1, 2, Decimal('1.5')), (None, None, None))
for step in range(30):
    frame = frame.withColumn('i', frame.i + step).withColumns({'l': F.expr('l - i'), 'm': frame.m + 1})
frame.where('i > 0 OR l IS NULL').orderBy('l')""",
    "a chain of CTEs": """
table('v int', 1, None)
steps = ', '.join(f's{n + 1} AS (SELECT v + {n} AS v FROM s{n})' for n in range(20))
spark.sql(f'WITH s0 AS (SELECT v FROM given), {steps} SELECT v FROM s20')""",
    "a long sum as a key, in SQL": """
table('v int', 1, 1, 2)
key = ' + '.join(['v'] * 20)
spark.sql(f'SELECT {key}, count(*) FROM given GROUP BY {key} ORDER BY {key}')""",
    "an overflow within a long sum": "table('v int', 2**28).selectExpr(' + '.join(['v'] * 9) + ' - v - v')",
    "a sort by a formula is kept for what follows": """
frame = table('id int, x double', *((n, n * 37 % 50 / 7) for n in range(50)))
keys = [frame.x * frame.x, F.round('x', 2).desc(), F.abs(frame.x - 3.01), F.struct('x').x]
ordered = [*map(frame.orderBy, keys), spark.sql('SELECT * FROM given ORDER BY x * x')]
for place, each in enumerate(ordered):
    each.write.json(str(here / str(place)))
[
    (
        each.rdd.map(lambda row: row.id).collect(),
        each.limit(9).agg(F.collect_list('id')).first()[0],
        [line for part in sorted(here.glob(f'{place}/part*')) for line in part.read_text().splitlines()],
    )
    for place, each in enumerate(ordered)
]""",
    "a loop of union": """
frame = one = table('v int', 1)
for step in range(60):
    frame = frame.union(one.select(one.v + step))
frame.agg(F.sum('v'), F.count('v'))""",
    "a sum of many columns": """
wide = table('v int', 1, 2).select(*((F.col('v') + n).alias(f'c{n}') for n in range(100)))
wide.select(sum(map(F.col, wide.columns)).alias('total'))""",
    "corr of a constant, without ANSI mode": """
with_setting('spark.sql.ansi.enabled', 'false', 'SELECT corr(id, 1) FROM range(3)')""",
    "in another time zone": """
table('v timestamp', datetime.datetime(2024, 3, 11, 2, 30))
query = "SELECT CAST(v AS timestamp_ntz) a, timestampdiff(day, DATE'2024-03-10', v) b FROM given"
with_setting('spark.sql.session.timeZone', 'America/New_York', query)""",
}

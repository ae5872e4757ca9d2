"""Seeded random queries, each written twice: with the DataFrame API and as SQL text."""

import random

SETUP = """
if not hasattr(spark, "random_tables"):
    t = spark.sql('''SELECT * FROM VALUES
      (1, 'a', 7, 10L, 2.5D, 1.5F, 12.35, 'Hello World', '12', true,
       DATE'2024-01-31', TIMESTAMP'2024-01-31 13:05:09'),
      (2, 'a', -3, 20L, -0.125D, 0.1F, -0.50, ' é-b c_d ', ' 7', false,
       DATE'2023-12-25', TIMESTAMP'2023-12-25 00:00:00.12'),
      (3, 'b', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
      (4, 'b', 2, 3000000000L, 12345678.9D, 3F, 100.00, '', '-5', true,
       DATE'2020-02-29', TIMESTAMP'2020-02-29 23:59:59'),
      (5, NULL, 0, -1L, 1.005D, -2.25F, 0.05, 'a,b,,c 42', '0', NULL,
       DATE'1999-01-01', TIMESTAMP'1999-01-01 12:00:00'),
      (6, 'c', 2, 20L, 0.0005D, 8.5F, 7.45, "O'NEIL $9.99", '300', false,
       DATE'2021-01-03', TIMESTAMP'2021-07-04 06:30:00'),
      (7, 'a', 1000, 7L, 2.675D, 0F, -33.33, 'to be or not', '12', true,
       DATE'2024-01-31', TIMESTAMP'2024-03-10 02:30:00')
      AS t(id, k, i, l, d, f, m, s, n, b, dt, ts)''')
    u = spark.sql("SELECT * FROM VALUES ('a', 1), ('a', 2), ('c', 10), ('z', 7), (NULL, 20) AS u(uk, v)")
    t.createOrReplaceTempView("t")
    u.createOrReplaceTempView("u")
    spark.random_tables = t, u
t, u = spark.random_tables
"""

COLUMNS = {"I": "i l id", "N": "i l d f m d m", "S": "k s s n", "B": "b", "D": "dt", "T": "ts"}
LITERALS = {
    "I": [0, 1, 2, -3, 100],
    "N": [1, 2, 0.5, -2.5, 100.0],
    "S": ["a", "o", " ", "12", ""],
    "B": [True],
}

# What each kind of value can be made from: SQL, then Python. <I> is a whole number, <N> any number, <S> text,
# <B> a condition, <D> a date and <T> a timestamp.
FORMS = {
    "I": """
        (<I> + <I>) | (<I> + <I>)
        (<I> - <I>) | (<I> - <I>)
        (<I> * <I>) | (<I> * <I>)
        (<I> % 3) | (<I> % 3)
        (n + <I>) | (F.col('n') + <I>)
        abs(<I>) | F.abs(<I>)
        length(<S>) | F.length(<S>)
        instr(<S>, 'o') | F.instr(<S>, 'o')
        size(split(<S>, '[ ,]')) | F.size(F.split(<S>, '[ ,]'))
        floor(<N>) | F.floor(<N>)
        ceil(<N>) | F.ceil(<N>)
        CAST(<N> AS bigint) | <N>.cast('long')
        TRY_CAST(<S> AS int) | <S>.try_cast('int')
        CAST(<B> AS int) | <B>.cast('int')
        year(<D>) | F.year(<D>)
        month(<T>) | F.month(<T>)
        dayofweek(<D>) | F.dayofweek(<D>)
        weekofyear(<D>) | F.weekofyear(<D>)
        hour(<T>) | F.hour(<T>)
        datediff(<D>, <D>) | F.datediff(<D>, <D>)
        unix_timestamp(<T>) | F.unix_timestamp(<T>)
        coalesce(<I>, <I>) | F.coalesce(<I>, <I>)""",
    "N": """
        <I> | <I>
        (<N> + <N>) | (<N> + <N>)
        (<N> - <N>) | (<N> - <N>)
        (<N> * <N>) | (<N> * <N>)
        (<N> / 7) | (<N> / 7)
        try_divide(<N>, <N>) | F.try_divide(<N>, <N>)
        (<N> % 2) | (<N> % 2)
        round(<N>, 2) | F.round(<N>, 2)
        round(<N>) | F.round(<N>)
        round(<N>, -1) | F.round(<N>, -1)
        bround(<N>, 1) | F.bround(<N>, 1)
        floor(<N>, 1) | F.floor(<N>, 1)
        abs(<N>) | F.abs(<N>)
        sqrt(<N>) | F.sqrt(<N>)
        ln(<N>) | F.log(<N>)
        power(<N>, 2) | F.pow(<N>, F.lit(2))
        CAST(<N> AS double) | <N>.cast('double')
        CAST(<N> AS float) | <N>.cast('float')
        CAST(<N> AS decimal(20,2)) | <N>.cast('decimal(20,2)')
        TRY_CAST(<S> AS double) | <S>.try_cast('double')
        months_between(<D>, <T>) | F.months_between(<D>, <T>)
        coalesce(<N>, <N>) | F.coalesce(<N>, <N>)
        greatest(<N>, <N>) | F.greatest(<N>, <N>)
        nullif(<N>, <N>) | F.nullif(<N>, <N>)
        CASE WHEN <B> THEN <N> ELSE <N> END | F.when(<B>, <N>).otherwise(<N>)""",
    "S": r"""
        upper(<S>) | F.upper(<S>)
        initcap(<S>) | F.initcap(<S>)
        trim(<S>) | F.trim(<S>)
        reverse(<S>) | F.reverse(<S>)
        substring(<S>, 2, 3) | F.substring(<S>, 2, 3)
        substr(<S>, -4, 2) | <S>.substr(-4, 2)
        lpad(<I>, 4, '0') | F.lpad(<I>, 4, '0')
        concat(<S>, <S>) | F.concat(<S>, <S>)
        concat_ws('-', <S>, <I>, <D>) | F.concat_ws('-', <S>, <I>, <D>)
        CAST(round(<N>, 3) AS string) | F.round(<N>, 3).cast('string')
        CAST(<T> AS string) | <T>.cast('string')
        regexp_replace(<S>, '\\W+', '_') | F.regexp_replace(<S>, r'\W+', '_')
        regexp_replace(<S>, '(\\w)(\\w)', '$2$1') | F.regexp_replace(<S>, r'(\w)(\w)', '$2$1')
        regexp_extract(<S>, '(\\d+)$', 1) | F.regexp_extract(<S>, r'(\d+)$', 1)
        split(<S>, '\\s+')[0] | F.split(<S>, r'\s+')[0]
        translate(<S>, 'ab', 'x') | F.translate(<S>, 'ab', 'x')
        format_number(<N>, 2) | F.format_number(<N>, 2)
        date_format(<T>, 'EEE d MMM yyyy h:mm a') | F.date_format(<T>, 'EEE d MMM yyyy h:mm a')
        coalesce(<S>, <S>) | F.coalesce(<S>, <S>)
        CASE WHEN <B> THEN <S> END | F.when(<B>, <S>)""",
    "B": """
        (<N> > <N>) | (<N> > <N>)
        (<N> = <N>) | (<N> == <N>)
        (<I> != <I>) | (<I> != <I>)
        (<S> <= <S>) | (<S> <= <S>)
        (n > <N>) | (F.col('n') > <N>)
        (<S> <=> <S>) | <S>.eqNullSafe(<S>)
        (<D> < <T>) | (<D> < <T>)
        (<D> >= '2021-01-03') | (<D> >= '2021-01-03')
        (<N> BETWEEN 0 AND 10) | <N>.between(0, 10)
        (<I> IN (2, 7, 20)) | <I>.isin(2, 7, 20)
        (<N> IS NULL) | <N>.isNull()
        (<S> LIKE '%o%') | <S>.like('%o%')
        (<S> RLIKE '^[a-z]') | <S>.rlike('^[a-z]')
        contains(<S>, <S>) | <S>.contains(<S>)
        (<B> AND <B>) | (<B> & <B>)
        (<B> OR <B>) | (<B>.__or__(<B>))
        (NOT <B>) | (~<B>)""",
    "D": """
        date_add(<D>, 45) | F.date_add(<D>, 45)
        add_months(<D>, -1) | F.add_months(<D>, -1)
        last_day(<D>) | F.last_day(<D>)
        trunc(<D>, 'month') | F.trunc(<D>, 'month')
        to_date(<T>) | F.to_date(<T>)
        coalesce(<D>, <D>) | F.coalesce(<D>, <D>)""",
    "T": """
        CAST(<D> AS timestamp) | <D>.cast('timestamp')
        date_trunc('hour', <T>) | F.date_trunc('hour', <T>)
        CASE WHEN <B> THEN <T> ELSE <D> END | F.when(<B>, <T>).otherwise(<D>)""",
    "A": """
        sum(<N>) | F.sum(<N>)
        avg(<N>) | F.avg(<N>)
        round(avg(<N>), 2) | F.round(F.avg(<N>), 2)
        (sum(<I>) / count(*)) | (F.sum(<I>) / F.count('*'))
        (max(<N>) - min(<N>)) | (F.max(<N>) - F.min(<N>))
        min(<S>) | F.min(<S>)
        max(<D>) | F.max(<D>)
        count(<N>) | F.count(<N>)
        count(DISTINCT <S>) | F.countDistinct(<S>)
        round(stddev(<N>), 1) | F.round(F.stddev(<N>), 1)
        percentile_approx(<N>, 0.5) | F.percentile_approx(<N>, 0.5)
        median(<I>) | F.median(<I>)
        sort_array(collect_set(<S>)) | F.sort_array(F.collect_set(<S>))""",
    "W": """
        sum(<N>) OVER (PARTITION BY k ORDER BY id) | F.sum(<N>).over(Window.partitionBy('k').orderBy('id'))
        avg(<N>) OVER (ORDER BY id ROWS 2 PRECEDING) | \
F.avg(<N>).over(Window.orderBy('id').rowsBetween(-2, 0))
        max(<S>) OVER (PARTITION BY <B>) | F.max(<S>).over(Window.partitionBy(<B>))
        count(<N>) OVER (ORDER BY <I>) | F.count(<N>).over(Window.orderBy(<I>))
        rank() OVER (ORDER BY <N> DESC) | F.rank().over(Window.orderBy(<N>.desc()))
        dense_rank() OVER (ORDER BY <S>) | F.dense_rank().over(Window.orderBy(<S>))
        (<N> - lag(<N>) OVER (ORDER BY id)) | (<N> - F.lag(<N>).over(Window.orderBy('id')))
        collect_list(<I>) OVER (ORDER BY id) | F.collect_list(<I>).over(Window.orderBy('id'))""",
    "Q": """
        SELECT id, <N>, <S> FROM t | t.select('id', <N>, <S>)
        SELECT id, <I>, <B>, <D> FROM t | t.select('id', <I>, <B>, <D>)
        SELECT id, <N> FROM t WHERE <B> | t.where(<B>).select('id', <N>)
        SELECT k, <A>, <A> FROM t GROUP BY k | t.groupBy('k').agg(<A>, <A>)
        SELECT <S> AS g, <A> FROM t GROUP BY g | t.groupBy(<S>.alias('g')).agg(<A>)
        SELECT <A>, <A> FROM t WHERE <B> | t.where(<B>).agg(<A>, <A>)
        SELECT id, <W> AS w FROM t | t.select('id', <W>.alias('w'))
        SELECT id, v FROM t JOIN u ON k = uk AND <N> < v | \
t.join(u, (t.k == u.uk) & (<N> < u.v)).select('id', 'v')
        SELECT id, uk FROM t FULL JOIN u ON <I> = v | t.join(u, <I> == u.v, 'full').select('id', 'uk')
        SELECT <N> AS x FROM t UNION SELECT <N> FROM t | \
t.select(<N>.alias('x')).union(t.select(<N>)).distinct()
        SELECT <I> AS x FROM t INTERSECT ALL SELECT <I> FROM t | \
t.select(<I>.alias('x')).intersectAll(t.select(<I>))
        SELECT id FROM t ORDER BY <N> DESC, id LIMIT 3 | t.orderBy(<N>.desc(), 'id').limit(3).select('id')""",
}


def _leaf(draw, kind, may_be_constant):
    if may_be_constant and kind in LITERALS and draw.random() < 0.4:
        value = draw.choice(LITERALS[kind])
        return repr(value), f"F.lit({value!r})"
    name = draw.choice(COLUMNS[kind].split())
    return name, f"F.col({name!r})"


def _make(draw, kind, depth, may_be_constant=False):
    if kind in COLUMNS and (depth <= 0 or draw.random() < 0.25):
        return _leaf(draw, kind, may_be_constant)
    sql, python = draw.choice(FORMS[kind].strip().splitlines()).strip().split(" | ")
    kinds = [each for each in FORMS if f"<{each}>" in sql]
    for inner in kinds:
        for place in range(sql.count(f"<{inner}>")):
            parts = _make(draw, inner, depth - (inner in COLUMNS), place > 0 and kind in COLUMNS)
            sql, python = sql.replace(f"<{inner}>", parts[0], 1), python.replace(f"<{inner}>", parts[1], 1)
    return sql, python


def random_cases(seeds):
    cases = {}
    for seed in seeds:
        sql, python = _make(random.Random(seed), "Q", 3)
        cases[f"{seed} as SQL"] = f"unordered(spark.sql({sql!r}))"
        cases[f"{seed} with the API"] = f"unordered({python})"
    return cases

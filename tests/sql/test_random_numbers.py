"""Random numbers do not repeat from one batch of rows to the next, however they are asked for."""

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

ROWS = 12000


@pytest.fixture
def run(spark):
    big = spark.range(0, ROWS, 1, 3).select("id", (F.col("id") % 500).alias("k"))
    big.createOrReplaceTempView("big")
    return lambda query: eval(query, {"sql": spark.sql, "big": big, "F": F, "Window": Window})


@pytest.mark.parametrize(
    "query",
    [
        "sql('select *, rand(1) from big')",
        "sql('select randn() from big')",
        "sql('select *, rand(2) from big a join big b on a.id = b.k')",
        "big.selectExpr('*', 'randn(1)')",
        "big.withColumn('r', F.expr('rand()'))",
        "big.select('*', F.rand(1))",
    ],
)
def test_each_row_has_its_own_number_at_every_action(run, query):
    frame = run(query)
    drawn = frame.toPandas()
    assert list(drawn.columns) == frame.columns
    assert drawn.iloc[:, -1].nunique() == ROWS
    assert drawn.equals(frame.toPandas())


def test_the_other_seeded_functions(run):
    drawn = run("sql('select uniform(0.0d, 1.0d, 3), randstr(12, 3) from big')").toPandas()
    assert list(drawn.nunique()) == [ROWS, ROWS]


def test_small_batches_do_not_repeat(run):
    run("big.coalesce(1).select(F.explode(F.when(big.k == 0, F.array('id'))))").createOrReplaceTempView("few")
    for query in ("sql('select rand(1) from few')", "sql('select * from few').select(F.rand(1))"):
        assert len(set(run(query).collect())) == ROWS // 500


@pytest.mark.parametrize("call", ["F.shuffle('a')", "F.expr('shuffle(sequence(1, 20))')"])
def test_each_row_is_shuffled_its_own_way(run, call):
    rows = run(f"big.limit(50).selectExpr('sequence(1, 20) a').select({call})").collect()
    assert len({tuple(row[0]) for row in rows}) == 50
    assert all(sorted(row[0]) == list(range(1, 21)) for row in rows)


def test_a_sample_of_a_join_keeps_the_key_of_one_side(run):
    assert run("big.join(big.groupBy('k').count(), 'k').sample(1.0, 1).select(big.k)").count() == ROWS


@pytest.mark.parametrize(
    "call", ["F.transform('a', lambda x: F.rand(1))", "F.expr('transform(a, x -> rand())')"]
)
def test_a_lambda_draws_for_each_element(run, call):
    rows = run(f"big.limit(1500).selectExpr('array(0, 0) a').select({call})").collect()
    assert len({number for row in rows for number in row[0]}) == 3000


def test_two_unseeded_calls_differ(run):
    assert run("sql('select rand() a, rand() b from big')").where("a = b").count() == 0


@pytest.mark.parametrize(
    "query",
    [
        "sql('select id from big tablesample (10 percent) repeatable (3)')",
        "sql('select id from big tablesample (bucket 1 out of 10)')",
        "sql('with some as (select b.id from big b where rand(3) < 0.1) select * from some')",
        "sql('select * from big order by rand(1) limit 1200')",
        "big.where('rand(1) < 0.1')",
        "big.orderBy(F.expr('rand(1)')).limit(1200)",
        "big.sample(True, 0.1, 3)",
    ],
)
def test_a_tenth_does_not_repeat_its_positions(run, query):
    picked = {row.id for row in run(query).collect()}
    assert len(picked) == pytest.approx(1200, rel=0.2)
    for period in (1024, 4000):
        assert len(picked & {position + period for position in picked}) < 200


def test_a_sample_with_replacement_follows_poisson(run):
    times = run("big.sample(True, 2.0, 3)").toPandas().id.value_counts().reindex(range(ROWS), fill_value=0)
    assert (times.mean(), times.var()) == pytest.approx((2, 2), abs=0.1)


def test_a_window_or_a_sort_can_go_by_position(run):
    numbered = run(
        "big.withColumn('n', F.row_number().over(Window.partitionBy(F.lit(0))"
        ".orderBy(F.monotonically_increasing_id())))"
    )
    assert [(row.id, row.n) for row in numbered.collect()] == [(id, id + 1) for id in range(ROWS)]
    assert run("big.orderBy(F.monotonically_increasing_id().desc())").first().id == ROWS - 1

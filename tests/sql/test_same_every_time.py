"""Where Spark promises no order or no particular rows, ours still never vary."""

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F


@pytest.fixture
def big(spark):
    frame = spark.range(0, 40000, 1, 4).select("id", (F.col("id") * 7919 % 500).alias("k"))
    frame.createOrReplaceTempView("big")
    return frame


@pytest.mark.parametrize(
    "query",
    [
        "big.groupBy('k').count()",
        "big.groupBy('k').count().orderBy('count').limit(7)",
        "big.select('k').distinct()",
        "big.join(big.groupBy('k').agg(F.max('id').alias('top')), 'k').limit(3000)",
        "big.repartition(3)",
        "big.repartition(3, 'k').coalesce(2)",
        "big.select('id', F.rank().over(Window.partitionBy('k').orderBy(F.lit(1))))",
        "big.select('k').intersect(big.select('id'))",
        "big.sample(0.1, seed=1)",
        "spark.sql('select k, count(*) n from big group by k order by n limit 9')",
        "spark.sql('select a.id, b.id from big a join big b on a.id = b.k limit 99')",
        "spark.sql('select sum(k) from (select k, count(*) n from big group by k order by n limit 9)')",
        "spark.sql('select sum(id) from (select a.id from big a join big b on a.k = b.id limit 9)')",
        "spark.sql('with t as (select k from big group by k) select first(k), collect_list(k) from t')",
        "spark.sql('select b.k % 3, collect_list(a.id) from big a join big b on a.k = b.id group by 1')",
        "spark.sql('select a.id, monotonically_increasing_id() from big a join big b on a.k = b.id')",
        "spark.sql('select collect_list(distinct a.id) from big a join big b on a.k = b.id')",
        "spark.sql('select k, row_number() over (order by count(*)) from big group by k')",
        "spark.sql('select id, (select count(*) from big b where b.k = a.id) from big a')",
    ],
)
def test_a_query_gives_one_order(spark, big, query):
    frame = eval(query, {"spark": spark, "big": big, "F": F, "Window": Window})
    first, *others = (frame._to_table()[0] for _ in range(4))
    assert first.num_rows
    assert all(first.equals(other) for other in others)


@pytest.mark.parametrize(
    "query",
    [
        "select k from (select k, sum(id) n from big group by k order by n desc) limit 3",
        "with top as (select k, sum(id) n from big group by k order by n desc limit 3) select k from top",
    ],
)
def test_a_sorted_subquery_gives_its_order_to_the_result(spark, big, query):
    assert [row.k for row in spark.sql(query).collect()] == [81, 162, 243]


def test_random_numbers_do_not_repeat(big):
    drawn = big.select(F.rand(7).alias("u"), F.randn(7).alias("n")).toPandas()
    assert drawn.u.nunique() == drawn.n.nunique() == 40000
    assert (drawn.u.mean(), drawn.n.mean(), drawn.n.std()) == pytest.approx((0.5, 0, 1), abs=0.02)


def test_a_sample_does_not_repeat_its_positions(big):
    picked = {row.id for row in big.sample(0.1, seed=3).collect()}
    assert len(picked) == pytest.approx(4000, rel=0.05)
    for period in (1024, 8192, 10000):
        assert len(picked & {position + period for position in picked}) < 600


def test_a_split_has_each_row_once(big):
    small, large = ([row.id for row in part.collect()] for part in big.randomSplit([1.0, 3.0], seed=5))
    assert sorted(small + large) == list(range(40000))
    assert len(small) == pytest.approx(10000, rel=0.05)


def test_a_stratified_sample(big):
    thirds = big.select((F.col("id") % 3).alias("third"))
    counts = dict(thirds.sampleBy("third", {0: 0.5, 1: 1.0}, 1).groupBy("third").count().collect())
    assert counts == {0: pytest.approx(6667, rel=0.05), 1: 13333}


def test_ids_beside_a_join_follow_the_left_table(spark, big):
    query = "select a.id, monotonically_increasing_id() n from big a join big b on a.k = b.id"
    numbered = spark.sql(query)
    assert numbered.dtypes == [("id", "bigint"), ("n", "bigint")]
    assert sorted(numbered.collect()) == [(position, position) for position in range(40000)]

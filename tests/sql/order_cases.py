"""Order of rows, and the values that depend on it. `big` has several partitions of several batches."""

# ruff: noqa: E501 - a snippet is recorded as it is written

SETUP = """
big = spark.range(0, 60000, 1, 4).select("id", (F.col("id") % 7).alias("k"), (F.col("id") * 7919 % 1000).alias("v"))
big.createOrReplaceTempView("big")
small = spark.createDataFrame([(3, "c"), (1, "a"), (2, "b"), (1, "z"), (9, "n")], "k long, name string")
other = spark.createDataFrame([(2, 20), (1, 10), (4, 40)], "k long, n long")
ids = lambda df: [row.id for row in df.collect()]
digest = lambda df: [(found := ids(df))[:3], found[-3:], sum(i * x for i, x in enumerate(found))]
"""

CASES = {
    "collect": "digest(big.filter('v > 3'))",
    "pandas": "big.toPandas().id.is_monotonic_increasing",
    "first rows": "[big.first(), big.take(3), big.filter('id % 15000 < 2').take(5), big.filter('id > 59997').take(5)]",
    "last rows": "big.tail(3)",
    "limit inside": "big.limit(20000).agg(F.max('id'), F.sum('id'))",
    "offset": "big.offset(29999).limit(2)",
    "show": "big.show(3)",
    "iterator": "[row.id for row in big.toLocalIterator()] == list(range(60000))",
    "union": "digest(big.union(big.filter('k = 1')))",
    "sort keeps ties in order": "digest(big.orderBy(F.desc('k')))",
    "sort twice": "big.orderBy('v').orderBy('k', 'id').limit(3)",
    "sort then more": "digest(big.orderBy(F.desc('v'), 'id').filter('k > 0').withColumn('x', F.lit(1)))",
    "sort by a column left out": "big.select('v').orderBy(F.desc('id')).limit(3)",
    "sort by an aggregate": "big.groupBy('k').agg(F.sum('v')).orderBy(F.sum('v').desc())",
    "sort then union": "digest(big.orderBy(F.desc('id')).union(big))",
    "sort then rdd": "big.orderBy(F.desc('id')).rdd.map(lambda row: row.id).take(3)",
    "sort within partitions": "digest(big.sortWithinPartitions('k'))",
    "sort then one partition": "digest(big.orderBy(F.desc('id')).coalesce(1))",
    "sort then drop duplicates": "big.orderBy(F.desc('id')).dropDuplicates(['k']).orderBy('k')",
    "drop duplicates keeps the first": "big.dropDuplicates(['k']).orderBy('k')",
    "coalesce": "[digest(big.coalesce(1)), digest(big.coalesce(2))]",
    "first and last": "big.groupBy('k').agg(F.first('id'), F.last('id')).orderBy('k')",
    "collect_list": "big.filter('v = 1').groupBy('k').agg(F.collect_list('id')).orderBy('k')",
    "row numbers among ties": "digest(big.withColumn('n', F.row_number().over(Window.partitionBy('k').orderBy('v')))"
    ".filter('n < 30'))",
    "first over a partition": "big.withColumn('f', F.first('id').over(Window.partitionBy('k'))).groupBy('k')"
    ".agg(F.max('f')).orderBy('k')",
    "a window with no name": "small.select('name', F.rank().over(Window.orderBy('k')))",
    "increasing ids": "big.select(F.monotonically_increasing_id().alias('id')).filter('id % 8589934592 = 1')",
    "join of lists": "unordered(small.join(other, 'k'))",
    "outer join of lists": "small.join(other, small.k == other.k, 'outer')",
    "each side's key": "unordered(small.join(other, 'k', 'left').select(small.k, other.k, 'name'))",
    "each side's key, filtered": "s, o = small.alias('s'), other.alias('o')\n"
    "unordered(s.join(o, 'k').filter('n > 1').select('s.k', 'o.k', 'o.n'))",
    "a star inside": "unordered(small.join(other, 'k').select(F.to_json(F.struct('*')).alias('all')))",
    "semi join": "small.join(other, 'k', 'semi').orderBy('name')",
    "cross join": "unordered(small.limit(2).crossJoin(other.select('n')))",
    "two selects agree": "g = big.groupBy('v').agg(F.min('id').alias('m'))\n"
    "[(a.v, b.m) for a, b in zip(g.select('v').collect(), g.select('m').collect())] == [tuple(r) for r in g.collect()]",
    "ranges": "[[min(p), max(p)] for p in spark.range(0, 12, 1, 2).repartitionByRange(3, F.desc('id')).rdd"
    ".map(lambda row: row.id).glom().collect()]",
    "ranges, sorted within": "digest(big.repartitionByRange(5, 'v').sortWithinPartitions('v', 'id'))",
    "sorted within, then rdd": "big.sortWithinPartitions(F.desc('id')).rdd.glom().map(lambda p: p[0].id).collect()",
    "sorted within, then collect_list": "big.filter('v = 1').repartition(3, 'k').sortWithinPartitions(F.desc('id'))"
    ".groupBy('k').agg(F.collect_list('id')).orderBy('k')",
    "sort then explode": "digest(big.orderBy(F.desc('id')).select(F.explode(F.array('id', 'k')).alias('id')))",
    "sort then collect_list": "big.filter('v = 1').orderBy(F.desc('id')).groupBy('k').agg(F.collect_list('id'))"
    ".orderBy('k')",
    "sort, number, sort": "big.orderBy(F.desc('id')).withColumn('n', F.monotonically_increasing_id())"
    ".orderBy(F.desc('n')).select('id').limit(2)",
    "sort by a frame's column left out": "big.select('v').orderBy(big.id.desc()).limit(3)",
    "groups of one partition": "big.coalesce(1).groupBy('k').count().rdd.keys().sortBy(int).collect()",
    "coalesce then rdd": "big.coalesce(2).rdd.map(lambda row: row.id).collect() == list(range(60000))",
    "sort, select, rdd": "big.orderBy(F.desc('id')).select('v').rdd.map(lambda row: row.v).take(3)",
    "sort by a column left out, rdd": "big.select('v').orderBy(F.desc('id')).rdd.map(lambda row: row.v).take(3)",
    "sort a join, then a side's key": "small.join(other, 'k').orderBy(F.desc('name')).select(small.k, 'name').rdd.collect()",
    "sql sort, then rdd": "spark.sql('select v from big order by id desc').rdd.map(lambda row: row.v).take(3)",
    "window, then rdd": "big.select(F.row_number().over(Window.orderBy(F.desc('id'))).alias('n'), 'v').rdd.take(2)",
    "sql": "digest(spark.sql('select id from big where v > 3'))",
    "sql limit": "spark.sql('select * from big where k = 2 limit 3; ')",
    "sql limit inside": "spark.sql('select max(id) from (select * from big limit 20000)')",
    "sql sort keeps ties in order": "digest(spark.sql('select * from big order by k desc -- last'))",
    "sql sort beside a column called offset": "digest(spark.sql('select id, v as offset from big order by k, offset'))",
    "sql group": "spark.sql('select k, count(*) n from big group by k order by n desc, k limit 4')",
    "sql first": "spark.sql('select k, first(id) f, last(id) l from big group by k order by k')",
    "sql over a sorted view": "big.orderBy(F.desc('id')).createOrReplaceTempView('down')\n"
    "spark.sql('with d as (select id from down) select * from d limit 2')",
    "sql first beside a join": "spark.sql('select /*+ broadcast(b) */ b.k, first(a.id), last(a.id) ignore nulls l,"
    " slice(collect_list(a.id), 1, 3) s, max_by(a.id, nullif(b.k, 1)) m, min_by(a.id, a.v) filter (where a.v > 9) n"
    " from big a join big b on a.v = b.id group by 1 order by 1')",
    "sql row numbers beside a join": "spark.sql('select * from (select /*+ broadcast(b) */ a.id, row_number() over w n,"
    " rank() over w r from big a, big b where a.v = b.id window w as (partition by b.k order by a.k)) where n < 3 order by id')",
    "sql last among ties, beside a join": "spark.sql('select /*+ broadcast(b) */ a.id, last(a.id) over (partition by b.k order by a.k) l,"
    " last_value(a.id) over w m from big a join big b on a.v = b.id window w as (order by a.k desc) order by a.id limit 5')",
    "sql a star inside, beside a join": "spark.sql('select /*+ broadcast(b) */ last(to_json(struct(*))), count(*) n"
    " from big a join (select id x from big) b on a.v = b.x')",
    "sql last of a union": "spark.sql('select k, last(id) from (select * from big union all select * from big where id < 9)"
    " group by k order by k')",
    "sql last in a correlated subquery": "spark.sql('select id, (select /*+ broadcast(c) */ last(b.id) from big b"
    " join big c on b.v = c.id where b.v = a.id) l from big a where id < 4 order by id')",
    "last in a subquery": "big.select('id', big.select(F.last('id')).scalar().alias('l')).limit(2)",
    "a subquery keeps the order": "big.select('v', 'id').where(F.col('v') > big.select(F.avg('k')).scalar()).limit(3)",
    "last in a correlated subquery": "last = big.alias('b').where(F.col('b.v') == F.col('a.id').outer()).select(F.last('b.id'))\n"
    "big.alias('a').where('id < 4').select('id', last.scalar().alias('l')).orderBy('id')",
    "a window times two": "small.withColumn('n', F.rank().over(Window.orderBy(F.desc('name'))) * 2)",
    "sql count sorted": "spark.sql('select count(*) from big order by 1')",
}

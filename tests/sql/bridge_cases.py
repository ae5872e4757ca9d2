"""Between RDDs and DataFrames, shared variables in UDFs, and caches."""

# ruff: noqa: E501 - a snippet is recorded as it is written

SETUP = """
from pyspark import StorageLevel
pairs = sc.parallelize([(i, f"n{i}") for i in range(7)], 3)
seen = sc.accumulator(0)
def counted(value):
    seen.add(1)
    return value
counting = F.udf(counted, "long")
"""

CASES = {
    "toDF": "pairs.toDF(['id', 'name'])",
    "toDF without names": "pairs.toDF()",
    "partitions there and back": "pairs.toDF().rdd.map(tuple).glom().collect()",
    "empty partitions": "sc.parallelize([(1,)], 4).toDF().rdd.glom().map(len).collect()",
    "no partitions": "spark.createDataFrame(sc.emptyRDD(), 'a int')",
    "no rows back": "[spark.range(5).filter('id > 9').rdd.collect(), spark.range(5).select().rdd.count()]",
    "no rows to infer from": "sc.parallelize([]).toDF()",
    "scalars": "spark.createDataFrame(sc.parallelize([1.5, None]), T.DoubleType())",
    "scalars without a type": "sc.parallelize([1, 2]).toDF()",
    "dicts": "sc.parallelize([{'b': 1, 'a': None}, {'a': 'x'}]).toDF()",
    "a later value of another type": "sc.parallelize([(1, 1.5, 'a'), (2.5, 2, 3)]).toDF()",
    "a value against the schema": "spark.createDataFrame(pairs, 'a int, b int')",
    "sampled schema": "sc.parallelize([(None,)] * 200 + [(1,)]).toDF(['a'], sampleRatio=1.0).dtypes",
    "nested there and back": """
row = Row(a=[1, None], m={"k": 1.5}, s=Row(x=Decimal("1.5")), t=datetime.datetime(2020, 1, 2, 3), d=datetime.date(2020, 1, 2), b=b"x")
sc.parallelize([row]).toDF().rdd.collect()""",
    "a name twice": "pairs.toDF(['a', 'a']).rdd.take(2)",
    "rows by name": "pairs.toDF(['id', 'name']).rdd.map(lambda row: (row.name, row['id'], row.asDict())).take(2)",
    "rdd is lazy": "rdd = spark.range(5).select(counting('id')).rdd.map(lambda row: row[0])\n"
    "[seen.value, rdd.sum(), seen.value]",
    "each query computes the rdd": "df = spark.createDataFrame(pairs.map(counted), 'a long, b string')\n"
    "[seen.value, df.count(), seen.value, df.count(), seen.value]",
    "first rows of an rdd": "df = pairs.toDF()\n[df.take(1), df.take(4), df.count()]",
    "an rdd behind a view": "spark.createDataFrame(pairs).createOrReplaceTempView('v')\nspark.sql('select max(_1) from v')",
    "an rdd behind a global view": "pairs.toDF().createOrReplaceGlobalTempView('g')\n"
    "spark.sql('select max(_1) from global_temp.g')",
    "toJSON": "spark.createDataFrame([(1, None, [1.5])], 'a int, b string, c array<double>').toJSON().collect()",
    "foreach": "pairs.toDF().foreach(lambda row: seen.add(row._1))\nseen.value",
    "foreachPartition": "pairs.toDF().foreachPartition(lambda rows: seen.add(10 + len(list(rows))))\nseen.value",
    "udfs made in a loop": "df = spark.range(1)\nfor n in range(3):\n"
    "    df = df.withColumn(f'c{n}', F.udf(lambda i: i + n, 'long')('id'))\ndf",
    "a udf keeps its first variables": "n = 1\nadd = F.udf(lambda i: i + n, 'long')\nn = 2\nfirst = add('id')\nn = 3\n"
    "spark.range(1).select(first.alias('a'), add('id').alias('b'))",
    "broadcast in a udf": "names = sc.broadcast({0: 'zero'})\n"
    "spark.range(2).select(F.udf(lambda i: names.value.get(i))('id').alias('name'))",
    "accumulator in a udf": "df = spark.range(10).select(counting('id'))\n"
    "[len(df.collect()), seen.value, len(df.collect()), seen.value]",
    "accumulator in a registered udf": "spark.udf.register('counting', counting)\n"
    "[spark.sql('select sum(counting(id)) from range(4)').first()[0], seen.value]",
    "accumulator in a pandas udf": "df = spark.range(9).mapInPandas(lambda parts: (seen.add(len(p)) or p for p in parts),"
    " 'id long')\n[df.count(), seen.value]",
    "cache": """
df = spark.range(10).select(counting("id").alias("n"))
story = [df.is_cached, df.cache() is df, df.is_cached, str(df.storageLevel), seen.value]
story += [df.count(), seen.value, df.filter("n > 6").collect(), df.groupBy().sum().first(), df.rdd.count(), seen.value]
story + [df.unpersist().is_cached, len(df.collect()), seen.value]""",
    "persist": "df = spark.range(3).persist(StorageLevel.DISK_ONLY)\n[str(df.storageLevel), df.unpersist().collect()]",
    "cache keeps order and partitions": "df = pairs.toDF().cache()\n[df.collect(), df.rdd.getNumPartitions()]",
    "cache of nothing": "spark.range(3).filter('id > 5').cache().select('id')",
    "cache of a repeated step": "base = spark.range(4)\nbase.select(counting('id')).cache().count()\n"
    "[len(base.select(counting('id')).collect()), seen.value]",
    "cache under a parent's column": "base = spark.range(4)\ndf = base.withColumn('n', counting('id')).cache()\n"
    "[df.count(), df.filter(base.id > 1).collect(), seen.value]",
    "cache and a column that it replaced": "base = spark.range(4)\n"
    "base.select((base.id + 10).alias('n')).cache().filter(base.id > 1)",
    "cache of a join": """
a, b = spark.range(3).select("id", counting("id").alias("n")).alias("a"), spark.range(2).toDF("key").alias("b")
df = a.join(b, a.id == b.key).cache()
before = (df.count(), seen.value)[1]
[sorted(df.select("a.n", b.key).collect()), seen.value - before]""",
    "cache joined with itself": "df = spark.range(3).select(counting('id').alias('n')).cache()\ndf.count()\n"
    "[df.alias('a').join(df.alias('b'), F.col('a.n') < F.col('b.n')).count(), seen.value]",
    "cache on a cache": "one = spark.range(4).select(counting('id').alias('n')).cache()\n"
    "two = one.filter('n > 1').cache()\n[two.count(), one.count(), two.count(), seen.value]",
    "cached view": """
spark.range(5).select(counting("id").alias("n")).createOrReplaceTempView("c")
spark.catalog.cacheTable("c")
story = [spark.catalog.isCached("c"), spark.sql("select sum(n) from c").first(), spark.table("c").count(), seen.value]
spark.catalog.uncacheTable("c")
story + [spark.catalog.isCached("c")]""",
    "cache in SQL": """
spark.range(5).select(counting("id").alias("n")).createOrReplaceTempView("c")
spark.sql("CACHE TABLE c")
story = [seen.value, spark.sql("select sum(n) from c").first(), seen.value]
spark.sql("CLEAR CACHE")
story + [spark.catalog.isCached("c")]""",
    "checkpoint": "df = spark.range(4).select(counting('id')).localCheckpoint()\n[df.collect(), df.count(), seen.value]",
}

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
    "NaNs of either sign": "rows = [(-float('nan'),), (1.0,), (float('nan'),), (None,)]\n"
    "[spark.createDataFrame(data, kind).distinct().orderBy('x') for data in (rows, sc.parallelize(rows))"
    " for kind in ('x double', 'x float')]",
    "toJSON": "spark.createDataFrame([(1, None, [1.5])], 'a int, b string, c array<double>').toJSON().collect()",
    "foreach": "pairs.toDF().foreach(lambda row: seen.add(row._1))\nseen.value",
    "foreachPartition": "pairs.toDF().foreachPartition(lambda rows: seen.add(10 + len(list(rows))))\nseen.value",
    "udfs made in a loop": "df = spark.range(1)\nfor n in range(3):\n"
    "    df = df.withColumn(f'c{n}', F.udf(lambda i: i + n, 'long')('id'))\ndf",
    "a udf keeps its first variables": "n = 1\nadd = F.udf(lambda i: i + n, 'long')\nn = 2\nfirst = add('id')\nn = 3\n"
    "spark.range(1).select(first.alias('a'), add('id').alias('b'))",
    "broadcast in a udf": "names = sc.broadcast({0: 'zero'})\n"
    "spark.range(2).select(F.udf(lambda i: names.value.get(i))('id').alias('name'))",
    "a udf keeps its broadcast": """
import gc
names = sc.broadcast(["old"])
df = spark.range(1).select(F.udf(lambda i: names.value[i])("id").alias("name"))
spark.udf.register("name_of", lambda i: names.value[i])
names = sc.broadcast(["new"])
gc.collect()
[sc.parallelize([1]).count(), df.collect(), (df := None), gc.collect() * 0, spark.sql("select name_of(0)").collect()]""",
    "task context in a udf": """
import pandas as pd
from pyspark import TaskContext
def place(i, plus=0):
    task = TaskContext.get()
    return f"{task.partitionId() + plus} {task.attemptNumber()} {task.getLocalProperty('mine')}"
at = F.pandas_udf(lambda ids: ids * 0 + TaskContext.get().partitionId(), "long")
sc.setLocalProperty("mine", "yes")
df = spark.range(0, 6, 1, 3).filter(at("id") > 0)
rows = df.select("*", F.udf(place)("id"), F.udf(place, useArrow=False)("id", plus="id").alias("p"), at("id").alias("q")).collect()
sc.setLocalProperty("mine", None)
rows""",
    "task context in mapInPandas": """
from pyspark import TaskContext
def tagged(parts):
    partition = TaskContext.get().partitionId()
    return (part.assign(p=partition) for part in parts)
spark.range(0, 4, 1, 2).mapInPandas(tagged, "id long, p long")""",
    "a data source of one's own": """
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
class Reader(DataSourceReader):
    def __init__(self, schema):
        self.names = schema.fieldNames()
    def partitions(self):
        return [InputPartition(1), InputPartition(2)]
    def read(self, partition):
        yield Row(s=self.names[0], n=partition.value, t=datetime.datetime(2020, 1, 2, 3), d=Decimal("1.5"), a=[Row(x=1)])
        yield (9, None, None, None, None)
class Mine(DataSource):
    def schema(self):
        return "n int, s string, t timestamp, d decimal(5, 2), a array<struct<x: long>>"
    def reader(self, schema):
        return Reader(schema)
spark.dataSource.register(Mine)
spark.read.format("Mine").load().filter("n < 9")""",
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

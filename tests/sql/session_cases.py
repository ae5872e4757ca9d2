"""Entry points, the tutorials' examples, making DataFrames, and show()."""

# ruff: noqa: E501 - a snippet is recorded as it is written

SETUP = """
import pandas as pd
from pyspark.sql import SparkSession, SQLContext
notes = pd.DataFrame({
    "id": [1, 1, 1, 1, 2, 2, 2, 2, 2, 2],
    "words": ["hi", "see you soon", "tea", "no thanks", "ok", "all good", "jam", "on my way", "good night", "bus"],
    "value": [100, 300, 50, 10, 100, 344, 588, 22, 211, 323],
})
people = lambda: spark.createDataFrame(
    [("Ada", 36, "F"), ("Bo", 17, "M"), ("Cy", 20, "M"), ("Di", None, "F")], ["name", "age", "gender"]
)
"""

CASES = {
    "one session": "df = spark.range(1)\n"
    "[df.sparkSession is spark, SparkSession.getActiveSession() is spark, spark.sparkContext is sc,"
    " SparkSession.builder.getOrCreate() is spark, isinstance(spark, SparkSession), spark.version]",
    "SQLContext": """
context = SQLContext(sc)
context.createDataFrame(sc.parallelize([Row(user=1, rating=4.5), Row(user=2, rating=3.0)])).registerTempTable("r")
answer = ["r" in context.tableNames(), context.sql("select * from r where rating > 4"), context.table("r").count()]
answer = [answer[0], answer[1].collect(), answer[2]]
context.dropTempTable("r")
answer + ["r" in context.tableNames()]""",
    "new session has its own views": "people().createOrReplaceTempView('mine')\n"
    "spark.newSession().sql('select * from mine')",
    "settings": "spark.conf.set('my.key', 5)\n[spark.conf.get('my.key'), spark.conf.get('my.other', 'x'),"
    " spark.conf.get('spark.sql.ansi.enabled')]",
    "filter": "users = people()\nusers[users.age < 21].select(users.name, users.age + 1)",
    "group and count": "unordered(people().groupBy('gender').count())",
    "outer join": "users, logs = people(), spark.createDataFrame([('Bo', 1), ('Bo', 2), ('Zed', 3)], 'who string, n int')\n"
    "users.join(logs, logs.who == users.name, 'left_outer').orderBy('name', 'n')",
    "pandas in": "spark.createDataFrame(notes)",
    "pandas with mixed types": "spark.createDataFrame(pd.DataFrame({'a': [1, None], 'b': [1, 'x'],"
    " 't': pd.to_datetime(['2020-01-02', None])}))",
    "range of a float": "spark.range(1e3).count()",
    "pandas out": "out = spark.createDataFrame(notes).toPandas()\n[out.to_dict('list'), list(map(str, out.dtypes))]",
    "sum": "spark.createDataFrame(notes).groupby('id').agg(F.sum('value')).orderBy('id').show()",
    "collect_set": "unordered(spark.createDataFrame(notes).groupby('id').agg(F.sort_array(F.collect_set('words'))"
    ".alias('all')))",
    "udf": "df = spark.createDataFrame(notes)\n"
    "df.withColumn('n', F.udf(lambda x: len(x.split(' ')), T.IntegerType())(df.words)).show()",
    "window": "w = Window.partitionBy('id').orderBy('value')\n"
    "spark.createDataFrame(notes).withColumn('a', F.collect_list('words').over(w))"
    ".withColumn('b', F.collect_list('value').over(w)).show()",
    "grouped map": """
@F.pandas_udf("id int, words string, value int, centred double", F.PandasUDFType.GROUPED_MAP)
def centre(part):
    return part.assign(centred=part.value - part.value.mean())
spark.createDataFrame(notes).groupby("id").apply(centre).show()""",
    "applyInPandas": "spark.createDataFrame(notes).groupby('id').applyInPandas(lambda p: p.head(2),"
    " 'id long, words string, value long')",
    "list of dicts": "spark.createDataFrame([{'b': 1, 'a': 'x'}, {'b': 2, 'c': 1.5}])",
    "list of rows renamed": "spark.createDataFrame([Row(a=1, b='x')], ['c'])",
    "list of numbers": "spark.createDataFrame([1, 2])",
    "list of numbers with a type": "spark.createDataFrame([1, 2], 'int')",
    "list of mixed types": "spark.createDataFrame([(1,), (1.5,)])",
    "list of numbers and text": "spark.createDataFrame([(1,), ('a',), (None,)])",
    "int as double": "spark.createDataFrame([(1,)], 'a double')",
    "float as int": "spark.createDataFrame([(1.5,)], 'a int')",
    "int out of range": "spark.createDataFrame([(2**40,)], 'a int')",
    "short row": "spark.createDataFrame([(1, 2), (1,)], 'a int, b int')",
    "null where not allowed": "spark.createDataFrame([(None,)], T.StructType().add('a', 'long', False))",
    "empty list": "spark.createDataFrame([], 'a int')",
    "a name twice": "spark.createDataFrame([(1, 2)], ['a', 'a'])",
    "large list": "df = spark.createDataFrame([(i, str(i), datetime.datetime(2020, 1, 1)) for i in range(20000)],"
    " ['a', 'a', 't'])\n[df.take(2), df.tail(1), df.count(), df.dtypes]",
    "large pandas": "df = spark.createDataFrame(pd.DataFrame({'a': range(20000), 't': pd.Timestamp('2020-01-01')}))\n"
    "[df.take(2), df.count(), df.dtypes]",
    "show every type": """
spark.createDataFrame(
    [
        (1e10, 0.1, Decimal("1.50"), True, b"ab", datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4, 5, 600),
         [1.0, None], {"k": [datetime.datetime(2020, 1, 1)]}, (1, None), datetime.timedelta(days=1, seconds=5)),
        (float("nan"), 1e-5, Decimal("0"), False, b"", None, datetime.datetime(2020, 1, 2), [], {}, None, None),
    ],
    "d double, f float, n decimal(20, 8), b boolean, y binary, day date, t timestamp, a array<double>,"
    " m map<string, array<timestamp>>, s struct<x: int, y: string>, i interval day to second",
).show(truncate=False)""",
    "show in a time zone": """
df = spark.sql("select timestamp'2020-06-01 12:00:00Z' t")
spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
df.show()
spark.conf.unset("spark.sql.session.timeZone")""",
    "show odd text": "spark.createDataFrame([('日本語',), ('a\\nb\\tc',), ('é😀',), ('x' * 30,)], ['名']).show()",
    "show some": "people().show(1); people().show(2, 2); people().show(0); people().show(4, False)",
    "show vertically": "people().show(2, vertical=True); people().limit(0).show(vertical=True);"
    " people().show(vertical=True)",
    "show nothing": "people().limit(0).show(); people().select().show()",
    "show with a bad count": "people().show('5')",
    "as html": """
spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
text = spark.createDataFrame([("<b>",)] * 21, ["a&b"])._repr_html_()
spark.conf.unset("spark.sql.repl.eagerEval.enabled")
text""",
    "a view is bound when the query is written": """
people().createOrReplaceTempView("p")
young = spark.sql("select name from P where age < 21")
young.createOrReplaceTempView("p")
spark.sql("select upper(name) from p")""",
    "views in SQL": """
people().createOrReplaceTempView("p")
spark.sql("CREATE OR REPLACE TEMP VIEW Grown AS -- adults\\n SELECT * FROM p WHERE age > 18;")
rows = spark.table("grown").collect()
spark.sql("drop view Grown")
[rows, spark.catalog.tableExists("grown")]""",
    "a dropped view": "people().createOrReplaceTempView('gone')\nspark.catalog.dropTempView('gone')\nspark.table('gone')",
    "a view twice": "people().createOrReplaceTempView('twice')\npeople().createTempView('twice')",
    "a self-join": "df = people()\nunordered(df.join(df, df.age == df.age).select(F.count('*')))",
    "a join with its own filter": "df = people()\nold = df.filter('age > 18')\n"
    "df.join(old, df.name == old.name).count()",
    "an outer column": "df = people()\ndf.alias('a').where(df.alias('b').where(F.col('b.age') > F.col('a.age').outer())"
    ".exists()).select('name').orderBy('name')",
    "an outer column in a new session": """
df = spark.newSession().range(3)
df.alias("a").where(df.alias("b").where(F.col("b.id") > F.col("a.id").outer()).exists()).orderBy("id")""",
    "a mistake after an outer column": "F.col('a').outer()\npeople().select('agee') is None",
    "a star inside, beside rand": "spark.sql('select to_json(struct(*)), rand(1) < 2 r from range(1)')",
    "seeded numbers begin alike": "spark.range(0, 2, 1, 1).select(F.rand(42), F.rand(1).alias('r'))",
    "sql with arguments": "spark.sql('select name from {df} where age > :age', {'age': 18}, df=people())",
}

"""Timestamps from each kind of source, in a session whose zone is not UTC and then changes."""

SETUP = """
def given():
    return spark.sql("SELECT TIMESTAMP '2020-06-30 23:30:00Z' t, array(TIMESTAMP '2020-01-01 00:00:00Z') a")
def filed(format):
    given().write.save(str(here / 'f'), format)
    return spark.read.load(str(here / 'f'), format, given().schema)
def as_spark_writes_it():
    import pyarrow.parquet
    pyarrow.parquet.write_table(given().toArrow(), here / 'f.parquet', flavor='spark', store_schema=False)
    return spark.read.parquet(str(here / 'f.parquet'))
def kept(writer):
    writer.saveAsTable('zoned')
    return spark.table('zoned')
def created():
    spark.sql('CREATE TABLE zoned (t timestamp, a array<timestamp>) USING json')
    given().write.insertInto('zoned')
    return spark.table('zoned')
from pyspark.sql.datasource import DataSource, DataSourceReader
class Moments(DataSource, DataSourceReader):
    def schema(self):
        return 't timestamp, a array<timestamp>'
    def reader(self, schema):
        return self
    def read(self, partition):
        moment = datetime.datetime(2020, 6, 30, 23, 30, tzinfo=datetime.UTC)
        yield moment, [moment]
def uses(frame):
    parts = ['hour(t)', 'string(t)', 'date(t)', 'string(a[0])', "date_format(t, 'd H')", 'dayofmonth(t)']
    parts += ["string(date_trunc('day', t))", "t > '2020-07-01 01:00:00'", 'month(t)', 'hour(a[0])']
    frame.select('t', 'a').show()
    both = frame.select('t').union(given().select('t'))
    return [frame.selectExpr(*parts).first()[:], both.distinct().count(), frame.join(given(), 't').count()]
"""
IN_TWO_ZONES = """
try:
    spark.conf.set('spark.sql.session.timeZone', 'Europe/Paris')
    found = [uses(frame := {})]
    spark.conf.set('spark.sql.session.timeZone', 'America/New_York')
    found.append(uses(spark.table('zoned') if spark.catalog.tableExists('zoned') else frame))
finally:
    spark.conf.unset('spark.sql.session.timeZone')
    spark.sql('DROP TABLE IF EXISTS zoned')
found"""

SOURCES = {
    **{format: f"filed('{format}')" for format in ("parquet", "orc", "json")},
    "Parquet with INT96": "as_spark_writes_it()",
    "a table": "kept(given().write)",
    "a table partitioned by time": "kept(given().write.partitionBy('t'))",
    "a checkpoint": "given().localCheckpoint()",
    "a view of a file": "filed('json').createOrReplaceTempView('seen') or spark.sql('SELECT * FROM seen')",
    "a data source": "spark.dataSource.register(Moments) or spark.read.format('Moments').load()",
    "a UDF": "given().withColumns({f.name: F.udf(lambda x: x, f.dataType)(f.name) for f in given().schema})",
    "Arrow batches": "given().mapInArrow(lambda batches: batches, given().schema)",
    "a pandas table": "spark.createDataFrame(given().toPandas()[['t']]).join(given().select('a'))",
    "a table made in SQL": "created()",
    "a cache": "given().cache()",
    "an RDD": "spark.createDataFrame(given().rdd, given().schema)",
    "a list": "spark.createDataFrame(given().collect(), given().schema)",
}
CASES = {name: IN_TWO_ZONES.format(source) for name, source in SOURCES.items()}
CASES["a path in SQL"] = """
try:
    spark.conf.set('spark.sql.session.timeZone', 'Europe/Paris')
    filed('orc')
    found = uses(spark.sql(f'SELECT * FROM orc.`{here}/f`'))
finally:
    spark.conf.unset('spark.sql.session.timeZone')
found"""

from textwrap import dedent

SETUP = r"""
import re
out = str(here / "out")
def written():
    files = [path for path in Path(out).rglob("*") if path.is_file() and not path.name.startswith(".")]
    names = [re.sub(r"-[0-9a-f]{8}-[0-9a-f-]{27}", "", str(path.relative_to(out))) for path in files]
    texts = [path.read_text() if path.suffix in (".csv", ".json", ".txt") else None for path in files]
    return sorted(zip(names, texts))
def kinds():
    day, moment = datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 15, 4, 5, 678901)
    return spark.createDataFrame(
        [(" a ", 'q"x\\', "", 1e10, 0.1, day, moment, True, Decimal("1.5"), bytearray(b"ab")),
         ("#x,y", "l\nm", "a\\b", float("nan"), -1e-4, None, None, None, Decimal(0), None),
         (None, "é", "\t", 100.0, None, day, moment, False, None, None)],
        "a string, b string, c string, d double, e float, f date, g timestamp, h boolean, "
        "i decimal(12,2), j binary",
    ).withColumn("k", F.col("g").cast("timestamp_ntz")).coalesce(1)
def nested():
    rows = [([1, None], {"k": "v"}, (1, None), [(2.0,)]), ([], None, None, None)]
    rows.append((None, {}, (None, None), [None]))
    schema = "a array<int>, m map<string,string>, s struct<x:int,y:int>, l array<struct<z:double>>"
    return spark.createDataFrame(rows, schema).coalesce(1)
def pairs(*rows):
    return spark.createDataFrame(list(rows) or [(1, "a"), (2, "b")], "n int, s string").coalesce(1)
"""


def table(*statements):
    """Each case has the table to itself."""
    body = [*statements[:-1], f"answer = unordered({statements[-1]})"]
    return "\n    ".join(["try:", *body]) + "\nfinally:\n    spark.sql('drop table if exists kept')\nanswer"


PEOPLE = "(here / 'p.csv').write_text('n;s\\n1;a\\n2;NA\\n'); path = here / 'p.csv'\n"

CASES = {
    "csv": "kinds().write.csv(out, header=True); written()",
    "csv quoteAll": "kinds().write.csv(out, header=True, quoteAll=True, nullValue='NA'); written()",
    "csv dialect": r"""
        kinds().write.csv(out, sep=';', escape='"', emptyValue='E', ignoreLeadingWhiteSpace=False)
        written()
    """,
    "csv formats": r"""
        times = kinds().select('f', 'g')
        times.write.csv(out, dateFormat='EEE d MMM yy', timestampFormat='y/MM/dd hh:mm a Z')
        written()
    """,
    "csv one column": r"""
        spark.createDataFrame([('#a',), (None,), ('',), ('"',)], 'a string').coalesce(1).write.csv(out)
        written()
    """,
    "csv no rows": "pairs().filter('n > 5').write.csv(out, header=True); written()",
    "csv of an array": "nested().write.csv(out)",
    "json": "kinds().write.json(out); written()",
    "json nested": "nested().write.json(out); written()",
    "json with nulls": "nested().write.json(out, ignoreNullFields=False); written()",
    "json of control characters": "pairs((1, ''.join(map(chr, range(128))))).write.json(out); written()",
    "large and small numbers": r"""
        numbers = [1e7, -12345678.9, 1e10, 1e21, 1.25e300, 9.9e-4, -1e-7, float('inf'), -float('inf'), None]
        df = spark.createDataFrame(zip(numbers), 'd double').selectExpr('d', 'float(d) f').coalesce(1)
        df.write.csv(out + '/c'); df.write.json(out + '/j'); written()
    """,
    "small decimals": r"""
        df = spark.range(0, 3, 1, 1).selectExpr('cast(id * id * id * 2e-7 as decimal(38,18)) d', 'id')
        df.write.csv(out + '/c'); df.write.json(out + '/j'); df.write.partitionBy('d').csv(out + '/p')
        written()
    """,
    "inputFiles in folders": r"""
        pairs((1, 'a b')).write.partitionBy('s').csv(out)
        [name.split('/')[-2] for name in spark.read.csv(out).inputFiles()]
    """,
    "pathGlobFilter": r"""
        Path(out).mkdir()
        for name in ('a.csv', 'b.txt', 'c.csv', 'a.log'):
            Path(out, name).write_text(name)
        patterns = '{a,b}.{csv,txt}', '[^a]*'
        [unordered(spark.read.text(out, pathGlobFilter=pattern)).answer for pattern in patterns]
    """,
    "text": "pairs((1, 'a'), (2, None)).select('s').write.text(out); written()",
    "text of numbers": "pairs().select('n').write.text(out)",
    "gzip": "pairs().write.csv(out, compression='gzip'); written(), spark.read.csv(out)",
    "one file a partition": "spark.range(0, 6, 1, 3).write.csv(out); written()",
    "sorted": "spark.range(0, 6, 1, 3).orderBy(F.desc('id')).coalesce(1).write.csv(out); written()",
    "maxRecordsPerFile": "spark.range(0, 5, 1, 1).write.option('maxRecordsPerFile', 2).json(out); written()",
    "partitionBy": "kinds().select('h', 'a', 'g', 'd').write.partitionBy('a', 'g', 'd').csv(out); written()",
    "partitionBy everything": "pairs().write.partitionBy('n', 's').csv(out)",
    "duplicate columns": "pairs().select('n', 'n').write.parquet(out)",
    "an existing folder": "pairs().write.csv(out); pairs().write.csv(out)",
    "append": "pairs().write.csv(out); pairs((3, 'c')).write.csv(out, mode='append'); written()",
    "overwrite": "pairs().write.json(out); pairs((3, 'c')).write.mode('overwrite').csv(out); written()",
    "ignore": "pairs().write.csv(out); pairs((3, 'c')).write.mode('ignore').csv(out); written()",
    "dynamic overwrite": r"""
        pairs().write.partitionBy('n').csv(out)
        writer = pairs((2, 'z')).write.partitionBy('n').option('partitionOverwriteMode', 'dynamic')
        writer.csv(out, 'overwrite')
        written()
    """,
    "parquet": "kinds().write.save(out); written(), spark.read.load(out)",
    "parquet nested": "nested().write.parquet(out); spark.read.parquet(out)",
    "parquet no rows": "pairs().limit(0).write.parquet(out); spark.read.parquet(out)",
    "parquet int folders": r"""
        pairs().write.partitionBy('n').parquet(out)
        unordered(spark.read.parquet(out).where('n > 1'))
    """,
    "parquet other folders": r"""
        kinds().select('b', 'a', 'f', 'g', 'h').write.partitionBy('a', 'f', 'g', 'h').parquet(out)
        unordered(spark.read.parquet(out))
    """,
    "parquet one folder": r"""
        pairs().write.partitionBy('n').parquet(out)
        spark.read.parquet(out + '/n=1'), spark.read.option('basePath', out).parquet(out + '/n=1')
    """,
    "parquet mergeSchema": r"""
        pairs().write.parquet(out + '/k=1'); spark.range(1).write.parquet(out + '/k=2')
        spark.read.parquet(out).columns, unordered(spark.read.parquet(out, mergeSchema=True)).answer
    """,
    "parquet from Arrow": r"""
        import pyarrow as pa, pyarrow.parquet as pq
        moment = pa.array([datetime.datetime(2020, 1, 2)], pa.timestamp('ms'))
        table = pa.table({'t': moment, 'l': pa.array(['x'], pa.large_string())})
        pq.write_table(table, out + 'plain.parquet')
        pq.write_table(table, out + '96.parquet', use_deprecated_int96_timestamps=True)
        table = table.append_column('u', pa.array([1], pa.uint8()))
        pq.write_table(table.append_column('c', pa.array(['x']).dictionary_encode()), out + 'odd.parquet')
        [spark.read.parquet(f'{out}{name}.parquet') for name in ('plain', '96', 'odd')]
    """,
    "parquet missing": "spark.read.parquet(out)",
    "parquet overwritten since": r"""
        pairs().write.parquet(out); df = spark.read.parquet(out); pairs().write.parquet(out, 'overwrite')
        df
    """,
    "parquet input_file_name": r"""
        pairs().write.parquet(out)
        spark.read.parquet(out).select(F.input_file_name().endswith('.parquet').alias('f'))
    """,
    "orc": "kinds().drop('k').write.orc(out); written(), spark.read.orc(out)",
    "saveAsTable": table("kinds().write.saveAsTable('kept')", "spark.table('kept')"),
    "saveAsTable nested": table("nested().write.saveAsTable('kept')", "spark.table('kept')"),
    "saveAsTable twice": table(
        "pairs().write.saveAsTable('kept')", "pairs().write.saveAsTable('kept')", "[]"
    ),
    "saveAsTable modes": table(
        "spark.range(1).write.saveAsTable('kept')",
        "pairs().write.partitionBy('n').mode('overwrite').saveAsTable('kept')",
        "pairs((None, 'c')).select('s', 'n').write.partitionBy('n').mode('append').saveAsTable('kept')",
        "pairs((9, 'z')).write.mode('ignore').saveAsTable('kept')",
        "pairs((4, 'd')).select('s', 'n').write.insertInto('kept')",
        "spark.sql('select * from kept')",
    ),
    "a table of csv": table(
        "spark.sql(\"create table kept (n int, s string) using csv options (header true, sep ';')\")",
        "spark.sql(\"insert into kept values (1, 'a;b'), (2, null)\")",
        "spark.sql(\"insert into kept (s) values ('c')\")",
        "spark.table('kept')",
    ),
    "insert overwrite": table(
        "spark.sql('create table kept (s string, n int) using parquet partitioned by (n)')",
        "spark.sql(\"insert into kept values ('a', 1), ('b', 2)\")",
        "spark.sql(\"insert overwrite table kept partition (n = 2) select 'z'\")",
        "spark.table('kept')",
    ),
    "insert overwrite with no rows": table(
        "pairs().write.partitionBy('n').saveAsTable('kept')",
        "spark.sql(\"insert overwrite kept partition (n = 2) select 'z' where false\")",
        "spark.table('kept')",
    ),
    "insert overwrite of some partition columns": table(
        "spark.sql('create table kept (s string, y int, m int) using csv partitioned by (y, m)')",
        "spark.sql(\"insert into kept values ('a', 1, 1), ('b', 2, 1), ('c', 2, 2)\")",
        "spark.sql(\"insert overwrite kept partition (y = 2, m) select 'z', 3\")",
        "spark.table('kept')",
    ),
    "partitions of dates and null": table(
        "spark.sql('create table kept (n int, d date) using parquet partitioned by (d)')",
        "spark.sql(\"insert into kept partition (d = date '2024-01-02') values (1)\")",
        "spark.sql('insert into kept partition (d = null) values (2)')",
        "spark.table('kept')",
    ),
    "a partition that is no partition column": table(
        "pairs().write.partitionBy('n').saveAsTable('kept')",
        "spark.sql(\"insert overwrite kept partition (s = 'z') select 1\")",
        "spark.table('kept')",
    ),
    "a dynamic table": table(
        "pairs().write.partitionBy('n').saveAsTable('kept')",
        "spark.sql(\"insert overwrite kept partition (n) select 'z', 2\")",
        "spark.table('kept')",
    ),
    "truncate a table over a folder": table(
        "pairs().write.option('path', out).saveAsTable('kept')", "spark.sql('truncate table kept')", "[]"
    ),
    "truncate a partitioned table": table(
        "pairs().write.partitionBy('n').saveAsTable('kept')",
        "spark.sql('truncate table kept')",
        "spark.table('kept')",
    ),
    "truncate": table(
        "pairs().write.saveAsTable('kept')", "spark.sql('truncate table kept')", "spark.table('kept')"
    ),
    "writeTo a table": table("pairs().writeTo('kept').using('parquet').create()", "spark.table('kept')"),
    "parquet with another schema": r"""
        pairs().write.parquet(out)
        spark.read.schema('S string, n long, z int').parquet(out)
    """,
    "a table with no format": table(
        "spark.sql('create table kept (n int)')",
        "spark.sql('insert into kept values (1)')",
        "spark.sql('insert overwrite kept values (2)')",
        "spark.range(3, 4).write.insertInto('kept')",
        "spark.table('kept')",
    ),
    "create table as": table(
        "spark.sql('create table kept using json as select 1 a, array(2) b')", "spark.table('kept')"
    ),
    "a table over a file": PEOPLE
    + table(
        "options = f\"path '{path}', header = 'true', inferSchema true, sep ';', nullValue 'NA'\"",
        "spark.sql(f'create table kept using csv options ({options})')",
        "spark.table('kept').collect() + [path.exists()]",
    ),
    "a view over a file": PEOPLE + """options = f"path '{path}', sep ';'"\n"""
    "spark.sql(f'create or replace temporary view over (a int, b string) using csv options ({options})')\n"
    "spark.table('over')",
    "a path in SQL": PEOPLE + "spark.sql(f\"select t.*, 'from csv.`x`' as c from CSV.`{path}` t\")",
    "a missing path in SQL": "spark.sql(f'select * from parquet.`{out}`')",
    "insert overwrite directory": r"""
        spark.sql(f"insert overwrite directory '{out}' using csv options (header true) select 1e10 as d")
        written()
    """,
    "parquet read again": r"""
        pairs().write.parquet(out); spark.read.parquet(out).collect()
        spark.range(1).write.parquet(out, 'overwrite')
        spark.read.parquet(out)
    """,
    "parquet appended to since": r"""
        pairs().write.parquet(out); df = spark.read.parquet(out); pairs().write.parquet(out, 'append')
        df.count(), spark.read.parquet(out).count()
    """,
    "parquet folders appended to since": r"""
        writer = pairs().write.partitionBy('n').mode('append')
        writer.parquet(out); df = spark.read.parquet(out); writer.parquet(out)
        df.count(), spark.read.parquet(out).count()
    """,
    "parquet largest file first": r"""
        import pyarrow as pa, pyarrow.parquet as pq
        Path(out).mkdir()
        for name, size in zip('abc', (1, 900, 300)):
            pq.write_table(pa.table({'s': [name], 'pad': [str(list(range(size)))]}), f'{out}/{name}.parquet')
        spark.read.parquet(out).select('s')
    """,
    "a table in the catalog": table(
        "pairs().write.partitionBy('n').saveAsTable('kept')",
        "table, columns = spark.catalog.getTable('kept'), spark.catalog.listColumns('kept')",
        "[table.tableType, *((column.name, column.isPartition) for column in columns)]",
    ),
    "a table's name in any case": table(
        "pairs().write.saveAsTable('Kept')",
        "pairs().write.mode('append').saveAsTable('KEPT')",
        "rows = spark.sql('select KEPT.n from KEPT').count(), spark.table('default.kEPT').count()",
        "[*rows, spark.catalog.tableExists('KePt')]",
    ),
    "drop table drops a view": r"""
        pairs().createOrReplaceTempView('gone'); spark.sql('drop table gone')
        spark.catalog.tableExists('gone')
    """,
    "a cached table": table(
        "pairs().write.saveAsTable('kept')",
        "spark.table('kept').cache().count()",
        "spark.sql(\"insert into kept select 3, 'c'\")",
        "spark.table('kept')",
    ),
    "columns of no type": r"""
        spark.range(1).select('id', F.lit(None).alias('x')).coalesce(1).write.json(out)
        written()
    """,
    "odd column names": r"""
        df = pairs().toDF('a.b', 'c d'); df.write.partitionBy('c d').parquet(out)
        unordered(spark.read.parquet(out))
    """,
    "a grouped result": r"""
        spark.range(9).groupBy((F.col('id') % 2).alias('k')).count().write.csv(out, header=True)
        unordered(spark.read.csv(out, header=True))
    """,
    "what a table's column takes without a cast": r"""
        values = ['1', '1.5', 'true', "'1'", "date'2020-01-02'", 'null', 'array(1)', "array('1')"]
        taken = []
        for kind in ['int', 'string', 'boolean', 'timestamp', 'array<double>']:
            spark.sql(f'create table kept (a {kind}) using parquet')
            for value in values:
                try:
                    spark.sql(f'insert into kept select {value}')
                    taken.append(f'{value} as {kind}')
                except Exception as error:
                    assert 'INCOMPATIBLE_DATA_FOR_TABLE' in str(error), error
            spark.sql('drop table kept')
        taken
    """,
    "insert into one column twice": table(
        "pairs().write.saveAsTable('kept')",
        "spark.sql('insert into kept (n, n) values (7, 8)')",
        "spark.table('kept')",
    ),
    "json with nulls at every depth": r"""
        rows = [(None, (None, [1, None]), {1: None}, b'0'), (1, None, None, None)]
        rows.append((2, (1, None), {2: ('"',)}, b''))
        schema = 'a int, s struct<a:int,b:array<int>>, m map<int,struct<q:string>>, b binary'
        df, texts = spark.createDataFrame(rows, schema).coalesce(1), []
        for skip in (True, False):
            df.write.json(out, 'overwrite', ignoreNullFields=skip); texts.append(written())
        texts
    """,
    "many Parquet files, and one of them gone": r"""
        import pyarrow, pyarrow.parquet
        for n in range(40):
            rows = pyarrow.table({'n': [n], 'pad': ['x' * 9 * (n * 7 % 40)]})
            pyarrow.parquet.write_table(rows, here / f'{n}.parquet', compression='none')
        df = spark.read.parquet(str(here)).select('n')
        answer = [[row.n for row in df.collect()]]
        (here / '5.parquet').unlink()
        try:
            df.collect()
        except Exception as error:
            answer.append('FILE_NOT_EXIST' in str(error))
        answer
    """,
    "Parquet keeps its order wherever that shows": r"""
        import pyarrow, pyarrow.parquet
        for n in range(12):
            (here / f'k={n}').mkdir()
            rows = pyarrow.table({'n': [n], 'pad': ['x' * 9 * (n * 7 % 12)]})
            pyarrow.parquet.write_table(rows, here / f'k={n}' / 'p.parquet', compression='none')
        df = spark.read.parquet(str(here)).drop('pad')
        df.createOrReplaceTempView('parts')
        totals = [df.selectExpr('sum(k)'), df.select(F.max('n'), F.collect_list('n')), df.agg(F.first('n'))]
        [df, df.limit(5), df.toDF('count', 'k').selectExpr('count'), *totals, spark.table('parts')]
    """,
    "Parquet is split between row groups": r"""
        import pyarrow, pyarrow.parquet
        pyarrow.parquet.write_table(pyarrow.table({'n': range(3000)}), here / 'p.parquet', row_group_size=100)
        spark.conf.set('spark.sql.files.maxPartitionBytes', '3000')
        try:
            rows = spark.sql(f"select n, spark_partition_id() p from parquet.`{here}`").collect()
        finally:
            spark.conf.unset('spark.sql.files.maxPartitionBytes')
        len(rows), rows[::100]
    """,
}
CASES = {name: dedent(code) for name, code in CASES.items()}

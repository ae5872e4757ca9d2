from textwrap import dedent

SETUP = """
def file(data, name="data.csv"):
    path = here / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return str(path)
"""


def read(data, schema=None, **options):
    return f"spark.read.options(**{options!r}).csv(file({data!r}), {schema!r})"


def infer(data, **options):
    return read(data, header=True, inferSchema=True, **options)


SPELLINGS = [
    *("1", " 750", "750 ", "+5", "007", "1e5", "1E+2", "1e0", "1.", "1.0", ".5", "1d", "1L", "0x10", "0x1p3"),
    *(
        "NaN",
        "nan",
        "Inf",
        "-Inf",
        "inf",
        "Infinity",
        "+Infinity",
        "1,000",
        "1,5",
        "1.25",
        "300",
        "٣",
        "1_000",
    ),
    *("2147483648", "9223372036854775808", "9" * 40, "TRUE", " true", "t", "null", "-", "20200102"),
    *("2020-01-02", " 2020-01-02", "2020-1-2", "2020-01", "2020/01/02", "2020-02-30", "2020-01-02T"),
    *("2020-01-02 03", "2020-01-02 03:04", "2020-01-02T03:04:05Z", "2020-01-02T03:04:05.123456789+01:00"),
    *("2020-01-02 03:04:05 EST", "2020-07-02 03:04:05 Europe/Paris", "2020-01-02 03:04:05 PM", "25:00"),
    *("2020-01-02 3:4:5.", "2020-01-02 03:04:05+0100", "2020-01-02 03:04Z", "2020-01-02 24:00:00"),
]
MIXED = [
    ("1", "2.5"),
    ("1", "2147483648"),
    ("1", "9" * 20),
    ("9" * 20, "1.5"),
    ("1", "true"),
    ("1", "2020-01-02"),
    ("2020-01-02", "2020-01-02 03:04:05"),
    ("2020-01-02 03:04:05", "2020"),
    ("", ""),
    ("", "1"),
    ("1", " 750"),
    ("1.5", "Inf"),
    ("true", "False"),
]
BROKEN = "1,2\nx,2\n1\n1,2,3\n3,4\n"
QUOTES = 'a,b\n"x \\"y\\" z",1\n"p ""q"" r",2\n"k,l",3\nm"n,4\n"o" ,5\n"s"t,6\n "u,v",7\n"w\\\\",8\n"open,9\n'
ZONE = """
spark.conf.set("spark.sql.session.timeZone", "America/New_York")
try:
    rows = {}.select(F.unix_timestamp("_c0")).collect()
finally:
    spark.conf.unset("spark.sql.session.timeZone")
rows
"""

CASES = {
    "plain": read("a,b\n1,x\n"),
    "each spelling inferred": read("|".join(SPELLINGS), sep="|", inferSchema=True),
    **{
        f"each spelling as {kind}": read("\n".join(SPELLINGS), f"a {kind}", sep="|")
        for kind in (
            "byte",
            "int",
            "long",
            "float",
            "double",
            "decimal(10,1)",
            "boolean",
            "date",
            "timestamp",
            "timestamp_ntz",
        )
    },
    "mixed columns": read("\n".join(",".join(row) for row in zip(*MIXED, strict=True)), inferSchema=True),
    "a time of day": read("12:30,1:2:3\n", inferSchema=True) + ".dtypes",
    "a float late in an int column": r"""
        spark.read.csv(file('1\n' * 5000 + '1.5'), inferSchema=True).agg(F.sum('_c0'))
    """,
    "header names": infer('a,A,,b,b,"",NA,c d,e.f\n1,2,3,4,5,6,7,8,9\n', nullValue="NA"),
    "null and empty": read('"",,NA\n"NA", ,x\n'),
    "nullValue": read('"",,NA\n"NA", ,x\n', nullValue="NA"),
    "nullValue while inferring": infer('a,b,c\n"",,NA\n1,1,1\n', nullValue="NA"),
    "emptyValue": read('"",,x\n', emptyValue="E"),
    "float words": infer("a\n1\nnone\nbig\nsmall\n", nanValue="none", positiveInf="big", negativeInf="small"),
    "blank lines and a repeated header": infer("\n  \na,b\n1,2\n\t\na,b\n#x,1\n"),
    "line ends and a byte order mark": infer("\ufeffa,b\r\n1,2\r3,4\n5,6"),
    "lineSep": read("a,b;1,2;", lineSep=";"),
    "empty file": read(""),
    "empty file with a schema": read("", "a int"),
    "only a header": infer("a,b"),
    "comments": infer("#c\na,b\n#d\n #e,1\n1,2", comment="#"),
    "tabs": read("a\tb\n\t\n1\t2\n", sep="\\t"),
    "double colons": read('1::x:y::"a::b"\n2::::z\n', delimiter="::", inferSchema=True),
    "a wide separator": read("1§2\n3§4\n", sep="§"),
    "quotes": read(QUOTES),
    "quotes doubled": read(QUOTES, escape='"'),
    "quotes trimmed": read(QUOTES, ignoreLeadingWhiteSpace=True, ignoreTrailingWhiteSpace=True),
    "quotes off": read(QUOTES, quote=""),
    "single quotes": read("'a,b',\"c\"\n", quote="'"),
    "trim left": infer("a, b\n1, 2\n3,  \n", ignoreLeadingWhiteSpace=True),
    "trim right": infer("a ,b\n1 , 2 \n", ignoreTrailingWhiteSpace=True),
    "line break in quotes": read('a,b\n"x\ny",2\n'),
    "multiLine": read('\ufeffa,b\r\n"x\r\ny",2\r\n\r\n  \r\n3,"z', multiLine=True),
    "multiLine doubled": infer('a,b\n"x ""\n"" y",2\n#c "\n4,5\n', multiLine=True, escape='"', comment="#"),
    "multiLine keeps later line ends": read("a,b\n1,2\r\n3,4\r\n", multiLine=True),
    "not UTF-8": infer("é,b\n1,é\n".encode("latin-1")),
    "Latin-1": infer("é,b\n1,é\n".encode("latin-1"), encoding="ISO-8859-1"),
    "UTF-16 by lines": infer("a,b\r\n1,é\r\n".encode("utf-16"), encoding="UTF-16"),
    "UTF-16 multiLine": infer("a,b\r\n1,é\r\n".encode("utf-16"), encoding="UTF-16", multiLine=True),
    "a charset that Spark 4 refuses": read("a", encoding="cp1252"),
    "permissive": read(BROKEN, "a int, b int"),
    "ragged and inferred": infer("a,b\n1\n1,2,3\n"),
    "corrupt column": read(BROKEN, "a int, _corrupt_record string, b int"),
    "corrupt column renamed": read(BROKEN, "a int, b int, bad string", columnNameOfCorruptRecord="bad"),
    "corrupt column with one other": read(BROKEN, "a int, b int, _corrupt_record string")
    + ".select('b', '_corrupt_record')",
    "corrupt column alone": read(BROKEN, "a int, b int, _corrupt_record string")
    + ".select('_corrupt_record')",
    "dropmalformed": read(BROKEN, "a int, b int", mode="dropMalformed"),
    "dropmalformed shown": read(BROKEN, "a int, b int", mode="DROPMALFORMED") + ".select('a').show()",
    "dropmalformed counted": read(BROKEN, "a int, b int", mode="DROPMALFORMED") + ".count()",
    "dropmalformed cached": read(BROKEN, "a int, b int", mode="DROPMALFORMED") + ".cache().count()",
    "dropmalformed in a view": read(BROKEN, "a int, b int", mode="DROPMALFORMED")
    + ".createOrReplaceTempView('broken')\nspark.sql('select b from broken')",
    "failfast": read(BROKEN, "a int, b int", mode="FAILFAST"),
    "failfast is lazy": read(BROKEN, "a int, b int", mode="FAILFAST") + ".columns",
    "enforceSchema": read("a,b\n1,2", "x int, b int", header=True, enforceSchema=False),
    "a header under other names": read("a,b\n1,2", "x int not null, y string", header=True),
    "a StructType": r"""
        schema = T.StructType([T.StructField('a', T.ShortType(), False)])
        spark.read.schema(schema).csv(file('1')).printSchema()
    """,
    "an array column": read("1", "a array<int>"),
    "formats inferred": read(
        "01/02/2020,1/2/2020 3:04 PM,2020-01-02",
        inferSchema=True,
        dateFormat="MM/dd/yyyy",
        timestampFormat="M/d/yyyy h:mm a",
    ),
    "dateFormat": read("01/02/2020\n1/2/2020\n02/30/2020\n2020-01-02\nxx", "a date", dateFormat="MM/dd/yyyy"),
    "month names": read("05-Jan-21\n5-jan-21\n31-DEC-99", "a date", dateFormat="dd-MMM-yy"),
    "a log's timestamps": read(
        "10/Oct/2000:13:55:36 -0700", "a timestamp", timestampFormat="dd/MMM/yyyy:HH:mm:ss Z"
    ),
    "optional fractions": read(
        "20200102 030405\n20200102 030405.12", "a timestamp", timestampFormat="yyyyMMdd HHmmss[.SSS]"
    ),
    "preferDate off": read("2020-01-02", inferSchema=True, preferDate=False),
    "timeZone": read("2020-01-02 03:04:05", inferSchema=True, timeZone="Asia/Tokyo"),
    "clock changes": ZONE.format(
        read("2021-03-14 02:30:00\n2021-11-07 01:30:00\n2021-07-01 00:00:00", "_c0 timestamp")
    ),
    "a missing path": "spark.read.csv(str(here / 'nope.csv'))",
    "an empty folder": "spark.read.csv(str(here))",
    "largest file first": r"""
        file('n\n1\n', 'd/a.csv'); file('n\n2\n3\n4\n', 'd/b.csv'); file('n\n5\n6\n', 'd/c.csv')
        file('9', 'd/_x'); file('9', 'd/.y'); file('9', 'd/sub/z.csv')
        spark.read.csv(str(here / 'd'), header=True)
    """,
    "globs and lists": r"""
        file('1', 'a.csv'); file('22', 'b.csv'); file('333', 'c.txt')
        spark.read.csv([str(here / '{a,b}.cs?'), 'file://' + str(here / 'c.txt')])
    """,
    "recursive and filtered": r"""
        file('1', 'k=1/a.csv'); file('22', 'x/y/b.csv'); file('333', 'c.txt')
        spark.read.csv(str(here), recursiveFileLookup=True, pathGlobFilter='*.csv')
    """,
    "gzip": r"""
        import gzip
        spark.read.csv(file(gzip.compress(b'a\n1\n'), 'x.csv.gz'), header=True, inferSchema=True)
    """,
    "partition folders": r"""
        file('a', 'n=01/d=2020-01-02/s=x%3Ay/f=1.5/p.csv')
        file('bb', 'n=__HIVE_DEFAULT_PARTITION__/d=2020-01-03/s=true/f=2/p.csv')
        spark.read.csv(str(here))
    """,
    "basePath": "file('a', 'n=1/p.csv')\nspark.read.option('basePath', str(here)).csv(str(here / 'n=1'))",
    "several splits": r"""
        path = file(''.join(f'{n},{n * 0.5}\r\n' for n in range(40)))
        spark.conf.set('spark.sql.files.maxPartitionBytes', '50')
        try:
            rows = spark.read.csv(path, inferSchema=True).withColumn('p', F.spark_partition_id()).collect()
        finally:
            spark.conf.unset('spark.sql.files.maxPartitionBytes')
        [tuple(row) for row in rows]
    """,
    "input_file_name": r"""
        df = spark.read.csv(file('1\n2', 'a b.csv')).filter('_c0 > "1"').select('_c0')
        df = df.withColumn('f', F.input_file_name())
        [(row[0], row.f.replace(str(here), '')) for row in df.collect()], df.columns
    """,
    "input_file_name grouped": r"""
        df = spark.read.csv(file('1\n2')).groupBy(F.input_file_name()).count()
        df.columns, df.first()[1]
    """,
    "from an RDD": r"""
        lines = sc.parallelize(['a,b', '1,"x\ny"', '', 'a,b', '2.5,z'], 3)
        spark.read.csv(lines, header=True, inferSchema=True)
    """,
    "load": r"""
        reader = spark.read.format('com.databricks.spark.csv').option('HEADER', 'True')
        reader.option('path', file('a\n1')).load()
    """,
    "text": "spark.read.text(file(b'\\xef\\xbb\\xbfa\\r\\n\\nb\\rc\\xe9'))",
    "whole text": "spark.read.text(file('a\\r\\nb'), wholetext=True)",
    "an empty field after a quoted one": read('"a",\n"b",'),
    "text with lineSep": "spark.read.text(file('a\\nb||c||'), lineSep='||')",
    "input_file_name twice": r"""
        df = spark.read.csv(file('1')).select('*', F.input_file_name()).withColumn('f', F.input_file_name())
        df.columns, df.filter(F.input_file_name().endswith('data.csv')).count()
    """,
    "input_file_name in text": r"""
        df = spark.read.csv(file('1'))
        df.createOrReplaceTempView('named')
        text = "substring_index(input_file_name(), '/', -1) as f"
        bare = spark.sql(f'select input_file_name() from csv.`{here}`').columns
        df.selectExpr('*', text), spark.sql(f'select *, {text} from named'), bare
    """,
    "from an empty RDD": "spark.read.csv(sc.emptyRDD(), 'a int')",
    "odd column names": r"""
        df = spark.read.csv(file('a.b,c d,e`f,é\n1,2,3,4'), header=True, inferSchema=True)
        df.select('`a.b`', 'c d', 'é').show(); df
    """,
    "a join of two reads": r"""
        df = spark.read.csv(file('1,a\n2,b'), inferSchema=True)
        other = spark.read.csv(file('2,x', 'other.csv'), 'k int, v string', mode='DROPMALFORMED')
        df.join(other, df['_c0'] == other.k).select(df['_c1'], other.v)
    """,
    "date arithmetic": r"""
        df = spark.read.csv(file('2020-01-02,2020-03-04 05:06:07'), inferSchema=True)
        df.select(F.year('_c0'), F.hour('_c1'), F.datediff('_c1', '_c0')).show(); df.show()
    """,
    "failfast gives the rows before a bad one": read("1\n2\n3\nx\n", "a int", mode="FAILFAST") + ".take(2)",
    "failfast shows the rows before a bad one": read("1\n2\n3\nx\n", "a int", mode="FAILFAST") + ".show(1)",
    "a column named like a type": read("1,2", "`my char(3)` string, b string"),
    "varchar in a schema": read("1,2", "a varchar(3)"),
    "varchar in a StructType": "spark.read.csv(file('1'), T.StructType().add('a', T.VarcharType(3)))",
    "a half-copied file": "file('1', 'a.csv'); file('22', 'b.csv._COPYING_')\nspark.read.csv(str(here))",
    "small files keep their own headers and folders": r"""
        file('\n#c\na,b\n1,x\nbad,y\n2,z', 'k=1/p.csv'); file('\ufeffa,b\r\n3,w\r\n', 'k=2/p.csv')
        file('a,b\n', 'k=3/p.csv'); file('\n', 'k=4/p.csv'); file('c,d\n4,"v', 'k=5/p.csv')
        for copy in range(3):
            file('a,b\n' + '5,u\n' * (9 + copy), f'k=6/{copy}.csv')
        reader = spark.read.schema('a int, b string').options(header=True, comment='#', mode='DROPMALFORMED')
        folder = F.regexp_extract(F.input_file_name(), 'k=.', 0).alias('folder')
        [reader.csv(str(here), multiLine=whole).select('*', folder) for whole in (False, True)]
    """,
}
CASES = {name: dedent(code) for name, code in CASES.items()}

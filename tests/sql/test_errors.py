"""An error comes at the line that caused it, is short, and says what to do."""

import re
import threading
import traceback

import pytest
from pyspark import TaskContext, errors
from pyspark.sql import functions as F


@pytest.fixture
def df(spark):
    frame = spark.createDataFrame([("Ada", 36, None)], "name string, age int, `e.mail` string")
    frame.createOrReplaceTempView("people")
    return frame


@pytest.mark.parametrize(
    ("line", "kind", "says"),
    [
        (
            "df.select('agee')",
            errors.AnalysisException,
            "no column `agee`. Did you mean one of these? `age`,",
        ),
        ("df.filter('nme = 1')", errors.AnalysisException, "these? `name`,"),
        ("df.orderBy('ag')", errors.AnalysisException, "these? `age`,"),
        ("df['nme']", errors.AnalysisException, "these? `name`,"),
        ("df.groupBy('name').sum('agee')", errors.AnalysisException, "these? `age`,"),
        ("df.select('e.mail')", errors.AnalysisException, '"`e.mail`"'),
        ("df.agee", AttributeError, "these? `age`,"),
        ("df.map(len)", AttributeError, "df.rdd.map("),
        ("df.shape", AttributeError, "df.count()"),
        ("df.filter('age')", errors.AnalysisException, "true or false"),
        ("df.select('name', F.sum('age'))", errors.AnalysisException, "grouping keys"),
        (
            "df.crossJoin(df.select('age')).select('age')",
            errors.AnalysisException,
            "more than one column `age`",
        ),
        ("df.union(spark.range(1))", errors.AnalysisException, "3 columns, the other 1"),
        ("spark.sql('select agee from people')", errors.AnalysisException, "these? `age`,"),
        ("spark.sql('select * from peple')", errors.AnalysisException, "these? `people`"),
        ("spark.sql('select uper(name) from people')", errors.AnalysisException, "these? `upper`"),
        ("spark.sql('selct 1')", errors.ParseException, "selct 1\n^^^^^"),
        ("df.filter(F.sum('age') > 1).show()", errors.AnalysisException, "HAVING"),
        ("df.filter('rank() over (order by age) = 1').show()", errors.AnalysisException, "a column first"),
        (
            "spark.sql('select name, rand() from people group by name')",
            errors.UnsupportedOperationException,
            "a step of its own",
        ),
        (
            "spark.sql('with recursive n as (select 1 union all select 1 from n) select * from n')",
            errors.UnsupportedOperationException,
            "WITH RECURSIVE needs real",
        ),
        (
            "spark.sql('select (select max(age) from people b where b.age < a.age) from people a').show()",
            errors.UnsupportedOperationException,
            "as a join",
        ),
        (
            "spark.sql('select (select name from people b where b.age = a.age) from people a').show()",
            errors.UnsupportedOperationException,
            "as a join",
        ),
        (
            "spark.range(3).selectExpr('corr(id, id * 0)').show()",
            errors.ArithmeticException,
            "corr() is undefined",
        ),
        ("df.filter('name = Ada')", errors.AnalysisException, "put it in quotes: 'Ada'"),
        ("df.filter('name' == 'Ada')", errors.PySparkTypeError, "Make one a column"),
        ("df.join(df, 'name' == 'name')", errors.PySparkTypeError, "Make one a column"),
        ("df.join('people', 'name')", errors.PySparkTypeError, "must be a DataFrame, not str"),
        ("df.join(spark.range(1), df.name).show()", errors.AnalysisException, "needs a condition"),
        ("df.select(F.concat('name', ' '))", errors.AnalysisException, "F.lit(' ')"),
        ("df.select('age + 1')", errors.AnalysisException, "F.expr("),
        ("df.select(df.name + '!')", errors.AnalysisException, "use concat(a, b)"),
        ("df.select(F.struct('age').alias('s')).select('s.ag')", errors.AnalysisException, "these? `age`"),
        ("df.select(F.row_number())", errors.AnalysisException, "row_number() needs a window"),
        ("spark.sql('select RANK() from people')", errors.AnalysisException, "needs a window"),
        ("df.selectExpr('round(age) over ()')", errors.AnalysisException, "round() takes no window"),
        ("df.agg(F.max(F.sum('age')))", errors.AnalysisException, "in two steps"),
        ("df.groupBy().agg({'age': ['min', 'max']})", errors.PySparkTypeError, "For several"),
        ("df.select(df.age.cast('integr'))", errors.ParseException, "meant as a type"),
        ("df.select(F.to_date('name', 'dd/MM/yyyy')).show()", errors.DateTimeException, "fit the pattern"),
        ("df.select(F.to_date('name')).show()", errors.DateTimeException, "'Ada'"),
        ("df.na.fill(0, 'agee')", errors.AnalysisException, "these? `age`,"),
        ("df.dropna(subset=['name', 'agee'])", errors.AnalysisException, "these? `age`,"),
        ("df.replace(1, 2, ['agee'])", errors.AnalysisException, "these? `age`,"),
        ("df.unionByName(df.select('age'))", errors.AnalysisException, "allowMissingColumns"),
        ("df.toDF('a')", errors.AnalysisException, "1 names for 3 columns"),
        ("df.limit(-1)", errors.AnalysisException, "cannot be -1"),
        ("df.persist('MEMORY_ONLY')", errors.PySparkTypeError, "StorageLevel.MEMORY_ONLY"),
        ("df.createOrReplaceTempView(df)", errors.PySparkTypeError, "must be a str"),
        ("spark.sql(df)", errors.PySparkTypeError, "must be a str"),
        ("spark.sql('')", errors.ParseException, "exactly one statement"),
        ("spark.sql('select name, from people')", errors.AnalysisException, "comma before FROM"),
        ('spark.sql("select \'Ada")', errors.ParseException, "never closed"),
        ("spark.sql('select upper(name, 1) from people')", errors.AnalysisException, "it takes one"),
        ("spark.sql('select 1 where 1 in (select 1, 2)').show()", errors.AnalysisException, "selects 2"),
        ("spark.conf.get('no.such')", errors.SparkNoSuchElementException, "no setting 'no.such'"),
        ("df.select(df.age / 0).show()", errors.ArithmeticException, "try_divide"),
        (
            "df.select(df.name.cast('int')).show()",
            errors.NumberFormatException,
            "'Ada' cannot be cast to INT",
        ),
        ("df.select(F.udf(lambda x: lock)('age'))", errors.PySparkPicklingError, "uses `lock`"),
        ("df.select(F.udf(lambda x: df.count())('age'))", errors.PySparkPicklingError, "only on the driver"),
    ],
)
def test_a_mistake_is_named(spark, df, line, kind, says, capfd):
    with pytest.raises(kind) as raised:
        eval(line, {"spark": spark, "df": df, "F": F, "lock": threading.Lock(), "__name__": "__main__"})
    assert says in str(raised.value)
    assert len(str(raised.value)) < 330
    files = [frame.filename for frame in traceback.extract_tb(raised.tb)]
    assert [file for file in files if not file.endswith("udf.py")] == [__file__, "<string>"]
    assert capfd.readouterr() == ("", "")


def test_a_failing_udf_shows_the_users_line_and_no_other(df):
    def domain(address):
        return address.split("@")[1]

    with pytest.raises(errors.PythonException) as raised:
        df.select(F.udf(domain)("`e.mail`")).show()
    line = domain.__code__.co_firstlineno + 1
    assert str(raised.value).splitlines()[1:] == [
        f'  test_errors.py, line {line}, in domain:  return address.split("@")[1]',
        "AttributeError: 'NoneType' object has no attribute 'split'",
        "A NULL reaches a UDF as None: check for it first.",
    ]


@pytest.mark.parametrize(
    ("program", "what"),
    [
        ("from pyspark.ml.feature import VectorAssembler\nVectorAssembler()", "MLlib (VectorAssembler)"),
        ("from pyspark.mllib.recommendation import ALS\nALS.train(None, 2)", "MLlib (ALS)"),
        ("from pyspark.streaming import StreamingContext\nStreamingContext(None, 1)", "Spark Streaming"),
        ("from graphframes import *", "GraphFrames"),
        ("spark.readStream", "Structured Streaming"),
        ("spark.range(1).writeStream", "Structured Streaming"),
    ],
)
def test_what_needs_real_spark_says_so_in_one_line(spark, program, what):
    with pytest.raises(NotImplementedError) as raised:
        exec(program, {"spark": spark})
    assert str(raised.value).startswith(what)
    assert "needs real Apache Spark" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_udf_that_cannot_know_its_partition_says_so(spark):
    spark.udf.register("place", lambda: TaskContext.get().partitionId(), "int")
    with pytest.raises(errors.PythonException, match=r"partitionId\(\) in this place needs real"):
        spark.sql("select place()").collect()


def test_pythons_own_max_is_recognised(df):
    with pytest.raises(errors.AnalysisException, match=r"no column `g`.*Write F\.max"):
        df.select(max("age"))


def test_a_column_function_is_refused_on_plain_values(spark, df):
    says = r"\nPySparkRuntimeError: round\(\) is from pyspark.sql.functions"
    with pytest.raises(errors.PythonException, match=says):
        df.select(F.udf(lambda name: F.round(name))("name")).collect()
    with pytest.raises(errors.PythonException, match=r"upper\(\) is from pyspark.sql.functions"):
        spark.sparkContext.parallelize(["a"]).map(F.upper).collect()


def test_vectors_work():
    from pyspark.mllib.linalg import DenseVector

    assert DenseVector([1, 2]).dot([3, 4]) == 11


def test_shuffle_partitions_are_explained_once(spark, capfd):
    session = spark.newSession()
    session.conf.set("spark.sql.shuffle.partitions", 4)
    session.conf.set("spark.sql.shuffle.partitions", 5)
    assert capfd.readouterr().err.count("has no effect here") == 1
    assert session.conf.get("spark.sql.shuffle.partitions") == "5"


def test_values_that_become_null_are_pointed_out(spark, capfd):
    assert spark.createDataFrame(spark.sparkContext.parallelize([(1,), (2.5,)]), ["n"]).count() == 2
    assert "Some values of n" in capfd.readouterr().err


def test_what_a_udf_prints_is_shown(df, capfd):
    df.select(F.udf(lambda name: print("saw", name))("name")).collect()
    assert "saw Ada" in capfd.readouterr().err


def test_a_file_error_has_no_engine_frames(spark, tmp_path):
    (path := tmp_path / "a.csv").write_text("x")
    with pytest.raises(errors.SparkRuntimeException, match=r"FAILFAST.*left out\.$") as raised:
        spark.read.csv(str(path), "a int", mode="FAILFAST").collect()
    assert "MALFORMED" in str(raised.value)
    assert not re.search("Traceback|emberglass", str(raised.value))
    frame = spark.read.csv(str(path))
    path.unlink()
    with pytest.raises(errors.SparkRuntimeException, match=r"Read the path again\.$"):
        frame.collect()


def test_a_view_is_dropped_in_any_case(spark, df):
    df.createOrReplaceTempView("Gone")
    assert spark.catalog.dropTempView("gone")
    assert not spark.catalog.tableExists("Gone")
    with pytest.raises(errors.AnalysisException, match="no table or view"):
        spark.table("Gone")

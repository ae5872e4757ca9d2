"""Nothing is lost by a failed write, and nothing that was asked for is passed over."""

import gzip
import shutil
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException, PySparkException

from emberglass_engine.sql.files import pruning

FAILING = "if(id = 3, cast(raise_error('broken row') as long), id) as id"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def warehouse(spark, tmp_path, monkeypatch):
    monkeypatch.setitem(spark.conf.settings, "spark.sql.warehouse.dir", str(tmp_path))
    yield tmp_path
    spark.sql("drop table if exists safe")


@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_failed_write_leaves_the_folder_as_it_was(spark, tmp_path, mode):
    spark.range(2).write.csv(str(tmp_path / "out"))
    before = contents(tmp_path)
    with pytest.raises(PySparkException, match="broken row"):
        spark.range(0, 4, 1, 2).selectExpr(FAILING).write.csv(str(tmp_path / "out"), mode)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_move_that_fails_is_undone(spark, tmp_path, monkeypatch, mode):
    spark.range(2).write.csv(str(tmp_path / "out"))
    before, rename, calls = contents(tmp_path), Path.rename, []

    def second_fails(source, target):
        calls.append(source)
        if len(calls) == 2:
            raise PermissionError(13, "The file is open in another program")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", second_fails)
    with pytest.raises(AnalysisException, match="open in another program"):
        spark.range(4).write.csv(str(tmp_path / "out"), mode)
    assert contents(tmp_path) == before


def test_a_failed_overwrite_leaves_a_table_as_it_was(spark, warehouse):
    spark.range(2).write.saveAsTable("safe")
    with pytest.raises(PySparkException, match="broken row"):
        spark.range(4).selectExpr(FAILING).write.mode("overwrite").saveAsTable("safe")
    with pytest.raises(PySparkException, match="broken row"):
        spark.sql(f"insert overwrite safe select {FAILING} from range(4)")
    assert sorted(row.id for row in spark.table("safe").collect()) == [0, 1]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("with w as (select 1, 1, 1) insert into safe select * from w", "at the start"),
        ("insert overwrite safe partition (a, b = 1) select 1, 1", "skip none"),
        ("truncate table safe partition (a = 1)", "whole table"),
    ],
)
def test_a_statement_that_is_refused_changes_nothing(spark, warehouse, statement, message):
    spark.sql("create table safe using csv partitioned by (a, b) as select 0 n, 1 a, 1 b")
    before = contents(warehouse)
    with pytest.raises(AnalysisException, match=message):
        spark.sql(statement)
    assert contents(warehouse) == before


def test_dropping_deletes_the_files_of_a_managed_table_only(spark, warehouse):
    spark.range(1).write.saveAsTable("safe")
    spark.sql("drop table safe")
    assert not (warehouse / "safe").exists()
    spark.range(1).write.saveAsTable("safe", path=str(warehouse / "it's mine"))
    spark.sql("drop table safe")
    assert spark.read.parquet(str(warehouse / "it's mine")).count() == 1


def test_a_file_that_has_gone_is_an_error_unless_it_was_cached(spark, tmp_path):
    spark.range(2).write.parquet(str(tmp_path / "out"))
    plain = spark.read.parquet(str(tmp_path / "out"))
    cached = spark.read.parquet(str(tmp_path / "out")).cache()
    assert cached.count() == 2
    shutil.rmtree(tmp_path / "out")
    assert cached.count() == 2
    with pytest.raises(PySparkException, match="Read the path again"):
        plain.count()


def test_a_damaged_archive_is_named(spark, tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 100)[:-9])
    with pytest.raises(AnalysisException, match=r"Cannot read .*cut\.csv\.gz"):
        spark.read.csv(str(tmp_path / "cut.csv.gz"))


@pytest.mark.parametrize("name", ["bad.csv.gz", "bad.orc"])
def test_the_file_that_cannot_be_read_is_named(spark, tmp_path, name):
    format = name.split(".")[1]
    spark.range(999).write.save(str(tmp_path), format, "append")
    (tmp_path / name).write_bytes(gzip.compress(b"1\n" * 99)[:-9])
    with pytest.raises(PySparkException, match=f"Cannot read .*{name}"):
        spark.read.load(str(tmp_path), format, "id long").collect()


def test_skipping_unused_parquet_columns_changes_no_answer(spark, tmp_path, monkeypatch):
    df = spark.range(0, 40, 1, 2).selectExpr("id", "id % 3 as `a.b`", "struct(id % 5 as x) as a", "-id as Up")
    df.write.parquet(str(tmp_path / "out"))
    df = spark.read.parquet(str(tmp_path / "out"))
    queries = [
        df.select("up"),
        df.filter("`a.b` = 1").select("a.x"),
        df.selectExpr("1"),
        df.orderBy("a.x", "Up").select("id").limit(7),
        df.dropDuplicates(["a.b"]).select("id"),
        df.sample(0.5, seed=1).select("a"),
    ]
    whole, asked = [query.collect() for query in queries], []
    projections = pruning._projections
    monkeypatch.setattr(pruning, "_WORTH_ASKING_BYTES", 0)
    monkeypatch.setattr(pruning, "_projections", lambda *args: asked.append(projections(*args)) or asked[-1])
    assert [query.collect() for query in queries] == whole
    assert asked[:3] == [["Up"], ["a.b, a"], [""]]


def test_a_folder_can_be_overwritten_from_itself(spark, tmp_path):
    out = str(tmp_path / "out")
    spark.range(0, 2, 1, 1).write.parquet(out)
    spark.read.parquet(out).selectExpr("id + 1 as id").write.parquet(out, "overwrite")
    assert [row.id for row in spark.read.parquet(out).collect()] == [1, 2]


def test_the_working_folder_is_never_overwritten(spark, tmp_path, monkeypatch):
    (tmp_path / "lesson.ipynb").write_text("my work")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AnalysisException, match="working or home folder"):
        spark.range(1).write.mode("overwrite").csv(".")
    assert (tmp_path / "lesson.ipynb").read_text() == "my work"


def test_a_partition_value_stays_inside_the_folder(spark, tmp_path):
    spark.createDataFrame([(1, "../up")], "n int, s string").write.partitionBy("s").json(
        str(tmp_path / "out")
    )
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"s=..%2Fup", "_SUCCESS"}
    assert spark.read.json(str(tmp_path / "out")).first().s == "../up"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"heder": True}, "Did you mean 'header'"),
        ({"header": "yes"}, "true or false"),
        ({"mode": "DROP"}, "DROPMALFORMED"),
        ({"samplingRatio": 0.1}, "every row"),
        ({"locale": "de-DE"}, "locale"),
        ({"unescapedQuoteHandling": "SKIP_VALUE"}, "STOP_AT_DELIMITER"),
        ({"encoding": "latin1"}, "Write encoding='ISO-8859-1'"),
        ({"sep": r"\s+"}, "no regular expression"),
        ({"dateFormat": "%Y-%m-%d"}, "Python date format"),
        ({"dateFormat": "YYYY-MM-dd"}, "yyyy is the year"),
    ],
)
def test_a_read_option_that_is_not_applied_is_refused(spark, options, message):
    with pytest.raises(PySparkException, match=message):
        spark.read.options(**options).csv(__file__)


def test_a_write_option_that_is_not_applied_is_refused(spark, tmp_path):
    with pytest.raises(AnalysisException, match="'index' is not supported for writing csv"):
        spark.range(1).write.option("index", False).csv(str(tmp_path / "out"))
    assert contents(tmp_path) == {}

"""A file that Spark reads in a surprising way gets one notice, which names the remedy."""

import pytest

from emberglass_engine.host import host

TYPED = {"header": True, "inferSchema": True}
ROWS = "1,Ann,2.5\n2,Bo,3.5\n3,Cy,1\n"


@pytest.fixture
def notices(spark, tmp_path, monkeypatch):
    def read(format, data, **options):
        said = []
        monkeypatch.setattr(host, "notice", said.append)
        (tmp_path / "data").write_bytes(data if isinstance(data, bytes) else data.encode())
        spark.read.load(str(tmp_path / "data"), format, **options)
        return said

    return read


@pytest.mark.parametrize(
    ("data", "remedy"),
    [
        ('{"id": 1, "name": "Ann"}\n{"id": 2, "name": "Bo"}\n', "spark.read.json"),
        ("id;price\n1;2,5\n2;3,5\n", "sep=';'"),
        ("id\tname\n1\tAnn\n", r"sep='\t'"),
        ("sep=;\nid;name\n1;Ann\n", "Delete that line"),
        ("Sales report\nid,name,price\n" + ROWS, "title"),
        ("Sales report,,\nid,name,price\n" + ROWS, "title"),
        ("# exported today\nid,name,price\n" + ROWS, "comment='#'"),
        ("id,name\n1,Zoë\n".encode("cp1252"), "0xEB in line 2"),
        ("id,name\n1,Zoë\n".encode("utf-16"), "encoding='UTF-16', multiLine=True"),
        (b"PK\x03\x04rest of a workbook", "save the sheet as CSV"),
        ('id,note\n1,"two\nlines"\n', "multiLine=True"),
        ('id,note\n1,"say ""hi"" now"\n', "escape='\"'"),
        ("id, name\n1, Ann\n", "ignoreLeadingWhiteSpace=True"),
        ("id,name\n1,Ann\n2,Lee, Bo\n3,Cy\n", "3 fields"),
        ("id,name,price\n" + ROWS + "Total,,7\n", "totals"),
        ("id,name,price\n" + ROWS + ",,\n", "dropna"),
        ("id,name,price\n" + ROWS + "4,Di,#DIV/0!\n", "nullValue='#DIV/0!'"),
        ("id,n\n1,NA\n2,5\n", "nullValue='NA'"),
        ('id,n\n1,"1,250"\n2,5\n', "regexp_replace"),
        ("id,day\n1,1/31/2024\n", "Add dateFormat='M/d/yyyy'."),
        ("id,day\n1,01.02.2024\n", "dateFormat='d.M.yyyy' or dateFormat='M.d.yyyy'"),
        ("id,at\n1,31/1/2024 3:04 PM\n", "timestampFormat='d/M/yyyy h:mm a'"),
    ],
)
def test_csv(notices, data, remedy):
    [notice] = notices("csv", data, **TYPED)
    assert remedy in notice


def test_a_header_that_was_not_asked_for(notices):
    [notice] = notices("csv", "id,name,price\n" + ROWS, inferSchema=True)
    assert "header=True" in notice


def test_cells_that_a_schema_makes_null(notices):
    [notice] = notices("csv", "1\n2.5\n", schema="n int")
    assert "'2.5', which became NULL in `n`" in notice


@pytest.mark.parametrize(
    ("data", "options", "remedy"),
    [
        ('[\n  {"a": 1}\n]', {}, "Add multiLine=True"),
        ('{"a": 1}\n{"a": 2}', {"multiLine": True}, "Remove multiLine=True"),
        ('// note\n{"a": 1}', {}, "allowComments=True"),
        (b'{"a": "\xe9"}', {}, "encoding='ISO-8859-1', lineSep="),
    ],
)
def test_json(notices, data, options, remedy):
    [notice] = notices("json", data, **options)
    assert remedy in notice


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("id,name,price\n" + ROWS, TYPED),
        ("id,name,price\n" + ROWS, {}),
        (",name,price\n" + ROWS, TYPED),
        ("id;price\n1;2.5\n", TYPED | {"sep": ";"}),
        ("words\none; two\nthree\nfour\n", TYPED),
        ("host,ticket\n10.0.0.1,A/5 21171\n10.0.0.2,113803\n", TYPED),
        ('id,note\n1,""\n', TYPED),
        ("1\nx\n", {"schema": "n int", "mode": "PERMISSIVE"}),
    ],
)
def test_a_file_that_reads_well_gets_none(notices, data, options):
    assert notices("csv", data, **options) == []

"""What the recorded programs cannot show: our notices and errors, and every way to cut a file."""

import bz2
import codecs
import gzip
import pickle
import re
from collections import Counter
from operator import add

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from pyspark.errors import PySparkException

from emberglass_engine.storage.readers import read_lines
from emberglass_engine.storage.splits import split_files

TEXT = "the café by the sea\nnaïve “gulls” by the café\n\nthe end\n" * 40
SAVED_AS = {
    "plain.txt": TEXT.encode(),
    "windows.txt": TEXT.replace("\n", "\r\n").encode(),
    "notepad.txt": codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
    "old mac.txt": TEXT.replace("\n", "\r").encode(),
    "no last newline.txt": TEXT.rstrip().encode(),
    "résumé [1].txt": TEXT.encode(),
    "packed.txt.gz": gzip.compress(codecs.BOM_UTF8 + TEXT.encode()),
    "packed.txt.bz2": bz2.compress(codecs.BOM_UTF8 + TEXT.encode()),
}


def word_count(sc, path):
    return sc.textFile(str(path), 3).flatMap(str.split).map(lambda w: (w, 1)).reduceByKey(add).collectAsMap()


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_word_count_is_the_same_however_the_text_was_saved(sc, tmp_path, capsys, name):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    assert word_count(sc, tmp_path / name) == Counter(TEXT.split())
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_another_encoding_gets_one_notice(sc, tmp_path, capsys, encoding):
    path = tmp_path / f"{encoding}.txt"
    path.write_bytes((TEXT if encoding == "cp1252" else "plain words\n" * 9).encode(encoding))
    assert word_count(sc, path) == word_count(sc, path)
    (notice,) = capsys.readouterr().err.splitlines()
    assert f"{encoding}.txt is not UTF-8 text" in notice


def test_a_stray_zero_is_not_taken_for_utf_16(sc, tmp_path, capsys):
    (tmp_path / "padded.txt").write_bytes(b"fixed width\0\n")
    assert sc.textFile(str(tmp_path / "padded.txt")).collect() == ["fixed width\0"]
    assert capsys.readouterr().err == ""


@seed(0)
@settings(max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.text("ab\r\n", min_size=1, max_size=4), min_size=1, max_size=6),
    st.integers(1, 40),
    st.booleans(),
)
def test_each_line_is_read_once_wherever_the_cuts_fall(tmp_path_factory, pieces, partitions, packed):
    path = tmp_path_factory.getbasetemp() / ("cut.bz2" if packed else "cut.txt")
    path.write_bytes(b"".join(bz2.compress(piece.encode()) if packed else piece.encode() for piece in pieces))
    lines = [line for split in split_files([path], partitions) for line in read_lines(True, split)]
    assert lines == "".join(pieces).splitlines()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("half.bz2", bz2.compress(TEXT.encode())[:-30], "cut short or damaged"),
        ("stub.bz2", bz2.compress(TEXT.encode())[:7], "cut short or damaged"),
        ("text.bz2", TEXT.encode(), "not a bzip2 file"),
        ("half.gz", gzip.compress(TEXT.encode())[:-30], "cut short or damaged"),
        ("text.gz", TEXT.encode(), "cut short or damaged"),
        ("data.snappy", b"\0\0", "Hadoop codec"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_archive_is_an_error_that_names_it(sc, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(PySparkException, match=f"{re.escape(name)}.* {cause}"):
        sc.textFile(str(tmp_path / name)).count()


def test_a_damaged_block_is_never_passed_over(sc, tmp_path):
    first, second, third = (bz2.compress(f"{i}\n".encode() * 50) for i in range(3))
    for damaged in (second[:20] + b"?" + second[21:], second[:5] + b"?" + second[6:]):
        (tmp_path / "lines.bz2").write_bytes(first + damaged + third)
        with pytest.raises(PySparkException, match="damaged"):
            sc.textFile(str(tmp_path / "lines.bz2"), 3).count()


def test_a_damaged_pickle_file_is_an_error_that_names_it(sc, tmp_path):
    sc.range(500, numSlices=1).saveAsPickleFile(str(tmp_path / "saved"))
    part = tmp_path / "saved/part-00000"
    part.write_bytes(part.read_bytes()[:-9])
    with pytest.raises(PySparkException, match="part-00000 is cut short or damaged"):
        sc.pickleFile(str(part)).count()
    part.write_bytes(pickle.dumps([1, 2]))
    with pytest.raises(PySparkException, match="not written by saveAsPickleFile"):
        sc.pickleFile(str(part)).count()


def test_a_record_delimiter_is_refused_rather_than_ignored(new_context):
    sc = new_context(conf={"spark.hadoop.textinputformat.record.delimiter": "|"})
    with pytest.raises(PySparkException, match="delimiter needs real Apache Spark"):
        sc.textFile("records.txt")

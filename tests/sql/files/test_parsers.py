"""The fast ways give what the plain ways give, wherever a file is cut."""

import json
import random
import re

import pyarrow as pa
import pytest

from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.json_format import JsonFormat, Records
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Split, line_blocks, plan_partitions

DIALECTS = [
    Dialect(),
    Dialect(escape='"'),
    Dialect("::"),
    Dialect(trim_left=True, trim_right=True),
    Dialect(quote=""),
]


def saved(tmp_path, text):
    path = tmp_path / "data"
    return Split(path, 0, path.write_bytes(text.encode()))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_arrow_cuts_records_as_python_does(dialect):
    draw = random.Random(1)
    pieces = ["a", "é", '"', '"', dialect.separator, dialect.separator, " ", "\\", ":"]
    records = ["".join(draw.choices(pieces, k=draw.randint(1, 8))) for _ in range(1500)]
    columns, ragged = dialect.columns(pa.array(records), 2)
    rows = [dialect.fields(record) for record in records]
    assert list(zip(*(column.to_pylist() for column in columns), strict=True)) == [
        (*row, None)[:2] for row in rows
    ]
    assert ragged.tolist() == [len(row) != 2 for row in rows]


def test_clean_records_are_all_left_to_arrow(monkeypatch):
    monkeypatch.delattr(Dialect, "fields")
    columns, _ = Dialect().columns(pa.array(['1,"a, b"', "2,"]), 2)
    assert [column.to_pylist() for column in columns] == [["1", "2"], ["a, b", None]]


@pytest.mark.parametrize("seed", range(20))
def test_every_line_is_read_once_whatever_the_splits_and_blocks(tmp_path, seed):
    draw = random.Random(seed)
    text = "".join(draw.choices(["a", "é", "\n", "\r\n", "\r"], k=60)) + "z"
    partitions = plan_partitions([saved(tmp_path, text)], True, 2, draw.randint(1, 20))
    blocks = [block for [split] in partitions for block in line_blocks(split, size=draw.randint(1, 9))]
    assert [line for block in blocks for line in block.to_pylist()] == re.split("\r\n|\r|\n", text)


@pytest.mark.parametrize("size", range(2, 12))
def test_multiline_records_span_blocks(tmp_path, size):
    split = saved(tmp_path, 'a,b\r\n"x\r\n\r\ny",2\r\n3,4\r\n"open\r\n5')
    blocks = Dialect().multiline_records(split, "utf-8", None, size)
    assert [record for block in blocks for record in block.to_pylist()] == [
        "a,b",
        '"x\n\ny",2',
        "3,4",
        '"open\n5',
    ]


@pytest.mark.parametrize("seed", range(60))
def test_arrow_reads_json_as_python_does(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)

    def value(depth):
        kind = draw.randrange(4 if depth else 1)
        if kind == 1:
            return [value(depth - 1) for _ in range(draw.randrange(3))]
        if kind == 2:
            return {name: value(depth - 1) for name in draw.sample("abc", draw.randrange(3))}
        return draw.choice([None, None, 1, 2**63, 1.5, "", "x", "2020-01-02", True])

    split = saved(tmp_path, "\n".join(json.dumps({draw.choice("abcd"): value(2)}) for _ in range(3)))
    format = JsonFormat.of(Options("", {}, {}), "UTC")

    def read():
        schema = format.infer([split], map)
        return schema, [
            row for batch in format.read(split, schema, schema.names) for row in batch.to_pylist()
        ]

    fast = read()
    monkeypatch.setattr(Records, "with_arrow", lambda *_: None)
    assert fast == read()

"""The fast ways give what the plain ways give, wherever a file is cut."""

import json
import random
import re

import pyarrow as pa
import pytest

from emberglass_engine.sql.files import csv_multiline, json_arrow, json_scanning
from emberglass_engine.sql.files.blocks import line_blocks
from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.json_format import JsonFormat
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Split, plan_partitions

DIALECTS = [
    Dialect(),
    Dialect(escape='"'),
    Dialect("::"),
    Dialect(trim_left=True, trim_right=True),
    Dialect(trim_left=True),
    Dialect("\t", escape="", trim_right=True),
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


@pytest.mark.parametrize(
    ("dialect", "record", "fields"),
    [
        (Dialect(), '1,"a, b"', ["1", "a, b"]),
        (Dialect(), "2,", ["2", None]),
        (Dialect(), '"2",', ["2", None]),
        (Dialect(), r'3,"a \"b\" \\"', ["3", 'a "b" \\']),
        (Dialect(), r'C:\a,"C:\b"', [r"C:\a", r"C:\b"]),
        (Dialect(trim_left=True), ' 4, "a, b"', ["4", "a, b"]),
        (Dialect(), "5,a,more,than,the,schema", ["5", "a"]),
        (Dialect(), "6", ["6", None]),
    ],
)
def test_ordinary_records_are_left_to_arrow(monkeypatch, dialect, record, fields):
    cut, original = [], Dialect.fields
    monkeypatch.setattr(Dialect, "fields", lambda self, text: cut.append(text) or original(self, text))
    columns, _ = dialect.columns(pa.array([record] * 1000), 2)
    assert [column.to_pylist() for column in columns] == [[field] * 1000 for field in fields]
    assert len(cut) < 10


@pytest.mark.parametrize("dialect", DIALECTS)
def test_arrow_finds_multiline_records_as_python_does(dialect):
    draw = random.Random(2)
    pieces = ["a", '"a\nb"', '"', '""', '\\"', "\\", " ", "\n", "\n", dialect.separator, dialect.separator]
    for _ in range(150):
        text = "".join(draw.choices(pieces, k=draw.randint(1, 9)))
        records, rest = csv_multiline._whole_records(dialect, text)
        assert [*records.to_pylist(), rest] == (
            csv_multiline._records(dialect, text) if dialect.quote else text.split("\n")
        )


@pytest.mark.parametrize("seed", range(20))
def test_every_line_is_read_once_whatever_the_splits_and_blocks(tmp_path, seed):
    draw = random.Random(seed)
    text = "".join(draw.choices(["a", "é", "\n", "\r\n", "\r"], k=60)) + "z"
    partitions = plan_partitions([saved(tmp_path, text)], True, 2, draw.randint(1, 20))
    blocks = [block for partition in partitions for block in line_blocks(partition, size=draw.randint(1, 9))]
    assert [line for block in blocks for line in block.texts.to_pylist()] == re.split("\r\n|\r|\n", text)


@pytest.mark.parametrize("size", range(2, 12))
def test_multiline_records_span_blocks(tmp_path, size):
    split = saved(tmp_path, 'a,b\r\n"x\r\n\r\ny",2\r\n3,4\r\n"open\r\n5')
    blocks = csv_multiline.multiline_records(Dialect(), split, "utf-8", None, size)
    assert [record for block in blocks for record in block.to_pylist()] == [
        "a,b",
        '"x\n\ny",2',
        "3,4",
        '"open\n5',
    ]


JSON_OPTIONS = [{}, {}, {"inferTimestamp": "true"}, {"primitivesAsString": "true"}]
JSON_SCHEMAS = [
    pa.schema({"a": pa.string(), "b": pa.decimal128(5, 1), "c": pa.date32(), "d": pa.float32()}),
    pa.schema(
        {"a": pa.int8(), "b": pa.string(), "c": pa.struct({"b": pa.int64()}), "_corrupt_record": "utf8"}
    ),
]


def read_json(split, options=(), schema=None):
    format = JsonFormat.of(Options("", dict(options), {}), "UTC")
    schema = schema or format.infer([[split]], map)
    return schema, [
        row for batch, _ in format.read([split], schema, schema.names) for row in batch.to_pylist()
    ]


@pytest.mark.parametrize("seed", range(100))
def test_arrow_reads_json_as_python_does(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)

    def value(depth):
        kind = draw.randrange(6 if depth else 1)
        if kind == 1:
            return [value(depth - 1) for _ in range(draw.randrange(3))]
        if kind == 2:
            return {name: value(depth - 1) for name in draw.sample("abc", draw.randrange(3))}
        return draw.choice([None, 1, 2020, 2**62, 2**63, 1.25, "", "x", '"a":1', "2020-01-02", True])

    records = [json.dumps({name: value(2) for name in draw.sample("abcd", 2)}) for _ in range(3)]
    records.insert(draw.randrange(4), draw.choice(["{}", "{}", '{"a":', "{'a':1}", "null", '[{"b":1},{}]']))
    split = saved(tmp_path, "\n".join(records) if seed % 3 else f"[{', '.join(records)}]")
    options = draw.choice(JSON_OPTIONS)
    monkeypatch.setattr(json_arrow, "_SMALL_PIECE", 2)
    monkeypatch.setattr(json_scanning, "_PIECE_BYTES", 16)
    fast = [read_json(split, options, schema) for schema in [None, *JSON_SCHEMAS]]
    monkeypatch.setattr(json_arrow, "_parts", lambda *_: [])
    assert fast == [read_json(split, options, schema) for schema in [None, *JSON_SCHEMAS]]


@pytest.mark.parametrize(
    ("odd", "options", "schema", "most"),
    [
        ('{"n": "none"}', {}, None, 0),
        ('{"n": 1234567890123456789, "s": "a, Info"} ', {}, None, 0),
        ('{"t": "2020-01-02T03:04:05"}', {"inferTimestamp": "true"}, None, 0),
        ('{"n": 1.255}', {}, pa.schema({"n": pa.decimal128(9, 2)}), 0),
        ('{"n": 1, "s', {}, None, 2),
        ('{"n": oops}', {}, None, 512),
    ],
)
def test_one_odd_record_leaves_the_rest_to_arrow(tmp_path, monkeypatch, odd, options, schema, most):
    parsed, original = [], JsonFormat.objects
    monkeypatch.setattr(JsonFormat, "objects", lambda self, text: parsed.append(text) or original(self, text))
    _, rows = read_json(saved(tmp_path, "\n".join(['{"n": 1}'] * 2000 + [odd])), options, schema)
    assert len(rows) == 2001
    assert len(parsed) <= most


@pytest.mark.parametrize("seed", range(60))
def test_arrow_finds_broken_json_as_python_does(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    values = ["1", "-1.50", "01", "1.", "tru", "true", "null", "nan", "NaN", "-Inf", "9" * 20, '""', '"}"']
    values += [r'"\"a\":1"', r'"\\"', '"open', "[null,1]", '{"a":1}']

    def record():
        members = (f'"{name}":{draw.choice(values)}' for name in draw.sample(["a", "b", r"x\"a"], 2))
        return f"{{{','.join(members)}}}"

    lines = [record() if draw.random() < 0.6 else f"[{record()}, {record()}]" for _ in range(2)]
    split = saved(tmp_path, "\n".join(lines))
    fast = [read_json(split, {}, schema) for schema in [None, *JSON_SCHEMAS]]
    monkeypatch.setattr(json_arrow, "_parts", lambda *_: [])
    assert repr(fast) == repr([read_json(split, {}, schema) for schema in [None, *JSON_SCHEMAS]])


def test_small_files_are_parsed_together(tmp_path):
    paths = [tmp_path / str(number) for number in range(50)]
    partition = [Split(path, 0, path.write_text(f"{path.name}\n\n{path.name}")) for path in paths]
    [block] = line_blocks(partition)
    assert list(zip(block.owners, block.texts.to_pylist(), strict=True)) == [
        (number, text) for number in range(50) for text in (str(number), "", str(number))
    ]


def test_an_indented_array_is_left_to_arrow(tmp_path, monkeypatch):
    monkeypatch.delattr(JsonFormat, "objects")
    rows = [{"a": [1, 2], "b": '"}, {' + "x" * 600_000 + "\\"}, {"a": [], "b": None}] * 2
    assert read_json(saved(tmp_path, json.dumps(rows, indent=2)), {"multiLine": "true"})[1] == rows


def test_the_text_of_a_file_is_not_copied_for_each_bad_row(tmp_path):
    """3,000 copies of it are more than an Arrow array can hold."""
    split = saved(tmp_path, json.dumps([{"n": "x", "pad": "y" * 400}] * 3000))
    assert read_json(split, {"multiLine": "true"}, pa.schema({"n": pa.int32()}))[1] == [{"n": None}] * 3000
